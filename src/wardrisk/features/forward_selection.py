"""The step that chooses a few variables for prediction, one at a time."""

from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from wardrisk.evaluation.calibration import recalibration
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
        rows, prior = table.sums(np.ones(len(y))), logit(y.mean())
        evidence = logit((table.sums(y) + PRIOR_ROWS * y.mean()) / (rows + PRIOR_ROWS)) - prior
        # Evidence that was estimated on these same rows explains about 1 by chance for each level after the first.
        levels = (rows > 0.5).sum(axis=1) - 1

        chosen: list[int] = []
        score, risk = np.zeros(len(y)), np.full(len(y), y.mean())
        for _ in range(min(self.variables, X.shape[1])):
            explained = (table.sums(y - risk) * evidence).sum(axis=1) - levels
            gains = explained * np.abs(explained) / _new_variance(table, evidence, score, risk * (1 - risk))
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
        self._levels, self._indicators = X.levels.tocsc(), X.indicators().T.tocsr()
        widths = np.array([1 + len(variable.edges or ()) for variable in X.variables], dtype=int)
        self._exists = np.arange(widths.max(initial=1)) < widths[:, None]

    def sums(self, weights: np.ndarray) -> np.ndarray:
        present = np.zeros(self._exists.shape)
        present[self._exists] = self._indicators @ weights
        return np.column_stack([weights.sum() - present.sum(axis=1), present])

    def levels_of(self, column: int) -> np.ndarray:
        return self._levels[:, [column]].toarray().ravel()


def _new_variance(table: _LevelTable, evidence: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted variance of each variable's evidence, less the part that the score so far accounts for."""
    centred = score - (weights * score).sum() / weights.sum()
    by_level = table.sums(weights)
    variance = (by_level * evidence**2).sum(axis=1) - (by_level * evidence).sum(axis=1) ** 2 / weights.sum()
    shared = (table.sums(weights * centred) * evidence).sum(axis=1) ** 2 / max((weights * centred**2).sum(), 1e-9)
    return (variance - shared).clip(min=1e-6)
