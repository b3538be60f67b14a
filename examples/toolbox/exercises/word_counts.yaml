title: Counting words
points: 5
forbid: [collections]
cases:
  - call: word_counts("the cat saw the dog")
    returns: {the: 2, cat: 1, saw: 1, dog: 1}
  - call: word_counts("Stop! Stop, I said. STOP?")
  - call: word_counts("one\ttwo  two\none ... one")
  - call: word_counts("")
    returns: {}
    weight: 0.5
  - call: word_counts(text)
    hidden: true
    repeat: 2
    draw:
      text: '" ".join(rng.choice(["Fig", "fig!", "pear,", "plum", "?"], 12))'
pitfalls:
  case-matters:
    hint: You count "Stop" and "stop" apart. Which string method makes them the same?
    replace: {".lower()": ""}
  keeps-marks:
    hint: Your words still have their punctuation. What does `"stop!".strip("!")` give?
    replace: {'.strip(".,!?")': ""}
  splits-on-spaces:
    hint: You split only at spaces, not at tabs or new lines. What does `split` do with no argument?
    replace: {".split()": '.split(" ")'}
  missing-first-count:
    hint: You add 1 to a count that is not there yet. What should happen the first time you meet a word?
    replace: {"counts.get(word, 0)": "counts[word]"}
    raises: KeyError
