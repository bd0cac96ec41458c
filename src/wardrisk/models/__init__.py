"""Estimators and their kernels. Nothing here knows of hospitals, Hydra or MLflow."""
