"""One reason for making no prediction."""

from datetime import timedelta
from typing import NamedTuple


class Exclusion(NamedTuple):
    rule: str  # how the attrition table words it
    status: str  # how the ward's list words it
    condition: str  # SQL over the view `candidates`, true of the rows that it removes
    hindsight: bool = False  # it rests on something that was not known at the index time


def interval(length: timedelta) -> str:
    """Write a length of time in SQL.

    >>> interval(timedelta(hours=1))
    'INTERVAL 3600 SECOND'
    """
    return f"INTERVAL {int(length.total_seconds())} SECOND"
