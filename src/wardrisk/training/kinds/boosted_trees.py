"""Gradient-boosted trees. XGBoost fits them; scoring reads them as plain arrays and does not need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import logit

from wardrisk.errors import InputError
from wardrisk.evaluation.metrics import log_losses
from wardrisk.features.variables import States, Variable
from wardrisk.models import trees
from wardrisk.training.kind import Inputs, ModelKind, blaming_the_settings
from wardrisk.training.summary import Parameters

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

ROUNDS_A_STAGE = 10
PATIENCE = 3  # stages without a better loss on a fold's unseen rows, after which its fit stops
FINER_STEPS = 2  # the final fit takes this many steps for each tuned one, which evens out its random samples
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
        """The model file's `n_estimators` is only a limit. Once the folds have chosen it, it is a parameter."""
        if any("n_estimators" in candidate for candidate in candidates):
            return super().try_candidates(estimator, candidates, seen, unseen)
        from sklearn.base import clone
        from xgboost import DMatrix

        matrices = [DMatrix(rows.X, rows.y, weight=rows.weights, nthread=1) for rows in (seen, unseen)]
        estimators = (clone(estimator).set_params(**candidate) for candidate in candidates)
        with blaming_the_settings(estimator):
            return [_scores_by_stage(candidate, *matrices) for candidate in estimators]

    @classmethod
    def parameters_of_stage(cls, stage: int) -> Parameters:
        return {"n_estimators": ROUNDS_A_STAGE * (stage + 1)}

    @classmethod
    def final_fit(cls, estimator: Any, inputs: Inputs) -> None:
        if estimator.learning_rate:
            rounds, rate = estimator.get_num_boosting_rounds() * FINER_STEPS, estimator.learning_rate / FINER_STEPS
            estimator.set_params(n_estimators=rounds, learning_rate=rate)
        inputs.fit(estimator)

    @classmethod
    def from_pipeline(cls, pipeline: "Pipeline") -> tuple[Self, list[Variable]]:
        """Keep only the variables that some tree asks about."""
        estimator = pipeline[-1]
        if estimator.objective != "binary:logistic" or estimator.booster not in (None, "gbtree"):
            raise InputError("Boosted trees need XGBoost's default objective and booster. Remove those two settings.")
        fitted = trees.from_xgboost(estimator.get_booster())
        intercept = float(logit(float(estimator.intercept_[0])))
        splits = fitted.column != trees.LEAF
        used, fitted.column[splits] = np.unique(fitted.column[splits], return_inverse=True)
        return cls(intercept, fitted), [pipeline["encode"].variables_[column] for column in used]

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


def _scores_by_stage(estimator: Any, seen: Any, unseen: Any) -> np.ndarray:
    """Boost until the unseen rows stop gaining. XGBoost's own early stopping takes three times as long."""
    from xgboost import Booster

    booster = Booster(estimator.get_xgb_params(), [seen, unseen])
    y, weights = unseen.get_label(), unseen.get_weight() if len(unseen.get_weight()) else None
    scores, losses = [], []
    for stage in range(max(estimator.get_num_boosting_rounds() // ROUNDS_A_STAGE, 1)):
        for round_number in range(stage * ROUNDS_A_STAGE, (stage + 1) * ROUNDS_A_STAGE):
            booster.update(seen, round_number)
        scores.append(booster.predict(unseen).astype(float))
        losses.append(np.average(log_losses(y, scores[-1]), weights=weights))
        if stage - np.argmin(losses) >= PATIENCE:
            break
    return np.array(scores)
