"""Bring a study up to date through DVC."""

import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo
from dvc.stage.exceptions import StageCmdFailedError

from wardrisk.errors import Busy, InputError, WardriskError
from wardrisk.files import write_text
from wardrisk.outputs import Outputs
from wardrisk.pipeline.versions import locked
from wardrisk.pipeline.workspace import save_overrides, saved_overrides
from wardrisk.terminal import console

LOCK = Path("dvc.lock")


class StageFailed(WardriskError):
    """A stage has already said why."""


def reproduce(outputs: Outputs, overrides: list[str], stage: str) -> list[str]:
    """Save a study's overrides, run its stale stages up to `stage`, and name those that ran.

    If a stage refuses its input, a study that had outputs gets them back, with the overrides that made them.
    """
    studies, before = saved_overrides(), locked(outputs)
    lock = LOCK.read_text(encoding="utf-8") if before else ""
    if studies.get(outputs.study) != overrides:
        save_overrides(studies | {outputs.study: overrides})
    try:
        with opened() as repo:
            ran = repo.reproduce(f"{stage}@{outputs.study}")
    except StageFailed as failure:
        made = locked(outputs).keys() - {"configure"}
        if failure.exit_code == InputError.exit_code and (before.keys() - {"configure"} or not made):
            save_overrides(studies)
            if before:
                _restore(outputs, lock, [name for name, entry in before.items() if entry != locked(outputs).get(name)])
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
    except DvcException as error:
        if isinstance(error.__cause__, StageCmdFailedError):
            failure = StageFailed()
            failure.exit_code = 2 if re.search(r"exited with 2$", str(error.__cause__)) else 1
            raise failure from None
        if isinstance(error.__cause__, OSError):
            raise error.__cause__ from None
        raise WardriskError(f"DVC stopped: {error}. {error.__cause__ or ''}") from error


def _restore(outputs: Outputs, lock: str, stages: list[str]) -> None:
    write_text(LOCK, lock)
    if stages := [f"{stage}@{outputs.study}" for stage in stages if stage != "configure"]:
        with opened() as repo:
            repo.checkout(stages, force=True, allow_missing=True)
        console.print("The study's earlier settings and outputs are back in place.")
