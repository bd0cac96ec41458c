from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from scipy.stats import nbinom

from tests.report.reading import exact_counts_in_mlflow
from tests.ward.conftest import AT, DAILY
from wardrisk.outputs import Outputs
from wardrisk.pipeline.dependencies import described
from wardrisk.settings.simulator import Simulator
from wardrisk.tracking.lineage import Lineage
from wardrisk.tracking.registry import Registry
from wardrisk.tracking.ward_runs import log_monitoring
from wardrisk.ward.history import History
from wardrisk.ward.monitoring import breaches
from wardrisk.ward.monitoring.monitor import monitor_model
from wardrisk.ward.monitoring.outbreak import chance_of_at_least, recent_cases, weekly_cases
from wardrisk.ward.monitoring.page import write_monitor_page
from wardrisk.ward.records import extract_for

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)
DEMO = ("source.admissions=75000", "study.models=[emr]")


def findings(found, kind):
    return " ".join(breach.finding for breach in found.breaches if breach.kind == kind)


def test_an_unchanged_hospital_is_quiet_and_each_case_counts_once(monitoring, trained):
    outputs, _ = trained(DAILY[0], DAILY[2])
    settled = monitoring.weeks[monitoring.weeks.settled]
    cohort = pd.read_parquet(outputs.cohort)
    rows = cohort[(cohort.index_time > AT - 20 * WEEK) & (cohort.index_time <= settled.start.max() + WEEK)]
    cases = rows.query("outcome == 1")

    assert monitoring.breaches == []
    assert monitoring.weeks.settled.tolist() == [True] * 18 + [False] * 2
    assert cases[cases.outcome_time < settled.start.max() + WEEK].admission_id.nunique() <= settled.cases.sum()
    assert settled.cases.sum() <= cases.admission_id.nunique() < len(cases)
    assert 0 <= monitoring.caught <= settled.cases.sum()
    assert settled.expected.sum() == pytest.approx(settled.cases.sum(), rel=0.6)


def test_an_outbreak_shows_within_a_week_and_the_page_says_what_to_run(outbreak, daily, tmp_path):
    write_monitor_page(tmp_path / "page.html", outbreak, daily.facts)

    page = (tmp_path / "page.html").read_text()
    assert "new cases in the last 7 days" in findings(outbreak, breaches.OUTBREAK)
    assert page.index("Not working") < page.index("cases seen") < page.index("Likely causes")
    assert "wardrisk score study=cdiff_daily" in page


@pytest.mark.slow
def test_a_monitoring_run_holds_only_rounded_counts(monitoring, outbreak, daily, trained, tmp_path):
    settings, outputs = trained(DAILY[0], DAILY[2])[1], Outputs(DAILY[0], tmp_path)
    registry = Registry(outputs)
    with registry.store.run("emr", "model", Lineage("a", described(settings), "1", {}, True)) as run:
        pass

    for found in (monitoring, outbreak):
        write_monitor_page(outputs.monitor_page, found, daily.facts)
        log_monitoring(registry, run, daily, settings.source, found, outputs.monitor_page)

    assert len(list(outputs.store.rglob("monitor.html"))) == 2
    assert exact_counts_in_mlflow(registry.store, outputs.store) == []


@pytest.mark.slow
def test_one_week_is_too_early_to_tell(monitor, daily, clean, tmp_path):
    found = monitor(daily, clean, weeks=1)
    write_monitor_page(tmp_path / "page.html", found, daily.facts)

    assert found.verdict == "Too early to tell"
    assert "No breach" in (tmp_path / "page.html").read_text()


@pytest.mark.slow
def test_a_renamed_test_stays_that_never_close_and_revised_scores_are_each_named(
    monitor, stored, trained, clean, tmp_path
):
    def faults(extract, _):
        labs, stays = extract.tables["labs"], extract.tables["admissions"]
        extract.change("labs", (labs.name == "WBC") & (labs.time > AT - 30 * DAY), name="Leukocytes")
        last = ~stays.sort_values("admit_time").patient_id.duplicated(keep="last").sort_index()
        extract.change(
            "admissions", last & (stays.index % 8 == 0) & (stays.admit_time > AT - 12 * WEEK), discharge_time=pd.NaT
        )

    model = stored("cdiff", "emr")
    history = History(tmp_path, model, 1)
    past = pd.read_parquet(trained("cdiff")[0].predictions).query("model == 'emr'")
    history.add_list(AT - DAY, past.assign(risk=past.risk / 2, high_risk=False))

    found = monitor(model, clean.with_fault(faults), history=history)

    assert "High WBC has gone" in findings(found, breaches.VARIABLES)
    assert "still open" in findings(found, breaches.OPEN_STAYS)
    assert "100% of past scores differ" in findings(found, breaches.LATE_RECORDS)
    assert found.issued > 500


def test_a_patients_repeated_tests_are_one_case_in_the_week_of_the_first():
    signs = pd.DataFrame({"patient_id": ["P1", "P1", "P2", "P1"], "known_at": [AT - n * DAY for n in (90, 80, 8, 0)]})

    weekly = weekly_cases(signs, AT - 13 * WEEK, AT)

    assert weekly.tolist() == [1, *[0] * 10, 1, 1]
    assert weekly.index[-1] == AT - WEEK


def test_the_tail_is_the_negative_binomials():
    assert chance_of_at_least(9, 3, 2) == pytest.approx(nbinom.sf(8, 3, 0.5))


@pytest.mark.parametrize(("usual", "spread"), [(0.3, 1.01), (3, 1.01), (3, 2), (40, 3)])
def test_ordinary_weeks_seldom_look_like_an_outbreak(usual, spread):
    years = np.random.default_rng(0).negative_binomial(usual / (spread - 1), 1 / spread, (500, 56))

    assert sum(any(found.is_outbreak for found in recent_cases(pd.Series(year))) for year in years) <= 5


def monitor_simulator(model, folder, **settings):
    at = datetime(2025, 12, 1)
    source = Simulator(until=str(at), admissions=75000, **settings)
    with extract_for(model, source, at - 13 * WEEK, folder / "spill", all_codes=True) as (db, provenance):
        return monitor_model(db, provenance, model, History(folder, model, 1), at, 12)


@pytest.mark.slow
def test_a_doubled_infection_rate_is_caught(stored, tmp_path):
    found = monitor_simulator(stored("cdiff", "emr", *DEMO), tmp_path, outbreak_from="2025-09-01")

    settled = found.weeks[found.weeks.settled]
    assert "Calibration has been lost" in findings(found, breaches.CALIBRATION)
    assert settled.cases.sum() / settled.expected.sum() == pytest.approx(2, abs=0.5)


@pytest.mark.slow
def test_at_least_19_of_20_unchanged_hospitals_are_quiet(stored, tmp_path):
    model = stored("cdiff", "emr", *DEMO)

    alarms = [found for seed in range(20) if (found := monitor_simulator(model, tmp_path, seed=seed).breaches)]

    assert len(alarms) <= 1, alarms
