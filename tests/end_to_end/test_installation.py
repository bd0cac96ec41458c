"""wardrisk installed outside its checkout, into a clean environment."""

import os
import sys

import pytest

from tests.workspace import ROOT, SMALL, Workspace

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installation_reaches_a_champion_and_a_ward_list(kind, tmp_path):
    outside, pip = Workspace(tmp_path), tmp_path / "environment/bin/pip"
    outside.environment = {"PATH": f"{pip.parent}{os.pathsep}{os.defpath}", "PYTHONPATH": ""}
    outside.call(sys.executable, "-m", "venv", "environment")
    package = f"git+{ROOT.as_uri()}"
    if kind == "wheel":
        outside.call(pip, "wheel", "--quiet", "--no-deps", ROOT)
        (package,) = tmp_path.glob("wardrisk-*.whl")
    outside.call(pip, "install", "--quiet", "--no-compile", "--constraint", ROOT / "requirements.txt", package)

    outside.wardrisk("init", "Hôpital St Mary's [2027] (ward)")
    workspace = Workspace(tmp_path / "Hôpital St Mary's [2027] (ward)")
    workspace.environment = outside.environment
    printed = workspace.call("make", "demo", f"ARGS={' '.join(SMALL)}")

    assert printed.count("is now the champion") >= 2
    assert "HIGH" in (workspace / "scores/cdiff_daily/ward-list.html").read_text()
