"""The workspace's DVC repository. This is the only module that imports DVC.

Two functions go beyond DVC's public calls, and tests/pipeline/test_runner.py fails if an upgrade breaks either:
`reproduce_here`, because DVC starts a new process for every stage, and `cached_file`, because it fetches only by path.
"""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo
from dvc.scm import SCMError

from wardrisk.errors import Busy, InputError, WardriskError

BUSY = "This workspace is busy with a DVC command. Try again when that has ended."
SECONDS_BETWEEN_RECORDS = 5  # rewriting dvc.lock takes longer than a small stage does


@contextmanager
def opened() -> Iterator[Repo]:
    """Open the repository, and turn DVC's errors into ours."""
    logging.getLogger("dvc").setLevel(logging.ERROR)
    programs, path = str(Path(sys.executable).parent), os.environ.get("PATH", "")
    if programs not in path.split(os.pathsep):  # for any stage that a user has added
        os.environ["PATH"] = os.pathsep.join([programs, path])
    try:
        # DVC would hash outputs on half of the cores, although nothing else runs meanwhile.
        with Repo(".", config={"core": {"checksum_jobs": os.cpu_count() or 1}}) as repo:
            yield repo
    except LockError:
        raise Busy(BUSY) from None
    except SCMError:
        raise InputError("The workspace is not in a git repository, which DVC needs. Run `git init` in it.") from None
    except DvcException as error:
        cause = error.__cause__
        if isinstance(cause, LockError):
            raise Busy(BUSY) from None
        if cause is not None and not isinstance(cause, DvcException):  # DVC wraps whatever a stage raises
            raise cause from cause.__cause__
        raise WardriskError(" ".join(f"DVC stopped: {error}. {cause or ''}".split())) from error


def reproduce_here(
    target: str, run: Callable[[str, list[Path]], None], done: Callable[[str, dict[str, Any]], None]
) -> None:
    """Do what `dvc repro TARGET` does, but call `run(stage, outputs)` in place of each `wardrisk stage` command.

    DVC still decides which stages are stale, caches their outputs and records them in dvc.lock.
    As each stage becomes up to date, `done(stage, entry)` is told what its entry in dvc.lock will be.
    """
    unrecorded: list[Any] = []
    recorded_at = time.monotonic()

    def record() -> None:
        nonlocal recorded_at
        if unrecorded:
            unrecorded[0].dvcfile.dump_stages(unrecorded, update_pipeline=False)
        unrecorded.clear()
        recorded_at = time.monotonic()

    def reproduce_stage(stage: Any, **options: Any) -> Any:
        name, _, study = stage.addressing.partition("@")
        if f"wardrisk stage {name} {study}" not in str(stage.cmd) or stage.frozen:
            if ran := stage.reproduce(**options):
                stage.dump(update_pipeline=False)
            return ran
        ran = stage.changed()
        if ran:
            run(name, [Path(out.fs_path) for out in stage.outs])
            stage.save()
            stage.commit(relink=stage.repo.cache.local.cache_types != ["reflink", "copy"])
            unrecorded.append(stage)
        done(name, {"deps": _hashes_of(stage.deps), "outs": _hashes_of(stage.outs)})
        if stage.addressing == target or time.monotonic() - recorded_at > SECONDS_BETWEEN_RECORDS:
            record()
        return stage if ran else None

    def reproduce_or_record(stage: Any, **options: Any) -> Any:
        try:
            return reproduce_stage(stage, **options)
        except BaseException:
            record()
            raise

    with opened() as repo:
        repo.reproduce(target, repro_fn=reproduce_or_record)


def _hashes_of(files: list[Any]) -> list[dict[str, str]]:
    return [
        {"path": file.def_path, "md5": file.hash_info.value} for file in sorted(files, key=lambda file: file.def_path)
    ]


def cached_file(repo: Repo, md5: str, pull: bool) -> Path | None:
    """Find a file by its hash in DVC's cache, or with `pull` in its default remote."""
    from dvc_data.hashfile.hash_info import HashInfo

    path = Path(repo.cache.local.oid_to_path(md5))
    if pull and not path.exists() and repo.config["core"].get("remote"):
        repo.cloud.pull([HashInfo("md5", md5)])
    return path if path.exists() else None
