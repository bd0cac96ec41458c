"""Units of measurement, with one spelling for each.

The lists of spellings are model-labelled: a language model compiled them, and no clinician has checked them.
"""

import re
import unicodedata

from wardrisk.sources.reading.words import word

CELSIUS, FAHRENHEIT = "°C", "°F"

# The parts that a unit such as mg/dL is made of, each with its other spellings.
_PARTS = {
    "g": "gm gram grams",
    "mg": "",
    "µg": "ug mcg",
    "ng": "",
    "pg": "",
    "kg": "kgs",
    "lb": "lbs lb_av",
    "L": "liter liters litre litres",
    "dL": "100ml",
    "mL": "cc",
    "µL": "ul mcl mm3 cumm cmm",
    "fL": "",
    "mol": "",
    "mmol": "",
    "µmol": "umol mcmol",
    "nmol": "",
    "pmol": "",
    "mEq": "",
    "mOsm": "mosmol",
    "U": "iu unit units",
    "mU": "miu",
    "µU": "uu uiu mciu",
    "s": "sec secs second seconds",
    "ms": "msec",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "24h": "24hr 24hrs day d",
    "cm": "",
    "mm": "",
    "in": "inch inches in_i",
    "m2": "sqm",
    "1.73m2": "1.73 1.73_m2 1.73sqm",
    "hpf": "",
    "lpf": "",
    "10^3": "k th thou thous",
    "10^6": "m mil mill",
    "10^9": "",
    "10^12": "",
    "": "# cells beats breaths insp br",  # a count
}
# Units that are not made of those parts, and units of the same size under different names.
_WHOLE = {
    CELSIUS: "c cel degc celsius degreec degreesc degreecelsius degreescelsius centigrade ?c",
    FAHRENHEIT: "f degf fahrenheit degreef degreesf degreefahrenheit degreesfahrenheit ?f",
    "%": "percent pct",
    "mmHg": "torr",
    "cmH2O": "",
    "kPa": "",
    "/min": "bpm permin perminute",
    "L/min": "lpm",
    "pH": "",
    "ratio": "1 fraction",
    "10^9/L": "10^3/ul /nl",
    "10^12/L": "10^6/ul /pl",
    "ng/mL": "ug/l",
    "ng/L": "pg/ml",
    "mg/L": "ug/ml",
    "mU/L": "uu/ml",
}
_NOT_A_UNIT = ("unk", "unknown", "none", "no matching concept")
_ALSO_A_FLAG = ("h", "l", "c", "m", "d", "1")  # after a number, H and L mean high and low, and C may mean critical


def _key(text: str) -> str:
    """Reduce a unit to what tells it from others: no case, spaces or UCUM's brackets, and one way to write a power."""
    text = unicodedata.normalize("NFKC", re.sub("10([³⁶⁹]|¹²)", r"10^\1", text.replace("º", "°"))).lower()
    text = re.sub(r"[\s\[\]{}()]", "", text.replace("μ", "u").replace(" per ", "/")).replace("°", "deg")
    return (
        re.sub(r"^[x×*]?10(?:\^|\*\*?|e)?(3|6|9|12)(?=/)", r"10^\1", text).replace("m^2", "m2").replace("deg.", "deg")
    )


def _by_spelling(units: dict[str, str]) -> dict[str, str]:
    return {spelling: unit for unit, others in units.items() for spelling in (_key(unit), *others.split())}


_PART_OF, _WHOLE_OF = _by_spelling(_PARTS), _by_spelling(_WHOLE)


def _known(text: str) -> str | None:
    key = _key(text)
    if key in _WHOLE_OF:
        return _WHOLE_OF[key]
    parts = key.split("/")
    if key in ("k", "m") or not all(part in _PART_OF for part in parts):  # K and M are multiples only before a slash
        return None
    unit = "/".join(_PART_OF[part] for part in parts)
    return _WHOLE_OF.get(_key(unit), unit) or None


def units(text: str) -> str | None:
    """Read a column of units. A unit that is not in the lists is kept, in lower case.

    >>> units("MG/DL"), units("mm[Hg]"), units("K/uL"), units("x10E9/L"), units("[degF]"), units("Copies/mL")
    ('mg/dL', 'mmHg', '10^9/L', '10^9/L', '°F', 'copies/ml')
    """
    written = word(text)
    if written is None or written in _NOT_A_UNIT:
        return None
    return _known(text) or re.sub(r" ?([/\[]) ?", r"\1", written)


def units_after_number(text: str) -> str | None:
    """Read what follows a number as its unit, if it is a known one: it may as well be a flag or a comment.

    >>> units_after_number("mg/dl"), units_after_number("mmol/L (H)"), units_after_number("L")
    ('mg/dL', 'mmol/L', None)
    """
    words = text.split()
    beginnings = (" ".join(words[:count]) for count in (3, 2, 1))
    return next(filter(None, (_known(text) for text in beginnings if text.lower() not in _ALSO_A_FLAG)), None)
