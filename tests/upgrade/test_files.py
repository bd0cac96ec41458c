"""Upgrading params.yaml, conf/, dvc.yaml and the Makefile of a workspace that release 0.1.0 made."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from tests.workspace import ROOT
from wardrisk import files
from wardrisk.commands.jobs import job_for
from wardrisk.commands.upgrade import upgrade_workspace
from wardrisk.pipeline import params, upgrade_files

pytestmark = pytest.mark.usefixtures("released_files")


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def save(**studies):
    Path("params.yaml").write_text(yaml.safe_dump({"studies": studies}))


def settings(study):
    return job_for({"study": study}).settings


def texts():
    names = ["params.yaml", "dvc.yaml", "Makefile", ".gitignore", *map(str, Path("conf").rglob("*.yaml"))]
    return {name: Path(name).read_text() for name in names if "/." not in name}


def test_files_that_were_not_edited_become_this_releases():
    upgrade_workspace()

    for name, text in texts().items():
        assert (
            name == "params.yaml" or text.lstrip() == (ROOT / name.replace("Makefile", "workspace.mk")).read_text()
        ), name
    assert {path.name for path in Path("conf/study").iterdir()} == {
        path.name for path in (ROOT / "conf/study").iterdir()
    }


def test_saved_overrides_become_nested_values():
    cdiff, ulcer = settings("cdiff"), settings("pressure_ulcer")

    assert (cdiff.seed, cdiff.study.models, cdiff.study.start) == (3, ["curated", "emr"], "2024-04-01")
    assert (ulcer.source.path, ulcer.models["network"].estimator["n_bootstrap"]) == ("extract", 3)
    assert yaml.safe_load(Path("params.yaml").read_text())["studies"]["cdiff"]["seed"] == 3


def test_awkward_overrides_keep_their_meaning():
    save(
        late=[
            "study=cdiff",
            "source=tables",
            "source.path=/data/St Mary's (2024), é",
            "source.columns.admissions.admission_id=Visit No. (CSN)",
            "study.outcome.codes.icd9=['0389','707.10']",
            r"models.emr.edges={age\:years:[50,75]}",
            "models.emr.screening=null",
        ],
        broken=["study=gone", "seed=4"],
    )

    late = settings("late")

    assert late.source.path == "/data/St Mary's (2024), é"
    assert late.source.columns == {"admissions": {"admission_id": "Visit No. (CSN)"}}
    assert late.study.outcome.codes["icd9"] == ["0389", "707.10"]
    assert (late.models["emr"].edges, late.models["emr"].screening) == ({"age:years": [50, 75]}, None)
    assert params.saved_studies()["broken"].chosen == {("seed",): 4}


def test_edits_to_conf_are_kept_with_their_comments_beside_this_releases_changes():
    edit("conf/study/cdiff_daily.yaml", "daily: true", "daily: true\nmin_age: 65  # geriatrics only")
    edit("conf/model/emr.yaml", "share: 0.01", "share: 0.02")
    edit("conf/config.yaml", "batches: 2", "batches: 7")

    daily = settings("cdiff_daily")

    assert (daily.study.min_age, daily.study.round, daily.tuning.batches) == (65, "07:00", 7)
    assert (daily.models["emr"].screening["share"], daily.models["emr"].encoding) == (0.02, "indicators")
    assert "# geriatrics only" in Path("conf/study/cdiff_daily.yaml").read_text()


def test_an_edited_model_stays_whole_and_still_serves_the_papers_study():
    edit("conf/model/network.yaml", "min_chi2: 20.0", "min_chi2: 30.0")

    models = settings("pressure_ulcer_paper").models

    assert models["network"] == models["network_paper"]
    assert (models["network"].screening["min_chi2"], models["network"].tune.parameter) == (30, "ess")


def test_overrides_and_own_files_that_build_on_a_redesigned_model_keep_the_model_that_they_were_written_for():
    Path("conf/model/mine.yaml").write_text("defaults: [network, _self_]\ntune: {high: 50}\n")
    save(
        pressure_ulcer=[
            "study=pressure_ulcer",
            "models.network.tune.high=50",
            "models.gradient_boosting.estimator.max_iter=9",
        ],
        pressure_ulcer_paper=["study=pressure_ulcer_paper", "study.models=[network]", "models.network.estimator.ess=3"],
    )

    ulcer, paper = settings("pressure_ulcer").models, settings("pressure_ulcer_paper")

    assert ulcer["network"] == ulcer["mine"] == replace(ulcer["network_paper"], tune=ulcer["mine"].tune)
    assert (ulcer["mine"].tune.parameter, ulcer["mine"].tune.high) == ("ess", 50)
    assert ulcer["gradient_boosting"].estimator["_target_"].startswith("sklearn")
    assert paper.recipes["network_paper"].estimator["ess"] == 3


def test_a_users_own_stage_and_target_are_kept():
    with Path("dvc.yaml").open("a") as pipeline, Path("Makefile").open("a") as makefile:
        pipeline.write("  publish:\n    cmd: ./publish.sh\n")
        makefile.write("\npublish:\n\t./publish.sh\n")

    upgrade_workspace()

    pipeline = yaml.safe_load(Path("dvc.yaml").read_text())
    assert pipeline["stages"].pop("publish") == {"cmd": "./publish.sh"}
    assert pipeline == yaml.safe_load((ROOT / "dvc.yaml").read_text())
    assert Path("Makefile").read_text() == (ROOT / "workspace.mk").read_text() + "\npublish:\n\t./publish.sh\n"


def test_a_clone_that_has_pulled_needs_only_its_params_converted():
    shutil.copytree(ROOT / "conf", "conf", dirs_exist_ok=True)
    for name in ("dvc.yaml", "Makefile"):
        shutil.copy(ROOT / name, name)
    before = texts()

    assert settings("cdiff").seed == 3
    assert [name for name, text in texts().items() if text != before[name]] == ["params.yaml"]


def test_an_upgrade_that_is_stopped_after_any_write_ends_the_same(released_files, tmp_path, monkeypatch):
    edit("conf/model/logistic.yaml", "high: 3.0", "high: 9.0")
    edit("conf/study/cdiff_daily.yaml", "daily: true", "daily: true\nmin_age: 65")
    edit("Makefile", "WARDRISK ?= wardrisk", "WARDRISK ?= nice wardrisk")
    stopped = shutil.copytree(released_files.path, tmp_path / "stopped")
    upgrade_workspace()
    expected, chosen = texts(), params.saved_studies()["cdiff"].chosen

    def write_then_stop(path, text):
        is_news = not path.exists() or path.read_text() != text
        files.write_text(path, text)
        if is_news:
            raise KeyboardInterrupt

    monkeypatch.chdir(stopped)
    for module in (upgrade_files, params):
        monkeypatch.setattr(module, "write_text", write_then_stop)
    for _ in range(100):
        try:
            upgrade_workspace()
            break
        except KeyboardInterrupt:
            continue

    assert texts() == expected
    assert job_for({"study": "cdiff"}).saved.chosen.keys() == chosen.keys()
