"""Numbers as a page shows them."""

from collections.abc import Callable, Sequence
from math import isfinite

import numpy as np
from numpy.typing import ArrayLike

from wardrisk.evaluation.estimate import Estimate
from wardrisk.evaluation.masking import HIDDEN_RATE

UNDEFINED = "–"
MODEL_LABELLED = (
    "The drug categories and code lists are model-labelled: a language model drew them up, and no clinician has "
    "checked them."
)


def decimal(value: float, digits: int = 3) -> str:
    """
    >>> decimal(-0.25), decimal(-1e-9), decimal(float("nan"))
    ('−0.250', '0.000', '–')
    """
    return f"{value:z,.{digits}f}".replace("-", "−") if isfinite(value) else UNDEFINED


def two_decimals(value: float) -> str:
    return decimal(value, 2)


def four_decimals(value: float) -> str:
    return decimal(value, 4)


def percent(share: float, digits: int = 1) -> str:
    return decimal(100 * share, digits) + "%" if isfinite(share) else UNDEFINED


def short_percent(share: float) -> str:
    """A setting or a threshold, to three significant digits, so that a small one never reads as zero.

    >>> short_percent(0.005), short_percent(0.1), short_percent(0.0000123456)
    ('0.5%', '10%', '0.00123%')
    """
    return significant(100 * share) + "%"


def significant(value: float, digits: int = 3) -> str:
    """
    >>> significant(0.00012345), significant(1234.5), significant(3.0)
    ('0.000123', '1230', '3')
    """
    return np.format_float_positional(float(value) + 0.0, precision=digits, fractional=False, trim="-").replace(
        "-", "−"
    )


def times(ratio: float) -> str:
    return f"×\N{NO-BREAK SPACE}{decimal(ratio, 2)}"


def points(difference: float) -> str:
    """A difference between two shares, in percentage points."""
    return decimal(100 * difference, 1)


def median_and_quartiles(values: ArrayLike) -> str:
    return "{} ({} to {})".format(*(decimal(value, 1) for value in np.nanpercentile(np.asarray(values), [50, 25, 75])))


def span(first: int, last: int) -> str:
    return f"{first}" if first == last else f"{first} to {last}"


def plural(number: int, noun: str) -> str:
    """Write a number with its noun. It is not rounded, so use `masking.count` for patients and stays."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def interval(estimate: Estimate, show: Callable[[float], str] = decimal) -> str:
    """A value and, where there is one, its 95% interval."""
    if estimate.hidden:
        return HIDDEN_RATE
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
