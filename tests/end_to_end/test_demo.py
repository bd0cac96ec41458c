"""The demo at full size, then all that a user does next."""

import json
import re
import shutil
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.workspace import free_port
from wardrisk.features.matrix import KEY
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


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


def champions_rows(demo, study):
    model = demo.client().get_model_version_by_alias(study, "champion").tags["model"]
    rows = pd.read_parquet(demo / f"data/{study}/predictions.parquet", filters=[("model", "==", model)]).head(300)
    long = pd.read_parquet(
        demo / f"data/{study}/features.parquet", filters=[("admission_id", "in", list(rows.admission_id))]
    )
    features = {key: dict(zip(group.feature, group.value, strict=True)) for key, group in long.groupby(KEY)}
    return [{"features": features[key]} for key in zip(rows.admission_id, rows.index_time, strict=True)], rows.risk


def test_it_is_at_the_papers_scale_and_says_what_to_open(demo):
    cdiff, ulcer = (pd.read_parquet(demo / f"data/{study}/cohort.parquet") for study in ("cdiff", "pressure_ulcer"))
    metrics = json.loads((demo / "reports/cdiff/metrics.json").read_text())

    assert (len(cdiff), cdiff.outcome.mean()) == pytest.approx((70_000, 0.01), rel=0.1)
    assert (len(ulcer), ulcer.outcome.mean()) == pytest.approx((7_700, 0.08), rel=0.1)
    assert metrics["emr_all"]["variables"] > 10_000
    assert metrics["emr"]["auroc_low"] > metrics["curated"]["auroc"]
    opened = re.findall(r"^  (\S+\.html)", demo.printed, re.MULTILINE)
    assert len(opened) == 4
    assert all((demo / path).exists() for path in opened)


def test_run_again_it_retrains_nothing(demo):
    runs = len(demo.runs())

    printed = demo.call("make", "demo")

    assert printed.count("nothing was run again") == printed.count("Nothing changed") == 2
    assert len(demo.runs()) == runs


@pytest.mark.parametrize("study", ["cdiff", "pressure_ulcer"])
def test_mlflow_alone_loads_the_champion_from_its_bundled_code_and_gives_the_validated_risks(study, demo, tmp_path):
    rows, risks = champions_rows(demo, study)
    (tmp_path / "rows.json").write_text(json.dumps(rows))

    demo.python(f"""
        import os, sys
        os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="")
        import mlflow, pandas
        mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
        model = mlflow.pyfunc.load_model("models:/{study}@champion")
        rows = pandas.read_json({str(tmp_path / "rows.json")!r}, precise_float=True)
        model.predict(rows).to_parquet({str(tmp_path / "risks.parquet")!r})
        assert "/code/wardrisk/" in sys.modules["wardrisk"].__file__
    """)

    np.testing.assert_allclose(pd.read_parquet(tmp_path / "risks.parquet").risk, risks, rtol=0, atol=1e-12)


def test_the_server_gives_the_validated_risks_and_takes_whole_numbers(demo):
    rows, risks = champions_rows(demo, "cdiff")
    rows[0]["features"] = {name: int(value) if value % 1 == 0 else value for name, value in rows[0]["features"].items()}
    port = free_port()

    with demo.serving("make", "serve", "STUDY=cdiff", f"ARGS=port={port}", port=port) as address:
        body = json.dumps({"dataframe_records": rows}).encode()
        answer = json.load(urlopen(Request(f"{address}/invocations", body, {"Content-Type": "application/json"})))

    np.testing.assert_allclose([row["risk"] for row in answer["predictions"]], risks, rtol=0, atol=1e-9)


def test_the_ui_compares_the_trials_and_shows_the_charts_and_the_champion(demo, browser):
    trials = demo.runs("tags.kind = 'trial' AND tags.model = 'emr'")
    experiment, port = trials[0].info.experiment_id, free_port()
    (report,) = [run for run in demo.runs("tags.kind = 'report'") if run.info.experiment_id == experiment]
    page = browser.new_page(viewport={"width": 1400, "height": 1400})
    expect.set_options(timeout=60_000)

    with demo.serving("make", "ui", f"ARGS=port={port}", port=port) as address:
        page.route(lambda url: not url.startswith((address, "blob:", "data:")), lambda route: route.abort())
        runs = json.dumps([run.info.run_id for run in trials])
        page.goto(f'{address}/#/compare-runs?runs={runs}&experiments=["{experiment}"]')
        expect(page.get_by_text("Comparing 12 Runs").first).to_be_visible()
        expect(page.get_by_text(trials[0].info.run_name).first).to_be_visible()
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        page.screenshot(path=demo.path.parent / "compare.png")

        page.goto(
            f"{address}/#/experiments/{experiment}/runs/{report.info.run_id}/artifacts/figures/roc.svg?workflowType=machine_learning"
        )
        page.wait_for_function("[...document.images].some(image => image.naturalWidth > 400 && image.width > 300)")
        page.screenshot(path=demo.path.parent / "chart.png")

        page.goto(f"{address}/#/models/cdiff")
        expect(page.get_by_text("champion").first).to_be_visible()
        page.screenshot(path=demo.path.parent / "registry.png")


@pytest.mark.parametrize("path", ["scores/cdiff/ward-list.html", "reports/cdiff/monitor.html"])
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

    assert SYNTHETIC_PREFIX in (demo / "scores/cdiff/ward-list.html").read_text()
    assert SYNTHETIC_PREFIX not in demo.printed
    assert [path for path in tracked + kept if SYNTHETIC_PREFIX.encode() in path.read_bytes()] == []
    assert not [path for path in tracked if path.suffix == ".parquet"]
    for path in kept:
        assert path.suffix != ".parquet" or not {"admission_id", "patient_id"} & set(pd.read_parquet(path))
        assert path.suffix not in (".pkl", ".pickle")


def test_nothing_connects_beyond_loopback(demo):
    demo.python(f"import socket; socket.socket().connect_ex(('127.0.0.1', {free_port()}))")

    assert set(demo.sockets.read_text().split()) - {"localhost", "::1"} == {"127.0.0.1"}
