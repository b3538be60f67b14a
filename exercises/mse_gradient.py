import numpy as np


def mse_gradient(x, y, w, b):
    """Return the derivative of the mean squared error by the slope w.

        ∂MSE/∂w = (−2/n) Σ xᵢ·(yᵢ − (w·xᵢ + b))

    x and y are 1-D float arrays of the same length n; leave them unchanged.
    Return one number: a Python or a NumPy float.
    """
    raise NotImplementedError
