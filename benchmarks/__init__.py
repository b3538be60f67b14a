"""Speed and accuracy, measured by `python -m benchmarks`."""
