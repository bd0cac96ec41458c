"""The check of `sample_weight` that both estimators share."""

import numpy as np
from numpy.typing import ArrayLike

from wardrisk.errors import InputError


def checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    """Return one weight for each row. Without any weights, each row has a weight of 1."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight needs one number for each of {n_rows:,} rows; its shape is {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight holds a negative, infinite or missing value. Give each row 0 or more.")
    if not weights.any():
        raise InputError("Every sample weight is zero. Give some rows a weight above zero.")
    return weights
