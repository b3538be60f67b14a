def predict(x, w, b):
    return w * x + b
