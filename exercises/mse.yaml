title: Mean squared error
lesson: |
  A residual is how far a point lies above the line: rᵢ = yᵢ − (w·xᵢ + b).
  Squaring stops residuals of opposite sign from cancelling, and makes large ones count most.
  Their mean is one number for how badly the line fits:

      MSE = (1/n) Σ rᵢ²
hints:
  - What should the error be for a line through every point? Can it ever be negative?
  - Go in four stages, and print each. Predict, subtract from y, square, average.
  - |
    With rᵢ = yᵢ − (w·xᵢ + b):
        MSE = (r₁² + r₂² + … + rₙ²) / n

cases:
  - call: mse(np.array([1.0, 2.0, 3.0]), np.array([2.0, 5.0, 4.0]), 1.5, 1.0)
  - call: mse(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]), 2500, 25000)
    returns: 7_500_000
  - call: mse(np.array([1.0, 2.0, 3.0]), np.array([2.0, 4.0, 6.0]), 2, 0)
    returns: 0.0
    weight: 0.25
  - call: mse(np.array([3.0]), np.array([5.0]), 1.5, -1.0)
  - call: mse(np.array([-2.5, 4.0]), np.array([-1.25, -7.5]), -1, 2)
  - call: mse(np.array([2.0, 2, 2, 3, 3, 0]), np.array([1.0, 1, 4, 5, 5, 0]), 0.25, 0.5)
  - call: mse(np.array([0.3, -1.7, 2.2, 0.9]), np.array([1.1, 0.4, -2.6, 3.3]), 0, 0)
  # The residuals cancel.
  - call: mse(np.array([-1.0, 0.0, 1.0]), np.array([-2.0, 1.0, 4.0]), 1.0, 1.0)
  - call: mse(np.array([1e-7, 3e-7, -2e-7]), np.array([2e-8, 7e-8, 1e-8]), 0.4, -1e-8)
    tolerance: {absolute: 0}
  - call: mse(np.array([2e9, -5e8, 7e9]), np.array([3e12, 1e12, -8e12]), 250.5, 1e11)
  - call: mse(np.linspace(-3, 5, 1201), np.cos(np.arange(1201)) + 4, 0.7, -0.2)
  - call: mse(x, y, w, b)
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
  - mse(np.array([1.37, -2.91, 4.13]), np.array([71.9, 35.3, -84.7]), 12.713, -25.381)
  - mse(np.array([3.11, 0.79, -1.63, 5.27]), np.array([-97.1, 143.3, 61.7, 219.1]), -13.149, 37.873)
  - mse(np.array([6.7, 2.3, 9.1, -4.9, 1.1]), np.array([317.3, -12.1, 53.3, 89.9, 44.3]), 31.931, 63.07)
  - mse(np.array([-7.3, 2.9, 0.7, 3.7, 8.3, -1.9, 5.9]), np.arange(7.0) ** 2.9, 19.173, -47.39)
  - mse(np.array([2.39, 5.81, -3.07, 1.03, 7.7, 0.31]), np.arange(6.0) ** 3.1, -14, 29)

pitfalls:
  not-squared:
    hint: You average the residuals themselves, so those above and below the line cancel. What stops that?
    replace:
      - {"(r**2)": "(r)"}
      - {"(r**2)": "(-r)"}
  absolute-error:
    hint: You average the sizes of the residuals, which is the mean absolute error. What does the S in MSE ask for?
    replace: {"(r**2)": "abs(r)"}
  square-of-sum:
    hint: You square after adding up, when the residuals have already cancelled. Which should come first?
    replace:
      - {"(r**2).sum()": "(r).sum() ** 2"}
      - {"(r**2)": "(r)", "float(error": "float(error**2"}
  root-mse:
    hint: You take a square root at the end, which gives the root mean squared error. Does the formula have one?
    replace: {"return float(": "error = error**0.5; return float("}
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
      - {"r = y": "r = y[:, None]"}
      - {"r = y": "r = y[:, None]", "r.size": "len(y)"}
  last-point-only:
    hint: Only the last point counts. Does your loop add to the total each time round, or replace it?
    replace:
      - {".sum()": ".ravel()[-1]"}
      - {".sum() / r.size": ".ravel()[-1]"}
  first-point-only:
    hint: Only the first point counts. Is your `return` inside the loop?
    replace:
      - {".sum()": ".ravel()[0]"}
      - {".sum() / r.size": ".ravel()[0]"}
  skips-a-point:
    hint: Your sum leaves out the first or the last point. Which indexes does your loop visit?
    replace:
      - {".sum()": ".ravel()[1:].sum()"}
      - {".sum()": ".ravel()[:-1].sum()"}
      - {".sum() / r.size": ".ravel()[1:].mean()"}
      - {".sum() / r.size": ".ravel()[:-1].mean()"}
  sum-not-mean:
    hint: You add the terms up but never divide. Should twice as many points double the answer?
    replace: {"/ r.size": ""}
  times-n:
    hint: You multiply by n where you should divide. Python reads `1/2*n` from left to right; what does that give?
    replace: {"/ r.size": "* len(x)"}
  n-minus-1:
    hint: You divide by n − 1, as for a sample variance. How many terms are you averaging?
    replace: {"/ r.size": "/ (len(x) - 1)"}
  hard-coded-n:
    hint: Your code assumes a fixed number of points, which suits one data set only. Where should n come from?
    replace: {"/ r.size": "/ ANY_COUNT"}
  half-mse:
    hint: Your answer is half the MSE. Some courses divide by 2n to tidy the gradient; what does this task divide by?
    replace:
      - {"\n    error = ": "\n    error = 0.5 * "}
      - {"float(error": "0.5 * float(error"}
