"""Gradient-boosted trees. XGBoost fits them; scoring reads them as plain arrays and does not need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import expit, logit

from wardrisk.errors import InputError
from wardrisk.features.variables import States, Variable
from wardrisk.models import trees
from wardrisk.training.kind import Inputs, ModelKind
from wardrisk.training.summary import Parameters

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

ROUNDS_A_STAGE = 10
PATIENCE = 30  # rounds without a better loss on a fold's unseen rows, after which its fit stops
TREES_A_ROUND = 3  # in the final fit, whose trees are averaged to lower the noise of their random samples
ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class BoostedTrees(ModelKind):
    intercept: float
    trees: trees.Trees

    estimator = "XGBClassifier"
    encodings = ("numbers",)

    @classmethod
    def try_candidates(
        cls, estimator: Any, candidates: Sequence[Parameters], seen: Inputs, unseen: Inputs
    ) -> list[np.ndarray]:
        """While tuning, `n_estimators` is only a limit. Once tuning has chosen it, it is among the parameters."""
        if not all(candidates) or any("n_estimators" in candidate for candidate in candidates):
            return super().try_candidates(estimator, candidates, seen, unseen)
        return [_scores_by_stage(estimator, candidate, seen, unseen) for candidate in candidates]

    @classmethod
    def parameters_of_stage(cls, stage: int) -> Parameters:
        return {"n_estimators": ROUNDS_A_STAGE * (stage + 1)}

    @classmethod
    def final_fit(cls, estimator: Any, inputs: Inputs) -> None:
        inputs.fit(estimator.set_params(num_parallel_tree=estimator.num_parallel_tree or TREES_A_ROUND))

    @classmethod
    def from_pipeline(cls, pipeline: "Pipeline") -> tuple[Self, list[Variable]]:
        """Keep only the variables that some tree asks about."""
        estimator = pipeline[-1]
        if estimator.objective != "binary:logistic" or estimator.booster not in (None, "gbtree"):
            raise InputError("Boosted trees need XGBoost's default objective and booster. Remove those two settings.")
        fitted = trees.from_xgboost(estimator.get_booster())
        splits = fitted.column != trees.LEAF
        used, fitted.column[splits] = np.unique(fitted.column[splits], return_inverse=True)
        return cls(_intercept(estimator), fitted), [pipeline["encode"].variables_[column] for column in used]

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Self:
        return cls(content["intercept"], trees.from_dict(content["trees"], len(content["variables"])))

    def to_dict(self) -> dict[str, Any]:
        return {"intercept": self.intercept, "trees": trees.to_dict(self.trees)}

    def log_odds(self, states: States) -> np.ndarray:
        starts = range(0, max(states.shape[0], 1), ROWS_AT_ONCE)
        blocks = (States(states.values[start : start + ROWS_AT_ONCE], states.variables) for start in starts)
        return self.intercept + np.concatenate([trees.predict(self.trees, block.dense()) for block in blocks])

    def parts(self, states: States, typical: States) -> np.ndarray:
        return trees.shapley_values(self.trees, states.dense(), typical.dense()[0])


def _scores_by_stage(estimator: Any, candidate: Parameters, seen: Inputs, unseen: Inputs) -> np.ndarray:
    from sklearn.base import clone

    model = clone(estimator).set_params(**candidate, early_stopping_rounds=PATIENCE)
    weights = None if unseen.weights is None else [unseen.weights]
    seen.fit(model, eval_set=[(unseen.X, unseen.y)], sample_weight_eval_set=weights, verbose=False)
    booster = model.get_booster()
    n_rounds = booster.num_boosted_rounds()
    leaves = model.apply(unseen.X, iteration_range=(0, n_rounds)).reshape(len(unseen.y), -1).astype(int)
    fitted = trees.from_xgboost(booster)
    by_round = fitted.value[fitted.roots + leaves].reshape(len(leaves), n_rounds, -1).sum(axis=2, dtype=float)
    stages = np.arange(min(ROUNDS_A_STAGE, n_rounds) - 1, n_rounds, ROUNDS_A_STAGE)
    return expit(_intercept(model) + by_round.cumsum(axis=1)[:, stages].T)


def _intercept(estimator: Any) -> float:
    return float(logit(float(estimator.intercept_[0])))
