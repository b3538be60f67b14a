import numpy as np


def td0_update(w, phi, reward, phi_next, gamma, lr, done):
    """Return the weights after one linear TD(0) update.

    The agent left a state with features phi, got the reward, and reached a
    state with features phi_next. A state's value is V(s) = wᵀφ(s).

        δ = reward + γ·V(s′) − V(s)
        w_new = w + lr·δ·φ(s)

    If done is True the episode has ended, so V(s′) counts as 0, whatever
    phi_next holds.

    w, phi and phi_next are 1-D float arrays of the same length; leave them
    unchanged. Return the new weights as an array or a list.

    SARSA is this same update. Pass the features of a state and an action,
    φ(s, a) and φ(s′, a′), and the weights learn Q(s, a) in place of V(s).
    """
    raise NotImplementedError
