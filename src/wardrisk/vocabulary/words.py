"""A feature's name in words for the ward. The result is plain text, which a page must still escape."""

import csv
import re
from functools import cache
from pathlib import Path

from wardrisk.vocabulary.published import published_file

_FIXED = {
    "curated:age_70": "Aged 70 or over",
    "curated:admission_source_te": "Came from a nursing home",
    "curated:day90_hospit": "In hospital in the last 90 days",
    "curated:hist_cdi": "C. difficile infection in the last year",
    "curated:hemodialysis": "On hemodialysis",
    "curated:gastro_tube": "Nasogastric or feeding tube",
    "curated:ccsteroids": "On corticosteroids",
    "curated:immunosuppressants": "On transplant immunosuppressants",
    "curated:chemo_cdi": "On chemotherapy linked to C. difficile",
    "curated:chemo_entero": "On chemotherapy that harms the gut lining",
    "curated:antimicrobials_assoc": "On antibiotics often linked to C. difficile",
    "curated:antimicrobials_rarely": "On antibiotics rarely linked to C. difficile",
    "curated:ppi": "On a proton pump inhibitor",
    "curated:abdominal_surgery": "Abdominal surgery",
    "braden:total": "Braden total",
    "braden:sensory": "Braden sensory perception",
    "braden:friction": "Braden friction and shear",
    "age:years": "Age",
    "previous_stays:count": "Number of stays in the last 90 days",
    "previous_stays:total_days": "Days in hospital in the last 90 days",
    "previous_stays:longest_days": "Longest stay in the last 90 days",
    "previous_stays:mean_days": "Average stay in the last 90 days",
    "colonization_pressure:unit": "Recent positive patients on the unit",
    "colonization_pressure:hospital": "Recent positive patients in the hospital",
    "stay:day": "Days since admission",
}
_TEMPLATES = {
    "medication": "On {}",
    "previous_medication": "On {} in the last stay",
    "drug_class": "Drug class: {}",
    "braden": "Braden {}",
    "admission_source": "Admitted from: {}",
}
_FLAGS = ("high", "low", "critical", "abnormal")
_ABBREVIATIONS = re.compile(
    r"\b(wbc|rbc|bun|inr|ptt?|aptt|alt|ast|ldh?|ck|crp|esr|bnp|tsh|mchc?|mcv|rdw|egfr|spo2|fio2|pco2|po2|co2|map|bp|iv)\b"
)
_CODERS_WORDS = re.compile(r", (so described|not elsewhere classified|not otherwise specified)")
_PROCEDURE_TITLES = {
    "icd9": "ICD_9_CM_v32_master_descriptions/CMS32_DESC_LONG_SG.txt",
    "icd10": "ICD_10_CM_2024_release/icd10pcs-codes-2024.txt",
}


def describe(feature: str) -> str:
    """
    >>> describe("previous_diagnosis:428")
    'Heart failure (428) in the last stay'
    >>> describe("lab:wbc:high"), describe("procedure:icd9:3995")
    ('High WBC', 'Hemodialysis (39.95)')
    """
    group, _, name = feature.partition(":")
    if feature in _FIXED:
        return _FIXED[feature]
    if not name:
        text = group.replace("_", " ")
    elif group in ("diagnosis", "previous_diagnosis"):
        text = _diagnosis(name) + (" in the last stay" if group == "previous_diagnosis" else "")
    elif group == "procedure":
        text = _procedure(*name.partition(":")[::2])
    elif group in ("lab", "vital") and name.rpartition(":")[2] in _FLAGS:
        measure, _, flag = name.rpartition(":")
        text = f"{flag} {_with_capitals(measure.replace('_', ' '))}"
    elif group in _TEMPLATES:
        text = _TEMPLATES[group].format(_with_capitals(name))
    else:
        text = f"{group.replace('_', ' ')}: {name.title() if group == 'city' else name.replace('_', ' ')}"
    return text[:1].upper() + text[1:]


def _with_capitals(name: str) -> str:
    return re.sub(r"\bph\b", "pH", _ABBREVIATIONS.sub(lambda match: match[0].upper(), name))


def _diagnosis(category: str) -> str:
    title = _diagnosis_titles().get(category)
    return f"{title} ({category})" if title else f"diagnosis {category}"


def _procedure(system: str, code: str) -> str:
    if system == "local" or not code:
        return f"procedure: {(code or system).lower()}"
    title = _procedure_titles(system).get(code) if system in _PROCEDURE_TITLES else None
    shown = f"{code[:2]}.{code[2:]}" if system == "icd9" and code[2:] else code
    return f"{title} ({shown})" if title else f"procedure {shown} ({system.upper()})"


@cache
def _diagnosis_titles() -> dict[str, str]:
    with (Path(__file__).parent / "data" / "icd9_titles.csv").open(encoding="utf-8", newline="") as file:
        return {row["category"]: row["title"] for row in csv.DictReader(file)}


@cache
def _procedure_titles(system: str) -> dict[str, str]:
    lines = published_file(_PROCEDURE_TITLES[system]).read_text(encoding="latin-1").splitlines()
    return {code: _CODERS_WORDS.sub("", title.strip()) for code, _, title in (line.partition(" ") for line in lines)}
