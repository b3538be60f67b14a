title: What the numbers mean
types: any
lesson: |
  Two ways to measure how badly a line fits, from its residuals rᵢ = yᵢ − (w·xᵢ + b):

      mean squared error   (1/n) Σ rᵢ²
      mean absolute error  (1/n) Σ |rᵢ|

  Gradient descent sees only the derivative of its loss. Sketch r² and |r|, and compare their slopes
  far from zero, near zero and at zero.
hints:
  - What happens to the length of a step as a residual shrinks, under each loss? What does the line predict at sizes 0, 1 and 2?
  - Test each choice with an example. One case where it fails rules it out.
  - |
    The derivative of r² is 2·r, and that of |r| is +1 or −1.
    For the line ŷ(x) = w·x + b:
        ŷ(x + 1) − ŷ(x) = w
        ŷ(0) = b

setup: |
  def _letter(answer):
      return str(answer).strip(" ().").lower()

cases:
  - call: why_mse_reason
    check: _letter(result) == "b"
    expects: the letter of the right choice
  - call: why_mse_slope
    check: _letter(result) == "d"
    expects: the letter of the right choice
  - call: why_mse_intercept
    check: _letter(result) == "a"
    expects: the letter of the right choice

pitfalls:
  not-a-choice:
    hint: An answer is not one of the choices. Is each a single letter from a to d, in quotes?
    when: _letter(result) not in ("a", "b", "c", "d")
  unquoted-choice:
    hint: Without quotes, Python takes a letter for the name of a variable. How do you write it as text?
    raises: "^NameError: name '[a-dA-D]' is not"
  mse-resists-outliers:
    hint: It is the other way round. A residual of 10 counts 100 times as much as one of 1, so outliers pull harder on the MSE.
    call: why_mse_reason
    when: _letter(result) == "a"
  absolute-error-negative:
    hint: An absolute value is never negative either, so that cannot be the difference. What does gradient descent use of a loss?
    call: why_mse_reason
    when: _letter(result) == "c"
  any-rate-converges:
    hint: The MSE diverges when the rate is too large, as it does on the house prices at 1e-4. What differs near the best fit?
    call: why_mse_reason
    when: _letter(result) == "d"
  slope-as-average:
    hint: The houses cost hundreds of thousands, so 2520 is not their average price. What are its units, if it multiplies a size?
    call: why_mse_slope
    when: _letter(result) == "a"
  slope-as-ratio:
    hint: Price divided by size is 2520 + 24000/size, which differs from house to house. What stays the same along the line?
    call: why_mse_slope
    when: _letter(result) == "b"
  slope-as-intercept:
    hint: At size 0 the term 2520·size vanishes, so 2520 plays no part in that price. When does it matter?
    call: why_mse_slope
    when: _letter(result) == "c"
  intercept-as-minimum:
    hint: The cheapest house costs 150,000. The intercept belongs to the line, not to any one house. At which size does the line give it?
    call: why_mse_intercept
    when: _letter(result) == "b"
  intercept-as-error:
    hint: Errors are the gaps between the points and the line, and 24000 is part of every prediction. When is it all of one?
    call: why_mse_intercept
    when: _letter(result) == "c"
  intercept-as-slope:
    hint: 24000 is added once, whatever the size, so it cannot be a rise for each square metre. What is left when the size adds nothing?
    call: why_mse_intercept
    when: _letter(result) == "d"
