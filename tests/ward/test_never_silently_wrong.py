"""Whatever the fault, each patient's row is right or marked, or the list is refused. Clean records raise no alarm.

Set WARDRISK_FAULT_SEEDS to a number above 1 to try each fault in that many places.
"""

import os
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import pytest

from tests import faults
from wardrisk.cohort.census import NO_AGE
from wardrisk.errors import Refused
from wardrisk.ward.scoring import UNUSABLE

pytestmark = pytest.mark.slow

MODELS = {  # one reads indicators and other patients' infections, and the other reads numbers and the ICU's beds
    "cdiff": ("cdiff_daily", "emr", "study.models=[emr]"),
    "ulcer": ("pressure_ulcer_daily", "gradient_boosting", "study.models=[gradient_boosting]"),
}
ICU_FAULTS = [
    faults.trip_to_ct_or_theatre,
    faults.five_minutes_between_bed_rows,
    faults.finished_spell_inside_the_open_one,
    faults.unread_stage,
    faults.past_two_day_outage,
    faults.icu_flags_go_empty,
    faults.a_test_changes_scale,
    faults.times_all_midnight,
]
CASES = [("cdiff", fault) for fault in faults.EVERY_FAULT] + [("ulcer", fault) for fault in ICU_FAULTS]
SEEDS = range(int(os.environ.get("WARDRISK_FAULT_SEEDS", "1")))
NEARLY = 0.1  # a risk may differ from the clean extract's by this share of it


@pytest.fixture(scope="module")
def clean_list(score, stored, clean):
    return cache(lambda name: score(stored(*MODELS[name]), clean).table())


def silently_wrong(right, found):
    """Return the patients whose row differs from the right list's and has no new mark. A lost patient has no mark."""
    both = right.merge(found, "outer", on="patient_id", suffixes=("_right", ""))
    same = np.isclose(both.risk, both.risk_right, rtol=NEARLY, atol=0, equal_nan=True)
    for column in ("admission_id", "unit", "bed", "status"):
        same &= both[column].fillna("") == both[f"{column}_right"].fillna("")
    marked = (both.warning.notna() & (both.warning != both.warning_right)) | both.status.isin([NO_AGE, UNUSABLE])
    return both.loc[~same & ~marked].filter(regex="^(patient_id|unit|bed|status|risk)")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("name", "fault"), CASES)
def test_every_row_is_right_or_marked_or_the_list_is_refused(score, stored, clean, clean_list, name, fault, seed):
    try:
        found = score(stored(*MODELS[name]), clean.with_fault(fault, seed)).table()
    except Refused as refusal:
        shown = str(refusal)
        assert fault not in faults.IN_ONE_PATIENT, shown
    else:
        shown, wrong = found.to_csv(), silently_wrong(clean_list(name), found)
        assert wrong.empty, wrong.to_string()
    assert faults.PRIVATE_TEXT.lower() not in shown.lower()


def test_the_comparison_notices_a_wrong_risk_a_wrong_bed_and_a_lost_patient(clean_list):
    right = clean_list("cdiff").dropna(subset="risk", ignore_index=True)
    found = right.drop(index=0)
    found.loc[[1, 2], "risk"] *= 0.8
    found.loc[2, "warning"] = "No labs since Tuesday"
    found.loc[3, "bed"] = "99"

    assert set(silently_wrong(right, found).patient_id) == set(right.patient_id[[0, 1, 3]])


def test_twenty_clean_hospitals_are_never_refused_and_seldom_warned(score, stored):
    """Each is scored on another day, by models that learned from the hospital of seed 0."""
    warnings = []
    for seed in range(1, 21):
        at = datetime(2025, 2, 1, 7) + timedelta(days=16 * seed)
        extract = faults.simulated_extract(at, admissions=12000, seed=seed)
        for name in MODELS if seed % 5 == 0 else ["cdiff"]:
            scored = score(stored(*MODELS[name]), extract).table().dropna(subset="risk")
            warnings += scored.warning.fillna("").tolist()

    assert len(warnings) > 1500
    assert np.mean([bool(warning) for warning in warnings]) < 0.02, set(warnings)
