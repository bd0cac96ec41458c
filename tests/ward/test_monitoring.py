from datetime import datetime, timedelta

import pandas as pd
import pytest

from wardrisk.ward.monitor_page import write_monitor_page
from wardrisk.ward.monitoring import monitor_model

AT = datetime(2025, 12, 1)
DEMO = ("source.admissions=75000", "study.models=[emr]")


@pytest.fixture
def monitor(extract, tmp_path):
    def run(model, edits=None, **simulator):
        with extract(model, AT - timedelta(weeks=14), edits, until=str(AT), **simulator) as (db, provenance):
            return monitor_model(db, provenance, model, 1, AT, 12, tmp_path / "history")

    return run


def renamed_wbc(rows):
    return rows.assign(
        name=rows.name.where((rows.name.str.lower() != "wbc") | (rows.time < AT - timedelta(days=9)), "leukocytes")
    )


def test_an_unchanged_hospital_is_quiet_and_only_settled_weeks_are_judged(stored, monitor, tmp_path):
    model = stored("cdiff", "emr")

    found = monitor(model, seed=1)
    write_monitor_page(tmp_path / "page.html", found, model.facts)

    assert found.breaches == []
    assert len(found.weeks) == 12
    assert found.weeks.settled.iloc[0]
    assert not found.weeks.settled.iloc[-1]
    assert "No breach" in (tmp_path / "page.html").read_text()


def test_a_renamed_lab_test_is_caught_and_named(stored, monitor):
    assert any(
        "High WBC has gone" in breach for breach in monitor(stored("cdiff", "emr"), {"labs": renamed_wbc}).breaches
    )


def test_past_scores_are_judged_as_they_were_given(stored, trained, monitor, tmp_path):
    past = pd.read_parquet(trained("cdiff")[0].predictions).query("model == 'emr' and index_time > '2025-10-01'")
    (tmp_path / "history").mkdir()
    past.assign(risk=past.risk / 2).to_parquet(tmp_path / "history/2025-11-30T070000-v1.parquet")
    past.to_parquet(tmp_path / "history/2025-11-29T070000-v2.parquet")

    found = monitor(stored("cdiff", "emr"))

    assert found.issued > 500
    assert any("100% of past scores differ" in breach for breach in found.breaches)


@pytest.mark.slow
def test_a_doubled_infection_rate_is_caught(stored, monitor):
    found = monitor(stored("cdiff", "emr", *DEMO), admissions=75000, outbreak_from="2025-09-01")

    assert any("Calibration has been lost" in breach for breach in found.breaches)


@pytest.mark.slow
def test_at_least_19_of_20_unchanged_hospitals_are_quiet(stored, monitor):
    model = stored("cdiff", "emr", *DEMO)

    alarms = [found for seed in range(20) if (found := monitor(model, admissions=75000, seed=seed).breaches)]

    assert len(alarms) <= 1, alarms


def test_stays_that_never_close_are_a_breach_not_a_blind_spot(stored, monitor):
    def unclosed(rows):
        last = ~rows.sort_values("admit_time").patient_id.duplicated(keep="last").sort_index()
        return rows.assign(
            discharge_time=rows.discharge_time.mask(last & (rows.index % 10 == 0) & (rows.admit_time > "2025-09-01"))
        )

    assert any("still open" in breach for breach in monitor(stored("cdiff", "emr"), {"admissions": unclosed}).breaches)
