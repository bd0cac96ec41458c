"""wardrisk installed outside its checkout, into a clean environment."""

import os
import sys

import pytest

from tests.workspace import ROOT, SMALL, Workspace

pytestmark = pytest.mark.slow


def test_a_wheel_built_from_git_reaches_a_champion_and_a_ward_list(tmp_path):
    outside, pip = Workspace(tmp_path), tmp_path / "environment/bin/pip"
    outside.environment = {"PATH": f"{pip.parent}{os.pathsep}{os.defpath}", "PYTHONPATH": ""}
    outside.call(sys.executable, "-m", "venv", "environment")
    outside.call(pip, "wheel", "--quiet", "--no-deps", f"git+{ROOT.as_uri()}")
    (package,) = tmp_path.glob("wardrisk-*.whl")
    outside.call(pip, "install", "--quiet", "--no-compile", "--constraint", ROOT / "requirements.txt", package)

    outside.wardrisk("init", "Hôpital St Mary's [2027] (ward)")
    workspace = Workspace(tmp_path / "Hôpital St Mary's [2027] (ward)")
    workspace.environment = outside.environment
    workspace.call("make", "run", "STUDY=pressure_ulcer", f"ARGS={' '.join(SMALL)}")
    workspace.call("make", "promote", "STUDY=pressure_ulcer", "ARGS=force=true")
    workspace.call("make", "score", "STUDY=pressure_ulcer", "ARGS=out=list.csv")

    assert ",scored," in (workspace / "list.csv").read_text()
