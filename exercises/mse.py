import numpy as np


def mse(x, y, w, b):
    """Return the mean squared error of the line w·x + b on the points (x, y).

        MSE = (1/n) Σ (yᵢ − (w·xᵢ + b))²

    x and y are 1-D float arrays of the same length n; leave them unchanged.
    Return one number: a Python or a NumPy float.
    """
    raise NotImplementedError
