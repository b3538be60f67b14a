title: Choosing a learning rate
types: any
lesson: |
  A rate that is too small hardly moves the line. One that is too large overshoots further with each step,
  until the numbers overflow to inf and then become NaN, "not a number". So try several, fairly: the same
  start and the same number of steps for each. A step is as in `gradient_descent`:

      w ← w − lr·(−2/n) Σ xᵢ·rᵢ
      b ← b − lr·(−2/n) Σ rᵢ

  Take care when you compare the results. NaN is neither less than, equal to nor greater than any number.
  And where NumPy overflows to inf, `**` on a plain Python float raises OverflowError.
hints:
  - Print each rate beside its final MSE. Which would you choose? Is it the same if you reverse the list?
  - Train from the given w and b once for each rate. Set aside the errors that are not finite, then compare the rest.
  - |
    With (wₗᵣ, bₗᵣ) the line after `steps` steps from (w, b) at the rate lr:
        best = the lr whose MSE(wₗᵣ, bₗᵣ) is finite and least

# A rate is a coarse answer, so the small cases are chosen for a slip in training to change the winner.
cases:
  - call: best_learning_rate(np.array([1.0, 2.0, 3.0]), np.array([2.0, 5.0, 4.0]), 0.0, 0.0, [0.001, 0.1, 0.5], 5)
    returns: 0.1
  - call: >
      best_learning_rate(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]),
      2500, 25000, [1e-3, 1e-4, 1e-5], 20)
    returns: 1e-5
  # The rates 1.0 and 10.0 end in NaN.
  - call: >
      best_learning_rate(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]),
      2500, 25000, [1.0, 1e-6], 75)
    returns: 1e-6
    weight: 3
  - call: >
      best_learning_rate(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]),
      2500, 25000, [1e-8, 1.0, 1e-6, 10.0], 75)
    returns: 1e-6
    weight: 3
  # Every rate makes the error rise.
  - call: >
      best_learning_rate(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]),
      2500, 25000, [1e-3, 1e-4, 2e-4], 3)
  - call: best_learning_rate(np.array([1.0, 2.0]), np.array([3.0, 1.0]), 0.5, 0.5, [0.05], 2)
    weight: 0.25
  # The errors are all huge but finite, and then all tiny.
  - call: >
      best_learning_rate(np.array([50.0, 75, 100, 125, 150]), np.array([150e3, 210e3, 280e3, 340e3, 400e3]),
      2500, 25000, [2.0, 1.0, 5.0], 20)
  - call: best_learning_rate(np.array([1.0, 2.0, 3.0]), np.array([2e-7, 5e-7, 4e-7]), 0.0, 0.0, [0.01, 0.12, 0.17, 0.03], 4)
  # At 0.19 the error falls lowest at first, and then climbs.
  - call: best_learning_rate(np.array([1.0, 2.0, 3.0]), np.array([6.0, 8.0, 4.0]), 1.0, 3.0, [0.19, 0.01], 20)
  - call: best_learning_rate(np.array([-2.0, 0, 3, 1]), np.array([7.0, -1, 5, 9]), -3.0, 1.0, [0.18, 0.21, 0.16, 0.17, 0.03], 2)
  - call: best_learning_rate(np.array([3.0, 0, 4, -1]), np.array([4.0, 8, 9, -3]), 1.0, -2.0, [0.03, 0.12, 0.19, 0.1, 0.13], 4)
  - call: best_learning_rate(np.array([-1.0, 1, -2]), np.array([4.0, 1, -2]), 1.0, 3.0, [0.56, 0.46, 0.1, 0.02, 0.08], 3)
  - call: best_learning_rate(np.array([-1.0, 3, 2, 0]), np.array([7.0, 6, 2, 2]), 4.0, -3.0, [0.06, 0.01, 0.28, 0.05, 0.04], 3)
  - call: best_learning_rate(np.array([2.0, -1, 0]), np.array([0.0, 2, 6]), 0.0, -4.0, [0.13, 0.07, 0.61, 0.73, 0.03], 2)
  - call: best_learning_rate(np.array([2.0, 0, 3]), np.array([0.0, -3, 4]), 2.0, 0.0, [0.15, 0.13, 0.09, 0.16, 0.14], 2)
  - call: best_learning_rate(np.array([3.0, -2, 1]), np.array([1.0, -3, -3]), -3.0, -2.0, [0.14, 0.13, 0.1, 0.12, 0.08], 3)
  - call: best_learning_rate(x, y, w, b, rates, 3)
    repeat: 2
    hidden: true
    draw:
      x: rng.normal(1, 2, 6)
      y: rng.normal(-2, 9, 6)
      w: rng.uniform(-4, 4)
      b: rng.uniform(-4, 4)
      rates: (rng.permutation([0.003, 0.02, 0.07, 0.6]) * rng.uniform(0.8, 1.2)).tolist()

# With so many shuffled rates, other code is very unlikely to choose as a pitfall does every time.
# In the last two, a rate that is too large dips before it climbs.
probes:
  - >
    best_learning_rate(np.array([3.0, 0, 1]), np.array([0.0, 4, -2]), 4.0, -4.0,
    [0.28, 0.22, 0.115, 0.094, 0.253, 0.022, 0.157, 0.091, 0.13, 0.307, 0.193, 0.301], 2)
  - >
    best_learning_rate(np.array([2.0, 3, -2]), np.array([6.0, 7, 6]), -1.0, -2.0,
    [0.121, 0.145, 0.013, 0.133, 0.115, 0.13, 0.019, 0.049, 0.07, 0.148, 0.151, 0.046], 3)
  - >
    best_learning_rate(np.array([4.0, 0, 3]), np.array([6.0, -2, -4]), 2.0, -1.0,
    [0.124, 0.073, 0.097, 0.142, 0.082, 0.061, 0.118, 0.001, 0.052, 0.136, 0.079, 0.01], 2)
  - >
    best_learning_rate(np.array([3.0, 4, -1]), np.array([-4.0, 2, 8]), 2.0, -2.0,
    [0.109, 0.082, 0.01, 0.085, 0.091, 0.073, 0.124, 0.028, 0.076, 0.007, 0.079, 0.106], 3)
  - >
    best_learning_rate(np.array([1.0, -1, 2]), np.array([9.0, 8, -1]), -4.0, 2.0,
    [0.421, 0.547, 0.127, 0.058, 0.502, 0.334, 0.532, 0.025, 0.541, 0.484, 0.496, 0.304], 3)
  - >
    best_learning_rate(np.array([4.0, 3, -2]), np.array([3.0, 7, -1]), -1.0, 3.0,
    [0.049, 0.01, 0.082, 0.034, 0.073, 0.007, 0.019, 0.076, 0.013, 0.061, 0.064, 0.07], 3)
  - >
    best_learning_rate(np.array([3.0, -1, 2, -2]), np.array([2.0, 9, -2, -2]), 4.0, 3.0,
    [0.157, 0.28, 0.028, 0.049, 0.166, 0.01, 0.181, 0.253, 0.268, 0.271, 0.154, 0.232], 2)
  - >
    best_learning_rate(np.array([3.0, 2, 0, -2]), np.array([6.0, 1, -2, 3]), 1.0, 0.0,
    [0.013, 0.022, 0.301, 0.053, 0.308, 0.294], 6)
  - >
    best_learning_rate(np.array([4.0, 0, -1]), np.array([1.0, 7, 3]), 1.0, -2.0,
    [0.044, 0.214, 0.248, 0.016, 0.009, 0.229], 6)

# Edits of one piece of text exclude each other. Nearly all touch `range(steps)`, since two mistakes together tend
# to choose the largest or the smallest rate every time, as much other code does.
pitfalls:
  nan-wins:
    hint: >
      A rate that diverged wins, because its error is NaN. Every comparison with NaN is False, so `min` keeps
      one that comes first, and `np.argmin` picks one anywhere. How can you set those rates aside?
    # Only 1.0 ends in NaN. The first three lists show that the choice is sound without it.
    call: >
      [best_learning_rate(np.array([100.0, 300.0]), np.array([2.0, 1.0]), 0.0, 0.0, rates, 70) for rates in (
      [1e-8, 1e-6, 1e-4, 1e-9, 1e-7], [1e-9, 1e-7, 1e-8, 1e-6], [1e-6, 1e-4, 1e-9], [1.0, 1e-9, 1e-6], [1e-6, 1e-9, 1.0])]
    when: result[:3] == [1e-6] * 3 and 1.0 in result[3:]
  overflow:
    hint: >
      A diverging rate makes your numbers overflow, and `**` on a plain Python float raises an error there,
      where NumPy gives inf. Your formulas may well be right. What should become of such a rate?
    raises: ^OverflowError|in fsum
  max-not-min:
    hint: You choose the rate with the highest error. Is a good fit a large MSE or a small one?
    replace: {"min(errors, key=errors.get)": "max(errors, key=errors.get)", "range(steps)": "range(0, steps)"}
  state-carried-over:
    hint: >
      Each rate starts from the line where the one before it stopped, so the race is unfair.
      Which values do w and b hold when the second rate begins?
    replace: {"w, b = start": "pass", "range(steps)": "range(0, steps)"}
  returns-loss:
    hint: You return the lowest error, not the rate that reached it. What does the task ask for?
    replace: {"min(errors, key=errors.get)": "min(errors.values()) / len(x)"}
  returns-index:
    hint: You return the winner's position in the list. How do you get from a position to the rate?
    replace: {"min(errors, key=errors.get)": "rates.index(min(errors, key=errors.get))", "range(steps)": "range(0, steps)"}
  first-rate-only:
    hint: The first rate always wins. Is your `return` inside the loop, or does every rate get the same error?
    replace: {"min(errors, key=errors.get)": "rates[0]", "range(steps)": "()"}
  last-rate-only:
    hint: The last rate always wins. When you find a better rate, do you also remember its error?
    replace: {"min(errors, key=errors.get)": "rates[-1]", "range(steps)": "()"}
  smallest-rate:
    hint: >
      The smallest rate always wins. Either you compare the rates and not their errors, or your steps go uphill,
      so that the shortest does least harm. Does your error fall at any rate?
    replace: {"min(errors, key=errors.get)": "min(rates)", "range(steps)": "()"}
  largest-rate:
    hint: >
      You choose the largest rate, even where its steps overshoot. Which number should decide between two rates,
      and are your steps as long as the formula says?
    replace: {"min(errors, key=errors.get)": "max(rates)", "range(steps)": "()"}
  lowest-not-final:
    hint: >
      You judge a rate by the lowest error that it reaches on the way. A rate that is too large can dip and then
      climb. Which entry of the history does the task ask about?
    replace:
      "for _ in range(steps):": "seen = []\n        for _ in range(0, steps):"
      "r.sum() / len(x)": "r.sum() / len(x); r = y - (w * x + b); seen.append(r.dot(r))"
      "error := r.dot(r)": "error := min(seen)"
  one-step-short:
    hint: You compare the errors from before the last step. Which line should each rate be judged by?
    replace: {"range(steps)": "range(steps - 1)"}
  one-step-extra:
    hint: You take one step too many. How many times does your loop go round when `steps` is 1?
    replace: {"range(steps)": "range(steps + 1)"}
  ignores-argument:
    hint: You start every rate from w = b = 0. Which line does the task say to start from?
    replace: {"w, b = start": "w = b = 0", "range(steps)": "range(0, steps)"}
  missing-factor-2:
    hint: Your steps are half as long as they should be. What factor does differentiating r² bring down?
    replace: {"2 * rate": "rate", "range(steps)": "range(0, steps)"}
  sum-not-mean:
    hint: Your gradients are sums that are never divided by n. Is this task's loss a sum or a mean?
    replace: {"2 * rate": "2 * len(x) * rate", "range(steps)": "range(0, steps)"}
  parameter-not-updated:
    hint: The intercept never moves in your training. Does each step give a new value to both w and b?
    replace: {"r.sum()": "0", "range(steps)": "range(0, steps)"}
  sequential-update:
    hint: >
      You update w, then use its new value in the gradient for b. Both gradients belong to the same line.
      Which values of w and b should the second one see?
    replace:
      "w, b = w + 2": "w = w + 2"
      ", b + 2": "; r = y - (w * x + b); b = b + 2"
      "range(steps)": "range(0, steps)"
