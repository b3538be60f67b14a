import numpy as np


def gradients(x, y, m, c):
    r = y - (m * x + c)
    return -2 * (x * r).sum(), -2 * r.sum()


def step(x, y, m, c, lr):
    grad_m, grad_c = gradients(x, y, m, c)
    return m - lr * grad_m, c - lr * grad_c


def gd_step(x, y, m, c, lr):
    x, y = np.asarray(x, float), np.asarray(y, float)
    m_new, c_new = step(x, y, m, c, lr)
    return float(m_new), float(c_new)
