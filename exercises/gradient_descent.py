import numpy as np


def gradient_descent(x, y, w, b, lr, steps):
    """Take `steps` gradient-descent steps on the MSE, starting from the line (w, b).

    Each step works out both gradients from the current line, moves w and b,
    and then records the MSE of the new line. Take every step, even if the
    error grows or has stopped falling.

    x and y are 1-D float arrays of the same length; leave them unchanged.
    Return a tuple (w, b, history): the last line, and a list or an array of
    the MSE after each step, `steps` numbers in all.
    """
    raise NotImplementedError
