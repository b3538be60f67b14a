title: The best line, directly
outputs: [slope, intercept]
packages: [scikit-learn]
# Time to import scikit-learn, and room for the rounding errors of any solver.
timeout: 5
tolerance: {relative: 1e-6, absolute: 1e-7}
lesson: |
  At the best line both gradients are zero. For a straight line, those two equations can be solved exactly.
  With x̄ and ȳ the means:

      w = Σ (xᵢ − x̄)·(yᵢ − ȳ) / Σ (xᵢ − x̄)²
      b = ȳ − w·x̄

  scikit-learn's `LinearRegression` finds the same line. It expects a table with a row for each point and a
  column for each feature, and it gives a slope for each column.
  Most models have no such formula, which is why gradient descent matters.
hints:
  - The best line passes through the point (x̄, ȳ). Does yours?
  - Find the slope first, from the distances of x and y to their means. Which intercept then puts the line through (x̄, ȳ)?
  - |
    With x̄ and ȳ the means:
        w = Σ (xᵢ − x̄)·(yᵢ − ȳ) / Σ (xᵢ − x̄)²
        b = ȳ − w·x̄
afterword: >
  On the house prices your line is w = 2520, b = 24,000, with an MSE of 6,000,000. From w = 2500, b = 25,000,
  1,000 gradient steps at lr = 1e-5 reach only w = 2511, b = 24,998, with an MSE of 6,110,640; from zero they
  reach w = 2733, b = 78. On unscaled sizes the intercept hardly moves.

cases:
  - call: least_squares(np.array([0.0, 1.0, 2.0]), np.array([1.0, 2.0, 6.0]))
    returns: (2.5, 0.5)
  - call: least_squares(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]))
    returns: (2520, 24_000)
  - call: least_squares(np.array([-2.5, 4.0]), np.array([-1.25, -7.5]))
  - call: least_squares(np.array([2.0, 2, 2, 3, 3, 0]), np.array([1.0, 1, 4, 5, 5, 0]))
  - call: least_squares(np.array([0.3, -1.7, 2.2, 0.9]), np.array([1.1, 0.4, -2.6, 3.3]))
  - call: least_squares(np.array([1.0, 2.0, 7.0]), np.array([-3.0, -6.0, -21.0]))
    weight: 0.5
  - call: least_squares(np.array([0.013, 0.002, -0.007]), np.array([3e-5, -1e-5, 8e-5]))
    tolerance: {absolute: 1e-12}
  - call: least_squares(np.linspace(-3, 5, 130), np.cos(np.arange(130)) - np.arange(130) / 9)
  - call: least_squares(x, y)
    repeat: 2
    hidden: true
    draw:
      n: rng.integers(3, 14)
      x: rng.normal(1, 4, n)
      y: rng.normal(-2, 9, n)

probes:
  - least_squares(np.array([1.37, -2.91, 4.13]), np.array([71.9, 35.3, -84.7]))
  - least_squares(np.array([3.11, 0.79, -1.63, 5.27]), np.array([-97.1, 143.3, 61.7, 219.1]))
  - least_squares(np.array([6.7, 2.3, 9.1, -4.9, 1.1]), np.array([317.3, -12.1, 53.3, 89.9, 44.3]))
  - least_squares(np.array([-7.3, 2.9, 0.7, 3.7, 8.3, -1.9, 5.9]), np.arange(7.0) ** 2.9)

pitfalls:
  needs-sklearn:
    hint: >
      scikit-learn is not installed where the grader runs. Add it with `pip install ".[sklearn]"` in a clone
      of gradestep, or with `pip install scikit-learn`. The closed form needs only NumPy.
    raises: No module named 'sklearn
  one-dimensional-input:
    hint: >
      You pass x as a flat array, but the solver wants a table with a row for each point and a column for
      each feature. What shape is that, for n points and one feature?
    raises: Expected 2D array|Expected a 2-dimensional container|Array must be two-dimensional
  row-not-column:
    hint: >
      Your table has one row and n columns, so it looks like a single point with n features.
      Which way round should it be?
    raises: 'inconsistent numbers of samples: \[1, '
  missing-intercept:
    hint: Your intercept is always 0, so the line must pass through the origin. What lets it move up and down?
    replace:
      - {"x - x.mean(), y - y.mean()": "x, y", "y.mean() - w * x.mean()": "0"}
      - {"y.mean() - w * x.mean()": "0"}
  swapped-arguments:
    hint: You fit x as a function of y. Which is the feature, and which the value to predict?
    replace: {"dx, dy =": "x, y = y, x; dx, dy ="}
  not-centred:
    hint: Your slope is Σ x·y / Σ x², which suits only a line through the origin. What should you subtract first?
    replace: {"dx.dot(dy) / dx.dot(dx)": "x.dot(y) / x.dot(x)"}
  n-minus-1:
    hint: >
      One part of your slope divides by n − 1 and the other by n, as `np.cov` and `np.var` do.
      What must be true of the two for them to cancel?
    replace:
      - {"dx.dot(dy) / dx.dot(dx)": "dx.dot(dy) / dx.dot(dx) * len(x) / (len(x) - 1)"}
      - {"dx.dot(dy) / dx.dot(dx)": "dx.dot(dy) / dx.dot(dx) / len(x) * (len(x) - 1)"}
  wrong-sign:
    hint: A sign in your intercept is wrong. The line passes through (x̄, ȳ), so ȳ = w·x̄ + b. What does that make b?
    replace:
      - {"y.mean() - w * x.mean()": "y.mean() + w * x.mean()"}
      - {"y.mean() - w * x.mean()": "w * x.mean() - y.mean()"}

plots:
  - title: Your line, beside 1,000 gradient steps from zero at lr = 1e-5
    always: true
    x_label: size
    y_label: price
    data: ([50, 75, 100, 125, 150], [150e3, 210e3, 280e3, 340e3, 400e3])
    given:
      1,000 gradient steps: ([0, 150], [77.5, 77.5 + 2732.6 * 150])
    curve: >
      ([0, 150], np.polyval(np.hstack(least_squares(
      np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]))), [0, 150]))
