"""The base class of the kinds of model that can be stored. An instance is one fitted model, as data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from wardrisk.errors import InputError
from wardrisk.features.variables import States, Variable
from wardrisk.training.summary import Parameters, Robustness

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


@dataclass(frozen=True)
class Inputs:
    """Rows as an estimator takes them."""

    X: Any
    y: Any
    weights: np.ndarray | None = None

    def fit(self, estimator: Any, **options: Any) -> Any:
        from sklearn.utils.validation import has_fit_parameter

        if self.weights is not None and has_fit_parameter(estimator, "sample_weight"):
            options["sample_weight"] = self.weights
        with blaming_the_settings(estimator):
            return estimator.fit(self.X, self.y, **options)


@contextmanager
def blaming_the_settings(estimator: Any) -> Iterator[None]:
    """Turn an estimator's refusal of a parameter or of its input into a message about the model's file."""
    try:
        yield
    except (TypeError, ValueError) as error:
        cause = str(error).partition("Stack trace")[0].strip()
        raise InputError(f"{type(estimator).__name__} cannot be fitted: {cause} Check the model's settings.") from error


class ModelKind(ABC):
    estimator: ClassVar[str]  # the name of the estimator's class, or of one that it inherits from
    encodings: ClassVar[tuple[str, ...]]  # the values of a model file's `encoding` that it can store

    @classmethod
    def try_candidates(
        cls, estimator: Any, candidates: Sequence[Parameters], seen: Inputs, unseen: Inputs
    ) -> list[np.ndarray]:
        """Return each candidate's scores on one fold's unseen rows, with one row of scores for each stage of its fit.

        Most fits have one stage. Of several, cross-validation takes the best, and asks `parameters_of_stage` for it.
        """
        from sklearn.base import clone

        fitted = (seen.fit(clone(estimator).set_params(**candidate)) for candidate in candidates)
        return [case_scores(model, unseen.X)[None] for model in fitted]

    @classmethod
    def parameters_of_stage(cls, stage: int) -> Parameters:
        return {}

    @classmethod
    def final_fit(cls, estimator: Any, inputs: Inputs) -> None:
        """Fit the tuned estimator on all the training rows."""
        inputs.fit(estimator)

    @classmethod
    def robustness(cls, estimator: Any, inputs: Inputs) -> Robustness | None:
        """Say how stable the fitted structure is, for a kind that has one."""
        return None

    @classmethod
    @abstractmethod
    def from_pipeline(cls, pipeline: "Pipeline") -> tuple[Self, list[Variable]]:
        """Return the fitted model as data, and the variables that it reads."""

    @classmethod
    @abstractmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Self:
        """Read the model from the content of its JSON file."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return this kind's own keys of the model's JSON file."""

    @abstractmethod
    def log_odds(self, states: States) -> np.ndarray:
        """Return each row's log odds, before calibration."""

    @abstractmethod
    def parts(self, states: States, typical: States) -> np.ndarray:
        """Share out the difference between each row's log odds and the typical row's among the variables."""


def case_scores(estimator: Any, X: Any) -> np.ndarray:
    """Return a number from 0 to 1 that rises with the risk, from any classifier or regressor."""
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)[:, 1].astype(float)
    if hasattr(estimator, "decision_function"):
        return expit(estimator.decision_function(X).astype(float))
    return expit(4 * (estimator.predict(X).astype(float) - 0.5))  # equal to the prediction in value and slope at 0.5
