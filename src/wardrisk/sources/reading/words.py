"""Coded values, however they are spelt. Each function reads one distinct value.

The lists of spellings are model-labelled: a language model compiled them, and no clinician has checked them.
"""

import re
import unicodedata
from collections.abc import Callable

MISSING = ("", "null", "na", "n/a", "#n/a", "nan", "nat", "<na>", "(null)", "___", "-", "--", ".", "\\n")


class Unreadable(ValueError):
    """A value that means nothing in its column. The message says what to write instead."""


def _spellings(**meanings: str) -> dict[str, str]:
    return {
        spelling: meaning.replace("_", " ")
        for meaning, spellings in meanings.items()
        for spelling in (meaning.replace("_", " "), *spellings.split(", "))
    }


_YES_NO = _spellings(yes="y, 1, 1.0, true, t, x", no="n, 0, 0.0, false, f")
_UNKNOWN_ON_ADMISSION = ("u", "e", "unknown", "exempt")
_ON_ADMISSION = _YES_NO | _spellings(undetermined="w, clinically undetermined")
_SEXES = _spellings(female="f, woman, w", male="m, man", unknown="u, unk, not stated, not known")
_FLAGS = _spellings(
    high="h, hi, >, above, above normal, above high normal, elevated, abnormal high",
    low="l, lo, <, below, below normal, below low normal, abnormal low",
    critical="c, hh, ll, aa, hu, lu, ch, cl, h*, l*, h!, l!, !!, **, crit, panic, critical high, critical low, "
    "high critical, low critical, crit high, crit low, panic high, panic low, high panic, low panic, "
    "critically high, critically low, critical abnormal",
    abnormal="a, ab, abn, abnl, *, !, y, yes, true, 1, pos, positive",
    normal="n, no, nl, norm, wnl, false, 0, neg, negative, within range",
)
_ROUTES = _spellings(
    oral="po, p o, by mouth, mouth, per os, orally, oral route, po ng, po og, po or ng, po pr, po tube",
    enteral_tube="ng, og, nj, nd, ngt, ogt, ng og, ng tube, og tube, nj tube, g tube, j tube, gt, jt, peg, peg tube, "
    "tube, per tube, via tube, per ng tube, per g tube, per j tube, feeding tube, enteral, nasogastric, "
    "nasogastric tube, orogastric, nasojejunal, nasoduodenal, gastrostomy, jejunostomy, gastroenteral",
    rectal="pr, p r, per rectum, rectally, re, enema",
    intravenous="iv, i v, iv drip, iv bolus, iv push, ivp, ivpb, iv piggyback, pb, iv infusion, ivpca, intravenously",
    intramuscular="im, i m",
    subcutaneous="sc, s c, sq, subq, sub q, subcut",
    sublingual="sl",
    inhaled="ih, inh, inhalation, neb, nebulized, nebulised, nebulization, respiratory tract",
    topical="tp, top",
    transdermal="td",
)


def label(text: str) -> str | None:
    """Trim text and keep its spelling."""
    text = " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())
    return None if text.lower() in MISSING else text


def word(text: str) -> str | None:
    return label(text.lower())


def name(text: str) -> str | None:
    """Read the name of a test or a drug, where NA is sodium.

    >>> name(" Na "), name("NULL")
    ('na', None)
    """
    return "na" if text.strip().lower() == "na" else word(text)


def _code(text: str, digits_before_dot: int) -> str | None:
    spelling = (label(text) or "").upper()
    if match := re.fullmatch(r"([0-9]+)[.,]([0-9]+)", spelling):  # a spreadsheet drops leading zeros
        return match[1].zfill(digits_before_dot) + match[2]
    spelling = re.sub(r"[.,]", "", spelling)
    return (spelling if len(spelling) > 10 else spelling.replace(" ", "")) or None  # a longer one is a name


def diagnosis(text: str) -> str | None:
    """
    >>> diagnosis(" l89.153"), diagnosis("038.9"), diagnosis("8.45")
    ('L89153', '0389', '00845')
    """
    return _code(text, 3)


def procedure(text: str) -> str | None:
    """
    >>> procedure("96.04"), procedure("0.17")
    ('9604', '0017')
    """
    return _code(text, 2)


def system(text: str) -> str | None:
    """Name ICD's two revisions one way. Other systems, such as CPT, keep their names.

    >>> system("ICD-10-CM"), system("9"), system("CPT4")
    ('icd10', 'icd9', 'cpt4')
    """
    spelling = re.sub(r"\.0$|[\W_]", "", word(text) or "")
    if match := re.fullmatch(r"(?:icd|i|dx)?v?0?(9|10)[a-z]*", spelling):
        return f"icd{match[1]}"
    if spelling in ("icd", "icdcm") or spelling.isdigit():
        raise Unreadable("Write icd9 or icd10.")
    return word(text)


def sex(text: str) -> str | None:
    meaning = _SEXES.get(word(text) or "unknown", word(text))
    return None if meaning == "unknown" else meaning


def route(text: str) -> str | None:
    """
    >>> route("P.O."), route("NG-tube"), route("Intrathecal")
    ('oral', 'enteral tube', 'intrathecal')
    """
    return _ROUTES.get(re.sub(r"[\W_]+", " ", text.lower()).strip(), word(text))


def _one_of(meanings: dict[str, str], text: str | None, advice: str) -> str | None:
    if text is not None and text not in meanings:
        raise Unreadable(advice)
    return None if text is None else meanings[text]


def yes_no(text: str) -> str | None:
    return _one_of(_YES_NO, word(text), "Write yes or no.")


def present_on_admission(text: str) -> str | None:
    known = None if word(text) in _UNKNOWN_ON_ADMISSION else word(text)
    return _one_of(_ON_ADMISSION, known, "Write yes or no, or leave it empty where it is not known.")


def flag(text: str) -> str | None:
    """
    >>> flag("(H)"), flag("LL"), flag("Critical-High")
    ('high', 'critical', 'critical')
    """
    spelling = word(text) and word(re.sub(r"[()._-]", " ", unicodedata.normalize("NFKC", text)))
    return _one_of(_FLAGS, spelling, "Write high, low, critical, abnormal or normal, or leave it empty.")


def rank(text: str) -> str | None:
    """
    >>> rank("Principal"), rank("02"), rank("3.0")
    ('1', '2', '3')
    """
    named = {None: None, "admitting": "0", "principal": "1", "primary": "1", "secondary": "2"}
    if word(text) in named:
        return named[word(text)]
    if match := re.fullmatch(r"([0-9]{1,4})([.,]0+)?", text.strip()):
        return str(int(match[1]))
    raise Unreadable("Write a whole number: 1 for the principal diagnosis, 0 for the admitting one.")


READERS: dict[str, Callable[[str], str | None]] = {
    read.__name__: read
    for read in (
        label,
        word,
        name,
        diagnosis,
        procedure,
        system,
        sex,
        route,
        yes_no,
        present_on_admission,
        flag,
        rank,
    )
}
