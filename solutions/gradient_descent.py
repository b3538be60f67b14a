def gradient_descent(x, y, w, b, lr, steps):
    history = []
    r = y - (w * x + b)
    for _ in range(steps):
        dw, db = -2 / len(y) * r.dot(x), -2 / len(y) * r.sum()
        w, b = w - lr * dw, b - lr * db
        r = y - (w * x + b)
        history.append(r.dot(r) / r.size)
    return float(w), float(b), history
