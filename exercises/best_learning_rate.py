import numpy as np


def best_learning_rate(x, y, w, b, rates, steps):
    """Return the rate that ends with the lowest MSE.

    For each rate, start from the same line (w, b), take `steps`
    gradient-descent steps on both w and b, and measure the MSE of the last
    line. A rate may diverge so far that its MSE is inf or NaN. Such a rate
    never wins, and at least one rate stays finite.

    x and y are 1-D float arrays of the same length, and rates is a list of
    floats; leave them unchanged. Return one of the rates.
    """
    raise NotImplementedError
