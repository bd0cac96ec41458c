"""Whether predicted risks match observed ones."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from wardrisk.evaluation.arrays import as_flags, as_probabilities, ratio
from wardrisk.evaluation.metrics import EPSILON

RIDGE = 1e-6  # a penalty on the slope, which keeps it finite when the risks separate the classes perfectly


def recalibration(y: ArrayLike, risk: ArrayLike) -> tuple[float, float]:
    """Return the intercept and slope of the logistic fit of y on logit(risk); (0, 1) is perfect.

    A constant risk has slope 0, separation gives a large finite slope, and one class gives NaN.
    """
    intercept, slope = _fit_rows(y, risk, free_slope=True)
    return intercept.item(), slope.item()


def calibration_intercept(y: ArrayLike, risk: ArrayLike) -> float:
    """Calibration in the large: the shift in log odds that makes the risks add up to the cases."""
    return _fit_rows(y, risk, free_slope=False)[0].item()


def deciles(risk: np.ndarray) -> np.ndarray:
    """Number each row's decile of risk from 0. Equal risks stay together, in the decile that holds their middle."""
    _, level, ties = np.unique(risk, return_inverse=True, return_counts=True)
    tenth = 5 * (2 * ties.cumsum() - ties) // max(len(risk), 1)
    return np.unique(tenth, return_inverse=True)[1][level]


def log_odds(risk: ArrayLike) -> np.ndarray:
    return logit(as_probabilities(risk).clip(EPSILON, 1 - EPSILON))


def fit_lines(x: np.ndarray, rows: np.ndarray, cases: np.ndarray, free_slope: bool) -> tuple[np.ndarray, np.ndarray]:
    """Fit logit(cases / rows) = intercept + slope * x to each column of counts, by damped Newton steps."""
    share = ratio(cases.sum(axis=0), rows.sum(axis=0))
    intercepts, slopes = np.full((2, len(share)), np.nan)
    mixed = (share > 1e-12) & (share < 1 - 1e-12)
    if not mixed.any():
        return intercepts, slopes
    rows, cases = rows.compress(mixed, axis=1), cases.compress(mixed, axis=1)
    centre = _sum(rows.sum(axis=1), x) / rows.sum()
    x = x - centre
    observed = np.array([cases.sum(axis=0), _sum(cases, x)])
    line = np.array([logit(share[mixed]), np.full(mixed.sum(), 0.0 if free_slope else 1.0)])
    step, best = np.zeros_like(line), np.full(mixed.sum(), np.inf)
    active = np.arange(mixed.sum())
    for _ in range(200):
        loss, newton = _newton(x, rows[:, active], observed[:, active], line[:, active] + step[:, active], free_slope)
        better = loss <= best[active] + 1e-10 * (1 + np.abs(loss))
        moved = active[better]
        line[:, moved] += step[:, moved]
        best[moved] = loss[better]
        step[:, active] = np.where(better, newton, step[:, active] / 2)
        active = active[np.abs(step[:, active]).max(axis=0) > 1e-5]
        if not len(active):
            break
    line += step
    intercepts[mixed], slopes[mixed] = line[0] - line[1] * centre, line[1]
    return intercepts, slopes


def _newton(
    x: np.ndarray, rows: np.ndarray, observed: np.ndarray, line: np.ndarray, free_slope: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each line's penalised loss and its Newton step, which at most about doubles the line."""
    margin = line[0] + x[:, None] * line[1]
    odds = np.exp(-np.abs(margin))
    likelier = 1 / (1 + odds)
    expected = rows * likelier * np.where(margin > 0, 1, odds)
    variance = rows * likelier**2 * odds
    loss = (rows * (np.log1p(odds) + margin.clip(0))).sum(axis=0) - (observed * line).sum(axis=0)
    total = variance.sum(axis=0) + 1e-12
    mean = _sum(variance, x) / total
    excess = observed[0] - expected.sum(axis=0)
    pull = observed[1] - _sum(expected, x) - mean * excess - RIDGE * line[1]
    tilt = free_slope * pull / ((_sum(variance, x**2) - total * mean**2).clip(0) + RIDGE)
    step = np.array([excess / total - mean * tilt, tilt])
    reach = np.abs(step).max(axis=0) / (4 + np.abs(line).max(axis=0))
    return loss + RIDGE * line[1] ** 2 / 2, step / reach.clip(1)


def _sum(weights: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return a weighted sum of x. It avoids BLAS, whose last bits depend on the number of threads."""
    return np.einsum("i...,i->...", weights, x)


def _fit_rows(y: ArrayLike, risk: ArrayLike, free_slope: bool) -> tuple[np.ndarray, np.ndarray]:
    x, level = np.unique(log_odds(risk), return_inverse=True)
    cases = np.bincount(level, as_flags(y, length=len(level)))
    return fit_lines(x, np.bincount(level)[:, None], cases[:, None], free_slope)
