import numpy as np


def normalize(x):
    """Return x shifted and scaled to a mean of 0 and a standard deviation of 1.

        zᵢ = (xᵢ − μ) / σ

    μ is the mean of x, and σ its population standard deviation: the one that
    divides by n, not by n − 1.

    x is a 1-D float array whose values are not all equal; leave it unchanged.
    Return the new values, in the same order, as an array or a list.
    """
    raise NotImplementedError
