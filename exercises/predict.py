import numpy as np


def predict(x, w, b):
    """Return the line's prediction for each value in x.

        ŷᵢ = w·xᵢ + b

    x is a 1-D float array; leave it unchanged. Return a NumPy array of the
    same length.
    """
    raise NotImplementedError
