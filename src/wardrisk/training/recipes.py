"""A model file's recipe as a scikit-learn pipeline, and the fit of the steps before its estimator."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from wardrisk.errors import InputError
from wardrisk.features.curves import CurveEncoder
from wardrisk.features.forward_selection import ForwardSelection
from wardrisk.features.steps import Discretizer, Encoder, matches
from wardrisk.settings.model import VARIABLES, Recipe
from wardrisk.training.kind import Inputs
from wardrisk.training.rows import Rows

PAPERS_SCREENING = {"_target_": "wardrisk.features.steps.Screening"}


def build_pipeline(recipe: Recipe, seed: int, parameters: Mapping[str, Any] | None = None) -> Pipeline:
    """Build the pipeline, with tuned `parameters` in place of the recipe's own."""
    parameters = dict(parameters or {})
    n_variables = parameters.pop(VARIABLES, recipe.variables)
    estimator = _instantiate({**recipe.estimator, **parameters})
    if "random_state" in estimator.get_params() and "random_state" not in recipe.estimator:
        estimator.set_params(random_state=seed)
    # In parallel, other libraries' estimators add up their sums in no fixed order.
    if "n_jobs" in estimator.get_params() and not type(estimator).__module__.startswith("wardrisk."):
        estimator.set_params(n_jobs=1)
    return Pipeline(
        [
            ("discretize", Discretizer(recipe.features, recipe.bins, recipe.edges)),
            ("screen", _instantiate(PAPERS_SCREENING | recipe.screening) if recipe.screening else "passthrough"),
            ("choose", ForwardSelection(n_variables) if n_variables else "passthrough"),
            ("encode", CurveEncoder() if recipe.encoding == "curves" else Encoder(recipe.encoding)),
            ("estimate", estimator),
        ]
    )


def has_features(recipe: Recipe, names: list[str]) -> bool:
    return any(matches(name, recipe.features) for name in names)


def fit_steps(steps: Pipeline, rows: Rows) -> Any:
    """Fit some of a pipeline's first steps, and return their output."""
    return steps.fit_transform(rows.features, rows.y, discretize__patients=pd.factorize(rows.cohort.patient_id)[0])


def as_inputs(X: Any, rows: Rows) -> Inputs:
    return Inputs(X, pd.Series(rows.y, name="outcome"), rows.weights)


def _instantiate(config: Mapping[str, Any]) -> BaseEstimator:
    parameters = {key: value for key, value in config.items() if key != "_target_"}
    try:
        return resolve_name(config.get("_target_", ""))(**parameters)
    except (AttributeError, ImportError, TypeError, ValueError) as error:
        raise InputError(f"Cannot make {config.get('_target_')}: {error}. Check the model's settings.") from error
