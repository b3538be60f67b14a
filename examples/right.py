import numpy as np


def gd_step(x, y, m, c, lr):
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    residuals = y - (m * x + c)
    slope_gradient = -2 * np.sum(x * residuals)
    intercept_gradient = -2 * np.sum(residuals)
    return float(m - lr * slope_gradient), float(c - lr * intercept_gradient)
