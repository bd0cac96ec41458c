"""Two clones that share a real MLflow server on PostgreSQL, Optuna's storage and a DVC remote."""

import pytest
import sqlalchemy

from tests.postgres import postgres_server
from tests.workspace import SMALL, Workspace, free_port

pytestmark = pytest.mark.slow
STUDY = "study=pressure_ulcer"


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as url:
        yield url.replace("postgresql:", "postgresql+psycopg2:")


@pytest.fixture(scope="module")
def team(postgres, new_workspace):
    host, port = new_workspace("server"), free_port()
    host.environment["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    command = f"mlflow server --backend-store-uri {postgres} --artifacts-destination artifacts --workers 1"
    with host.serving(*command.split(), "--host", "127.0.0.1", "--port", port, port=port) as address:
        yield {"MLFLOW_TRACKING_URI": address, "WARDRISK_OPTUNA_STORAGE": postgres}


def test_a_second_clone_pulls_the_data_scores_and_reproduces_an_earlier_version(team, postgres, workspace, tmp_path):
    first = workspace
    first.environment |= team
    first.call("dvc", "remote", "add", "--default", "shared", tmp_path / "remote")
    first.wardrisk("run", STUDY, *SMALL, "study.models=[logistic]")
    first.wardrisk("promote", STUDY, "force=true")
    first.call("dvc", "push")
    promoted = first.hashes("data/pressure_ulcer")
    first.wardrisk("run", STUDY, "source.seed=1")
    first.call("dvc", "push")
    first.commit()

    first.call("git", "clone", "--quiet", ".", tmp_path / "second")
    second = Workspace(tmp_path / "second")
    second.environment |= team
    second.call("dvc", "pull", "--allow-missing")
    runs = len(second.runs())

    assert second.hashes("data/pressure_ulcer") == first.hashes("data/pressure_ulcer") != promoted
    assert "nothing was run again" in second.wardrisk("run", STUDY)
    assert len(second.runs()) == runs
    assert "with version 1" in second.wardrisk("score", STUDY, "out=list.csv")

    del second.environment["WARDRISK_OPTUNA_STORAGE"]  # so that it tunes again too
    assert "byte for byte" in second.wardrisk("reproduce", STUDY, "version=1")
    fetched = {
        name.replace(".reproduced", ""): content
        for name, content in second.hashes("data/pressure_ulcer.reproduced").items()
    }
    assert fetched.items() <= promoted.items()
    assert {"data/pressure_ulcer/split.parquet", "data/pressure_ulcer/tables/admissions.parquet"} <= fetched.keys()

    assert not (first / "mlruns").exists()
    with sqlalchemy.create_engine(postgres, poolclass=sqlalchemy.NullPool).connect() as database:
        assert database.scalar(sqlalchemy.text("SELECT count(*) FROM optuna.trials")) == len(
            first.runs("tags.kind = 'trial'")
        )
