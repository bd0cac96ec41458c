"""A fitted model as data: its variables, weights or networks, calibration and threshold. It needs no scikit-learn."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from wardrisk.errors import InputError
from wardrisk.evaluation.calibration import log_odds
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.variables import States, Variable
from wardrisk.files import read_json, write_json

if TYPE_CHECKING:
    from wardrisk.models.network.network import Network

FORMAT_VERSION = 1
UNCHANGED = (0.0, 1.0)


def calibrated(scores: np.ndarray, calibration: tuple[float, float]) -> np.ndarray:
    intercept, slope = calibration
    return scores if calibration == UNCHANGED else expit(intercept + slope * log_odds(scores))


@dataclass(frozen=True)
class Weights:
    """Logistic regression over one indicator for each level of each variable."""

    coefficients: np.ndarray
    intercept: float

    def scores(self, states: States) -> np.ndarray:
        return expit(states.indicators() @ self.coefficients + self.intercept)

    def effects(self, states: States) -> csr_array:
        weights = self.coefficients[states.indicators().indices]
        return csr_array((weights, states.levels.indices, states.levels.indptr), shape=states.shape)


@dataclass(frozen=True)
class Networks:
    """The mean prediction of one or more Bayesian networks over the same variables."""

    members: list["Network"]

    def scores(self, states: States) -> np.ndarray:
        return self._predict(self.members[0].encode(states.frame()))

    def effects(self, states: States) -> csr_array:
        evidence = self.members[0].encode(states.frame())
        unknown = self.members[0].encode(states.frame().shift(states.shape[0]))
        with_all, levels = log_odds(self._predict(evidence)), states.levels.tocsc()
        effects = np.zeros(levels.nnz)
        for variable in np.flatnonzero(np.diff(levels.indptr)):
            entries = slice(*levels.indptr[variable : variable + 2])
            rows = levels.indices[entries]
            without = evidence[:, rows]
            without[variable] = unknown[variable, rows]
            effects[entries] = with_all[rows] - log_odds(self._predict(without))
        return type(levels)((effects, levels.indices, levels.indptr), shape=states.shape).tocsr()

    def _predict(self, evidence: np.ndarray) -> np.ndarray:
        return np.asarray(sum(member.predict_encoded(evidence)[:, 1] for member in self.members)) / len(self.members)


@dataclass(frozen=True)
class RiskModel:
    variables: list[Variable]
    predictor: Weights | Networks
    calibration: tuple[float, float]  # an intercept and a slope, on the log odds
    threshold: float  # a risk at or above it is high

    def risk(self, features: FeatureMatrix) -> np.ndarray:
        return calibrated(self.predictor.scores(States.of(features, self.variables)), self.calibration)

    def effects(self, features: FeatureMatrix) -> csr_array:
        """How far each variable that a row has moves its log odds.

        For logistic regression that is the variable's weight. For networks it is the change from not knowing the
        variable, summed out exactly, to knowing it.
        """
        return self.predictor.effects(States.of(features, self.variables)) * self.calibration[1]

    def write(self, path: Path) -> None:
        content: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "threshold": self.threshold,
            "calibration": self.calibration,
            "variables": [asdict(variable) for variable in self.variables],
        }
        if isinstance(self.predictor, Weights):
            content |= {"intercept": self.predictor.intercept, "coefficients": self.predictor.coefficients.tolist()}
        else:
            content["networks"] = [member.to_dict() for member in self.predictor.members]
        write_json(path, content)

    @classmethod
    def read(cls, path: Path) -> Self:
        content = read_json(path)
        if content["format_version"] != FORMAT_VERSION:
            raise InputError(
                f"The model has format version {content['format_version']}, and this wardrisk reads version "
                f"{FORMAT_VERSION}. Upgrade wardrisk."
            )
        predictor: Weights | Networks
        if "networks" in content:
            from wardrisk.models.network.network import Network  # loads numba, which a logistic model can do without

            predictor = Networks([Network.from_dict(member) for member in content["networks"]])
        else:
            predictor = Weights(np.array(content["coefficients"]), content["intercept"])
        variables = [
            Variable(v["name"], None if v["edges"] is None else tuple(v["edges"])) for v in content["variables"]
        ]
        return cls(variables, predictor, tuple(content["calibration"]), content["threshold"])
