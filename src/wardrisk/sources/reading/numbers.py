"""Numbers with either decimal mark, with digits in groups, or beyond a limit of detection."""

import math
import re
import unicodedata
from collections.abc import Iterable

from wardrisk.sources.reading.words import Unreadable, word

_FORMS = {
    "point": re.compile(r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"),
    "comma": re.compile(r"[-+]?(?:(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d*)?|,\d+)(?:e[-+]?\d+)?"),
}
_AROUND = re.compile(r"^(?:[<>]=?|[≤≥=~]) ?|(?: ?[%+°]| [a-zμ]).*$|(?<=\d)[ '’](?=\d{3}\b)")  # a limit, a unit, a gap
_NEGATIVE = re.compile(r"^\((.*)\)$|^(.*)-$|^−(.*)$")


def meanings(text: str) -> dict[str, float]:
    """Return the number that `text` is under each decimal mark that it allows.

    >>> meanings("<0,5"), meanings("1,250"), meanings("clotted")
    ({'comma': 0.5}, {'point': 1250.0, 'comma': 1.25}, {})
    """
    bare = _AROUND.sub("", _NEGATIVE.sub(r"-\1\2\3", word(unicodedata.normalize("NFKC", text)) or ""))
    spelt = {"point": bare.replace(",", ""), "comma": bare.replace(".", "").replace(",", ".")}
    numbers = {mark: float(spelt[mark]) for mark, form in _FORMS.items() if form.fullmatch(bare)}
    return {mark: number for mark, number in numbers.items() if math.isfinite(number)}


def marks_shown(texts: Iterable[str]) -> set[str]:
    """Return the decimal marks that some value can only be read with."""
    return {mark for found in map(meanings, texts) if len(found) == 1 for mark in found}


def number(text: str, mark: str | None, *, words_allowed: bool) -> float | None:
    found = meanings(text)
    if len(set(found.values())) > 1:
        if mark is None:
            raise Unreadable("It may have decimals or thousands. Set source.decimal=comma or source.decimal=point.")
        return found[mark]
    # A unit could change the meaning of an age or a score: 18 months is not 18.
    if not words_allowed and word(text) is not None and (not found or any(map(str.isalpha, text))):
        raise Unreadable("Write a number, or leave it empty.")
    return next((value + 0 for value in found.values()), None)
