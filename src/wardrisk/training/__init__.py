"""From features to a stored model: folds, fits, thresholds and validation."""
