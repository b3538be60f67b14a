title: A line's predictions
lesson: |
  The model is a straight line. Its slope w is how much the prediction grows for each unit of x,
  and its intercept b is the prediction at x = 0:

      ŷ = w·x + b

  Arithmetic on a NumPy array acts on every item, so one expression can predict for all of x at once.
hints:
  - What should the prediction be at x = 0? How much should it grow when x grows by 1?
  - A number times an array multiplies every item, and a number plus an array adds to every item.
  - |
    For each i:
        ŷᵢ = w·xᵢ + b

cases:
  - call: predict(np.array([1.0, 2.0, 4.0]), 3.0, 0.5)
    returns: np.array([3.5, 6.5, 12.5])
  - call: predict(np.array([50.0, 75, 100, 125, 150]), 2500, 25000)
    returns: np.array([150_000, 212_500, 275_000, 337_500, 400_000])
  - call: predict(np.array([2.5]), -1.5, 2.0)
  - call: predict(np.array([3.0, -1.25, 0.0, 3.0, -7.5, 0.125]), -2, -3)
  - call: predict(np.array([0.3, -1.7]), 0, 4.5)
  - call: predict(np.array([0.3, -1.7, 2.2, 0.9]), 1 / 3, 0)
  - call: predict(np.array([1e-7, 3e-7, -2e-7]), 0.4, -1e-8)
    tolerance: {absolute: 0}
  - call: predict(np.array([2e9, -5e8, 7e9]), 250.5, 1e11)
  - call: predict(np.linspace(-3, 5, 130), 0.7, -0.2)
  - call: predict(x, w, b)
    repeat: 3
    hidden: true
    draw:
      x: rng.normal(1, 4, rng.integers(2, 14))
      w: rng.uniform(-4, 4)
      b: rng.uniform(-4, 4)

probes:
  - predict(np.array([1.37, -2.91, 4.13]), 12.7131, -25.381)
  - predict(np.array([3.11, 0.79, -1.63, 5.27]), -13.1497, 37.873)
  - predict(np.array([6.7, 2.3, 9.1, -4.9, 1.1]), 31.93117, 63.07)
  - predict(np.array([-7.3, 2.9]), 19.17303, -47.39)

pitfalls:
  swapped-parameters:
    hint: Your predictions are b·x + w. Which parameter is the slope, and so multiplies x?
    replace: {"w * x + b": "b * x + w"}
  missing-intercept:
    hint: Your predictions are w·x, with no intercept. What is the line's height at x = 0?
    replace: {"w * x + b": "w * x"}
  intercept-subtracted:
    hint: You subtract the intercept. Should a larger b raise the line or lower it?
    replace: {"w * x + b": "w * x - b"}
  misplaced-brackets:
    hint: Your predictions are w·(x + b), so the slope multiplies the intercept too. What should w multiply?
    replace: {"w * x + b": "w * (x + b)"}
  missing-slope:
    hint: Your predictions are x + b, whatever the slope is. Where should w come in?
    replace: {"w * x + b": "x + b"}
  first-point-only:
    hint: You predict for the first point only. Is your `return` inside the loop?
    replace: {"return w": "x = x[:1]; return w"}
  last-point-only:
    hint: You predict for the last point only. Does your loop keep each prediction, or replace the one before?
    replace: {"return w": "x = x[-1:]; return w"}
  skips-a-point:
    hint: You leave out the first or the last point. Which indexes does your loop visit?
    replace:
      - {"return w": "x = x[1:]; return w"}
      - {"return w": "x = x[:-1]; return w"}

plots:
  - title: The line through the house prices
    x_label: size
    y_label: price
    data: ([50, 75, 100, 125, 150], [150e3, 210e3, 280e3, 340e3, 400e3])
    curve: ([0, 75, 150], np.ravel(predict(np.array([0.0, 75, 150]), 2500, 25000)))
