"""Counts from 1 to 10 are never shown, and neither is whatever would give them back by subtraction."""

import numpy as np
from numpy.typing import ArrayLike

FEW = 10
MASKED = "masked"
MASKING_RULE = (
    f"To protect patients, counts from 1 to {FEW} are masked or pooled throughout, along with any figure that would "
    f"give them back, and nothing seen in {FEW} patients or fewer is named."
)


def few(counts: ArrayLike) -> np.ndarray:
    values = np.asarray(counts)
    return (values > 0) & (values <= FEW)


def count(number: float) -> str:
    """A count that is no part of any total shown.

    >>> count(0), count(7), count(1200)
    ('0', '≤10', '1,200')
    """
    return f"≤{FEW}" if few(number) else f"{number:,.0f}"


def rounded(number: float) -> float:
    """Round so far that subtracting such counts from their total shows nothing small. Small ones stay as they are."""
    return number if number <= FEW else (number + FEW) // (2 * FEW) * 2 * FEW


def about(number: float) -> str:
    """
    >>> about(7), about(11), about(1234)
    ('≤10', '20', '1,240')
    """
    return count(rounded(number))


def pair(part: int, rest: int) -> tuple[str, str]:
    """Two counts whose sum is shown.

    >>> pair(3, 97), pair(3, 12)
    (('≤10', '≥90'), ('masked', 'masked'))
    """
    if not few([part, rest]).any():
        return count(part), count(rest)
    if part + rest <= 2 * FEW:  # so small a sum would narrow the bounds down
        return MASKED, MASKED
    most = f"≥{part + rest - FEW:,}"
    return (count(part), most) if few(part) else (most, count(rest))


def share(part: int, rest: int) -> str:
    """The first of a `pair` as a percentage of their sum, or the bound that the masked pair gives.

    >>> share(30, 70), share(3, 97), share(297, 3)
    ('30.0%', '≤10.0%', '≥96.6%')
    """
    total = part + rest
    if not few([part, rest]).any():
        return f"{part / total:.1%}" if total else "–"
    if total <= 2 * FEW:
        return MASKED
    most = -(-1000 * FEW // total) / 1000
    return f"≤{most:.1%}" if few(part) else f"≥{1 - most:.1%}"


def hidden(counts: ArrayLike) -> np.ndarray:
    """Mark the rows to withhold or pool, in a table whose column totals are shown.

    Those are the rows with a small count, then the smallest others until their sums are not small either. Where a
    column's total is itself small, that is every row, and the total must be withheld too.

    >>> hidden([500, 4, 30, 90]).tolist()
    [False, True, True, False]
    """
    table = np.column_stack([np.asarray(counts)])
    hide = np.asarray(few(table).any(axis=1))
    while hide.any() and not hide.all():
        # Counts that are all at the limit are given away by their sum as well.
        telling = few(table[hide].sum(axis=0)) | (table[hide] == FEW).all(axis=0)
        if not telling.any():
            break
        hide[np.where(hide, np.inf, table[:, telling.argmax()]).argmin()] = True
    return hide


def parts(counts: ArrayLike) -> list[str]:
    """The parts of a total that is shown."""
    return [MASKED if hide else count(n) for n, hide in zip(np.asarray(counts), hidden(counts), strict=True)]


def runs(counts: ArrayLike) -> list[slice]:
    """Join neighbouring rows until no column's sum is small, for bins and curves. No runs, if a total is small.

    >>> runs([4, 9, 30, 12, 2])
    [slice(0, 2, None), slice(2, 3, None), slice(3, 5, None)]
    """
    if not np.size(counts):
        return []
    sums = np.column_stack([np.asarray(counts)]).cumsum(axis=0)
    can_end = np.asarray(~few(sums[-1] - sums).any(axis=1))
    found, start, before = [], 0, np.zeros_like(sums[0])
    while start < len(sums):
        ends = can_end[start:] & ~few(sums[start:] - before).any(axis=1)
        if not ends.any():
            return []
        stop = start + int(ends.argmax()) + 1
        found.append(slice(start, stop))
        start, before = stop, sums[stop - 1]
    return found
