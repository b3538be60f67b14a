import numpy as np


def assign(points, centres):
    """Return, for each row of `points`, the index of the nearest row of `centres`.

    Distance is Euclidean. A tie goes to the lower index.
    """
    gaps = points[:, None] - centres
    return (gaps**2).sum(axis=2).argmin(axis=1)


def recentre(points, labels, k):
    """Return an array of k rows. Row j is the mean of the points whose label is j.

    Every label from 0 to k - 1 occurs.
    """
    return np.array([points[labels == j].mean(axis=0) for j in range(k)])
