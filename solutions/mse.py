def mse(x, y, w, b):
    r = y - (w * x + b)
    error = (r**2).sum() / r.size
    return float(error)
