title: Softmax
keeps_arguments: true
forbid: [scipy]
hints:
  - What happens to the probabilities if you add the same number to every score?
cases:
  - call: softmax(np.array([0.0, 0.0]))
    returns: [0.5, 0.5]
  - call: softmax(np.array([1.0, 2.5, 4.0]))
  - call: softmax(np.array([-1.3, 0.4, 2.2, 0.9]), temperature=0.6)
  - call: softmax(np.array([1000.0, 999.0, -1000.0]))
    weight: 2
  - call: softmax(np.array([1.0, 2.0]), temperature=0)
    raises: ValueError
  - call: softmax(np.array([1.0, 2.0]), temperature=-2)
    raises: ValueError
  - call: softmax(scores, temperature)
    hidden: true
    repeat: 3
    draw:
      scores: rng.normal(0, 3, 6)
      temperature: rng.uniform(0.2, 4)
pitfalls:
  overflow:
    hint: exp overflows on large scores, and inf / inf is NaN. What can you subtract from them all first?
    replace: {"scaled - scaled.max()": "scaled"}
  times-temperature:
    hint: You multiply by the temperature. Should a high temperature sharpen the probabilities, or flatten them?
    replace: {"scores / temperature": "scores * temperature"}
  not-normalised:
    hint: Your numbers do not add up to 1. What should each be divided by?
    replace: {"powers / powers.sum()": "powers"}
