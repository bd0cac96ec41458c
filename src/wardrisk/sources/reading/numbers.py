"""Numbers with either decimal mark, with digits in groups, with a unit, or beyond a limit of detection."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from wardrisk.sources.reading.units import units_after_number
from wardrisk.sources.reading.words import Unreadable, word

_FORMS = {
    "point": re.compile(r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"),
    "comma": re.compile(r"[-+]?(?:(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d*)?|,\d+)(?:e[-+]?\d+)?"),
}
COMPARISONS = {
    **dict.fromkeys(("<=", "=<", "≤", "< or =", "</="), "<="),
    **dict.fromkeys((">=", "=>", "≥", "> or =", ">/="), ">="),
    **dict.fromkeys(("<", "less than"), "<"),
    **dict.fromkeys((">", "greater than"), ">"),
}
_RESULT = re.compile(
    rf"(?P<sign>{'|'.join(COMPARISONS)}|[=~])? ?"
    r"(?P<digits>[-+]?[\d.,]+(?:[ '’]\d{3}\b[\d.,]*)*(?:e[-+]?\d+)?)(?P<rest>.*)"
)
ANSWERS: dict[str | None, float] = {
    **dict.fromkeys(("yes", "y", "true", "t", "x", "positive", "present", "confirmed"), 1.0),
    **dict.fromkeys(("no", "n", "false", "f", "negative", "absent", "ruled out"), 0.0),
}
_COMMENT = re.compile(r" ?[%+°].*| [a-zμ].*")
_NEGATIVE = re.compile(r"^\((.*)\)$|^(.*)-$|^−(.*)$")


class ParsedNumber(NamedTuple):
    """What one text in a column of numbers says."""

    value: float | None
    comparison: str | None = None  # <, <=, > or >=, where the value is only a bound
    units: str | None = None


def _parts(text: str) -> tuple[str, str | None, str | None]:
    """Split a text into its digits, its comparison and its unit. A text that is no number has no digits."""
    text = unicodedata.normalize("NFKC", re.sub("10([³⁶⁹]|¹²)", r"10^\1", text.replace("º", "°")))
    if match := _RESULT.fullmatch(_NEGATIVE.sub(r"-\1\2\3", word(text) or "")):
        units = units_after_number(match["rest"]) if match["rest"] else None
        if units or not match["rest"] or _COMMENT.fullmatch(match["rest"]):
            return re.sub("[ '’]", "", match["digits"]), COMPARISONS.get(match["sign"]), units
    return "", None, None


def meanings(text: str) -> dict[str, float]:
    """Return the number that `text` is under each decimal mark that it allows.

    >>> meanings("<0,5"), meanings("1,250"), meanings("clotted")
    ({'comma': 0.5}, {'point': 1250.0, 'comma': 1.25}, {})
    """
    digits = _parts(text)[0]
    spelt = {"point": digits.replace(",", ""), "comma": digits.replace(".", "").replace(",", ".")}
    numbers = {mark: float(spelt[mark]) for mark, form in _FORMS.items() if form.fullmatch(digits)}
    return {mark: number for mark, number in numbers.items() if math.isfinite(number)}


def marks_shown(texts: Iterable[str]) -> set[str]:
    """Return the decimal marks that the texts prove, as "0,5" proves the comma."""
    return {mark for found in map(meanings, texts) if len(found) == 1 for mark in found}


def reading(text: str, mark: str | None, kind: str) -> ParsedNumber:
    """Read a text of one of the kinds in `inputs.NUMBERS`, given the decimal mark if that is known.

    >>> reading("<0.10 ng/ml", None, "reading")
    ParsedNumber(value=0.1, comparison='<', units='ng/mL')
    """
    found = meanings(text)
    # A unit could change the meaning of an age or a score: 18 months is not 18.
    if kind == "number" and word(text) is not None and (not found or any(map(str.isalpha, text))):
        raise Unreadable("Write a number, or leave it empty.")
    if not found and kind == "answer" and word(text):
        # An event with the value "not confirmed" must not count as one that happened.
        if word(text) not in ANSWERS:
            raise Unreadable("Write a number, yes or no, or leave it empty. Other words belong in the event's name.")
        return ParsedNumber(ANSWERS[word(text)])
    if not found:
        return ParsedNumber(None)
    if len(set(found.values())) == 1:
        mark = min(found)
    elif mark is None:
        raise Unreadable("It may have decimals or thousands. Set source.decimal=comma or source.decimal=point.")
    return ParsedNumber(found[mark] + 0, *_parts(text)[1:])  # adding 0 turns -0 into 0
