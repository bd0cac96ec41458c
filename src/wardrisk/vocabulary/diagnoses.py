"""ICD-9-CM as the one vocabulary of diagnoses, with ICD-10-CM mapped onto it."""

import re
from bisect import bisect_left
from collections import Counter
from functools import cache

import pandas as pd
from pyarrow import csv

from wardrisk.vocabulary.cms_files import published_file

ICD9 = re.compile(r"[0-9]{3,5}|V[0-9]{2,4}|E[0-9]{3,4}")
ICD10 = re.compile(r"[A-Z][0-9][0-9A-Z]{1,5}")
_OTHER_ULCERS = ("7071", "7078", "7079")


@cache
def _published_gem() -> pd.DataFrame:
    columns = ["icd10cm", "flags", "icd9cm"]
    as_text = csv.ConvertOptions(include_columns=columns, column_types=dict.fromkeys(columns, "string"))
    rows = csv.read_csv(published_file("icd10cmtoicd9gem.csv"), convert_options=as_text)
    return rows.sort_by([(column, "ascending") for column in columns]).to_pandas()


def read_gem() -> pd.DataFrame:
    """The General Equivalence Mapping, with one ICD-9 code for each ICD-10 code.

    An exact match comes first, then an approximate one, then the first part of a combination, which is the disease
    itself. The package's own mapper keeps the last row, which turns septic shock into "severe sepsis", for example.
    """
    gem = _published_gem()
    # ICD-9 coders record a drug's adverse effect by the E code that the mapping puts second, after 995.29.
    vague = (gem["icd9cm"] == "99529") & gem.duplicated("icd10cm", keep=False)
    gem = gem[~vague].drop_duplicates("icd10cm")
    return pd.DataFrame({"icd10": gem["icd10cm"], "icd9": gem["icd9cm"].replace("NoDx", "")})


def published_equivalents(icd10: str) -> set[str]:
    """Return every ICD-9 code that the published mapping offers for an ICD-10 code.

    A newer or shortened code gets those that are offered for all the codes that share its longest prefix.

    >>> sorted(published_equivalents("J9601")), sorted(published_equivalents("J960"))
    (['51851', '51881'], ['51851', '51881'])
    """
    codes, equivalents = _equivalents()
    for length in range(len(icd10), 2, -1):
        relatives = codes[bisect_left(codes, icd10[:length]) : bisect_left(codes, icd10[:length] + "~")]
        if relatives:
            return set.intersection(*(equivalents[code] for code in relatives))
    return set()


@cache
def _equivalents() -> tuple[list[str], dict[str, set[str]]]:
    equivalents: dict[str, set[str]] = {}
    for icd10, icd9 in zip(_published_gem()["icd10cm"].tolist(), _published_gem()["icd9cm"].tolist(), strict=True):
        equivalents.setdefault(icd10, set()).add(icd9)
    return sorted(equivalents), equivalents


def is_listed(code: str, system: str, icd9: str | None, lists: dict[str, tuple[str, ...]]) -> bool:
    """Whether a code is on its own system's list or, if there is none, has an equivalent on ICD-9's.

    ICD codes match by prefix. Codes of other systems must match whole.

    >>> is_listed("J9601", "icd10", "51851", {"icd9": ("51881",)})
    True
    >>> is_listed("399912005", "snomed", None, {"snomed": ("39991",)})
    False
    """
    if system in lists:
        return code.startswith(lists[system]) if system.startswith("icd") else code in lists[system]
    if not icd9 or "icd9" not in lists:
        return False
    offered = published_equivalents(code)
    equivalents = offered if icd9 in offered else {icd9}  # a corrected mapping replaces the published one
    return any(equivalent.startswith(lists["icd9"]) for equivalent in equivalents)


def plain_code(code: str) -> str:
    """
    >>> plain_code(" a04.72 ")
    'A0472'
    """
    return "".join(code.split()).replace(".", "").upper().rstrip("-")


def category(icd9: str) -> str:
    """
    >>> [category(code) for code in ("0389", "V5861", "E8490", "70703", "70715")]
    ['038', 'V58', 'E849', '707', '707-nonPU']
    """
    if icd9.startswith(_OTHER_ULCERS):
        return "707-nonPU"
    return icd9[:4] if icd9.startswith("E") else icd9[:3]


class Crosswalk:
    def __init__(self, table: pd.DataFrame) -> None:
        """`table` is sorted by `icd10`; its `icd9` is empty where ICD-9 has no equivalent."""
        self.icd10: list[str] = table["icd10"].tolist()
        self.icd9: list[str] = table["icd9"].tolist()

    def to_icd9(self, code: str, system: str) -> str | None:
        if system == "icd9":
            return code if ICD9.fullmatch(code) else None
        if system != "icd10" or not ICD10.fullmatch(code):
            return None
        for length in range(len(code), 2, -1):
            stem = code[:length]
            first = bisect_left(self.icd10, stem)
            if self.icd10[first : first + 1] == [stem]:
                return self.icd9[first] or None
            relatives = range(first, bisect_left(self.icd10, stem + "~"))
            if relatives:
                return self._typical(relatives, encounter=code[6:] or "A") or None
        return None

    def _typical(self, relatives: range, encounter: str) -> str:
        """The commonest code of the commonest category; in a tie the last, which ICD keeps for "unspecified".

        The seventh character tells a new injury from its aftercare and its late effects, which ICD-9 files far apart.
        """
        alike = [row for row in relatives if self.icd10[row][6:] in ("", encounter)] or list(relatives)
        codes = [self.icd9[row] for row in reversed(alike) if self.icd9[row]] or [""]
        commonest = Counter(map(category, codes)).most_common(1)[0][0]
        return Counter(code for code in codes if category(code) == commonest).most_common(1)[0][0]
