"""A command stopped at any point leaves earlier outputs whole, and the same command then finishes the job."""

import random
import resource
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest

from tests.workspace import SMALL, Workspace, stop
from wardrisk.files import read_json

pytestmark = pytest.mark.slow
STUDY = "study=pressure_ulcer"
COMMANDS = {
    "run": ("run", STUDY, "source.seed=1"),
    "grid": ("grid", "study=pressure_ulcer_paper", "grid.splits=4", "jobs=1"),
    "promote": ("promote", STUDY, "model=network", "force=true"),
    "score": ("score", STUDY, "out=scores/list.csv"),
}
KILLS = {"run": 4, "grid": 2, "promote": 2, "score": 2}
SILENT = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def state(workspace):
    files = workspace.hashes("data", "reports", "scores")
    runs = workspace.runs("status = 'FINISHED'")
    return {
        "files": {name: content for name, content in files.items() if "/." not in name},
        "runs": sorted((run.info.run_name, run.data.tags["fingerprint"]) for run in runs),
        "champion": workspace.client().get_model_version_by_alias("pressure_ulcer", "champion").version,
    }


def assert_whole(workspace):
    for path in [*(workspace / "data").rglob("*"), *(workspace / "reports").rglob("*")]:
        if "/." not in str(path.relative_to(workspace.path)):
            {".parquet": pd.read_parquet, ".json": read_json}.get(path.suffix, str)(path)
    assert (workspace / "reports/pressure_ulcer/index.html").read_text().rstrip().endswith("</html>")
    assert workspace.client().get_model_version_by_alias("pressure_ulcer", "champion")


@pytest.fixture(scope="module")
def copy(new_workspace, tmp_path_factory):
    original = new_workspace()
    original.wardrisk("run", STUDY, *SMALL, "study.models=[logistic,network]")
    original.wardrisk("promote", STUDY, "model=logistic", "force=true")
    original.wardrisk("run", "study=pressure_ulcer_paper", *SMALL, "study.models=[braden]")
    return lambda: Workspace(shutil.copytree(original.path, tmp_path_factory.mktemp("copy") / "workspace"))


@pytest.fixture(scope="module")
def undisturbed(copy):
    results = {}
    for name, command in COMMANDS.items():
        workspace, start = copy(), time.monotonic()
        workspace.wardrisk(*command)
        results[name] = time.monotonic() - start, state(workspace)
    return results


@pytest.mark.parametrize(("name", "point"), [(name, point) for name, kills in KILLS.items() for point in range(kills)])
def test_a_kill_at_a_random_point(name, point, copy, undisturbed):
    workspace, (seconds, expected) = copy(), undisturbed[name]
    process = workspace.start("wardrisk", *COMMANDS[name], start_new_session=True, **SILENT)
    time.sleep(seconds * (point + random.Random(f"{name} {point}").random()) / KILLS[name])
    stop(process)
    assert_whole(workspace)

    workspace.wardrisk(*COMMANDS[name])

    assert state(workspace) == expected
    assert not workspace.runs("status = 'RUNNING'")


def test_ctrl_c_says_so_without_a_traceback(copy, undisturbed):
    workspace = copy()
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = workspace.start("wardrisk", *COMMANDS["run"], start_new_session=True, **pipe)
    next(line for line in process.stdout if line.endswith(": tune\n"))

    assert stop(process, signal.SIGINT) == 130
    assert "Traceback" not in process.stdout.read()
    workspace.wardrisk(*COMMANDS["run"])
    assert state(workspace) == undisturbed["run"][1]


@pytest.mark.parametrize("room", [0, 300_000])
def test_a_disk_that_refuses_writes(room, copy, undisturbed):
    workspace = copy()
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    process = workspace.start("wardrisk", *COMMANDS["run"], preexec_fn=limit_file_size, **pipe)
    printed = process.communicate()[0]

    assert (process.returncode, "Traceback" in printed) == (1, False), printed
    assert_whole(workspace)
    workspace.wardrisk(*COMMANDS["run"])
    assert state(workspace) == undisturbed["run"][1]


@pytest.mark.parametrize("share", [0, 0.8])
def test_dvcs_own_files_cut_short(share, copy, undisturbed):
    workspace = copy()
    lock = (workspace / "dvc.lock").read_bytes()
    (workspace / ".wardrisk/dvc.lock.last").write_bytes(lock)
    (workspace / "dvc.lock").write_bytes(lock[: int(share * len(lock))])
    (workspace / ".dvc/tmp/rwlock").write_text('{"write": {"da')

    workspace.wardrisk(*COMMANDS["run"])

    assert state(workspace) == undisturbed["run"][1]
