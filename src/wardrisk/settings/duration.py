"""Lengths of time as people write them in YAML."""

import re
from datetime import timedelta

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
