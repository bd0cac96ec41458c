"""A user's afternoon, with the tools' own commands: try three variants, compare them, and promote the best."""

import csv
import io
import json
import re

import pytest
from playwright.sync_api import expect

from tests.workspace import SMALL

pytestmark = pytest.mark.slow
STUDY = "pressure_ulcer"
SETTING = f"studies.{STUDY}.models.logistic.features"
VARIANTS = {"ages": "['age:*']", "braden": "['braden:*','age:*']", "drugs": "['drug*']"}


@pytest.fixture(scope="module")
def afternoon(new_workspace):
    workspace = new_workspace()
    settings = ("study.models=[logistic]", "models.logistic.calibrate=true", "study.split.validation_share=0.5")
    workspace.wardrisk("run", f"study={STUDY}", *SMALL, *settings)
    workspace.commit()
    workspace.call("dvc", "exp", "run", "--name", "ages", "-S", f"{SETTING}={VARIANTS['ages']}")
    workspace.call("dvc", "exp", "run", "--name", "braden", "-S", f"{SETTING}={VARIANTS['braden']}")
    # The third runs in a copy of the workspace, as a queued one does, and stops before the report.
    workspace.call(
        "dvc", "exp", "run", "--name", "drugs", "-S", f"{SETTING}={VARIANTS['drugs']}", "--temp", f"train@{STUDY}"
    )
    return workspace


def test_three_experiments_are_compared_in_dvc_and_mlflow_and_the_best_is_promoted(afternoon, mlflow_ui):
    shown = csv.DictReader(io.StringIO(afternoon.call("dvc", "exp", "show", "--csv", "--only-changed")))
    rows = {row["Experiment"]: row for row in shown if row["Experiment"] in VARIANTS}
    losses = {name: float(row["logistic.cv_log_loss"]) for name, row in rows.items()}
    runs = {
        run.data.tags["dvc.experiment"]: run
        for run in afternoon.runs("tags.kind = 'model' AND tags.`dvc.experiment` != ''")
    }

    assert len({row[SETTING] for row in rows.values()}) == 3
    assert losses == pytest.approx({name: run.data.metrics["cv_log_loss"] for name, run in runs.items()}, abs=1e-5)
    assert min(losses, key=losses.get) == "braden"

    with mlflow_ui(afternoon, STUDY) as page:
        expect(page.get_by_text(f"{STUDY} training").first).to_be_visible()  # the column of data sets
        search = page.get_by_test_id("search-box")
        search.fill("tags.kind = 'model' and tags.`dvc.experiment` != ''")
        search.press("Enter")
        expect(page.get_by_text("3 matching runs")).to_be_visible()
        page.locator(".ag-header-select-all input").locator("visible=true").first.check()
        page.get_by_role("button", name="Compare", exact=True).click()
        expect(page.get_by_text("Comparing 3 Runs").first).to_be_visible()
        for name in VARIANTS:
            expect(page.get_by_text(name, exact=True).first).to_be_attached()

    afternoon.call("git", "checkout", "--quiet", ".")
    afternoon.call("dvc", "checkout")
    afternoon.call("dvc", "exp", "apply", "braden")
    afternoon.wardrisk("promote", f"study={STUDY}")

    assert afternoon.client().get_model_version_by_alias(STUDY, "champion").run_id == runs["braden"].info.run_id
    assert "nothing was run again" in afternoon.wardrisk("run", f"study={STUDY}")
    assert len(afternoon.runs("tags.kind = 'model'")) == 4


def test_dvc_compares_parameters_metrics_and_plots(afternoon):
    params = json.loads(afternoon.call("dvc", "params", "diff", "--json", "HEAD", "ages"))
    plots = json.loads(afternoon.call("dvc", "plots", "diff", "--json", "ages", "braden"))["data"]

    assert list(params["params.yaml"]) == [SETTING]
    assert "logistic.auroc" in afternoon.call("dvc", "metrics", "diff", "HEAD", "ages")
    assert set(plots) == {f"reports/{STUDY}/plots/{kind}/logistic.json" for kind in ("roc", "calibration", "tuning")}
    for (plot,) in plots.values():
        assert {point["rev"] for point in plot["content"]["data"]["values"]} == {"ages", "braden"}
    assert "index.html" in afternoon.call("dvc", "plots", "show")
    assert "dvc_plots" not in afternoon.call("git", "status", "--porcelain")


def test_mlflow_shows_the_charts_compares_the_trials_and_registers_a_model(afternoon, mlflow_ui):
    with mlflow_ui(afternoon, STUDY) as page:
        runs = page.url
        page.get_by_role("link", name="report", exact=True).first.click()
        page.wait_for_function(
            "[...document.images].some(image => image.src.endsWith('/roc.svg') && image.naturalWidth)"
        )

        page.goto(runs)
        page.get_by_role("link", name="tune logistic").first.click()
        with page.expect_popup() as new_tab:
            page.get_by_role("link", name="Compare the trials").click()
        expect(new_tab.value.get_by_text(re.compile(r"Comparing \d Runs")).first).to_be_visible()
        expect(new_tab.value.locator(".js-plotly-plot").first).to_be_visible()
        new_tab.value.close()

        (braden,) = afternoon.runs("tags.kind = 'model' AND tags.`dvc.experiment` = 'braden'")
        page.goto(runs.replace("/runs?", f"/runs/{braden.info.run_id}/model-metrics?"))
        expect(page.get_by_text("Sensitivity by percent of non-cases alerted").first).to_be_in_viewport()

        page.goto(runs.replace("/runs?", "/models?"))
        page.get_by_role("link", name="logistic", exact=True).first.click()
        expect(page.get_by_text("Performance on validation stays")).to_be_visible()
        page.get_by_role("button", name="Register model").click()
        page.get_by_role("dialog").get_by_role("combobox").click()
        page.get_by_text("Create New Model").last.click()
        page.get_by_placeholder("Input a model name").fill("from_the_ui")
        page.get_by_role("button", name="Register", exact=True).click()
        expect(page.get_by_text("from_the_ui").locator("visible=true").first).to_be_visible()
        expect(page.get_by_role("dialog")).to_be_hidden()

    assert afternoon.client().get_model_version("from_the_ui", "1").run_id
