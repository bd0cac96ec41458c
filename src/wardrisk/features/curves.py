"""The step that lets a linear model fit a curve to each number."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, get_index_dtype
from sklearn.base import BaseEstimator, TransformerMixin

from wardrisk.features.step_kernels import ABOVE, BELOW, PRESENT, curve_columns
from wardrisk.features.variables import States

# A curve is level beyond its outer knots, so an impossible value counts for no more than the 1st or 99th percentile.
KNOT_SHARES = np.linspace(0.01, 0.99, 15)
LEAST_SPREAD = 0.1  # added to a column's standard deviation, so that scaling does not blow up a rare one


class Knots(NamedTuple):
    values: np.ndarray
    ranks: np.ndarray  # from -1 for the lowest training value to 1 for the highest


class CurveEncoder(TransformerMixin, BaseEstimator):
    """Give a number three columns: whether it was measured, and how far its rank lies below and above the median.

    An indicator has only the first. Each column is scaled to about unit variance, and then by its variable's
    association with the outcome, so that the L2 penalty shrinks weak variables more than strong ones. The scales
    also fall as variables are added, so that one range of C suits few variables and many.
    """

    def fit(self, X: States, y: Any) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: States, y: Any = None, **_: Any) -> csr_array:
        self.variables_, self.knots_ = list(X.variables), {}
        is_used = np.ones((len(X.variables), 3), dtype=bool)
        seen = set()
        for column, rows, values in X.numbers():
            self.knots_[column] = _knots(values)
            which_rows = hash(rows.tobytes())  # the summaries of one test are measured in the same rows
            is_used[column, PRESENT] = which_rows not in seen and len(rows) < X.shape[0]
            seen.add(which_rows)
        self.scales_ = is_used.astype(float)
        design = self.transform(X)
        self.scales_ = is_used * _scales(design, np.asarray(y, dtype=float))
        design.data *= self.scales_.ravel()[design.indices]
        return design

    def transform(self, X: States) -> csr_array:
        knots = np.full((X.shape[1], len(KNOT_SHARES) + 1), np.inf)
        heights = np.zeros((X.shape[1], 3, knots.shape[1]))
        knots[:, 0], heights[:, PRESENT] = 1, 1  # an indicator has just this
        for column, (values, ranks) in self.knots_.items():
            knots[column, : len(values)] = values
            heights[column, BELOW, : len(values)] = ranks.clip(max=0)
            heights[column, ABOVE, : len(values)] = ranks.clip(min=0)
        stored = X.values
        values, columns, starts = curve_columns(
            stored.indptr, stored.indices, stored.data, knots, heights, self.scales_
        )
        starts = starts.astype(get_index_dtype(maxval=len(values)))
        return csr_array((values, columns, starts), (X.shape[0], 3 * X.shape[1]))

    def curves(self, coefficients: np.ndarray) -> list[tuple[list[float], list[float]]]:
        """Return each variable's knots, and its log odds at each knot. An indicator has one knot, at 1."""
        curves = []
        for column, weights in enumerate(coefficients.reshape(-1, 3) * self.scales_):
            values, ranks = self.knots_.get(column, Knots(np.ones(1), np.zeros(1)))
            heights = weights[PRESENT] + weights[BELOW] * ranks.clip(max=0) + weights[ABOVE] * ranks.clip(min=0)
            curves.append((values.tolist(), heights.tolist()))
        return curves


def _knots(values: np.ndarray) -> Knots:
    values = np.sort(values)
    knots = np.unique(values[np.rint(KNOT_SHARES * (len(values) - 1)).astype(int)])
    return Knots(knots, (values.searchsorted(knots, "left") + values.searchsorted(knots, "right")) / len(values) - 1)


def _scales(design: csr_array, y: np.ndarray) -> np.ndarray:
    n_rows = len(y)
    means = design.sum(axis=0) / n_rows
    variances = (np.bincount(design.indices, design.data**2, len(means)) / n_rows - means**2).clip(min=0)
    chi2 = ((y - y.mean()) @ design) ** 2 / (n_rows * y.var() * variances + 1e-9)
    association = (1 + chi2.reshape(-1, 3).sum(axis=1, keepdims=True)) ** 0.25
    return association / (np.sqrt(variances).reshape(-1, 3) + LEAST_SPREAD) / np.linalg.norm(association)
