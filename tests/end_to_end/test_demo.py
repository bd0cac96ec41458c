"""The demo at full size, then all that a user does next."""

import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.workspace import free_port
from wardrisk.sources.schema import SYNTHETIC_PREFIX

pytestmark = pytest.mark.slow

# Python's audit events name every address that any of its libraries connects to or looks up.
WATCH_SOCKETS = """
import os, sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments[:1]
        if isinstance(address, tuple):
            with open(os.environ["SOCKETS_LOG"], "a") as log:
                print(address[0], file=log)

sys.addaudithook(note)
"""


@pytest.fixture(scope="module")
def demo(new_workspace, tmp_path_factory):
    workspace, watch = new_workspace(), tmp_path_factory.mktemp("watch")
    (watch / "sitecustomize.py").write_text(WATCH_SOCKETS)
    workspace.sockets = watch / "sockets.log"
    workspace.sockets.touch()
    search_path = workspace.python("import os; print(os.environ.get('PYTHONPATH', ''))").strip()
    workspace.environment |= {"PYTHONPATH": f"{watch}:{search_path}", "SOCKETS_LOG": str(workspace.sockets)}
    workspace.printed = workspace.call("make", "demo") + workspace.call("make", "monitor", "STUDY=cdiff")
    return workspace


def test_it_is_at_the_papers_scale_and_says_what_to_open(demo):
    cdiff, ulcer = (pd.read_parquet(demo / f"data/{study}/cohort.parquet") for study in ("cdiff", "pressure_ulcer"))
    metrics = json.loads((demo / "reports/cdiff/metrics.json").read_text())

    assert (len(cdiff), cdiff.outcome.mean()) == pytest.approx((70_000, 0.01), rel=0.1)
    assert (len(ulcer), ulcer.outcome.mean()) == pytest.approx((7_700, 0.08), rel=0.1)
    groups = json.loads((demo / "data/cdiff/features.json").read_text())["groups"]
    assert sum(group["variables"] for group in groups) > 10_000 > metrics["emr_all"]["variables"] > 5_000
    assert metrics["emr"]["auroc_low"] > metrics["curated"]["auroc"]
    opened = re.findall(r"^  (\S+\.html)", demo.printed, re.MULTILINE)
    assert len(opened) == 6
    assert demo.printed.count("already cleaned") == 3
    assert all((demo / path).exists() for path in opened)


def test_run_again_it_retrains_nothing(demo):
    runs = len(demo.runs())

    printed = demo.call("make", "demo")

    assert printed.count("nothing was run again") == printed.count("Nothing changed") == 4
    assert len(demo.runs()) == runs


def test_the_registry_shows_the_champion_and_its_card(demo, mlflow_ui):
    with mlflow_ui(demo, "cdiff") as page:
        page.goto(f"{page.url.partition('#')[0]}#/models/cdiff")
        expect(page.get_by_text("champion").first).to_be_visible()
        page.get_by_role("link", name="Version 1").click()
        expect(page.locator("pre", has_text="AUROC")).to_be_visible()


@pytest.mark.parametrize("path", ["scores/cdiff_daily/ward-list.html", "reports/cdiff/monitor.html"])
def test_the_ward_list_and_the_monitoring_page_stand_alone_and_print(path, demo, browser):
    page, requests = browser.new_page(viewport={"width": 900, "height": 900}), []
    page.on("request", lambda request: requests.append(request.url))

    page.goto((demo / path).as_uri())

    assert requests == [(demo / path).as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= 900
    assert "Synthetic" in page.inner_text("header")
    assert page.locator("tbody tr").count() > 10
    assert page.pdf().startswith(b"%PDF")


def test_no_identifier_reaches_the_store_the_reports_the_logs_or_git(demo):
    demo.commit()
    tracked = [demo / name for name in demo.call("git", "ls-files").splitlines()]
    kept = [
        path for folder in ("mlruns", "reports", ".wardrisk") for path in (demo / folder).rglob("*") if path.is_file()
    ]

    identifier = re.compile(rf"{SYNTHETIC_PREFIX}\w".encode())  # a stored model's code holds the bare prefix

    assert identifier.search((demo / "scores/cdiff_daily/ward-list.html").read_bytes())
    assert SYNTHETIC_PREFIX not in demo.printed
    assert [path for path in tracked + kept if identifier.search(path.read_bytes())] == []
    assert not [path for path in tracked if path.suffix == ".parquet"]
    for path in kept:
        assert path.suffix != ".parquet" or not {"admission_id", "patient_id"} & set(pd.read_parquet(path))
        assert path.suffix not in (".pkl", ".pickle")


def test_nothing_connects_beyond_loopback(demo):
    demo.python(f"import socket; socket.socket().connect_ex(('127.0.0.1', {free_port()}))")

    assert set(demo.sockets.read_text().split()) - {"localhost", "::1"} == {"127.0.0.1"}
