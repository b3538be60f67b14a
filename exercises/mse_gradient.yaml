title: The gradient of the MSE
lesson: |
  The derivative says how the error changes as the slope w grows: a negative one means that a steeper line fits better.
  Each residual rᵢ = yᵢ − (w·xᵢ + b) falls by xᵢ for each unit of w, so by the chain rule:

      ∂MSE/∂w = (−2/n) Σ xᵢ·rᵢ

  You can test a gradient: nudge w by a tiny h, and see whether the MSE moves by about h times it.
hints:
  - If the line is too flat, should the derivative by w be positive or negative? Which is yours?
  - Differentiate one term, rᵢ², by the chain rule. What is the derivative of rᵢ by w? Then average the terms.
  - |
    With rᵢ = yᵢ − (w·xᵢ + b):
        ∂MSE/∂w = −2·(x₁·r₁ + … + xₙ·rₙ) / n

setup: |
  def _over_slope(gradient, x, y, w, b, h=0.5):
      """A gradient divided by the slope of the MSE by finite differences, which is exact for a parabola."""
      loss = lambda w: np.mean((y - (w * x + b)) ** 2)
      slope = (loss(w + h) - loss(w - h)) / (2 * h)
      return gradient(x, y, w, b) / float(slope)

cases:
  - call: mse_gradient(np.array([1.0, 2.0, 3.0]), np.array([2.0, 5.0, 4.0]), 1.5, 1.0)
  - call: mse_gradient(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]), 2500, 25000)
    returns: -250_000
  - call: mse_gradient(np.array([1.0, 2.0, 3.0]), np.array([2.0, 4.0, 6.0]), 2, 0)
    returns: 0.0
    weight: 0.25
  - call: mse_gradient(np.array([3.0]), np.array([5.0]), 1.5, -1.0)
  - call: mse_gradient(np.array([-2.5, 4.0]), np.array([-1.25, -7.5]), -1, 2)
  - call: mse_gradient(np.array([2.0, 2, 2, 3, 3, 0]), np.array([1.0, 1, 4, 5, 5, 0]), 0.25, 0.5)
  - call: mse_gradient(np.array([0.3, -1.7, 2.2, 0.9]), np.array([1.1, 0.4, -2.6, 3.3]), 0, 0)
  # The residuals cancel.
  - call: mse_gradient(np.array([-1.0, 0.0, 1.0]), np.array([-2.0, 1.0, 4.0]), 1.0, 1.0)
  - call: mse_gradient(np.array([1e-7, 3e-7, -2e-7]), np.array([2e-8, 7e-8, 1e-8]), 0.4, -1e-8)
    tolerance: {absolute: 0}
  - call: mse_gradient(np.array([2e9, -5e8, 7e9]), np.array([3e12, 1e12, -8e12]), 250.5, 1e11)
  - call: mse_gradient(np.linspace(-3, 5, 1201), np.cos(np.arange(1201)) + 4, 0.7, -0.2)
  - call: _over_slope(mse_gradient, np.array([1.0, 4.0, -2.0, 3.0]), np.array([3.0, 1.0, 0.5, 7.0]), 2.5, -1.0)
    returns: 1.0
  - call: mse_gradient(x, y, w, b)
    repeat: 5
    hidden: true
    draw:
      n: rng.integers(2, 14)
      x: rng.normal(1, 4, n)
      y: rng.normal(-2, 9, n)
      w: rng.uniform(-4, 4)
      b: rng.uniform(-4, 4)

# Uneven numbers and many lengths keep the mistakes apart, even when the answer is rounded.
probes:
  - mse_gradient(np.array([1.37, -2.91, 4.13]), np.array([71.9, 35.3, -84.7]), 12.713, -25.381)
  - mse_gradient(np.array([3.11, 0.79, -1.63, 5.27]), np.array([-97.1, 143.3, 61.7, 219.1]), -13.149, 37.873)
  - mse_gradient(np.array([6.7, 2.3, 9.1, -4.9, 1.1]), np.array([317.3, -12.1, 53.3, 89.9, 44.3]), 31.931, 63.07)
  - mse_gradient(np.array([-7.3, 2.9, 0.7, 3.7, 8.3, -1.9, 5.9]), np.arange(7.0) ** 2.9, 19.173, -47.39)
  - mse_gradient(np.array([2.39, 5.81, -3.07, 1.03, 7.7, 0.31]), np.arange(6.0) ** 3.1, -14, 29)

pitfalls:
  lesson-figure:
    hint: >
      1,388,500 is the gradient that the house-price lesson prints, and it is a misprint: the lesson's own
      formula gives −250,000 there. What do you get if you compute it from the arguments?
    returns: 1_388_500
  wrong-sign:
    hint: >
      Your gradient has the opposite sign, so a step against it would go uphill. The −2 goes with
      y − prediction. Which way round is your residual?
    replace: {"gradient = ": "gradient = -"}
  missing-x:
    hint: >
      Your sum lacks the factor x, which makes it the derivative by b. By the chain rule, what is the
      derivative of w·x + b by w?
    replace: {"(x * r": "(1 * r"}
  squared-residual:
    hint: Your gradient still squares the residual. What does differentiating r² do to the power?
    replace: {" * r)": " * r**2)"}
  missing-intercept:
    hint: Your predictions are w·x, with no intercept. What is the line's height at x = 0?
    replace: {"(w * x + b)": "(w * x)"}
  bracket-slip:
    hint: Your residual is y − w·x + b, which adds the intercept. What must the minus sign apply to?
    replace: {"(w * x + b)": "(w * x - b)"}
  swapped-parameters:
    hint: Your predictions are b·x + w. Which parameter multiplies x?
    replace: {"(w * x + b)": "(b * x + w)"}
  broadcast:
    hint: >
      A column meets a row, so NumPy makes an n × n table of residuals and you use all of it. What are the
      shapes of y and of your predictions?
    replace:
      - {"r = y": "x = x[:, None]; r = y"}
      - {"r = y": "r = y[:, None]"}
      - {"r = y": "x = x[:, None]; r = y", "/ len(y)": "/ r.size"}
      - {"r = y": "r = y[:, None]", "/ len(y)": "/ r.size"}
  last-point-only:
    hint: Only the last point counts. Does your loop add to the total each time round, or replace it?
    replace:
      - {".sum()": ".ravel()[-1]"}
      - {".sum() / len(y)": ".ravel()[-1]"}
  first-point-only:
    hint: Only the first point counts. Is your `return` inside the loop?
    replace:
      - {".sum()": ".ravel()[0]"}
      - {".sum() / len(y)": ".ravel()[0]"}
  skips-a-point:
    hint: Your sum leaves out the first or the last point. Which indexes does your loop visit?
    replace:
      - {".sum()": ".ravel()[1:].sum()"}
      - {".sum()": ".ravel()[:-1].sum()"}
      - {".sum() / len(y)": ".ravel()[1:].mean()"}
      - {".sum() / len(y)": ".ravel()[:-1].mean()"}
  sum-not-mean:
    hint: You add the terms up but never divide. Should twice as many points double the answer?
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
    hint: Your gradient is half what it should be. What factor does differentiating r² bring down?
    replace: {"2 * (": "1 * ("}

plots:
  - title: The gradient at each slope
    x_label: w
    y_label: ∂MSE/∂w
    curve: >
      (np.arange(5.0), [mse_gradient(np.arange(5.0), np.array([1.2, 2.7, 5.3, 6.8, 9.1]), w, 1.0)
      for w in np.arange(5.0)])
