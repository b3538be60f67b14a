import numpy as np


def fix_divergence(x, y):
    """Repair this training loop, which diverges on house prices.

    Its formulas are right, yet on sizes of about 100 the error explodes.
    Change whatever you like so that it converges: the MSE of your line must
    be within 5% of the lowest possible.

    x and y are 1-D float arrays of sizes and prices, much like the lesson's;
    leave them unchanged. Return (w, b), for x and y in their original units.
    A call may take 3 seconds, which is time for about 100,000 steps.
    """
    w, b = 2500.0, 25000.0
    lr = 1e-4
    for _ in range(100):
        errors = w * x + b - y
        slope_gradient = 2 * np.mean(errors * x)
        intercept_gradient = 2 * np.mean(errors)
        w = w - lr * slope_gradient
        b = b - lr * intercept_gradient
    return w, b
