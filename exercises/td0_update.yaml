title: From regression to TD learning
types: any
lesson: |
  Reinforcement learning fits a linear model too. The value of a state s, the reward to expect from there on,
  is V(s) = wᵀφ(s), where φ(s) holds the state's features. Nobody supplies the true value, so TD(0) makes its
  own target from one move: the reward, plus the next state's value discounted by γ.

      target = reward + γ·V(s′), or just the reward if the episode has ended
      δ = target − V(s)
      w ← w + lr·δ·φ(s)

  This is a gradient step on ½δ² for one point, with the target held fixed as y was. δ is the residual, and
  φ(s) plays the part of x. With features of state-action pairs, the same update is SARSA:

      δ = reward + γ·wᵀφ(s′, a′) − wᵀφ(s, a)
      w ← w + lr·δ·φ(s, a)
hints:
  - If the reward is better than expected, should the value of the state you left rise or fall? Does yours?
  - Go in three stages. Find the target, which depends on `done`; then the error δ, one number; then move the weights.
  - |
    With δ = reward + γ·wᵀφ(s′) − wᵀφ(s), or δ = reward − wᵀφ(s) at the end:
        w_new = w + lr·δ·φ(s)

cases:
  - call: td0_update(np.array([0.5, 2.0]), np.array([1.0, 0.0]), 1.0, np.array([0.0, 1.0]), 0.9, 0.1, False)
    returns: np.array([0.73, 2.0])
  - call: td0_update(np.array([0.5, 2.0]), np.array([1.0, 0.0]), 1.0, np.array([0.0, 1.0]), 0.9, 0.1, True)
    returns: np.array([0.55, 2.0])
  - call: td0_update(np.array([0.3, -1.2, 2.0]), np.array([1.5, 0.4, -2.0]), -0.7, np.array([0.2, 3.0, 1.1]), 0.95, 0.05, False)
  - call: td0_update(np.array([0.3, -1.2, 2.0]), np.array([1.5, 0.4, -2.0]), -3, np.array([0.2, 3.0, 1.1]), 0.5, 0.2, True)
  - call: td0_update(np.array([1.5]), np.array([2.0]), 0, np.array([-3.0]), 1, 0.25, False)
  - call: td0_update(np.array([1.0, -4.0]), np.array([0.5, 0.25]), 0.0, np.array([2.0, 1.0]), 1.0, 1, True)
  - call: td0_update(np.array([1.0, -4.0]), np.array([0.5, 0.25]), 2.5, np.array([2.0, 1.0]), 0, 0.3, False)
  - call: td0_update(np.zeros(4), np.array([1.0, 2.0, 0.0, -1.0]), 250.0, np.ones(4), 0.99, 1 / 3, False)
  # The agent stays where it was.
  - call: td0_update(np.array([2.0, 3.0]), np.array([1.0, 0.5]), 1.0, np.array([1.0, 0.5]), 0.8, 0.1, False)
  - call: td0_update(np.array([2e-8, -7e-8]), np.array([0.3, 1.1]), 1e-8, np.array([0.9, 0.2]), 0.7, 0.1, False)
    tolerance: {absolute: 0}
  - call: td0_update(np.cos(np.arange(40)), np.linspace(-1, 2, 40), 0.4, np.sin(np.arange(40)), 0.9, 0.01, False)
  - call: td0_update(w, phi, reward, phi_next, gamma, lr, False)
    repeat: 2
    hidden: true
    draw: &move
      n: rng.integers(2, 8)
      w: rng.normal(0, 3, n)
      phi: rng.normal(0, 2, n)
      reward: rng.normal(0, 5)
      phi_next: rng.normal(0, 2, n)
      gamma: rng.uniform(0.3, 0.99)
      lr: rng.uniform(0.01, 0.5)
  - call: td0_update(w, phi, reward, phi_next, gamma, lr, True)
    hidden: true
    draw: *move

probes:
  - td0_update(np.array([1.37, -2.91]), np.array([7.19, 3.53]), 12.713, np.array([-1.9, 5.3]), 0.731, 0.8317, False)
  - td0_update(np.array([3.11, 0.79, -1.63]), np.array([-9.7, 1.43, 6.1]), -3.149, np.array([2.3, 9.1, -4.9]), 0.419, 1.2931, False)
  - td0_update(np.array([6.7, 2.3]), np.array([3.17, -1.21]), 31.931, np.array([0.53, 8.9]), 0.877, 0.6173, True)
  - td0_update(np.array([-7.3, 2.9, 0.7]), np.array([3.7, 8.3, -1.9]), -9.173, np.array([5.9, 1.1, 2.7]), 0.613, 1.7377, True)

pitfalls:
  wrong-sign:
    hint: >
      Your update moves the value away from the target. With δ = target − V(s), the minus sign of gradient
      descent is already used up. Should a positive δ raise V(s) or lower it?
    replace: {"w + lr * error": "w - lr * error"}
  ignores-argument:
    hint: You move by the whole error, whatever `lr` is. What should decide the length of the step?
    replace: {"w + lr * error": "w + error"}
  returns-gradient:
    hint: You return the change, not the new weights. What do you still have to do with the old w?
    replace: {"w + lr * error": "lr * error"}
  missing-gamma:
    hint: You count the next state's value in full, whatever `gamma` is. What makes later rewards worth less?
    replace: {"gamma * w.dot(phi_next)": "w.dot(phi_next)"}
  misplaced-gamma:
    hint: You discount more than the next state's value. Which single term of δ should γ multiply?
    replace:
      - {"gamma * w.dot(phi_next)": "gamma * (reward + w.dot(phi_next)) - reward"}
      - {"gamma * w.dot(phi_next)": "gamma * (w.dot(phi_next) - w.dot(phi)) + w.dot(phi)"}
  bootstraps-past-end:
    hint: You add the next state's value even when `done` is True. How much reward can follow the end of an episode?
    replace: {"0.0 if done else ": ""}
  done-inverted:
    hint: You use the next state's value only when `done` is True. When is there no future left?
    replace: {"0.0 if done else ": "0.0 if not done else "}
  drops-last-reward:
    hint: >
      When `done` is True you skip the update or lose the reward. The last move still earns its reward.
      Which one term should vanish?
    replace:
      - {"0.0 if done else ": "-reward if done else "}
      - {"0.0 if done else ": "w.dot(phi) - reward if done else "}
  differentiates-target:
    hint: >
      You move along φ(s) − γ·φ(s′), so you differentiate the target as well. TD(0) holds the target fixed,
      like y in regression. What is the derivative of V(s) alone by w?
    replace:
      - {" * phi\n": " * (phi - (not done) * gamma * phi_next)\n"}
      - {" * phi\n": " * (phi - gamma * phi_next)\n"}
  updates-next-state:
    hint: You move along the features of the next state. Which state's value is being corrected?
    replace: {" * phi\n": " * phi_next\n"}
  missing-x:
    hint: You move every weight by the same amount. φ(s) plays the part of x. What is the derivative of wᵀφ(s) by w?
    replace: {" * phi\n": "\n"}
  values-not-summed:
    hint: You multiply w and the features item by item, so a value comes out as an array. How many numbers is wᵀφ(s)?
    replace: {"w.dot(phi_next)": "w * phi_next", "w.dot(phi)": "w * phi"}
  missing-current-value:
    hint: You move by the target itself, not by the error. What should you subtract from the target?
    replace: {"future - w.dot(phi)": "future"}
