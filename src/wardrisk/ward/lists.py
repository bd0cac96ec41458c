"""Scores as files: CSV or Parquet for other systems, and a page that a charge nurse can print."""

import re
from datetime import timedelta
from pathlib import Path

import pandas as pd

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.files import replacing, write_parquet, write_text
from wardrisk.report.exports import inert
from wardrisk.report.page import TEMPLATES
from wardrisk.ward.scoring import COLUMNS, Scores
from wardrisk.ward.stored import Facts

TEXT = ["admission_id", "patient_id", "unit", "bed", "reasons"]


def write_scores(scores: Scores, facts: Facts, out: Path) -> None:
    patients = scores.patients[COLUMNS]
    if out.suffix.lower() == ".html":
        write_text(out, ward_list(scores, facts))
    elif out.suffix.lower() == ".parquet":
        write_parquet(out, patients)
    else:
        with replacing(out) as scratch:
            safe = patients.assign(**{column: patients[column].map(inert, na_action="ignore") for column in TEXT})
            safe.to_csv(scratch, index=False, date_format="%Y-%m-%d %H:%M:%S")


def ward_list(scores: Scores, facts: Facts) -> str:
    patients = scores.patients.fillna({"unit": "No unit recorded", "bed": ""})
    patients["age"] = [age_in_words(scores.at - time) for time in patients.index_time]
    units = [(unit, rows.to_dict("records")) for unit, rows in patients.groupby("unit")]
    return TEMPLATES.get_template("ward_list.html").render(
        scores=scores,
        facts=facts,
        tested=outcome_of(facts.study).records_negatives,
        units=sorted(units, key=lambda unit: re.sub(r"\d+", lambda digits: digits[0].zfill(9), unit[0].lower())),
        high_risk=int(patients.high_risk.sum()),
    )


def age_in_words(age: timedelta | pd.Timedelta) -> str:
    """
    >>> [age_in_words(timedelta(hours=hours)) for hours in (0.5, 30, 100)]
    ['under 1 h', '30 h', '4 days']
    """
    hours = age // timedelta(hours=1)
    return "under 1 h" if not hours else f"{hours} h" if hours < 48 else f"{hours // 24} days"
