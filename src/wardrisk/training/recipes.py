"""A recipe as a scikit-learn pipeline, and that pipeline's fit and predictions."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from wardrisk.errors import InputError
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.steps import Discretizer, Encoder, matches
from wardrisk.models.network.classifier import BayesianNetworkClassifier
from wardrisk.settings.model import Recipe
from wardrisk.training.rows import Rows


def build_pipeline(recipe: Recipe, seed: int, parameters: Mapping[str, Any] | None = None) -> Pipeline:
    estimator = _instantiate({**recipe.estimator, **(parameters or {})})
    if "random_state" in estimator.get_params() and "random_state" not in recipe.estimator:
        estimator.set_params(random_state=seed)
    if "n_jobs" in estimator.get_params() and not isinstance(estimator, BayesianNetworkClassifier):
        estimator.set_params(n_jobs=1)  # in parallel, a forest sums its trees in no fixed order
    return Pipeline(
        [
            ("discretize", Discretizer(recipe.features, recipe.bins, recipe.edges)),
            ("screen", _instantiate(recipe.screening) if recipe.screening else "passthrough"),
            ("encode", Encoder(recipe.encoding)),
            ("estimate", estimator),
        ]
    )


def has_features(recipe: Recipe, features: FeatureMatrix) -> bool:
    return any(matches(name, recipe.features) for name in features.present_names())


def fit_steps(steps: Pipeline, recipe: Recipe, rows: Rows) -> tuple[Any, pd.Series]:
    """Fit the steps before the estimator, and return what it is to learn from."""
    if recipe.carry_forward:
        rows = rows[np.unique(rows.first_of_stay)]
    y = pd.Series(rows.y, name="outcome")
    return steps.fit_transform(rows.features, y, discretize__patients=pd.factorize(rows.cohort.patient_id)[0]), y


def to_predict(recipe: Recipe, rows: Rows) -> FeatureMatrix:
    return rows.features[rows.first_of_stay] if recipe.carry_forward else rows.features


def fit_estimator(estimator: Any, X: Any, y: pd.Series) -> Any:
    """Fit, blaming the recipe for a parameter or an input that the estimator refuses."""
    try:
        return estimator.fit(X, y)
    except (TypeError, ValueError) as error:
        raise InputError(f"{type(estimator).__name__} cannot be fitted: {error} Check the model's settings.") from error


def case_scores(estimator: Any, X: Any) -> np.ndarray:
    """Return a number from 0 to 1 that rises with the risk, from any classifier or regressor."""
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)[:, 1].astype(float)
    if hasattr(estimator, "decision_function"):
        return expit(estimator.decision_function(X).astype(float))
    return expit(4 * (estimator.predict(X).astype(float) - 0.5))  # equal to the prediction in value and slope at 0.5


def _instantiate(config: Mapping[str, Any]) -> BaseEstimator:
    parameters = {key: value for key, value in config.items() if key != "_target_"}
    try:
        return resolve_name(config.get("_target_", ""))(**parameters)
    except (AttributeError, ImportError, TypeError, ValueError) as error:
        raise InputError(f"Cannot make {config.get('_target_')}: {error}. Check the model's settings.") from error
