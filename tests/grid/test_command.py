import signal
import subprocess
import time

import psutil
import pytest

from wardrisk.outputs import Outputs

pytestmark = pytest.mark.slow
SMALL = ("source.admissions=25000", "grid.splits=16", "jobs=2", "tuning.batches=1", "tuning.batch_size=2")


def test_a_killed_grid_leaves_no_process_resumes_and_goes_stale(workspace, new_study, grid_bytes):
    from wardrisk.grid.experiment import run_grid

    outputs = Outputs("pressure_ulcer_paper", workspace.path)
    process = workspace.start("wardrisk", "grid", *SMALL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not list(outputs.scratch.glob("grid/*/*.npy")) and process.poll() is None:
        time.sleep(0.02)
    children = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGKILL)
    process.wait()

    printed = workspace.wardrisk("grid")
    assert not [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
    assert "Resuming the grid" in printed
    assert "optimistic" in printed
    undisturbed, settings = new_study(splits=16)
    run_grid(undisturbed, settings)
    assert grid_bytes(outputs) == grid_bytes(undisturbed)
    assert "the grid is up to date" in workspace.wardrisk("grid")
    assert "Networks by feature set" in outputs.report.read_text()

    workspace.wardrisk("run", "study=pressure_ulcer_paper", "grid.ess=5")
    assert "Networks by feature set" not in outputs.report.read_text()


@pytest.mark.parametrize(
    ("override", "cause"),
    [("study=cdiff_daily", "is daily"), ("grid.baselines=[forest]", "random_forest"), ("grid.splits=1", "grid.splits")],
)
def test_an_impossible_grid_is_refused_before_any_work(workspace, override, cause):
    assert cause in workspace.wardrisk("grid", override, exit_code=2)
    assert not (workspace / "data").exists()
