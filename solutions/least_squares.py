def least_squares(x, y):
    dx, dy = x - x.mean(), y - y.mean()
    w = dx.dot(dy) / dx.dot(dx)
    b = y.mean() - w * x.mean()
    return float(w), float(b)
