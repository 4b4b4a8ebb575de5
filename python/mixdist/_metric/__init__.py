"""The fitted distance, and all that `MixedMetric` does with it."""
