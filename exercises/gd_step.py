import numpy as np


def gd_step(x, y, m, c, lr):
    """Take one gradient-descent step for the line y = m·x + c.

    The loss is the sum of the squared residuals, not their mean:

        J = Σ (yᵢ − (m·xᵢ + c))²

    Work out both gradients from the old m and c. Then subtract lr times
    each gradient from its parameter.

    x and y are equally long lists, tuples or arrays; leave them unchanged.
    Any of the numbers may be ints. Return a tuple of two plain Python
    floats, (m_new, c_new).
    """
    raise NotImplementedError
