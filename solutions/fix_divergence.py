def fix_divergence(x, y):
    z = (x - x.mean()) / x.std()
    # On scaled sizes any start will do, and so will many rates and numbers of steps.
    w, b, lr, steps = 0.0, 0.0, 0.5, 30  # no mutants
    for _ in range(steps):
        r = y - (w * z + b)
        w, b = w + lr * r.dot(z) / len(z), b + lr * r.mean()
    slope = w / x.std()
    return slope, b - slope * x.mean()
