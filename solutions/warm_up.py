import numpy as np

# Arrays, so that a list, a tuple and an array are all right.
warm_up_good_predictions = np.array([2.0, 4.0, 6.0])
warm_up_good_mse = 0.0

warm_up_poor_predictions = np.array([1.0, 6.0, 11.0])
warm_up_poor_mse = 10.0
