"""Validated risk models for hospital-acquired harms, from a hospital's own records."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wardrisk.api import load, run
    from wardrisk.models.logistic import L2LogisticRegression, logistic_path
    from wardrisk.models.network.classifier import BayesianNetworkClassifier

__all__ = ["BayesianNetworkClassifier", "L2LogisticRegression", "load", "logistic_path", "run"]

# The libraries read these as they are imported, and by default call home, draw bars or log the user's lock files.
os.environ.update(
    DVC_NO_ANALYTICS="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false",
    MLFLOW_LOG_UV_FILES="false",
    MLFLOW_MODEL_CATALOG_URI="",
    MLFLOW_UV_AUTO_DETECT="false",
)

_HOMES = {
    "BayesianNetworkClassifier": "wardrisk.models.network.classifier",
    "L2LogisticRegression": "wardrisk.models.logistic",
    "load": "wardrisk.api",
    "logistic_path": "wardrisk.models.logistic",
    "run": "wardrisk.api",
}


def __getattr__(name: str) -> Any:
    """Import each public name on first use, so that the command line starts without pandas or scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module 'wardrisk' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
