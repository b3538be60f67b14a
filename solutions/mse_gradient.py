def mse_gradient(x, y, w, b):
    r = y - (w * x + b)
    gradient = -2 * (x * r).sum() / len(y)
    return float(gradient)
