title: Scaling a feature
types: any
# Loose enough for the usual guard of 1e-8 added to the deviation.
tolerance: {relative: 5e-8, absolute: 1e-9}
lesson: |
  House sizes are around 100, so the error is thousands of times more sensitive to the slope than to the
  intercept. A learning rate that is safe for one barely moves the other.
  Scaling x to a mean of 0 and a standard deviation of 1 lets one rate suit both:

      μ = (1/n) Σ xᵢ
      σ = √((1/n) Σ (xᵢ − μ)²)
      zᵢ = (xᵢ − μ) / σ
hints:
  - What are the mean and the standard deviation of your answer? What should they be?
  - Go in two stages. Shift the values so that their mean is 0, then divide all of them by their spread.
  - |
    With μ the mean of x:
        zᵢ = (xᵢ − μ) / √((1/n) Σ (xⱼ − μ)²)

cases:
  - call: normalize(np.array([1.0, 5.0]))
    returns: np.array([-1.0, 1.0])
  - call: normalize(np.array([2.0, 4, 4, 4, 5, 5, 7, 9]))
    returns: np.array([-1.5, -0.5, -0.5, -0.5, 0, 0, 1, 2])
  - call: normalize(np.array([50.0, 75, 100, 125, 150]))
  - call: normalize(np.array([7.0, -2.0, 1.5]))
  - call: normalize(np.array([-3.5, -9.25, -1.0, -20.0]))
  - call: normalize(np.array([0.0, 0.0, 0.0, 6.0, -6.0, 0.0]))
  # A deviation below 1.
  - call: normalize(np.array([0.1, 0.9, 0.35, 1.2]))
  - call: normalize(np.array([2e9, -5e8, 7e9]))
  - call: normalize(3 * np.cos(np.arange(130)) + 4)
  - call: normalize(x)
    repeat: 3
    hidden: true
    draw:
      x: rng.normal(rng.uniform(-9, 9), 12, rng.integers(5, 14))

probes:
  - normalize(np.array([1.37, -2.91, 4.13]))
  - normalize(np.array([31.1, 7.9, -16.3, 52.7]))
  - normalize(np.array([6.7, 2.3, 9.1, -4.9, 1.1]))
  - normalize(np.array([-17.3, 2.9, 0.7, -3.7, -8.3, -1.9, 5.9]))

pitfalls:
  variance-not-std:
    hint: You divide by the variance, which is in squared units. How do you get from it to the standard deviation?
    replace:
      - {"x.std(": "x.var("}
  n-minus-1:
    hint: >
      You use the sample deviation, which divides by n − 1, as `statistics.stdev` and pandas do.
      What does the population's divide by?
    replace: {"()\n    return": "(ddof=1)\n    return"}
  min-max:
    hint: >
      You scale by the range, from the smallest value to the largest. That is another kind of scaling.
      Which two statistics does this task use?
    replace:
      - {"x.mean()": "x.min()", "x.std()": "x.max() - x.min()"}
      - {"x.std()": "x.max() - x.min()"}
  misplaced-brackets:
    hint: You compute x − (μ / σ), since division comes before subtraction. What should be divided?
    replace: {"(x - centre) / spread": "x - centre / spread"}
  not-centred:
    hint: You scale the values but never shift them, so their mean is not 0. What should you subtract first?
    replace: {"(x - centre) / spread": "x / spread"}
  not-scaled:
    hint: You shift the values but never scale them, so their spread is unchanged. What should you divide by?
    replace: {"(x - centre) / spread": "x - centre"}
  wrong-sign:
    hint: Your values have the opposite sign. Should a value above the mean come out positive or negative?
    replace: {"(x - centre) / spread": "(centre - x) / spread"}
  sum-not-mean:
    hint: Your deviation adds up the squares but never divides by n. Should more points make the spread larger?
    replace: {"x.std()": "x.std() * len(x) ** 0.5"}
