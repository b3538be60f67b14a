def mse_step(x, y, w, b, lr):
    r = y - (w * x + b)
    gradient = -2 * (x * r).sum() / len(y)
    return float(w - lr * gradient)
