import shutil
from dataclasses import replace

import pytest

from wardrisk.grid.experiment import run_grid
from wardrisk.outputs import Outputs


@pytest.fixture(scope="session")
def new_study(trained, tmp_path_factory):
    """A copy of a prepared study, and settings for a short grid with any changes."""

    def make(study="pressure_ulcer_paper", **changes):
        prepared, settings = trained(study, "source.admissions=25000", until="features")
        outputs = Outputs(study, tmp_path_factory.mktemp("grid"))
        shutil.copytree(prepared.cohort.parent, outputs.cohort.parent, ignore=shutil.ignore_patterns("tables", "true*"))
        return outputs, replace(settings, jobs=1, grid=replace(settings.grid, **{"splits": 3} | changes))

    return make


@pytest.fixture(scope="session")
def finished(new_study):
    """The outputs, settings and results of one short grid. They are shared: do not change them."""
    outputs, settings = new_study()
    return outputs, settings, run_grid(outputs, settings)


@pytest.fixture(scope="session")
def grid_bytes():
    def read(outputs):
        folder = outputs.cohort.with_name("grid")
        return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}

    return read
