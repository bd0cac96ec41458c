"""A champion in use, through whole commands."""

import pandas as pd
import pytest

from tests.ward.conftest import AT

pytestmark = pytest.mark.slow
STUDY = "study=cdiff"
QUICK = ("study.models=[curated]", "tuning.batches=1", "tuning.batch_size=2", "tuning.folds=2")


def test_a_new_threshold_is_a_new_version_and_training_with_reset_does_not_change_what_is_scored(workspace, clean):
    def score(name):
        workspace.wardrisk("score", STUDY, f"at={AT}", f"out={name}.parquet")
        return pd.read_parquet(workspace / f"{name}.parquet")

    extract = clean.write(workspace.path.parent / "extract").path
    workspace.wardrisk("train", STUDY, "source=tables", f"source.path={extract}", *QUICK)
    workspace.wardrisk("promote", STUDY, "force=true")
    before = score("before")

    assert "5% is risk=0.05" in workspace.wardrisk("threshold", STUDY, "risk=5", exit_code=2)
    assert "version 2 is now the champion" in workspace.call("make", "threshold", "STUDY=cdiff", "ARGS=alerts_a_day=7")
    workspace.wardrisk("prepare", STUDY, "reset=true", "source.admissions=500", "source.seed=5")
    after = score("after")

    threshold = float(workspace.client().get_model_version_by_alias("cdiff", "champion").tags["threshold"])
    pd.testing.assert_frame_equal(before[["admission_id", "risk"]], after[["admission_id", "risk"]])
    assert before.high_risk.sum() < after.high_risk.sum() == (after.risk >= threshold).sum()
    assert set(after.model_version) == {2}
    assert len(list((workspace / "scores/cdiff/history").iterdir())) == 2
    assert "as version 1" in workspace.wardrisk("promote", STUDY, "version=1")
