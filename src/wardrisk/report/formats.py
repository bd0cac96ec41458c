"""Numbers as a page shows them."""

from collections.abc import Callable, Sequence
from math import isfinite

from wardrisk.evaluation.estimate import Estimate

UNDEFINED = "–"


def decimal(value: float, digits: int = 3) -> str:
    """
    >>> decimal(-0.25), decimal(-1e-9), decimal(float("nan"))
    ('−0.250', '0.000', '–')
    """
    return f"{value:z,.{digits}f}".replace("-", "−") if isfinite(value) else UNDEFINED


def coarse(value: float) -> str:
    return decimal(value, 2)


def fine(value: float) -> str:
    return decimal(value, 4)


def percent(share: float, digits: int = 1) -> str:
    return decimal(100 * share, digits) + "%" if isfinite(share) else UNDEFINED


def interval(estimate: Estimate, show: Callable[[float], str] = decimal) -> str:
    """A value and, where there is one, its 95% interval."""
    if not estimate.low < estimate.high:
        return show(estimate.value)
    return f"{show(estimate.value)} ({show(estimate.low)} to {show(estimate.high)})"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else decimal(p)


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(items: Sequence[str]) -> str:
    """
    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
