import numpy as np


def mse_step(x, y, w, b, lr):
    """Return the new slope after one gradient-descent step on the MSE.

        w_new = w − lr·∂MSE/∂w

    Only the slope moves: b stays as it is. x and y are 1-D float arrays of
    the same length; leave them unchanged. Return one number: a Python or a
    NumPy float.
    """
    raise NotImplementedError
