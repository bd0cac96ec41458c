"""A workspace of release 0.1.0 goes on scoring, monitoring and training, with no manual step."""

import subprocess

import numpy as np
import pandas as pd
import pytest

from tests.upgrade.freeze import AT, STUDIES

pytestmark = pytest.mark.slow


def assert_same_risks(workspace, study):
    old, new = (
        pd.read_csv(workspace / name).set_index("admission_id") for name in (f"scores/{study}.csv", f"{study}.csv")
    )
    scored = new[new.status == "scored"]

    assert set(scored.index) == set(old.index)
    np.testing.assert_allclose(scored.risk[old.index], old.risk, rtol=0, atol=1e-12)
    assert list(scored.high_risk[old.index]) == list(old.high_risk)


def test_two_scheduled_scores_meet_the_old_workspace_at_once_and_give_the_old_risks(released):
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    scores = {
        study: released.start("wardrisk", "score", f"study={study}", f"at={AT}", f"out={study}.csv", **pipe)
        for study in STUDIES
    }

    for study, process in scores.items():
        printed = process.communicate()[0]
        assert process.returncode == 0, printed
        assert_same_risks(released, study)
        assert "No breach" in released.wardrisk("monitor", f"study={study}", f"at={AT}")


def test_a_new_threshold_keeps_the_old_risks_and_stores_the_rare_names_no_further(released):
    copies = list(released.path.rglob("model.json"))

    released.wardrisk("threshold", "study=cdiff", "risk=0.02")
    released.wardrisk("score", "study=cdiff", f"at={AT}", "out=cdiff.csv")

    old, new = (pd.read_csv(released / name).set_index("admission_id") for name in ("scores/cdiff.csv", "cdiff.csv"))
    np.testing.assert_allclose(new.risk[old.index], old.risk, rtol=0, atol=1e-12)
    assert list(new.high_risk[old.index]) == list(old.risk >= 0.02) != list(old.high_risk)
    assert list(released.path.rglob("model.json")) == copies
    assert "Nothing changed" in released.wardrisk("threshold", "study=cdiff", "risk=0.02")
    released.python("""
        import wardrisk, mlflow, pandas
        mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
        model = mlflow.pyfunc.load_model("models:/cdiff@champion")
        assert 0 < model.predict(pandas.DataFrame({"features": [{"age:years": 81}]})).risk[0] < 1
    """)


def test_old_runs_are_promoted_and_served_and_the_studies_train_again(released):
    old_runs = {run.info.run_id for run in released.runs()}

    released.wardrisk("promote", "study=cdiff", "model=curated", "force=true")
    released.python("""
        import wardrisk, mlflow, pandas
        mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
        for name in ("cdiff/1", "cdiff@champion", "pressure_ulcer@champion"):
            model = mlflow.pyfunc.load_model(f"models:/{name}")
            assert 0 < model.predict(pandas.DataFrame({"features": [{"age:years": 81}]})).risk[0] < 1
    """)
    for study in STUDIES:
        released.wardrisk("run", f"study={study}")
    assert "Compared on" in released.wardrisk("promote", "study=cdiff", "model=emr", "force=true")
    released.wardrisk("promote", "study=cdiff", "version=1")
    released.wardrisk("score", "study=cdiff", f"at={AT}", "out=cdiff.csv")

    assert_same_risks(released, "cdiff")
    assert {run.info.run_id for run in released.runs("status = 'FINISHED'")} > old_runs
    assert {run.data.params["seed"] for run in released.runs("params.`study.name` = 'cdiff'")} == {"3"}
    released.call("dvc", "checkout")
