from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests import faults
from tests.hospital import Hospital, opened, study_named
from wardrisk.cohort.cohort import select_cohort
from wardrisk.cohort.coverage.feeds import feeds_of
from wardrisk.cohort.coverage.gaps import find_gaps, gaps_in_words
from wardrisk.cohort.coverage.silences import heaviest_runs
from wardrisk.cohort.coverage.unwatched import report_gaps, study_gaps
from wardrisk.errors import InputError

T = pd.Timestamp
KEY = ["admission_id", "index_time"]
FEEDS = ("labs", "vitals", "medications", "braden", "procedures", "locations", "diagnoses", "events")
FOR_LABELS = ("admissions", "locations", "diagnoses", "microbiology", "wounds", "events")


def two_years():
    """Only the tables that decide labels, which are quick to clean."""
    extract = faults.simulated_extract("2025-09-10 07:30", admissions=12_000)
    return replace(extract, tables={name: extract.tables[name] for name in FOR_LABELS})


def ten_weeks(seed=0, admissions=1500):
    return faults.simulated_extract("2024-03-11 07:30", admissions=admissions, days=71, seed=seed)


def open_extract(extract, study, folder):
    return opened({name: pa.table(rows) for name, rows in extract.tables.items()}, study, folder)


def prepared(extract, words, tables=(), calendar="true"):
    study = study_named(words)
    with TemporaryDirectory() as folder, open_extract(extract, study, Path(folder)) as (db, provenance):
        gaps = study_gaps(db, study, replace(provenance, calendar=calendar), tables)
        return *select_cohort(db, study, gaps=gaps), gaps


@cache
def clean_cohort(words):
    cohort, _, gaps = prepared(two_years(), words)
    assert gaps.empty
    return cohort


def gaps_at_the_end(extract, folder):
    study, at = study_named("cdiff"), extract.at.to_pydatetime()
    with open_extract(extract, study, folder) as (db, _):
        return find_gaps(db, feeds_of(study, FEEDS), at - timedelta(weeks=4), at)


def one_assay_renamed(extract, rng):
    """The commonest of five stool tests goes by a number for the last ten months."""
    tests = extract.tables["microbiology"]
    renamed = (tests.test == "C. difficile toxin PCR") & (tests.time > extract.at - 300 * faults.DAY)
    extract.change("microbiology", renamed, test="PCR 7731")


def one_assay_lost(extract, rng):
    tests = extract.tables["microbiology"]
    extract.drop(
        "microbiology", (tests.test == "C. difficile toxin PCR") & (tests.time > extract.at - 300 * faults.DAY)
    )


def one_assay_comes_late(extract, rng):
    tests = extract.tables["microbiology"]
    extract.drop("microbiology", (tests.test == "C. difficile toxin PCR") & (tests.time < T("2024-09-01")))


def coding_outage(extract, rng):
    stays = extract.tables["admissions"]
    start = T("2024-06-01") + int(rng.integers(200)) * faults.DAY
    uncoded = stays.admission_id[stays.discharge_time.between(start, start + 20 * faults.DAY)]
    extract.drop("diagnoses", extract.tables["diagnoses"].admission_id.isin(uncoded))


def events_stop(extract, rng):
    faults.outage(extract, rng, ["events"], extract.at - int(rng.integers(120, 200)) * faults.DAY)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "words", "seed"),
    [
        (faults.wound_charting_begins_late, "pressure_ulcer", 0),
        (faults.wound_charting_begins_late, "pressure_ulcer_daily", 0),
        (faults.assay_renamed, "cdiff", 0),
        (one_assay_renamed, "cdiff", 0),
        (one_assay_lost, "cdiff", 0),
        (one_assay_comes_late, "cdiff", 0),
        (faults.microbiology_outage, "cdiff", 0),
        (faults.microbiology_outage, "cdiff_daily", 1),
        (faults.microbiology_outage, "cdiff_hospital_onset", 2),
        (faults.one_units_microbiology_outage, "cdiff", 0),
        (faults.one_units_microbiology_outage, "cdiff_daily", 1),
        (coding_outage, "pressure_ulcer_discharges", 0),
        (coding_outage, "pressure_ulcer", 1),
        (events_stop, "sepsis study.outcome.events=[death]", 0),
    ],
)
def test_after_a_gap_no_row_has_a_label_other_than_the_clean_one(fault, words, seed):
    clean, faulty = clean_cohort(words), two_years().with_fault(fault, seed)

    cohort, attrition, _ = prepared(faulty, words)

    both = cohort.merge(clean, "left", on=KEY, suffixes=("", "_clean"))
    assert both.outcome.equals(both.outcome_clean)
    assert len(cohort) > 0.4 * len(clean)
    assert attrition.rule.iloc[-1].startswith("in a period with a gap in")
    assert attrition.removed.iloc[-1] > 0


@pytest.mark.slow
def test_a_gap_takes_its_cases_and_the_short_stays_just_before_it_too():
    start, end = T("2024-09-01"), T("2024-11-01")
    faulty = two_years().with_fault(faults.outage, tables=["microbiology"], start=start, end=end)

    cohort, _, _ = prepared(faulty, "cdiff")

    assert not cohort.admit_time.between(start - 7 * faults.DAY, end).any()


@pytest.mark.slow
def test_an_assay_that_a_counted_one_replaces_or_joins_leaves_no_gap():
    extract = two_years().with_fault(lambda extract, rng: None)
    tests = extract.tables["microbiology"]
    replaced = (tests.test == "C. difficile toxin PCR") & (tests.time > T("2025-01-01"))
    extract.change("microbiology", replaced, test="C. difficile NAAT")
    added = tests[(tests.test == "Urine culture") & (tests.time > T("2025-06-01"))].iloc[::4]
    extract.add("microbiology", *added.assign(test="C. difficile culture", result="Negative").to_dict("records"))

    assert prepared(extract, "cdiff")[2].empty


@pytest.mark.slow
def test_a_unit_that_never_tests_is_in_a_gap_throughout():
    faulty = two_years().with_fault(faults.outage, tables=["microbiology"], start=T("2020-01-01"), unit="Medicine 1")

    cohort, _, gaps = prepared(faulty, "cdiff")

    assert gaps_in_words(gaps, study_named("cdiff")) == ["No tests for the outcome on Medicine 1 at any time"]
    assert "Medicine 1" not in set(cohort.unit)


@pytest.mark.slow
def test_an_export_of_positive_tests_alone_is_not_judged_unit_by_unit():
    extract = two_years().with_fault(faults.outage, tables=["microbiology"], start=T("2020-01-01"), unit="Medicine 1")
    tests = extract.tables["microbiology"]
    extract.change("microbiology", tests.test.str.contains("diff"), result="Positive")

    assert prepared(extract, "cdiff")[2].empty


@pytest.mark.slow
def test_shifted_dates_show_no_gaps_and_a_site_can_vouch_for_a_silence():
    faulty = two_years().with_fault(faults.microbiology_outage)

    assert prepared(faulty, "cdiff", calendar="shifted")[2].empty
    assert prepared(faulty, "cdiff study.ignore_gaps=[outcome]")[2].empty


MIDYEAR = T("2024-07-01")
PCR, TOXIN, SCREEN = "C. difficile PCR", "C. difficile toxin", "C. difficile GDH"
# Each gives a specimen's tests and whether each is positive, from whether it is a case, a draw, and whether it is late.
LOST_ASSAYS = {
    "a fifth of the testing": lambda case, draw, late: [(TOXIN, case)] if draw > 0.2 else [(PCR, case)] * (not late),
    "the same, from the start": lambda case, draw, late: [(TOXIN, case)] if draw > 0.2 else [(PCR, case)] * late,
    "the one that confirms a screen": lambda case, draw, late: [(SCREEN, case)] + [(PCR, True)] * (case and not late),
    "the one beside a screen": lambda case, draw, late: [(SCREEN, case)] + [(TOXIN, case)] * (not late),
    "the more sensitive of two": lambda case, draw, late: [(TOXIN, case and draw > 0.4)] + [(PCR, case)] * (not late),
}
HARMLESS_CHANGES = {
    "a new name": lambda case, draw, late: [(TOXIN if draw > 0.2 else "C. diff NAAT" if late else PCR, case)],
    "another takes over": lambda case, draw, late: [(TOXIN if late or draw > 0.4 else PCR, case)],
    "a new one takes a share": lambda case, draw, late: [(PCR if late and draw < 0.3 else TOXIN, case)],
    "a second opinion ends": lambda case, draw, late: [(PCR, case)] + [(TOXIN, case and draw > 0.4)] * (not late),
}


def gaps_in_testing(hospital, tests_of, seed=0):
    """A year in which 1,200 stays each have one specimen."""
    rng = np.random.default_rng(seed)
    for stay, hours in enumerate(rng.integers(366 * 24, size=1200)):
        admitted = T("2024-01-01 00:30") + int(hours) * pd.Timedelta("1h")
        collected = admitted + pd.Timedelta("30h")
        hospital.admit(f"A{stay}", admitted, admitted + 3 * faults.DAY)
        for test, positive in tests_of(rng.random() < 0.12, rng.random(), collected > MIDYEAR):
            hospital.test(f"A{stay}", "Positive" if positive else "Negative", collected, test=test)
    study = study_named("cdiff")
    with hospital._opened("cdiff") as (db, provenance):
        return study_gaps(db, study, provenance, ())


@pytest.mark.parametrize("assay", LOST_ASSAYS)
def test_an_assay_that_is_lost_from_among_others_leaves_a_gap(assay, tmp_path):
    (gap,) = gaps_in_testing(Hospital(tmp_path), LOST_ASSAYS[assay]).itertuples()

    assert gap.partial
    assert gap.end >= MIDYEAR if gap.from_the_start else gap.start <= MIDYEAR and gap.still_open


@pytest.mark.parametrize("change", HARMLESS_CHANGES)
def test_a_change_of_assays_that_loses_no_case_leaves_no_gap(change, tmp_path):
    assert gaps_in_testing(Hospital(tmp_path), HARMLESS_CHANGES[change]).empty


def test_stays_from_when_nobody_tested_leave_the_study():
    start, end = T("2024-01-20"), T("2024-02-05")
    faulty = ten_weeks().with_fault(faults.outage, tables=["microbiology"], start=start, end=end)

    cohort, attrition, _ = prepared(faulty, "cdiff")

    assert not ((cohort.admit_time <= end) & (cohort.discharge_time >= start)).any()
    assert attrition.rule.iloc[-1] == "in a period with a gap in tests for the outcome"


def test_a_gap_in_a_feature_takes_only_the_rows_that_could_have_seen_it():
    start, end = T("2024-02-01 12:00"), T("2024-02-04 12:00")
    clean, _, _ = prepared(ten_weeks(), "cdiff_daily")
    faulty = ten_weeks().with_fault(faults.outage, tables=["medications"], start=start, end=end)

    cohort, _, _ = prepared(faulty, "cdiff_daily", FEEDS)

    kept = clean.set_index(KEY).index.isin(cohort.set_index(KEY).index)
    assert not kept[(clean.admit_time <= end) & (clean.index_time >= start)].any()
    assert kept[(clean.admit_time > end + faults.DAY) | (clean.index_time < start - faults.DAY)].all()


def test_a_run_stops_when_gaps_take_most_of_its_stays():
    _, attrition, gaps = prepared(ten_weeks().with_fault(faults.labs_kept_for_seven_days), "cdiff", FEEDS)

    with pytest.raises(InputError, match=r"No lab results before 2024-03-04(.|\n)*ignore_gaps=\[labs\]"):
        report_gaps(gaps, attrition, study_named("cdiff"))


def test_a_gap_on_one_unit_is_placed_and_covers_the_outage(tmp_path):
    start, end = T("2024-03-01 10:00"), T("2024-03-05 10:00")
    faulty = ten_weeks().with_fault(faults.outage, tables=["vitals"], start=start, end=end, unit="Medicine 1")

    (gap,) = gaps_at_the_end(faulty, tmp_path).itertuples()

    assert (gap.feed, gap.unit, gap.still_open) == ("vitals", "Medicine 1", False)
    assert start - faults.DAY < gap.start <= start < end <= gap.end < end + faults.DAY


def test_a_feed_that_stopped_last_night_is_an_open_gap(tmp_path):
    faulty = ten_weeks().with_fault(faults.outage, tables=["vitals"], start=T("2024-03-10 23:00"))

    assert gaps_at_the_end(faulty, tmp_path)[["feed", "still_open"]].to_numpy().tolist() == [["vitals", True]]


@pytest.mark.parametrize(("seed", "admissions"), [(0, 1500), (1, 20), (2, 150)])
def test_a_clean_hospital_has_no_gaps(seed, admissions, tmp_path):
    assert gaps_at_the_end(ten_weeks(seed, admissions), tmp_path).empty
    assert prepared(ten_weeks(seed, admissions), "cdiff", FEEDS)[2].empty


def test_a_feed_of_the_icu_alone_has_no_gap_while_the_icu_is_empty(tmp_path):
    extract = ten_weeks().with_fault(lambda extract, rng: None)
    beds, vitals = extract.tables["locations"], extract.tables["vitals"]
    closed = beds.icu & (beds.start_time < T("2024-03-04")) & ~(beds.end_time < T("2024-02-26"))
    extract.change("locations", closed, unit="Medicine 1", icu=False)
    in_icu = vitals.reset_index().merge(beds[beds.icu & ~closed]).query("start_time <= time and ~(time >= end_time)")
    extract.drop("vitals", ~vitals.index.isin(in_icu["index"]))

    assert gaps_at_the_end(extract, tmp_path).empty


def test_a_feed_that_rests_at_weekends_has_no_gaps(tmp_path):
    extract = ten_weeks().with_fault(lambda extract, rng: None)
    extract.drop("labs", extract.tables["labs"].time.dt.day_of_week >= 5)

    assert gaps_at_the_end(extract, tmp_path).empty


@pytest.mark.parametrize("seed", range(5))
def test_the_first_run_is_the_heaviest_of_all_runs(seed):
    weights = np.random.default_rng(seed).normal(size=40)

    best = max(weights[start:stop].sum() for start, stop in combinations(range(41), 2))

    assert weights[next(heaviest_runs(weights, 0.1))].sum() == pytest.approx(best)
