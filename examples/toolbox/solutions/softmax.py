import numpy as np


def softmax(scores, temperature=1.0):
    """Turn a 1-D array of scores into an array of probabilities.

        pᵢ = exp(sᵢ / T) / Σ exp(sⱼ / T)

    It must work for scores as large as 1000, where exp overflows.
    Raise ValueError unless the temperature T is above 0.
    """
    if temperature <= 0:
        raise ValueError("the temperature must be above 0")
    scaled = scores / temperature
    powers = np.exp(scaled - scaled.max())
    return powers / powers.sum()
