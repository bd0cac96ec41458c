"""ICD-9-CM as the one vocabulary of diagnoses, with ICD-10-CM mapped onto it."""

import re
from bisect import bisect_left
from collections import Counter

import pandas as pd
from pyarrow import csv

from wardrisk.vocabulary.published import published_file

ICD9 = re.compile(r"[0-9]{3,5}|V[0-9]{2,4}|E[0-9]{3,4}")
ICD10 = re.compile(r"[A-Z][0-9][0-9A-Z]{1,5}")
_OTHER_ULCERS = ("7071", "7078", "7079")


def read_gem() -> pd.DataFrame:
    """The General Equivalence Mapping, with one ICD-9 code for each ICD-10 code.

    An exact match comes first, then an approximate one, then the first part of a combination, which is the disease
    itself. The package's own mapper keeps the last row, which turns septic shock into "severe sepsis", for example.
    """
    columns = ["icd10cm", "flags", "icd9cm"]
    as_text = csv.ConvertOptions(include_columns=columns, column_types=dict.fromkeys(columns, "string"))
    rows = csv.read_csv(published_file("icd10cmtoicd9gem.csv"), convert_options=as_text)
    gem = rows.sort_by([(column, "ascending") for column in columns]).to_pandas()
    # ICD-9 coders record a drug's adverse effect by the E code that the mapping puts second, after 995.29.
    vague = (gem["icd9cm"] == "99529") & gem.duplicated("icd10cm", keep=False)
    gem = gem[~vague].drop_duplicates("icd10cm")
    return pd.DataFrame({"icd10": gem["icd10cm"], "icd9": gem["icd9cm"].replace("NoDx", "")})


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
        codes = [self.icd9[row] for row in reversed(alike)]
        commonest = Counter(map(category, codes)).most_common(1)[0][0]
        return Counter(code for code in codes if category(code) == commonest).most_common(1)[0][0]
