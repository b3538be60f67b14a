title: The training loop
outputs: [slope, intercept, history]
lesson: |
  Training is one step, repeated. With the residuals rᵢ = yᵢ − (w·xᵢ + b) of the current line:

      w ← w − lr·(−2/n) Σ xᵢ·rᵢ
      b ← b − lr·(−2/n) Σ rᵢ

  The MSE after each step makes a history, which shows how training goes. If it falls and levels out, the
  line has settled. If it grows, either a gradient is wrong or the rate is too large for the data. To tell
  which, try a far smaller rate: right gradients then make it fall.
hints:
  - After one step, how many numbers should the history hold, and which line should they describe?
  - >
    Each time round, in this order: find the residuals of the current line, find both gradients, move both
    parameters, then measure the new line.
  - |
    For k = 1 … steps, with rᵢ = yᵢ − (wₖ₋₁·xᵢ + bₖ₋₁):
        wₖ = wₖ₋₁ − lr·(−2/n)·Σ xᵢ·rᵢ
        bₖ = bₖ₋₁ − lr·(−2/n)·Σ rᵢ
        historyₖ = MSE(wₖ, bₖ)
afterword: >
  If your loop blows up on the house prices at lr = 1e-4, your formulas are still right. Any rate above
  8.888e-5 diverges on those unscaled sizes. Try 1e-5, or scale the sizes first.

cases:
  - call: gradient_descent(np.array([1.0, 2.0, 3.0]), np.array([2.0, 5.0, 4.0]), 0.0, 0.0, 0.03, 1)
  - call: gradient_descent(np.array([1.0, 2.0, 4.0]), np.array([3.0, 4.0, 9.0]), 0.5, 1.0, 0.02, 3)
  - call: gradient_descent(np.array([3.0]), np.array([5.0]), 1.5, -1.0, 0.02, 2)
  - call: gradient_descent(np.array([-2.5, 4.0]), np.array([-1.25, -7.5]), -1.0, 2.0, 0.01, 5)
  - call: gradient_descent(np.array([2.0, 2, 2, 3, 3, 0]), np.array([1.0, 1, 4, 5, 5, 0]), 0.0, 0.0, 0.05, 4)
  # It settles long before the last step.
  - call: gradient_descent(np.array([-1.0, 0.0, 1.5]), np.array([1.0, 2.0, 7.0]), 0.0, 0.0, 0.45, 24)
  # The house prices, at a rate that is stable and at one that is not.
  - call: >
      gradient_descent(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]),
      2500.0, 25000.0, 1e-5, 101)
  - call: >
      gradient_descent(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]),
      2500.0, 25000.0, 1e-4, 12)
  # A start in whole numbers. Only the history counts, so that a parameter that never moves is not also told it is an int.
  - call: >
      gradient_descent(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]),
      2500, 25000, 1e-5, 2)[2]
  - call: gradient_descent(np.array([0.3, -1.7, 2.2]), np.array([1e-7, 4e-7, -2e-7]), 3e-7, -1e-7, 0.1, 3)
    tolerance: {absolute: 0}
  - call: gradient_descent(np.array([1.0, 2.0, 3.0]), np.array([2.0, 4.0, 6.0]), 2.0, 0.0, 0.1, 2)
    weight: 0.25
  - call: gradient_descent(np.linspace(-3, 5, 130), np.cos(np.arange(130)) + 4, 0.7, -0.2, 0.05, 2)
  - call: gradient_descent(x, y, w, b, lr, steps)
    repeat: 3
    hidden: true
    draw:
      n: rng.integers(3, 12)
      x: rng.normal(1, 2, n)
      y: rng.normal(-2, 9, n)
      w: rng.uniform(-4, 4)
      b: rng.uniform(-4, 4)
      lr: rng.uniform(0.005, 0.05)
      steps: rng.integers(2, 8)

probes:
  - gradient_descent(np.array([1.37, -2.91, 4.13]), np.array([71.9, 35.3, -84.7]), 12.713, -25.381, 0.0317, 2)
  - gradient_descent(np.array([3.11, 0.79, -1.63, 5.27]), np.array([-97.1, 143.3, 61.7, 219.1]), -13.149, 37.873, 0.0293, 2)
  - gradient_descent(np.array([0.67, 2.3, 1.9, -1.4, 1.1]), np.array([317.3, -12.1, 53.3, 89.9, 44.3]), 31.931, 63.07, 0.113, 3)

# Edits of one piece of text exclude each other, which keeps the number of combinations small.
pitfalls:
  stops-early:
    hint: >
      Your formulas are right, but you stop or change course when the error rises or levels out. A rising
      error need not be a bug: lr = 1e-4 really does diverge on the unscaled house prices. How many steps does
      the task ask for, and at what rate?
    call: >
      [gradient_descent(np.array([1.0, 3.0]), np.array([2.0, 1.0]), 0.0, 0.0, lr, steps)[2]
      for lr, steps in ((0.05, 2), (0.5, 6), (0.0, 24))]
    when: >
      len(result[0]) == 2 and abs(result[0][1] - 1.04465) < 1e-9
      and (len(result[1]) < 6 or result[1][-1] < 1e6 or len(result[2]) < 24)
  wrong-sign:
    hint: >
      Your steps go uphill, so the error grows at any rate, however small. The gradient already carries a
      minus sign. Which way should a parameter move to make the error fall?
    replace:
      - {"w, b = w - lr * dw, b - lr * db": "w, b = w + lr * dw, b + lr * db"}
      - {"w, b = w - lr * dw, b - lr * db": "w, b = w + lr * dw, b - lr * db"}
      - {"w, b = w - lr * dw, b - lr * db": "w, b = w - lr * dw, b + lr * db"}
  sequential-update:
    hint: >
      You update one parameter, then use its new value in the other's gradient. Both gradients belong to
      the same line. Which values of w and b should the second one see?
    replace:
      - {"w, b = w - lr * dw, b - lr * db": "w -= lr * dw; b -= lr * -2 / len(y) * (y - w * x - b).sum()"}
      - {"w, b = w - lr * dw, b - lr * db": "b -= lr * db; w -= lr * -2 / len(y) * (y - w * x - b).dot(x)"}
  stale-gradient:
    hint: >
      Every step uses the gradient of the starting line, so the line never turns towards the best fit.
      Which of your calculations belong inside the loop?
    replace: {"w, b = w - lr * dw, b - lr * db": "first = first if _ else (dw, db); w, b = w - lr * first[0], b - lr * first[1]"}
  parameter-not-updated:
    hint: The slope or the intercept never moves. Does each step give a new value to both w and b?
    replace:
      - {"w, b = w - lr * dw, b - lr * db": "w = w - lr * dw"}
      - {"w, b = w - lr * dw, b - lr * db": "b = b - lr * db"}
      - {"w, b = w - lr * dw, b - lr * db": "pass"}
  swapped-gradients:
    hint: Each parameter is updated with the other's gradient. Which of the two sums has x in it, and why?
    replace: {"w, b = w - lr * dw, b - lr * db": "w, b = w - lr * db, b - lr * dw"}
  missing-x:
    hint: The slope's gradient lacks the factor x. By the chain rule, what is the derivative of w·x + b by w?
    replace: {"w, b = w - lr * dw, b - lr * db": "w, b = w - lr * db, b - lr * db"}
  extra-x:
    hint: The intercept's gradient has a factor x in it. What is the derivative of w·x + b by b?
    replace: {"w, b = w - lr * dw, b - lr * db": "w, b = w - lr * dw, b - lr * dw"}
  ignores-argument:
    hint: You move by the whole gradient, whatever `lr` is. What should decide the length of a step?
    replace: {"w, b = w - lr * dw, b - lr * db": "w, b = w - dw, b - db"}
  missing-intercept:
    hint: Your predictions are w·x, with no intercept. What is the line's height at x = 0?
    replace: {"(w * x + b)": "(w * x)", "w, b = w - lr * dw, b - lr * db": "w -= lr * dw; b -= lr * db"}
  bracket-slip:
    hint: Your residual is y − w·x + b, which adds the intercept. What must the minus sign apply to?
    replace: {"(w * x + b)": "(w * x - b)", "w, b = w - lr * dw, b - lr * db": "w -= lr * dw; b -= lr * db"}
  hard-coded-n:
    hint: Your code assumes a fixed number of points, which suits one data set only. Where should n come from?
    replace: {"-2 / len(y)": "-2 / ANY_COUNT", "w, b = w - lr * dw, b - lr * db": "w -= lr * dw; b -= lr * db"}
  sum-not-mean:
    hint: You add terms up but never divide by n. Is this task's loss, and so its gradient, a sum or a mean?
    replace:
      - {"-2 / len(y)": "-2"}
      - {"history.append(r.dot(r) / r.size)": "history.append(r.dot(r))"}
      - {"-2 / len(y)": "-2", "history.append(r.dot(r) / r.size)": "history.append(r.dot(r))"}
  missing-factor-2:
    hint: Your steps are half as long as they should be. What factor does differentiating r² bring down?
    replace: {"-2 / len(y)": "-1 / len(y)"}
  one-step-short:
    hint: You take one step too few. How many times does your loop go round when `steps` is 1?
    replace: {"range(steps)": "range(steps - 1)"}
  one-step-extra:
    hint: You take one step too many. How many times does your loop go round when `steps` is 1?
    replace: {"range(steps)": "range(steps + 1)"}
  first-step-only:
    hint: You take a single step, whatever `steps` is. Is your `return` inside the loop?
    replace: {"range(steps)": "range(1)"}
  history-before-step:
    hint: >
      You record the error of the line before each step, so the history starts with the first line and lacks
      the last. Which w and b do the residuals that you square come from?
    replace: {"history.append(r.dot(r) / r.size)": "history.append(old.dot(old) / r.size)", "dw, db =": "old = r; dw, db ="}
  history-includes-start:
    hint: Your history also holds the error of the starting line. How many numbers should it hold after one step?
    replace: {"history.append(r.dot(r) / r.size)": "history += [old.dot(old) / r.size] * (not _) + [r.dot(r) / r.size]", "dw, db =": "old = r; dw, db ="}
  history-last-only:
    hint: Your history holds only the last error. Do you add to it inside the loop, and create it outside?
    replace: {"history.append(r.dot(r) / r.size)": "history = [r.dot(r) / r.size]"}
  half-mse:
    hint: Your history holds half the MSE. Some courses divide by 2n; what does this one divide by?
    replace: {"history.append(r.dot(r) / r.size)": "history.append(r.dot(r) / r.size / 2)"}
  root-mse:
    hint: Your history holds the square root of the MSE. Does the formula have a root?
    replace: {"history.append(r.dot(r) / r.size)": "history.append((r.dot(r) / r.size) ** 0.5)"}

plots:
  - title: The error after each step
    x_label: step
    y_label: MSE
    log_y: true
    curve: >
      (lambda history: (np.arange(len(history)) + 1, history))(
      gradient_descent(np.arange(5.0), np.array([1.2, 2.7, 5.3, 6.8, 9.1]), 0.5, 2.0, 0.02, 10)[2])
