why_mse_reason = "b"
why_mse_slope = "d"
why_mse_intercept = "a"
