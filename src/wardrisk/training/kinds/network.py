"""A Bayesian network, or the mean of several over the same variables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wardrisk.evaluation.calibration import log_odds
from wardrisk.features.variables import States, Variable, without_exponent
from wardrisk.models.network.network import Network
from wardrisk.training.kind import Inputs, ModelKind
from wardrisk.training.summary import Robustness

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

ROBUSTNESS_SAMPLES = 50


@dataclass(frozen=True)
class Networks(ModelKind):
    members: list[Network]

    estimator = "BayesianNetworkClassifier"
    encodings = ("states", "states_with_unmeasured")

    @classmethod
    def from_pipeline(cls, pipeline: "Pipeline") -> tuple[Self, list[Variable]]:
        return cls(pipeline[-1].networks_), pipeline["encode"].variables_

    @classmethod
    def robustness(cls, estimator: Any, inputs: Inputs) -> Robustness:
        from sklearn.base import clone

        resampled = estimator
        if estimator.n_bootstrap < ROBUSTNESS_SAMPLES:
            resampled = inputs.fit(clone(estimator).set_params(n_bootstrap=ROBUSTNESS_SAMPLES))
        shares = resampled.arc_frequency_
        arcs = [(parent, child, shares.get((parent, child), 0)) for parent, child in estimator.network_.arcs]
        return Robustness(len(resampled.networks_), estimator.markov_blanket_, arcs, resampled.blanket_frequency_)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Self:
        return cls([Network.from_dict(_with_plain_labels(member)) for member in content["networks"]])

    def to_dict(self) -> dict[str, Any]:
        return {"networks": [member.to_dict() for member in self.members]}

    def log_odds(self, states: States) -> np.ndarray:
        return self._log_odds(self._encode(states))

    def parts(self, states: States, typical: States) -> np.ndarray:
        """Turn the typical row into each row one variable at a time, and average the steps over the two directions."""
        evidence, start = self._encode(states), self._encode(typical)
        parts, columns = np.zeros(states.shape), range(states.shape[1])
        for order in (columns, reversed(columns)):
            current, before = start.repeat(len(parts), axis=1), self._log_odds(start).repeat(len(parts))
            for column in order:
                rows = np.flatnonzero(evidence[column] != start[column])
                current[column] = evidence[column]
                after = self._log_odds(current[:, rows])
                parts[rows, column] += (after - before[rows]) / 2
                before[rows] = after
        return parts

    def _encode(self, states: States) -> np.ndarray:
        """A network that has no state for "not measured" sums the variable out, as it does for any unseen state."""
        return self.members[0].encode(states.frame(unmeasured_is_a_state=True))

    def _log_odds(self, evidence: np.ndarray) -> np.ndarray:
        return log_odds(sum(member.predict_encoded(evidence)[:, 1] for member in self.members) / len(self.members))


def _with_plain_labels(network: Mapping[str, Any]) -> dict[str, Any]:
    """A network finds a bin by its label. Release 0.1.0 wrote 1230 as 1.23e+03, which would not match today's."""
    nodes = [
        node | {"states": [without_exponent(state) if isinstance(state, str) else state for state in node["states"]]}
        for node in network["nodes"]
    ]
    return {**network, "nodes": nodes}
