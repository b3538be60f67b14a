"""Work these out by hand, and write each answer in place of None.

The points are x = [1, 2, 3] and y = [2, 4, 6]. For each of two lines, give
the three predictions as a list, and the mean squared error as a number.

    the good line:  w = 2, b = 0
    the poor line:  w = 5, b = −4
"""

warm_up_good_predictions = None
warm_up_good_mse = None

warm_up_poor_predictions = None
warm_up_poor_mse = None
