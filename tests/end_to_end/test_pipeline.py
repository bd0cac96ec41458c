import re
import shutil
import subprocess

import pytest
import yaml
from filelock import FileLock

from tests.workspace import SMALL, Workspace
from wardrisk.files import read_json

pytestmark = pytest.mark.slow
STUDY = "study=pressure_ulcer"
KEPT = ("data/pressure_ulcer", "reports")


def stages(printed):
    return re.findall(r"^pressure_ulcer: (tables|cohort|features|tune|train|report)$", printed, re.MULTILINE)


@pytest.fixture(scope="module")
def original(new_workspace):
    workspace = new_workspace()
    workspace.wardrisk("simulate", "out=../extract (2024), é", SMALL[0])
    workspace.extract = workspace.path.parent / "extract (2024), é"
    workspace.wardrisk(
        "run", STUDY, "source=tables", f"source.path={workspace.extract}", *SMALL[1:], "study.models=[braden,logistic]"
    )
    workspace.wardrisk("promote", STUDY, "model=logistic")
    return workspace


@pytest.fixture
def copy(original, tmp_path):
    return Workspace(shutil.copytree(original.path, tmp_path / "copy"))


def test_a_change_reruns_exactly_the_stages_that_it_affects(copy):
    for change, expected in [
        ("jobs=1", []),
        ("grid.splits=5", ["report"]),
        ("study.alert_rate=0.1", ["train", "report"]),
        ("models.emr.screening.share=0.5", []),
        ("seed=1", ["tune", "train", "report"]),
        ("study.split.validation_share=0.4", ["cohort", "features", "tune", "train", "report"]),
        ("study.features=[braden,labs]", ["cohort", "features", "tune", "train", "report"]),
        ("source.delays.braden=9h", ["tables", "cohort", "features", "tune", "train", "report"]),
    ]:
        assert stages(copy.wardrisk("run", STUDY, change)) == expected, change


def test_an_input_counts_by_its_content(original, copy, tmp_path):
    extract = shutil.copytree(original.extract, tmp_path / "moved")
    assert stages(copy.wardrisk("run", STUDY, f"source.path={extract}")) == []

    header, *rows = (extract / "braden.csv").read_text().splitlines()
    (extract / "braden.csv").write_text("\n".join([header, *reversed(rows)]))
    assert stages(copy.wardrisk("run", STUDY)) == ["tables"]

    (extract / "braden.csv").write_text("\n".join([header, *rows[::2]]))
    assert "train" in stages(copy.wardrisk("run", STUDY))


def test_plain_dvc_sees_an_edit_to_params_logs_the_runs_and_compares_metrics(copy):
    params = yaml.safe_load((copy / "params.yaml").read_text())
    copy.commit()
    params["studies"]["pressure_ulcer"]["study"]["alert_rate"] = 0.3
    (copy / "params.yaml").write_text(yaml.safe_dump(params))

    assert stages(copy.call("dvc", "repro")) == ["train", "report"]
    assert "logistic.threshold" in copy.call("dvc", "metrics", "diff")
    assert len(copy.runs("tags.kind = 'model' AND params.`study.alert_rate` = '0.3'")) == 2


def test_a_sweep_logs_each_job_with_its_trials_and_their_lineage(copy):
    copy.wardrisk("train", "--multirun", STUDY, "seed=1,2")

    parents = {run.info.run_id: run for run in copy.runs("tags.kind = 'tuning'")}
    trials = copy.runs("tags.kind = 'trial'")
    hashes = {
        out["md5"]
        for stage in yaml.safe_load((copy / "dvc.lock").read_text())["stages"].values()
        for out in stage["outs"]
    }
    assert sorted(run.data.params["seed"] for run in parents.values()) == ["0", "1", "2"]
    assert len(trials) == 3 * len(read_json(copy / "data/pressure_ulcer/tuning.json")["logistic"])
    for trial in trials:
        assert trial.data.params["seed"] == parents[trial.data.tags["mlflow.parentRunId"]].data.params["seed"]
        assert all(name.startswith("cv_") for name in trial.data.metrics)
        assert {trial.data.tags["dvc.dataset"], trial.data.tags["dvc.split"]} <= hashes
        assert trial.data.tags["code_version"]
        assert "config.yaml" in [found.path for found in copy.client().list_artifacts(trial.info.run_id)]


def test_after_a_sweep_the_best_job_on_the_same_rows_is_promoted(copy):
    only_age, usual = "['age:*']", "['*']"
    sweep = ("study.min_age=60,18", f"models.logistic.features={usual},{only_age}", "study.models=[logistic]")
    copy.wardrisk("train", "--multirun", STUDY, *sweep, "seed=7")

    assert "of 2 job(s)" in copy.wardrisk("promote", STUDY, "force=true")

    champion = copy.client().get_run(copy.client().get_model_version_by_alias("pressure_ulcer", "champion").run_id)
    assert [champion.data.params[key] for key in ("study.min_age", "recipe.features", "seed")] == ["18.0", usual, "7"]


def test_bad_input_exits_2_and_leaves_everything_as_it_was(original, copy, tmp_path):
    def edited(name, table, edit):
        folder = shutil.copytree(original.extract, tmp_path / name)
        text = edit((folder / f"{table}.csv").read_text())
        (folder / f"{table}.csv").write_text(text) if text else (folder / f"{table}.csv").unlink()
        return f"source.path={folder}"

    before, params = copy.hashes(*KEPT), (copy / "params.yaml").read_text()
    for mistake, cause in [
        ("source.path=nowhere", "nowhere"),
        (edited("table", "wounds", lambda text: None), "needs the table wounds"),
        (edited("column", "admissions", lambda text: text.replace("admit_time", "came", 1)), "admit_time"),
        (edited("value", "braden", lambda text: text.replace("2024-06-0", "2024-66-0", 1)), "braden.csv"),
        ("study.min_agee=3", "study.min_age"),
        ("study.min_age=95", "Too few cases"),
        ("models.logistic.estimator.D=1", "argument 'D'"),
    ]:
        assert cause in copy.wardrisk("run", STUDY, mistake, exit_code=2), mistake
        assert (copy.hashes(*KEPT), (copy / "params.yaml").read_text()) == (before, params), mistake
    assert stages(copy.wardrisk("run", STUDY)) == []


def test_runs_that_the_store_lacks_are_logged_again_without_retraining(original, copy):
    shutil.rmtree(copy / "mlruns")

    assert stages(copy.wardrisk("run", STUDY)) == []
    assert sorted(run.info.run_name for run in copy.runs()) == sorted(run.info.run_name for run in original.runs())


def test_a_copied_workspace_uses_its_own_artifacts(original, copy):
    before = original.hashes("mlruns/artifacts")

    copy.wardrisk("run", STUDY, "study.title=Copied")

    assert original.hashes("mlruns/artifacts") == before
    assert all(run.info.artifact_uri.startswith(copy.path.as_uri()) for run in copy.runs())
    assert copy.client().get_model_version_download_uri("pressure_ulcer", "1").startswith(copy.path.as_uri())


def test_equal_inputs_give_equal_bytes_whatever_the_hash_seed_or_workers(original, workspace):
    workspace.environment["PYTHONHASHSEED"] = "123"

    shutil.copy(original / "params.yaml", workspace.path)

    workspace.wardrisk("run", STUDY, "jobs=1")

    assert workspace.hashes(*KEPT) == original.hashes(*KEPT)


def test_a_second_command_says_that_the_workspace_is_busy_and_scoring_goes_on(copy):
    with FileLock(copy / ".wardrisk/workspace.lock"):
        assert "busy" in copy.wardrisk("run", STUDY, exit_code=75)
        copy.wardrisk("score", STUDY, "at=2025-12-30", "out=list.csv")

    both = [copy.start("wardrisk", "run", STUDY, "seed=5", stdout=subprocess.DEVNULL) for _ in range(2)]
    assert sorted(process.wait() for process in both) in ([0, 0], [0, 75])


def test_promotion_refuses_forces_and_rolls_back_on_the_record(copy):
    def champion():
        return copy.client().get_model_version_by_alias("pressure_ulcer", "champion")

    assert "Nothing changed" in copy.wardrisk("promote", STUDY, "model=logistic")
    assert "## Limits" in champion().description

    copy.wardrisk("train", STUDY, "study.predict_at=30h")
    assert "another index time" in copy.wardrisk("promote", STUDY, exit_code=3)
    assert champion().version == 1
    copy.wardrisk("promote", STUDY, "force=true")
    assert (champion().version, champion().tags["forced"]) == (2, "true")
    copy.wardrisk("promote", STUDY, "version=1")
    assert champion().version == 1

    copy.wardrisk("train", STUDY, "study.retrospective=true")
    assert "retrospective" in copy.wardrisk("promote", STUDY, "force=true", exit_code=3)
    run = copy.runs("tags.kind = 'model' AND tags.retrospective = 'true'")[0]
    model = copy.client().get_logged_model(copy.client().get_run(run.info.run_id).outputs.model_outputs[0].model_id)
    version = copy.client().create_model_version("pressure_ulcer", model.artifact_location, run.info.run_id)
    copy.client().set_registered_model_alias("pressure_ulcer", "champion", version.version)
    assert "retrospective" in copy.wardrisk("score", STUDY, "at=2025-12-30", "out=list.csv", exit_code=3)


def test_an_unfinished_run_is_marked_dead_never_promoted_and_logged_again(copy):
    (run,) = copy.runs("tags.kind = 'model' AND tags.model = 'braden'")
    copy.client().update_run(run.info.run_id, status="RUNNING")

    assert "did not finish" in copy.wardrisk("promote", STUDY, "model=braden", "force=true", exit_code=3)
    assert "did not finish" in copy.wardrisk("promote", STUDY, f"run={run.info.run_id}", "force=true", exit_code=3)
    copy.wardrisk("run", STUDY)

    assert sorted(run.info.status for run in copy.runs("tags.model = 'braden'")) == ["FINISHED", "KILLED"]


def test_scoring_repeats_keeps_a_history_and_ignores_todays_study_file(original, copy):
    copy.wardrisk("score", STUDY, "at=2025-12-30 07:00", "out=first.csv")
    (copy / "conf/study/pressure_ulcer.yaml").write_text("broken: [")
    copy.wardrisk("score", STUDY, "at=2025-12-30T07:00", "out=second.csv")

    assert (copy / "first.csv").read_bytes() == (copy / "second.csv").read_bytes()
    assert len(copy.hashes("scores")) == 1
    assert "first.csv" not in copy.call("git", "status", "--porcelain")
    assert "own files" in copy.wardrisk("score", STUDY, f"out={original.extract / 'labs.csv'}", exit_code=2)
    assert "The extract ends" in copy.wardrisk("score", STUDY, "out=second.csv", exit_code=3)
    assert (copy / "first.csv").read_bytes() == (copy / "second.csv").read_bytes()


def test_another_hospital_validates_and_recalibrates_the_champion(copy):
    elsewhere = ("source=simulator", "source.seed=7", SMALL[0], "another_hospital=true")

    copy.wardrisk("validate", STUDY, *elsewhere, "recalibrate=true")
    copy.wardrisk("validate", STUDY, *elsewhere, "recalibrate=true")
    copy.wardrisk("promote", STUDY, "version=2")

    assert "another hospital" in (copy / "reports/pressure_ulcer.validation/index.html").read_text()
    assert [len(copy.runs(f"tags.kind = '{kind}'")) for kind in ("validation", "recalibration")] == [1, 1]
    assert "with version 2" in copy.wardrisk("score", STUDY, *elsewhere[:3], "out=list.csv")


def test_the_demo_never_replaces_a_study_of_files(copy):
    before = copy.hashes("data/pressure_ulcer", "reports/pressure_ulcer")

    assert "reports/pressure_ulcer_demo/index.html" in copy.wardrisk("demo", *SMALL, "study.models=[logistic]")
    assert copy.hashes("data/pressure_ulcer", "reports/pressure_ulcer") == before
