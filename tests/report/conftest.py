import shutil
from functools import cache

import pytest

from tests.report.reading import table_rows
from wardrisk.outputs import Outputs
from wardrisk.report.study import write_report


class Report:
    """A private copy of a trained study's outputs, which a test may change before it writes the report."""

    def __init__(self, outputs, settings, folder):
        for part in ("data", "reports"):
            shutil.copytree(outputs.workspace / part, folder / part)
        self.outputs, self.settings = Outputs(outputs.study, folder), settings

    def write(self, external=None):
        write_report(self.outputs, self.settings, external)
        self.html = self.outputs.report.read_text(encoding="utf-8")
        self.files = {path.name: path.read_bytes() for path in self.outputs.figures.iterdir()}
        return self

    def table(self, name):
        return table_rows(self.files[f"{name}.csv"])


@pytest.fixture(scope="session")
def unwritten(trained, tmp_path_factory):
    return lambda *study: Report(*trained(*study), tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="session")
def report(unwritten):
    """A written report, shared between tests."""
    return cache(lambda *study: unwritten(*study).write())
