"""L2 logistic regression, in which each variable adds a term of its own to the log odds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from wardrisk.features.variables import States, Variable
from wardrisk.training.kind import Inputs, ModelKind
from wardrisk.training.summary import Parameters

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


@dataclass(frozen=True)
class Logistic(ModelKind):
    """A variable's term is a step for each of its bins, or else a curve. A row that lacks the variable gets no term."""

    intercept: float
    coefficients: np.ndarray | None = None  # one for each level of each variable
    curves: list[tuple[list[float], list[float]]] | None = None  # each variable's knots, and its term at each of them

    estimator = "L2LogisticRegression"
    encodings = ("indicators", "dense", "curves")

    @classmethod
    def try_candidates(
        cls, estimator: Any, candidates: Sequence[Parameters], seen: Inputs, unseen: Inputs
    ) -> list[np.ndarray]:
        """One path over the values of C serves all the candidates."""
        from wardrisk.models.logistic import L2LogisticRegression, logistic_path

        if type(estimator) is not L2LogisticRegression or any(set(candidate) != {"C"} for candidate in candidates):
            return super().try_candidates(estimator, candidates, seen, unseen)
        strengths = [candidate["C"] for candidate in candidates]
        coefficients, intercepts = logistic_path(seen.X, seen.y, strengths, seen.weights)
        return list(expit(unseen.X @ coefficients.T + intercepts).T[:, None])

    @classmethod
    def from_pipeline(cls, pipeline: "Pipeline") -> tuple[Self, list[Variable]]:
        encoder, coefficients, intercept = pipeline["encode"], pipeline[-1].coef_[0], float(pipeline[-1].intercept_[0])
        if hasattr(encoder, "curves"):
            return cls(intercept, curves=encoder.curves(coefficients)), encoder.variables_
        return cls(intercept, coefficients), encoder.variables_

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Self:
        if "curves" in content:
            return cls(content["intercept"], curves=[(curve["at"], curve["log_odds"]) for curve in content["curves"]])
        return cls(content["intercept"], np.array(content["coefficients"]))

    def to_dict(self) -> dict[str, Any]:
        if self.coefficients is not None:
            return {"intercept": self.intercept, "coefficients": self.coefficients.tolist()}
        curves = [{"at": knots, "log_odds": heights} for knots, heights in self.curves or []]
        return {"intercept": self.intercept, "curves": curves}

    def log_odds(self, states: States) -> np.ndarray:
        return self._terms(states) @ np.ones(states.shape[1]) + self.intercept

    def parts(self, states: States, typical: States) -> np.ndarray:
        return self._terms(states).toarray() - self._terms(typical).toarray()

    def _terms(self, states: States) -> csr_array:
        if self.coefficients is not None:
            return states.with_values(self.coefficients[states.indicators().indices])
        curves = self.curves or []
        terms = states.values.tocsc()
        for column in np.flatnonzero(np.diff(terms.indptr)).tolist():
            entries = slice(*terms.indptr[column : column + 2])
            terms.data[entries] = np.interp(terms.data[entries], *curves[column])
        return terms.tocsr()
