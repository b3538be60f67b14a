import numpy as np


def least_squares(x, y):
    """Return the line with the lowest possible MSE, without taking any steps.

    Use scikit-learn's `LinearRegression`, or the closed form.

    x and y are 1-D float arrays of the same length, and the values of x are
    not all equal; leave them unchanged. Return a tuple of two numbers,
    (w, b), as Python or NumPy floats.
    """
    raise NotImplementedError
