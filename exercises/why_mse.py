"""Answer each question with one letter, in quotes, in place of None.

why_mse_reason: why does the MSE suit gradient descent better than the mean
absolute error does?

    a) It is less affected by outliers.
    b) Its gradient is smooth, and shrinks as the line nears the best fit.
    c) It is never negative, while the absolute error can be.
    d) It converges at any learning rate.

why_mse_slope: a line predicts price = 2520·size + 24000, with the size in
square metres. What does 2520 mean?

    a) The average price of a house.
    b) Each house's price divided by its size.
    c) The predicted price of a house of size 0.
    d) The rise in predicted price for one more square metre.

why_mse_intercept: in the same line, what does 24000 mean?

    a) The predicted price of a house of size 0.
    b) The price of the cheapest house in the data.
    c) The typical error of a prediction.
    d) The rise in predicted price for one more square metre.
"""

why_mse_reason = None
why_mse_slope = None
why_mse_intercept = None
