"""One number for a set of predictions. Each is NaN where it is undefined, and ignores the order of rows."""

import numpy as np
from numpy.typing import ArrayLike

from wardrisk.evaluation.arrays import as_flags, as_probabilities, as_scores, ratio
from wardrisk.evaluation.kernels import areas

EPSILON = np.finfo(np.float64).eps  # how near to 0 or 1 a risk is taken to be, as in scikit-learn


def auroc(y: ArrayLike, risk: ArrayLike) -> float:
    """The chance that a case ranks above a non-case, a tie counting half. Any score serves as risk.

    >>> auroc([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8])
    0.875
    """
    y = as_flags(y)
    risk = as_scores(risk, len(y))
    order = np.argsort(-risk)
    return areas(np.ones((len(y), 1), np.uint8), order, y[order], risk[order])[0].item()


def log_loss(y: ArrayLike, risk: ArrayLike) -> float:
    losses = np.sort(log_losses(y, risk))  # so that the sum does not depend on the order of the rows
    return float(ratio(losses.sum(), len(losses)))


def squared_errors(y: ArrayLike, risk: ArrayLike) -> np.ndarray:
    y = as_flags(y)
    return (as_probabilities(risk, len(y)) - y) ** 2


def log_losses(y: ArrayLike, risk: ArrayLike) -> np.ndarray:
    y = as_flags(y)
    risk = as_probabilities(risk, len(y))
    return -np.log(np.where(y, risk, 1 - risk).clip(EPSILON, 1 - EPSILON))
