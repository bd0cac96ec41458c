"""Faults of kinds beside those that the property test injects, and where the line between marking and refusing lies."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from tests import faults
from tests.ward.conftest import AT
from wardrisk.errors import Refused
from wardrisk.ward.extract_end import time_to_score
from wardrisk.ward.safeguards import CHECKED

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def a_test_is_renamed(extract, rng):
    labs = extract.tables["labs"]
    extract.change("labs", (labs.name == "WBC") & (labs.time > AT - 3 * DAY), name="Leukocytes")


def a_test_is_renamed_throughout(extract, rng):
    extract.change("labs", extract.tables["labs"].name == "WBC", name="Leukocytes")


def a_test_stops(extract, rng):
    labs = extract.tables["labs"]
    extract.drop("labs", (labs.name == "WBC") & (labs.time > AT - 3 * DAY))


def flags_go_empty(extract, rng):
    extract.change("labs", extract.tables["labs"].time > AT - 2 * DAY, flag=None, ref_low=np.nan, ref_high=np.nan)


def file_in_order_of_patient_cut_short(extract, rng):
    stays, patients = extract.tables["admissions"], sorted(extract.in_hospital.patient_id)
    lost = stays.admission_id[stays.patient_id > patients[-20]]
    extract.drop("medications", extract.tables["medications"].admission_id.isin(lost))


def codes_stop(extract, rng):
    left = extract.tables["admissions"].query(f"discharge_time > '{AT - 90 * DAY}'").admission_id
    extract.drop("diagnoses", extract.tables["diagnoses"].admission_id.isin(left))


def drugs_kept_for_forty_days(extract, rng):
    extract.drop("medications", extract.tables["medications"].time < AT - 40 * DAY)


def half_the_rows_are_lost(extract, rng):
    extract.drop("medications", rng.random(len(extract.tables["medications"])) < 0.5)


def one_patients_vitals_stop(extract, rng):
    stay = extract.in_hospital.query(f"age > 18 and start_time < '{AT - 4 * DAY}'").admission_id.iloc[0]
    extract.drop("vitals", extract.rows_of("vitals", stay) & (extract.tables["vitals"].time > AT - 3 * DAY))


def test_a_clean_extract_marks_nobody(morning_list):
    assert morning_list.table().warning.dropna().tolist() == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "words", "most_marked"),
    [
        (faults.one_units_feeds_stop, "No drug records on", 0.4),
        (faults.labs_kept_for_seven_days, "No lab results before", 0.6),
        (a_test_is_renamed, "may now have another name", 1),
        (a_test_is_renamed_throughout, "have the name and unit that the model knows", 1),
        (a_test_stops, "No results for wbc since", 1),
        (flags_go_empty, "flag column is empty", 1),
        (file_in_order_of_patient_cut_short, "No drug records have arrived", 0.3),
        (codes_stop, "In the last stay: no discharge codes", 0.5),
        (drugs_kept_for_forty_days, "In the last stay: no drug records", 0.5),
        (faults.times_all_midnight, "lost their times of day", 1),
        (faults.assay_renamed, "Far fewer tests for the outcome", 1),
        (half_the_rows_are_lost, "of the usual drug records", 1),
        (one_patients_vitals_stop, "No vital signs since", 0.03),
    ],
)
def test_a_fault_marks_every_risk_that_it_changes(fault, words, most_marked, morning_list, daily, score, clean):
    faulty = score(daily, clean.with_fault(fault)).table()

    both = morning_list.table().merge(faulty, on="admission_id", suffixes=("_clean", ""))
    assert both[((both.risk / both.risk_clean - 1).abs() > 0.01) & both.warning.isna()].empty
    assert faulty.warning.str.contains(words).any()
    assert faulty.warning.notna().mean() <= most_marked


def without_a_table(extract, rng):
    del extract.tables["vitals"]


def every_lab_renamed(extract, rng):
    extract.change("labs", extract.tables["labs"].name.notna(), name="#" + extract.tables["labs"].name)


def no_ages(extract, rng):
    extract.change("admissions", extract.tables["admissions"].admit_time > AT - 60 * DAY, age=np.nan)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda extract, rng: faults.a_feed_stops(extract, rng, "labs"), "No lab results since"),
        (faults.discharges_stop, "No discharges since"),
        (without_a_table, "needs the table vitals"),
        (every_lab_renamed, "any `lab` variable"),
        (no_ages, "have no age"),
    ],
)
def test_a_list_that_cannot_be_trusted_as_a_whole_is_refused(fault, words, daily, score, clean):
    with pytest.raises(Refused, match=words):
        score(daily, clean.with_fault(fault))


@pytest.mark.slow
@pytest.mark.parametrize("days", [2, 400])
def test_a_stale_extract_is_refused(days, daily, score, clean):
    with pytest.raises(Refused, match="The extract ends at 2025-09-10"):
        score(daily, clean, AT + days * DAY)


@pytest.mark.slow
def test_an_extract_without_history_is_refused(daily, score):
    with pytest.raises(Refused, match="reaches back"):
        score(daily, faults.simulated_extract(AT, start="2025-08-15", days=60, admissions=1000))


def test_the_default_time_is_the_end_of_a_nightly_extract_whatever_one_admission_says(daily, opened, clean):
    def stray_admission(extract, _):
        later = {"admission_id": "SIM-X", "patient_id": "SIM-Y", "admit_time": AT + 6 * HOUR, "discharge_time": pd.NaT}
        extract.add("admissions", extract.tables["admissions"].iloc[-1].to_dict() | later)

    with_rounds = daily.facts.study
    with opened(daily, clean.with_fault(stray_admission), AT - CHECKED) as (db, _):
        assert AT - HOUR < time_to_score(db, replace(with_rounds, round=None), AT + 7 * HOUR) < AT + HOUR / 2
        assert time_to_score(db, with_rounds, AT + 7 * HOUR) == AT
        assert time_to_score(db, with_rounds, AT + 40 * HOUR) == AT + 40 * HOUR
