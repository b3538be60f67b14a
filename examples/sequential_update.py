import numpy as np


def gd_step(x, y, m, c, lr):
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    m = m - lr * -2 * np.sum(x * (y - (m * x + c)))
    c = c - lr * -2 * np.sum(y - (m * x + c))
    return float(m), float(c)
