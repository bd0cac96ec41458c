"""The one rule for small counts, after OpenSAFELY's: hide counts from 1 to 12, and round the rest to the nearest 5.

Every count of patients or stays that reaches a page, a CSV file, `metrics.json`, MLflow or a model card goes through
`rounded`, and so do the counts behind every rate. Ward lists are exempt, because they are about patients.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wardrisk.evaluation.arrays import ratio

FEW = 10  # nothing that is seen in this many patients or fewer is named
LARGEST_HIDDEN = 12
ROUNDED_TO = 5
HIDDEN_COUNT = f"≤{LARGEST_HIDDEN}"
HIDDEN_RATE = "hidden"
MASKING_RULE = (
    f"To protect patients, counts from 1 to {LARGEST_HIDDEN} are shown as {HIDDEN_COUNT} and other counts are rounded "
    f"to the nearest {ROUNDED_TO}, so parts may not add up to their total. Rates come from the rounded counts, and are "
    f"hidden where a count is. Nothing seen in {FEW} patients or fewer is named. Subtracting rounded counts can give "
    "a rough idea of a hidden one: the rule lowers the risk of recognising a patient, and does not remove it."
)

_exact = ContextVar("exact", default=False)


@contextmanager
def exact_counts() -> Iterator[None]:
    """Turn hiding and rounding off, for a page that stays under `data/`. Rare things are still not named."""
    token = _exact.set(True)
    try:
        yield
    finally:
        _exact.reset(token)


def is_exact() -> bool:
    return _exact.get()


def is_hidden(counts: ArrayLike) -> Any:
    """Whether each count is too small to show. Zero is shown."""
    values = np.asarray(counts)
    return (values > 0) & (values <= LARGEST_HIDDEN) & (not _exact.get())


def rounded(counts: ArrayLike) -> Any:
    """Return a count, or an array of counts, as it may be shown. A hidden count is NaN.

    >>> rounded([0, 1, 12, 13, 17, 18, 3478]).tolist()
    [0.0, nan, nan, 15.0, 15.0, 20.0, 3480.0]
    """
    values = np.asarray(counts, dtype=float)
    if _exact.get():
        return values[()]
    return np.where(is_hidden(values), np.nan, np.round(values / ROUNDED_TO) * ROUNDED_TO)[()]


def count(number: float) -> str:
    """Return a count as text.

    >>> count(0), count(7), count(1203)
    ('0', '≤12', '1,205')
    """
    return HIDDEN_COUNT if is_hidden(number) else f"{rounded(number):,.0f}"


def rate(part: ArrayLike, whole: ArrayLike) -> Any:
    """Divide the rounded part by the rounded whole. The result is NaN if either is hidden, or if the whole is zero.

    >>> rate([7, 23, 0], 101).tolist()
    [nan, 0.25, 0.0]
    """
    return ratio(rounded(part), rounded(whole))[()]


def share(part: float, whole: float, digits: int = 1) -> str:
    """Return `rate` as text.

    >>> share(23, 101), share(7, 101), share(0, 0)
    ('25.0%', 'hidden', '–')
    """
    if is_hidden([part, whole]).any():
        return HIDDEN_RATE
    return f"{rate(part, whole):.{digits}%}" if whole else "–"


def joined_bins(counts: ArrayLike) -> list[slice]:
    """Join neighbouring bins until no column's sum is hidden, so that a chart of thin bins has something to show.

    Each slice is one joined bin. There are none if a column's total is itself hidden.

    >>> joined_bins([4, 9, 30, 14, 2])
    [slice(0, 2, None), slice(2, 3, None), slice(3, 5, None)]
    """
    if not np.size(counts):
        return []
    sums = np.column_stack([np.asarray(counts)]).cumsum(axis=0)
    leaves_enough = ~is_hidden(sums[-1] - sums).any(axis=1)
    found, start, before = [], 0, np.zeros_like(sums[0])
    while start < len(sums):
        can_end = leaves_enough[start:] & ~is_hidden(sums[start:] - before).any(axis=1)
        if not can_end.any():
            return []
        stop = start + int(can_end.argmax()) + 1
        found.append(slice(start, stop))
        start, before = stop, sums[stop - 1]
    return found
