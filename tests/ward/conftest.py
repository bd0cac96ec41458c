from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import count

import pytest

from tests.faults import simulated_extract
from wardrisk.ward.history import History
from wardrisk.ward.monitoring.monitor import monitor_model
from wardrisk.ward.records import extract_for
from wardrisk.ward.safeguards import CHECKED
from wardrisk.ward.scoring import score_patients

AT = datetime(2025, 9, 10, 7)
DAILY = ("cdiff_daily", "emr", "study.models=[emr]")


@pytest.fixture(scope="session")
def clean():
    """The small hospital that the models learn from, as it stood at one morning's round."""
    return simulated_extract(AT, admissions=12000)


@pytest.fixture(scope="session")
def opened(tmp_path_factory):
    """Write a simulated extract as files, and open it as a model would."""

    @contextmanager
    def open_extract(model, extract, since, **options):
        folder = tmp_path_factory.mktemp("extract")
        with extract_for(model, extract.write(folder / "files"), since, folder / "spill", **options) as found:
            yield found

    return open_extract


@pytest.fixture(scope="session")
def score(opened, tmp_path_factory):
    folders = (tmp_path_factory.getbasetemp() / f"no-history-{number}" for number in count())

    def make_list(model, extract, at=None, history=None):
        at = at or extract.at.to_pydatetime()
        with opened(model, extract, at - CHECKED) as (db, provenance):
            return score_patients(db, provenance, model, history or History(next(folders), model, 1), at)

    return make_list


@pytest.fixture(scope="session")
def daily(stored):
    return stored(*DAILY)


@pytest.fixture(scope="session")
def morning_list(score, daily, clean):
    return score(daily, clean)


@pytest.fixture(scope="session")
def monitor(opened, tmp_path_factory):
    def check(model, extract, weeks=12, history=None):
        history = history or History(tmp_path_factory.mktemp("history"), model, 1)
        with opened(model, extract, AT - timedelta(weeks=max(weeks, 4)), all_codes=True) as (db, provenance):
            return monitor_model(db, provenance, model, history, AT, weeks)

    return check


@pytest.fixture(scope="session")
def monitoring(monitor, daily, clean):
    return monitor(daily, clean, weeks=20)


@pytest.fixture(scope="session")
def outbreak(monitor, daily, clean):
    """Monitoring after 33 patients have tested positive in one week."""

    def positives(extract, _):
        times = {"time": AT - timedelta(hours=30), "result_time": AT - timedelta(hours=6)}
        test = {"test": "C. difficile toxin PCR", "result": "Positive"} | times
        stays = extract.in_hospital[extract.in_hospital.admit_time < times["time"]].head(33)
        extract.add("microbiology", *(stay | test for stay in stays[["admission_id", "patient_id"]].to_dict("records")))

    return monitor(daily, clean.with_fault(positives), weeks=20)
