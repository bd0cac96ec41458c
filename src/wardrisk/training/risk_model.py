"""A fitted model as data: its variables, its predictor, its calibration and its threshold. It needs no scikit-learn."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from wardrisk.errors import InputError
from wardrisk.evaluation.calibration import log_odds
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.variables import States, Variable
from wardrisk.files import read_json, write_text
from wardrisk.training.kind import ModelKind
from wardrisk.training.kinds import kind_named

FORMAT_VERSION = 2
UNCHANGED = (0.0, 1.0)


def calibrated(scores: np.ndarray, calibration: tuple[float, float]) -> np.ndarray:
    intercept, slope = calibration
    return scores if calibration == UNCHANGED else expit(intercept + slope * log_odds(scores))


@dataclass(frozen=True)
class RiskModel:
    variables: list[Variable]
    predictor: ModelKind
    calibration: tuple[float, float]  # an intercept and a slope, on the log odds
    threshold: float  # a risk at or above it is high

    def risk(self, features: FeatureMatrix) -> np.ndarray:
        return expit(self._log_odds(States.of(features, self.variables)))

    @property
    def typical_log_odds(self) -> float:
        """The log odds of the typical patient, who has each variable's typical value."""
        return float(self._log_odds(self._typical_patient)[0])

    def parts(self, features: FeatureMatrix) -> csr_array:
        """Return each variable's part in each row's log odds. A row's parts and `typical_log_odds` add up to them.

        A variable that has its typical value has no part.
        """
        parts = self.predictor.parts(States.of(features, self.variables), self._typical_patient)
        return csr_array(parts * self.calibration[1])

    def write(self, path: Path) -> None:
        content = {
            "format_version": FORMAT_VERSION,
            "kind": type(self.predictor).__module__.rpartition(".")[2],
            "threshold": self.threshold,
            "calibration": self.calibration,
            "variables": [asdict(variable) for variable in self.variables],
            **self.predictor.to_dict(),
        }
        write_text(path, json.dumps(content, ensure_ascii=False, allow_nan=False) + "\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        content = read_json(path)
        if content["format_version"] not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"The model has format version {content['format_version']}, and this wardrisk reads versions up to "
                f"{FORMAT_VERSION}. Upgrade wardrisk."
            )
        if content["format_version"] == 1:
            content["kind"] = "network" if "networks" in content else "logistic"
        variables = [
            Variable(found["name"], None if found["edges"] is None else tuple(found["edges"]), found.get("typical"))
            for found in content["variables"]
        ]
        predictor = kind_named(content["kind"]).from_dict(content)
        return cls(variables, predictor, tuple(content["calibration"]), content["threshold"])

    @cached_property
    def _typical_patient(self) -> States:
        values = {variable.name: variable.typical for variable in self.variables if variable.typical is not None}
        return States.of(FeatureMatrix.from_rows([values]), self.variables)

    def _log_odds(self, states: States) -> np.ndarray:
        intercept, slope = self.calibration
        return intercept + slope * self.predictor.log_odds(states)
