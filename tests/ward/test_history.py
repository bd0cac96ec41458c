from dataclasses import replace
from datetime import timedelta

import pandas as pd

from tests.ward.conftest import AT
from wardrisk.ward.history import Checkup, History
from wardrisk.ward.stored import ChosenThreshold
from wardrisk.ward.thresholds import with_threshold

DAY = timedelta(days=1)


def one_patient(risk):
    return pd.DataFrame({"admission_id": ["A1"], "index_time": [AT], "risk": [risk], "high_risk": [risk > 0.5]})


def test_a_second_list_for_one_time_is_added_and_the_first_is_what_the_ward_was_given(daily, tmp_path):
    history = History(tmp_path, daily, 1)
    history.add_list(AT, one_patient(0.1))
    (first,) = tmp_path.iterdir()
    content = first.read_bytes()

    for risk in (0.1, 0.9, 0.9):
        history.add_list(AT, one_patient(risk))

    assert len(list(tmp_path.iterdir())) == 2
    assert first.read_bytes() == content
    assert history.risks_given(AT - DAY, AT).risk.tolist() == [0.1]
    assert history.previous_list(before=AT + DAY) == (AT, {"A1"})
    assert history.previous_list(before=AT) is None


def test_another_model_with_the_same_version_inherits_nothing_and_a_new_threshold_keeps_all(daily, tmp_path):
    History(tmp_path, daily, 1).add_list(AT, one_patient(0.1))
    History(tmp_path, daily, 1).add_checkup(Checkup(AT, ["a breach"]))
    one_patient(0.2).to_parquet(tmp_path / "2025-09-09T070000-v1.parquet")  # as version 0.1 named it

    other = History(tmp_path, replace(daily, model=replace(daily.model, calibration=(0.1, 1.0))), 1)
    same = History(tmp_path, with_threshold(daily, ChosenThreshold(risk=0.5), None), 2)

    assert other.risks_given(AT - DAY, AT).empty
    assert other.checkup_for(AT) is None
    assert same.risks_given(AT - DAY, AT).risk.tolist() == [0.1]
    assert same.checkup_for(AT).breaches == ["a breach"]


def test_a_breach_stands_until_a_later_check_passes(daily, tmp_path):
    history = History(tmp_path, daily, 1)
    history.add_checkup(Checkup(AT, ["a breach"]))
    history.add_checkup(Checkup(AT - 30 * DAY, []))  # a look back does not clear it
    assert history.checkup_for(AT + DAY).breaches

    history.add_checkup(Checkup(AT, []))
    assert not history.checkup_for(AT + DAY).breaches
