title: Linear regression by gradient descent
seed: 20270104
order:
  - warm_up
  - predict
  - mse
  - mse_gradient
  - mse_step
  - gd_step
  - gradient_descent
  - best_learning_rate
  - normalize
  - fix_divergence
  - least_squares
  - why_mse
  - td0_update
defaults:
  types: allow-numpy
  keeps_arguments: true
