"""Codes and lower-case names in words. The results are plain text, which a page must still escape."""

import re
from functools import cache

from wardrisk.vocabulary.cms_files import published_file
from wardrisk.vocabulary.shipped import shipped_rows

_ABBREVIATIONS = re.compile(
    r"\b(wbc|rbc|bun|inr|ptt?|aptt|alt|ast|ldh?|ck|crp|esr|bnp|tsh|mchc?|mcv|rdw|map|bp|iv|bmi|sofa|gcs|co2"
    r"|mpv|b12|t3|t4|ggt|alp|hdl|ldl|aki|cdi|mrsa|vre)\b"
)
_MIXED_CASE = {
    name.lower(): name for name in ("pH", "SpO2", "SaO2", "FiO2", "PaO2", "PaCO2", "pO2", "pCO2", "HbA1c", "eGFR")
}
_CODERS_WORDS = re.compile(r", (so described|not elsewhere classified|not otherwise specified)")
_PROCEDURE_TITLES = {
    "icd9": "ICD_9_CM_v32_master_descriptions/CMS32_DESC_LONG_SG.txt",
    "icd10": "ICD_10_CM_2024_release/icd10pcs-codes-2024.txt",
}


def with_capitals(name: str) -> str:
    """Give the abbreviations in a lower-case name their usual spelling.

    >>> with_capitals("wbc"), with_capitals("arterial_ph")
    ('WBC', 'arterial pH')
    """
    name = _ABBREVIATIONS.sub(lambda match: match[0].upper(), name.replace("_", " "))
    return re.sub(r"\w+", lambda match: _MIXED_CASE.get(match[0], match[0]), name)


def diagnosis_title(category: str) -> str | None:
    """Return the title of a three-digit ICD-9 category."""
    return _diagnosis_titles().get(category)


def procedure_title(system: str, code: str) -> str | None:
    """Return the title of an ICD procedure code. A site's own code is its own title, if it is made of words."""
    if system in _PROCEDURE_TITLES:
        return _procedure_titles(system).get(code)
    return code.lower() if re.search("[A-Z]{4}", code) else None


@cache
def _diagnosis_titles() -> dict[str, str]:
    return {row["category"]: row["title"] for row in shipped_rows("icd9_titles")}


@cache
def _procedure_titles(system: str) -> dict[str, str]:
    lines = published_file(_PROCEDURE_TITLES[system]).read_text(encoding="latin-1").splitlines()
    return {code: _CODERS_WORDS.sub("", title.strip()) for code, _, title in (line.partition(" ") for line in lines)}
