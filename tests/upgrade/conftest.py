import shutil
import tarfile
from pathlib import Path

import pytest

from tests.workspace import Workspace


@pytest.fixture(scope="session")
def _unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("released.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "workspace"


@pytest.fixture
def released(_unpacked, tmp_path):
    """A workspace as release 0.1.0 left it: trained, promoted, scored and monitored."""
    workspace = Workspace(shutil.copytree(_unpacked, tmp_path / "workspace"))
    workspace.call("git", "init", "--quiet")
    return workspace


@pytest.fixture
def released_files(_unpacked, tmp_path, monkeypatch):
    """That workspace without its data, as the current folder."""
    bulky = shutil.ignore_patterns("data", "extract", "mlruns", "reports", "cache")
    workspace = Workspace(shutil.copytree(_unpacked, tmp_path / "workspace", ignore=bulky))
    monkeypatch.chdir(workspace.path)
    return workspace
