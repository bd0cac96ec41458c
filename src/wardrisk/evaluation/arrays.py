"""Turn a caller's columns into arrays, and refuse any that would quietly give a wrong number."""

import numpy as np
from numpy.typing import ArrayLike

from wardrisk.errors import InputError


def as_flags(values: ArrayLike, name: str = "y", length: int | None = None) -> np.ndarray:
    column = as_column(values, name, length)
    flags = column == 1
    if not (flags | (column == 0)).all():
        raise InputError(f"{name} must hold only 0 and 1, or False and True.")
    return flags


def as_scores(values: ArrayLike, length: int | None = None) -> np.ndarray:
    scores = as_column(values, "risk", length).astype(np.float64)
    if not np.isfinite(scores).all():
        raise InputError("risk holds missing or infinite values. Leave those rows out, or give them a risk.")
    return scores


def as_probabilities(values: ArrayLike, length: int | None = None) -> np.ndarray:
    risk = as_scores(values, length)
    if ((risk < 0) | (risk > 1)).any():
        raise InputError("risk must be a probability, from 0 to 1.")
    return risk


def as_column(values: ArrayLike, name: str, length: int | None = None) -> np.ndarray:
    column = np.asarray(values)
    if column.ndim != 1 or length not in (None, len(column)):
        raise InputError(f"{name} must hold one value for each row; got shape {column.shape}.")
    return column


def ratio(top: ArrayLike, bottom: ArrayLike) -> np.ndarray:
    """Divide, with NaN where there is nothing to divide by."""
    return np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom))
