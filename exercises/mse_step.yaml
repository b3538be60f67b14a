title: One step on the slope
lesson: |
  The gradient points uphill, so the slope moves the other way. The learning rate lr sets how far.
  With the residual rᵢ = yᵢ − (w·xᵢ + b):

      ∂MSE/∂w = (−2/n) Σ xᵢ·rᵢ
      w_new = w − lr·∂MSE/∂w

  A short step lowers the error. A long one can jump over the lowest point and land higher than it
  began, even though every formula is right.
hints:
  - If the gradient is negative, should w grow or shrink? Which does yours do?
  - Go in two stages, and print each. Find the gradient, as in `mse_gradient`; then move against it, scaled by lr.
  - |
    With rᵢ = yᵢ − (w·xᵢ + b):
        w_new = w − lr·(−2/n)·Σ xᵢ·rᵢ
afterword: >
  On the house prices, your step at lr = 1e-4 takes w from 2500 to 2525, and the MSE rises from 7,500,000 to
  8,281,250. Your formulas are right: that rate is too large for unscaled sizes, so the step overshoots.

cases:
  - call: mse_step(np.array([1.0, 2.0, 3.0]), np.array([2.0, 5.0, 4.0]), 1.5, 1.0, 0.06)
    returns: 1.38
  - call: mse_step(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]), 2500, 25000, 1e-4)
    returns: 2525.0
  - call: mse_step(np.array([1.0, 2.0, 3.0]), np.array([2.0, 4.0, 6.0]), 2, 0, 0.1)
    returns: 2.0
    weight: 0.25
  - call: mse_step(np.array([3.0]), np.array([5.0]), 1.5, -1.0, 0.02)
  - call: mse_step(np.array([-2.5, 4.0]), np.array([-1.25, -7.5]), -1, 2, 1.0)
  - call: mse_step(np.array([2.0, 2, 2, 3, 3, 0]), np.array([1.0, 1, 4, 5, 5, 0]), 0.25, 0.5, 0.01)
  - call: mse_step(np.array([0.3, -1.7, 2.2, 0.9]), np.array([1.1, 0.4, -2.6, 3.3]), 0, 0, 0.3)
  - call: mse_step(np.array([1.0, 2.0, 3.0]), np.array([2.0, 1.0, 5.0]), 0.5, -2.0, 0.0)
    weight: 0.25
  # The residuals cancel.
  - call: mse_step(np.array([-1.0, 0.0, 1.0]), np.array([-2.0, 1.0, 4.0]), 1.0, 1.0, 0.1)
  - call: mse_step(np.array([1e-7, 3e-7, -2e-7]), np.array([2e-8, 7e-8, 1e-8]), 4e-15, -1e-8, 0.1)
    tolerance: {absolute: 0}
  - call: mse_step(np.array([2e9, -5e8, 7e9]), np.array([3e12, 1e12, -8e12]), 250.5, 1e11, 1e-3)
  - call: mse_step(np.linspace(-3, 5, 301), np.cos(np.arange(301)) + 4, 0.7, -0.2, 0.05)
  - call: mse_step(x, y, w, b, lr)
    repeat: 4
    hidden: true
    draw:
      n: rng.integers(2, 14)
      x: rng.normal(1, 4, n)
      y: rng.normal(-2, 9, n)
      w: rng.uniform(-4, 4)
      b: rng.uniform(-4, 4)
      lr: rng.uniform(0.001, 0.3)

# Uneven numbers, many lengths and long steps keep the mistakes apart, even when the answer is rounded.
probes:
  - mse_step(np.array([1.37, -2.91, 4.13]), np.array([71.9, 35.3, -84.7]), 12.713, -25.381, 0.8317)
  - mse_step(np.array([3.11, 0.79, -1.63, 5.27]), np.array([-97.1, 143.3, 61.7, 219.1]), -13.149, 37.873, 1.2931)
  - mse_step(np.array([6.7, 2.3, 9.1, -4.9, 1.1]), np.array([317.3, -12.1, 53.3, 89.9, 44.3]), 31.931, 63.07, 2.1713)
  - mse_step(np.array([-7.3, 2.9, 0.7, 3.7, 8.3, -1.9, 5.9]), np.arange(7.0) ** 2.9, 19.173, -47.39, 0.6173)

pitfalls:
  lesson-figure:
    hint: >
      2361.15 is the new slope that the house-price lesson prints, and it comes from a misprinted gradient.
      The lesson's own formulas give −250,000 for the gradient and 2525 for the slope. What do you get if you
      compute them from the arguments?
    returns: 2361.15
  wrong-sign:
    hint: >
      Your step goes uphill: it moves with the gradient. The gradient already carries a minus sign.
      Which way should w move to make the error fall?
    replace: {"gradient = ": "gradient = -"}
  ignores-argument:
    hint: You move by the whole gradient, whatever `lr` is. What should decide the length of the step?
    replace: {"w - lr * gradient": "w - gradient"}
  returns-gradient:
    hint: >
      You return the gradient or the step, not the new slope. What do you still have to do with the old w?
      (Note that `w =- step` is not `w -= step`.)
    replace:
      - {"w - lr * gradient": "gradient"}
      - {"w - lr * gradient": "lr * gradient"}
      - {"w - lr * gradient": "-lr * gradient"}
  parameter-not-updated:
    hint: The slope comes back just as it went in. Which variable gets the new value, and which do you return?
    replace: {"w - lr * gradient": "w"}
  missing-x:
    hint: Your gradient lacks the factor x. By the chain rule, what is the derivative of w·x + b by w?
    replace: {"(x * r).sum()": "r.sum()"}
  squared-residual:
    hint: Your gradient still squares the residual. What does differentiating r² do to the power?
    replace: {"(x * r).sum()": "(x * r**2).sum()"}
  last-point-only:
    hint: Only the last point counts. Does your loop add to the total each time round, or replace it?
    replace: {"(x * r).sum()": "(x * r)[-1]"}
  first-point-only:
    hint: Only the first point counts. Is your `return` inside the loop?
    replace: {"(x * r).sum()": "(x * r)[0]"}
  skips-a-point:
    hint: Your sum leaves out the first or the last point. Which indexes does your loop visit?
    replace:
      - {"(x * r).sum()": "(x * r)[1:].sum()"}
      - {"(x * r).sum()": "(x * r)[:-1].sum()"}
  missing-intercept:
    hint: Your predictions are w·x, with no intercept. What is the line's height at x = 0?
    replace: {"(w * x + b)": "(w * x)"}
  bracket-slip:
    hint: Your residual is y − w·x + b, which adds the intercept. What must the minus sign apply to?
    replace: {"(w * x + b)": "(w * x - b)"}
  swapped-parameters:
    hint: Your predictions are b·x + w. Which parameter multiplies x?
    replace: {"(w * x + b)": "(b * x + w)"}
  sum-not-mean:
    hint: You add the gradient's terms up but never divide. Should twice as many points double the step?
    replace: {"/ len(y)": ""}
  times-n:
    hint: You multiply by n where you should divide. Python reads `1/2*n` from left to right; what does that give?
    replace: {"/ len(y)": "* len(x)"}
  n-minus-1:
    hint: You divide by n − 1, as for a sample variance. How many terms are you averaging?
    replace: {"/ len(y)": "/ (len(x) - 1)"}
  hard-coded-n:
    hint: Your code assumes a fixed number of points, which suits one data set only. Where should n come from?
    replace: {"/ len(y)": "/ ANY_COUNT"}
  missing-factor-2:
    hint: Your step is half as long as it should be. What factor does differentiating r² bring down?
    replace: {"2 * ": "1 * "}

plots:
  - title: The line after one step
    data: ([0, 1, 2, 3, 4], [1.2, 2.7, 5.3, 6.8, 9.1])
    given:
      before: ([0, 4], [1, 3])
    curve: >
      ([0, 4], 1 + np.array([0, 4]) *
      mse_step(np.arange(5.0), np.array([1.2, 2.7, 5.3, 6.8, 9.1]), 0.5, 1.0, 0.05))
