"""Bring a study up to date through DVC."""

import logging
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dvc.dvcfile import Lockfile
from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo
from dvc.scm import SCMError
from dvc.stage.exceptions import StageCmdFailedError

from wardrisk.errors import Busy, InputError, WardriskError
from wardrisk.files import write_text
from wardrisk.outputs import Outputs
from wardrisk.pipeline.versions import locked
from wardrisk.pipeline.workspace import save_overrides, saved_overrides
from wardrisk.terminal import console

LOCK, LAST_LOCK = Path("dvc.lock"), Path(".wardrisk", "dvc.lock.last")
EMPTY_LOCK = "schema: '2.0'\nstages: {}\n"
CLAIMS = Path(".dvc", "tmp", "rwlock")


class StageFailed(WardriskError):
    """A stage has already said why."""


def reproduce(outputs: Outputs, overrides: list[str], stage: str) -> list[str]:
    """Save a study's overrides, run its stale stages up to `stage`, and name those that ran.

    If a stage refuses its input, a study that had outputs gets them back, with the overrides that made them.
    """
    _clear_up_after_a_crash(outputs)
    studies, before = saved_overrides(), locked(outputs)
    lock = LOCK.read_text(encoding="utf-8") if LOCK.exists() else EMPTY_LOCK
    write_text(LAST_LOCK, lock)
    if studies.get(outputs.study) != overrides:
        save_overrides(studies | {outputs.study: overrides})
    try:
        with opened() as repo:
            ran = repo.reproduce(f"{stage}@{outputs.study}")
    except StageFailed as failure:
        after = locked(outputs)
        newly_prepared = "features" in after and "features" not in before  # and so worth keeping, if too small to model
        if failure.exit_code == InputError.exit_code and not newly_prepared:
            save_overrides(studies)
            _restore(outputs, lock, [name for name, entry in before.items() if entry != after.get(name)])
        raise
    return [step.name.partition("@")[0] for step in ran if not step.always_changed]


@contextmanager
def opened() -> Iterator[Repo]:
    """Open the workspace's DVC repository, with its stages on this Python, and say its errors in our terms."""
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        with Repo(".") as repo:
            yield repo
    except LockError:
        raise Busy("This workspace is busy with a DVC command. Try again when that has ended.") from None
    except SCMError:
        raise InputError("The workspace is not in a git repository, which DVC needs. Run `git init` in it.") from None
    except DvcException as error:
        if isinstance(error.__cause__, StageCmdFailedError):
            raise _stage_failure(int(str(error.__cause__).split()[-1])) from None
        if isinstance(error.__cause__, OSError):
            raise error.__cause__ from None
        raise WardriskError(f"DVC stopped: {error}. {error.__cause__ or ''}") from error


def _stage_failure(exit_code: int) -> BaseException:
    if exit_code in (130, -signal.SIGINT):
        return KeyboardInterrupt()
    if exit_code not in (1, 2):
        return WardriskError("A stage was killed, perhaps for want of memory. The same command finishes the job.")
    failure = StageFailed()
    failure.exit_code = exit_code
    return failure


def _clear_up_after_a_crash(outputs: Outputs) -> None:
    """DVC writes its own files in place, so a kill or a full disk can leave one cut short."""
    shutil.rmtree(outputs.spill, ignore_errors=True)
    if CLAIMS.exists() and not CLAIMS.read_bytes().rstrip().endswith(b"}"):
        CLAIMS.unlink()
    if LAST_LOCK.exists() and LOCK.exists():
        with opened() as repo:
            try:
                whole = Lockfile(repo, str(LOCK.resolve())).load().get("stages") is not None
            except DvcException:
                whole = False
        if not whole and b"<<<<<<<" not in LOCK.read_bytes():  # a merge conflict is the user's to settle
            write_text(LOCK, LAST_LOCK.read_text(encoding="utf-8"))


def _restore(outputs: Outputs, lock: str, stages: list[str]) -> None:
    write_text(LOCK, lock)
    if stages := [f"{stage}@{outputs.study}" for stage in stages if stage != "configure"]:
        with opened() as repo:
            repo.checkout(stages, force=True, allow_missing=True)
    console.print("This command's overrides were not saved, and earlier outputs are as they were.")
