title: The two steps of k-means
forbid: [sklearn, scipy.cluster]
setup: |
  points = np.array([[0.3, 0.1], [2.9, 0.2], [1.9, 2.1], [5.2, 4.7], [-0.4, 3.3]])
cases:
  - call: assign(np.array([[0, 0], [9, 9]]), np.array([[8, 8], [1, 1]]))
    returns: [1, 0]
  - call: assign(points, np.array([[3.1, 0.1], [2.1, 2.0], [-1.0, 6.0]]))
  - call: assign(np.array([[1, 0]]), np.array([[0, 0], [2, 0]]))
    returns: [0]
  - call: recentre(points, np.array([0, 0, 0, 1, 1]), 2)
  - call: recentre(points, np.array([2, 0, 1, 1, 0]), 3)
  - call: assign(cloud, cloud[:3])
    hidden: true
    draw:
      cloud: rng.normal(0, 4, (12, 3))
  - call: recentre(cloud, np.arange(12) % 3, 3)
    hidden: true
    draw:
      cloud: rng.normal(0, 4, (12, 3))
pitfalls:
  farthest-centre:
    hint: Each point goes to its farthest centre. Do you want the largest distance or the smallest?
    replace: {argmin: argmax}
  city-block-distance:
    hint: You add up the gaps along each axis. What does the Euclidean distance do to them first?
    replace: {"(gaps**2)": "abs(gaps)"}
  sum-not-mean:
    hint: Each centre is the sum of its points. What is left to do?
    replace: {".mean(": ".sum("}
