import json
from dataclasses import asdict
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from tests.hospital import Hospital, opened, study_named, vocabulary
from wardrisk.cohort.census import SCORED, patients_in_hospital
from wardrisk.cohort.cohort import select_cohort
from wardrisk.cohort.labels import label_is_final, one_row_per_stay
from wardrisk.cohort.lookups import add_lookups
from wardrisk.database import connect
from wardrisk.settings.source import Delays
from wardrisk.settings.study import Study
from wardrisk.sources.schema import open_tables
from wardrisk.ward.records import rewind

T = pd.Timestamp


def test_each_round_has_its_own_label_until_the_positive_test(hospital):
    hospital.admit("case", "2024-03-01 01:00")
    hospital.test("case", "positive", "2024-03-10 07:00")
    hospital.admit("well", "2024-03-01 01:01", until="2024-03-04 07:00")

    cohort, _ = hospital.cohort("cdiff_daily")

    assert cohort.index_time["case"].tolist() == list(pd.date_range("2024-03-01 07:00", "2024-03-09 07:00"))
    assert cohort.outcome["case"].tolist() == [0, 0, 1, 1, 1, 1, 1, 1, 1]
    assert cohort.index_time["well"].dt.day.tolist() == [2, 3]
    assert one_row_per_stay(cohort.reset_index()).outcome.tolist() == [1, 0]


def test_without_a_round_or_a_horizon_rows_are_a_day_apart_and_share_the_stays_label(hospital):
    hospital.admit("case", "2024-03-01 08:00")
    hospital.test("case", "positive", "2024-03-14 07:00")

    cohort, _ = hospital.cohort("cdiff study.daily=true")

    assert cohort.index_time.tolist() == list(pd.date_range("2024-03-02 08:00", "2024-03-13 08:00"))
    assert cohort.outcome.all()


def test_a_study_that_the_first_release_stored_keeps_its_meaning():
    stored = asdict(study_named("cdiff study.daily=true"))
    for key in ("round", "horizon", "exclude", "actions", "ignore_gaps"):
        del stored[key]
    for key in ("title", "events", "last_test_decides", "recurrence"):
        del stored["outcome"][key]

    study = TypeAdapter(Study).validate_json(json.dumps(stored))

    assert study.timing == study_named("cdiff study.daily=true").timing != study_named("cdiff_daily").timing


def test_a_later_icu_episode_is_scored_from_a_day_after_it_began(hospital):
    hospital.admit("A1", "2024-03-01 08:00")
    for unit, day in (("MICU", 1), ("Ward 4", 4), ("SICU", 7), ("Ward 4", 10)):
        hospital.move("A1", unit, f"2024-03-{day:02} 08:00")
    hospital.wound("A1", "1", "2024-03-03 12:00")
    hospital.wound("A1", "2", "2024-03-12 12:00")

    cohort, _ = hospital.cohort("pressure_ulcer_daily")

    assert dict(zip(cohort.index_time.dt.day, cohort.outcome, strict=True)) == {3: 0, 4: 0, 9: 1, 10: 1}


def test_every_patient_in_hospital_has_a_status(hospital):
    for stay in ("scored", "known", "pending"):
        hospital.admit(stay, "2024-03-01 08:00")
    hospital.test("known", "positive", "2024-03-04 12:00", "2024-03-05 08:00")
    hospital.test("pending", "positive", "2024-03-04 12:00", "2024-03-05 12:00")
    hospital.admit("child", "2024-03-01 08:00", age=9)
    hospital.admit("no age", "2024-03-01 08:00", age=None)
    hospital.admit("overnight", "2024-03-05 01:30")
    hospital.admit("since", "2024-03-05 08:00")
    hospital.admit("gone", "2024-03-01 08:00", until="2024-03-05 08:00")

    census = hospital.census("2024-03-05 09:00", "cdiff_daily")

    assert census.status.to_dict() == {
        "scored": SCORED,
        "pending": SCORED,
        "known": "Already known: positive test",
        "child": "Under 18 years old",
        "no age": "No age is recorded",
        "overnight": "Admitted under 6 h before the 07:00 round, or since",
        "since": "Admitted under 6 h before the 07:00 round, or since",
    }
    assert census.index_time.dropna().tolist() == [T("2024-03-05 07:00")] * 2
    assert list(census.index[census.has_outcome]) == ["known"]


def test_a_label_is_final_once_its_horizon_or_stay_has_ended_and_results_are_in():
    times = {"index_time": ["2024-03-01", "2024-03-02", "2024-03-05"], "discharge_time": [None, None, "2024-03-08"]}
    rows = pd.DataFrame(times).apply(pd.to_datetime)

    assert label_is_final(rows, study_named("cdiff_daily"), Delays(), datetime(2024, 3, 9)).tolist() == [1, 0, 1]
    assert label_is_final(rows, study_named("cdiff"), Delays(), datetime(2024, 3, 9)).tolist() == [0, 0, 1]


def a_restless_hospital(folder, seed):
    """Sixty stays with every kind of move, on a grid of whole hours, so that many things happen exactly at a round."""
    rng, hospital = np.random.default_rng(seed), Hospital(folder)

    def hour(number):
        return T("2024-03-01") + pd.Timedelta(hours=int(number))

    for stay in map(str, range(60)):
        time = admitted = rng.integers(72)
        for _ in range(rng.integers(1, 9)):
            unit, length = rng.choice(["MICU", "MICU", "SICU", "Ward", "CT", "gap"]), rng.choice([1, 3, 7, 24, 40])
            if unit != "gap":
                hospital.move(stay, unit, hour(time), hour(time + length))
            time += length
        hospital.admit(stay, hour(admitted), hour(time), age=rng.choice([10, 60, 70, 80]))
        for sign in rng.integers(admitted, time + 1, rng.integers(3)):
            hospital.test(stay, rng.choice(["positive", "negative"]), hour(sign), hour(sign + rng.integers(40)))
            hospital.wound(stay, rng.choice(["1", "2", "deep tissue"]), hour(sign))
    return hospital


@pytest.mark.parametrize("name", ["cdiff_daily", "pressure_ulcer_daily"])
@pytest.mark.parametrize("seed", [0, 1])
def test_the_rows_are_those_that_each_mornings_list_scored_less_the_counted_hindsight(name, seed, tmp_path):
    study, listed = study_named(f"{name} study.exclude.surgical.unit=SICU"), set()
    with opened(a_restless_hospital(tmp_path, seed).tables, study, tmp_path) as (db, _):
        cohort, attrition = select_cohort(db, study)
    for at in pd.date_range("2024-03-01 07:00", periods=13).to_pydatetime():
        with connect(tmp_path) as db:
            open_tables(db, tmp_path / "tables")
            rewind(db, at)
            add_lookups(db, study.outcome, vocabulary())
            scored = patients_in_hospital(db, study, at).query("status == @SCORED")
        listed |= set(zip(scored.admission_id, scored.index_time, scored.unit, strict=True))

    rows = set(zip(cohort.admission_id, cohort.index_time, cohort.unit, strict=True))
    assert rows
    assert rows <= listed
    assert len(listed - rows) == attrition.listed_rows_removed.sum()
    assert attrition.left.iloc[-1] == cohort.admission_id.nunique()
