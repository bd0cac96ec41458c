"""The step that chooses a few variables for prediction, one at a time."""

from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from wardrisk.evaluation.calibration import recalibration
from wardrisk.features.step_kernels import sums_by_level
from wardrisk.features.steps import Selection
from wardrisk.features.variables import States

PRIOR_ROWS = 20  # each level's rate is shrunk towards the overall rate by this many rows
MOST_LEVELS = 100  # of all the chosen variables together, which is about 20 binned numbers or 100 indicators


class ForwardSelection(Selection):
    """Keep up to `variables` variables, in the order in which they were chosen.

    Each level of a variable is evidence, worth its log odds ratio. Each round takes the variable whose evidence best
    explains what the calibrated sum of the evidence so far gets wrong. So a second measure of the same thing is passed
    over, however strongly it is associated with the outcome.
    """

    def __init__(self, variables: int = 20) -> None:
        self.variables = variables

    def fit(self, X: States, y: Any) -> Self:
        y, table = np.asarray(y, dtype=float), _LevelTable(X)
        (rows, cases, _), prior = table.sums(np.ones(len(y)), y, y), logit(y.mean())
        evidence = logit((cases + PRIOR_ROWS * y.mean()) / (rows + PRIOR_ROWS)) - prior
        # Evidence that was estimated on these same rows explains about 1 by chance for each level after the first.
        levels = (rows > 0.5).sum(axis=1) - 1

        chosen: list[int] = []
        score, risk = np.zeros(len(y)), np.full(len(y), y.mean())
        for _ in range(min(self.variables, X.shape[1])):
            weights = risk * (1 - risk)
            centred = score - (weights * score).sum() / weights.sum()
            errors, weights_by_level, scores = table.sums(y - risk, weights, weights * centred)
            explained = (errors * evidence).sum(axis=1) - levels
            # Only the variance of a variable's evidence that the score so far does not account for is new.
            mean_part = (weights_by_level * evidence).sum(axis=1) ** 2 / weights.sum()
            variance = (weights_by_level * evidence**2).sum(axis=1) - mean_part
            shared = (scores * evidence).sum(axis=1) ** 2 / max((weights * centred**2).sum(), 1e-9)
            gains = explained * np.abs(explained) / (variance - shared).clip(min=1e-6)
            gains[chosen] = -np.inf
            chosen.append(int(gains.argmax()))
            if levels[chosen].sum() >= MOST_LEVELS:
                break
            score += evidence[chosen[-1], table.levels_of(chosen[-1])]
            intercept, slope = recalibration(y, expit(prior + score))
            risk = expit(intercept + slope * (prior + score))
        self.kept_ = np.array(chosen, dtype=np.intp)
        return self


class _LevelTable:
    """Sums over the rows that have each level of each variable. Level 0 is for the rows that lack the variable."""

    def __init__(self, X: States) -> None:
        self._levels, self._by_column = X.levels, X.levels.tocsc()
        self._shape = X.shape[1], 2 + max((len(variable.edges or ()) for variable in X.variables), default=0)

    def sums(self, first: np.ndarray, second: np.ndarray, third: np.ndarray) -> np.ndarray:
        """Return a table of variables by levels for each of three weights, which one pass over the rows sums."""
        levels, weights = self._levels, np.column_stack([first, second, third])
        sums = sums_by_level(levels.indptr, levels.indices, levels.data, weights, self._shape)
        sums[:, 0] = weights.sum(axis=0) - sums.sum(axis=1)
        return sums.transpose(2, 0, 1)

    def levels_of(self, column: int) -> np.ndarray:
        return self._by_column[:, [column]].toarray().ravel()
