"""The only code that imports MLflow or Optuna."""
