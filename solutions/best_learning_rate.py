from math import isfinite


def best_learning_rate(x, y, w, b, rates, steps):
    start, errors = (w, b), {}
    for rate in rates:
        w, b = start
        for _ in range(steps):
            r = y - (w * x + b)
            w, b = w + 2 * rate * r.dot(x) / len(x), b + 2 * rate * r.sum() / len(x)
        r = y - (w * x + b)
        # The sum ranks the rates as the mean does.
        if isfinite(error := r.dot(r)):
            errors[rate] = error
    return min(errors, key=errors.get)
