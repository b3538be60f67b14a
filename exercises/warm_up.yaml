title: Two lines, by hand
types: any
lesson: |
  A line with slope w and intercept b predicts the value w·x + b at each x.
  A residual is how far a real point lies above its prediction, and the mean squared error (MSE)
  is the average of the squared residuals:

      rᵢ = yᵢ − (w·xᵢ + b)
      MSE = (1/n) Σ rᵢ²

  The lower the MSE, the better the line fits. This course is about finding the line with the lowest.
hints:
  - Where is each line at x = 1? How far is that from the point (1, 2)?
  - Make a table with a row for each point. Its columns are x, y, the prediction, the residual and its square.
  - |
    With rᵢ = yᵢ − (w·xᵢ + b):
        MSE = (r₁² + r₂² + r₃²) / 3

cases:
  - call: warm_up_good_predictions
  - call: warm_up_good_mse
  - call: warm_up_poor_predictions
  - call: warm_up_poor_mse
    weight: 2

pitfalls:
  sum-not-mean:
    hint: You add up the squared residuals, but stop there. What does the M in MSE ask for?
    returns: 30
  absolute-error:
    hint: You average the sizes of the residuals, which is the mean absolute error. What does the S in MSE ask for?
    when: abs(result - 8 / 3) < 0.07
  root-mse:
    hint: You take a square root at the end, which gives the root mean squared error. Does the formula have one?
    when: abs(result - 10**0.5) < 0.07
  not-squared:
    hint: You average the residuals themselves, so those above and below the line cancel. What stops that?
    when: abs(result) == 2
  square-of-sum:
    hint: You square after adding up, when the residuals have already cancelled. Which should come first?
    when: result in (4, 12, 36)
  half-mse:
    hint: Your answer is half the MSE. Some courses divide by 2n; what does this one divide by?
    returns: 5
  n-minus-1:
    hint: You divide by n − 1, as for a sample variance. How many terms are you averaging?
    returns: 15
  missing-intercept:
    hint: Your predictions for the poor line are w·x, with no intercept. What is its height at x = 0?
    returns: np.array([5, 10, 15])
  swapped-parameters:
    hint: Your predictions for the poor line are b·x + w. Which parameter multiplies x?
    returns: np.array([1, -3, -7])
