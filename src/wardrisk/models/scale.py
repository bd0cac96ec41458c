"""A risk from one ordered scale, such as the Braden total."""

from typing import Any, Self

import numpy as np

from wardrisk.models.logistic import L2LogisticRegression


class ScaleRegression(L2LogisticRegression):
    """Log odds that rise or fall evenly along a scale, given as one indicator column for each of its points, in order.

    A row with no point gets the odds of the average one.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        points = np.arange(X.shape[1], dtype=float)
        points -= (X @ points).sum() / max(X.sum(), 1)
        super().fit((X @ points)[:, None], y, sample_weight)
        self.coef_: np.ndarray = self.coef_ * points
        self.n_features_in_ = X.shape[1]
        return self
