"""What was known at each index time, and the fitted steps that turn it into a model's input."""
