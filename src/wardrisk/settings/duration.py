"""Lengths of time, and moments, as people write them in settings."""

import re
from datetime import datetime, timedelta

from wardrisk.errors import InputError

_UNITS = {"m": "minutes", "min": "minutes", "h": "hours", "d": "days"}


def duration(text: str, key: str = "a duration") -> timedelta:
    """Read a number and a unit.

    >>> duration("36h") == duration("1.5 d")
    True
    """
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) *(min|m|h|d)", text.strip().lower())
    if not match:
        raise InputError(f"{key} is {text!r}. Write a number and a unit, such as 30min, 24h or 7d.")
    return timedelta(**{_UNITS[match[2]]: float(match[1])})


def in_words(length: timedelta) -> str:
    """Word a length of time as a nurse would.

    >>> [in_words(duration(text)) for text in ("1d", "36h", "168h")]
    ['24 h', '36 h', '7 days']
    """
    hours = length / timedelta(hours=1)
    return f"{hours / 24:g} days" if hours > 24 and hours % 24 == 0 else f"{hours:g} h"


def moment(text: str, key: str) -> datetime:
    """Read an ISO date, with or without a time of day, on the hospital's own clock.

    >>> print(moment("2025-03-01 08:00", "at"))
    2025-03-01 08:00:00
    """
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"{key} is {text!r}. Write it as 2025-03-01 or 2025-03-01T08:00.") from None
    if time.tzinfo:
        raise InputError(f"{key} has an offset from UTC. Write the hospital's local time, as in 2025-03-01T08:00.")
    if not 1900 <= time.year <= 2250:
        raise InputError(f"{key} is {text!r}. Choose a time in the years 1900 to 2250.")
    return time
