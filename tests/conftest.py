import os
from functools import cache
from importlib import import_module
from pathlib import Path

import joblib
import pytest
from filelock import FileLock

from tests.hospital import CONF, Hospital
from tests.workspace import Workspace
from wardrisk.commands.compose import compose_settings
from wardrisk.commands.init import write_workspace
from wardrisk.commands.overrides import parsed
from wardrisk.files import write_json
from wardrisk.outputs import Outputs
from wardrisk.pipeline.stages import stage_module
from wardrisk.ward.stored import StoredModel

STAGES = ("tables", "cohort", "features", "tune", "train")


@pytest.fixture(scope="session", autouse=True)
def _own_environment():
    """Keep the tests out of any store that the developer's environment names, and their `make` free of ours."""
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "WARDRISK_OPTUNA_STORAGE", "MAKEFLAGS", "ARGS"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def test_data():
    """The folder of public data sets, which are not part of the project."""
    folder = os.environ.get("WARDRISK_TEST_DATA")
    if not folder:
        pytest.skip("WARDRISK_TEST_DATA does not name the folder of public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def trained(tmp_path_factory, worker_id):
    """Run a study's stages in this process, without DVC or MLflow, and return its outputs and settings.

    The source is a small simulated hospital unless an override names another. Results are shared: do not change them.
    """
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent  # so that parallel workers train each study only once

    @cache
    def run(study, *overrides, until="train"):
        given = parsed(list(overrides))
        small = {} if "source" in given else {"source.admissions": "12000"}
        quick = {"tuning.batches": "1", "tuning.batch_size": "3", "tuning.folds": "3"}
        settings = compose_settings(study, {"study": study} | small | quick | given, CONF)
        folder = shared / f"{study}-{joblib.hash((overrides, until))}"
        outputs, finished = Outputs(study, folder), folder.with_suffix(".finished")
        with FileLock(folder.with_suffix(".lock")):
            if not finished.exists():
                write_json(outputs.settings, settings)
                for stage in STAGES[: STAGES.index(until) + 1]:
                    import_module(stage_module(stage)).run(outputs, settings)
                finished.touch()
        return outputs, settings

    return run


@pytest.fixture
def hospital(tmp_path):
    return Hospital(tmp_path)


@pytest.fixture(scope="session")
def stored(trained):
    """A model as the registry would hold it."""

    def load(study, model, *overrides):
        return StoredModel.of(*trained(study, *overrides), model, {"split": "its own"}, "test")

    return load


@pytest.fixture(scope="session")
def new_workspace(tmp_path_factory):
    def make(name="workspace"):
        path = tmp_path_factory.mktemp("workspace") / name
        write_workspace(path)
        return Workspace(path)

    return make


@pytest.fixture
def workspace(new_workspace):
    return new_workspace()
