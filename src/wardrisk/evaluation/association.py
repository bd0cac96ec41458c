"""Tests of whether a variable differs between cases and non-cases.

They do without `scipy.stats`, which is slow to import and tests only one table at a time. The tests compare the two.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, erfc, gammaln, stdtr

from wardrisk.errors import InputError
from wardrisk.evaluation.arrays import ratio

MIN_EXPECTED = 20  # Kaewprag et al. (2017) use χ² only where every expected count reaches this


class Associations(NamedTuple):
    """For each column: Pearson's χ², the p-value, and whether that came from Fisher's exact test."""

    chi2: np.ndarray
    p: np.ndarray
    exact: np.ndarray


class Significance(NamedTuple):
    statistic: float
    p: float


def two_by_two(exposed_cases: ArrayLike, exposed: ArrayLike, cases: int, rows: int) -> Associations:
    """Test binary columns against one outcome, given each column's ones among the cases and among all rows.

    The p-value is that of χ² without continuity correction, or Fisher's (two-sided) where an expected count is
    under 20. A constant column has χ² 0 and p 1.

    >>> two_by_two(exposed_cases=[3], exposed=[4], cases=4, rows=8).p.round(4).tolist()
    [0.4857]
    """
    both, ones = np.asarray(exposed_cases, dtype=np.int64), np.asarray(exposed, dtype=np.int64)
    cases, rows = int(cases), int(rows)
    if both.ndim != 1 or both.shape != ones.shape:
        raise InputError("exposed_cases and exposed must each hold one count for each column.")
    if np.min([both, ones - both, cases - both, rows - cases - ones + both], initial=0) < 0:
        raise InputError("The counts do not form 2×2 tables: a cell would be negative.")
    margins = ones * (rows - ones) * float(cases * (rows - cases))
    chi2 = np.nan_to_num(ratio(rows * (both * rows - ones * cases).astype(float) ** 2, margins))
    exact = np.minimum(ones, rows - ones) * min(cases, rows - cases) < MIN_EXPECTED * rows
    p = erfc(np.sqrt(chi2 / 2))
    if exact.any():
        p[exact] = _fisher(both[exact], ones[exact], cases, rows)
    return Associations(chi2, p, exact)


def chi_squared(table: ArrayLike) -> Significance:
    """Pearson's test of an r×2 table, without continuity correction. Empty rows are ignored; NaN if untestable."""
    counts = np.asarray(table, dtype=float)
    counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
    if min(counts.shape) < 2:
        return Significance(np.nan, np.nan)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic = ((counts - expected) ** 2 / expected).sum()
    return Significance(float(statistic), float(chdtrc((counts.shape[0] - 1) * (counts.shape[1] - 1), statistic)))


def welch(first: ArrayLike, second: ArrayLike) -> Significance:
    """Welch's two-sided t-test of two groups' measurements. Missing values are ignored; NaN if untestable."""
    groups = [np.sort(np.asarray(values, dtype=float)) for values in (first, second)]
    a, b = (values[~np.isnan(values)] for values in groups)
    if min(len(a), len(b)) < 2 or (a[0] == a[-1] and b[0] == b[-1]):
        return Significance(np.nan, np.nan)
    var_a, var_b = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    t = (a.mean() - b.mean()) / np.sqrt(var_a + var_b)
    freedom = (var_a + var_b) ** 2 / (var_a**2 / (len(a) - 1) + var_b**2 / (len(b) - 1))
    return Significance(float(t), float(2 * stdtr(freedom, -abs(t))))


def _fisher(both: np.ndarray, ones: np.ndarray, cases: int, rows: int) -> np.ndarray:
    """Sum the chances of every table that is no likelier than the one seen, all columns' tables in one array."""
    log_factorial = gammaln(np.arange(1.0, rows + 2))

    def log_choose(n: np.ndarray | int, k: np.ndarray) -> np.ndarray:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    def log_chance(k: np.ndarray, drawn: np.ndarray) -> np.ndarray:
        return log_choose(cases, k) + log_choose(rows - cases, drawn - k) - log_choose(rows, drawn)

    fewest = np.maximum(0, ones + cases - rows)
    tables = np.minimum(ones, cases) - fewest + 1
    starts = tables.cumsum() - tables
    chances = log_chance(np.arange(tables.sum()) + (fewest - starts).repeat(tables), ones.repeat(tables))
    # Without the small allowance, rounding could count only one of two tables that are equally likely.
    extreme = chances <= log_chance(both, ones).repeat(tables) + 1e-7
    chances = np.exp(chances)
    return np.add.reduceat(chances * extreme, starts) / np.add.reduceat(chances, starts)
