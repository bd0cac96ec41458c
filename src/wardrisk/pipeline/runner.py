"""Bring a study up to date. DVC decides which stages are stale, and they run in this process, on one set of imports."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

from wardrisk.errors import InputError
from wardrisk.files import read_json, read_typed, replacing, write_json, write_text
from wardrisk.outputs import Outputs
from wardrisk.pipeline.dependencies import STAGES, Dependencies, dependencies_of, write_dependencies
from wardrisk.pipeline.params import INHERITED, PARAMS, SavedStudy, save_studies, saved_studies
from wardrisk.pipeline.stages import stage_module
from wardrisk.pipeline.stages.track import LOGGED_STAGES
from wardrisk.pipeline.tracker import tracking
from wardrisk.pipeline.versions import file_md5, lineage, lock_entries, locked
from wardrisk.pipeline.workspace import TEMPLATE, workspace_lock
from wardrisk.settings.settings import Settings
from wardrisk.sources.databases.snapshots import holds_snapshot
from wardrisk.terminal import console

LOCK, LAST_LOCK = Path("dvc.lock"), Path(".wardrisk", "dvc.lock.last")
EMPTY_LOCK = "schema: '2.0'\nstages: {}\n"
CLAIMS = Path(".dvc", "tmp", "rwlock")


def reproduce(outputs: Outputs, settings: Settings, saved: SavedStudy, until: str) -> list[str]:
    """Save a study's settings, run its stale stages up to `until`, and name those that ran.

    If a stage refuses its input, the study gets back its earlier outputs, and the settings that made them.
    """
    with workspace_lock("stage", wait=-1):  # a stage that plain DVC started can outlive it
        _clear_up_after_a_crash(outputs)
        dependencies = dependencies_of(outputs, settings)
        studies, last_checked = saved_studies(), outputs.scratch / "checked.json"
        checked = read_json(last_checked) if last_checked.exists() else {}
        is_unchanged = checked.get(until) == _state(outputs, settings, dependencies, until)
        # A pipeline that the user has edited may have stages of their own, which only DVC can judge.
        is_as_shipped = Path("dvc.yaml").read_bytes() == (TEMPLATE / "dvc.yaml").read_bytes()
        if is_unchanged and is_as_shipped and studies.get(outputs.study) == saved:
            return []
        ran = _run_stale_stages(outputs, settings, dependencies, _with_study(studies, outputs.study, saved), until)
        reached = STAGES[: STAGES.index(until) + 1]
        write_json(last_checked, checked | {stage: _state(outputs, settings, dependencies, stage) for stage in reached})
        return ran


def run_stage(stage: str, outputs: Outputs) -> None:
    """Run one stage, with the settings that `configure` wrote."""
    settings = read_typed(outputs.settings, Settings)
    # A study's own snapshot of a database comes before another study's, which may have been taken on another day.
    may_share = stage == "tables" and not holds_snapshot(outputs.snapshot, settings.source)
    if may_share and (other := _copy_tables_of_another_study(outputs)):
        console.print(f"{outputs.study}: the tables are those already cleaned for {other}")
        return
    print(f"{outputs.study}: {stage}", flush=True)
    import_module(stage_module(stage)).run(outputs, settings)


class EarlierFiles:
    """Files as they were before a run. Every write is a rename, so a hard link keeps the old content at no cost."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kept: dict[Path, Path] = {}

    def keep(self, paths: list[Path]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            self.kept[path] = copy = self.folder / str(len(self.kept))
            if path.is_dir():
                shutil.copytree(path, copy, copy_function=_link_or_copy)
            elif path.exists():
                _link_or_copy(path, copy)

    def put_back(self) -> None:
        for path, copy in self.kept.items():
            if copy.exists():
                with replacing(path) as scratch:
                    shutil.move(copy, scratch)


def _link_or_copy(source: str | Path, copy: str | Path) -> None:
    try:
        os.link(source, copy)
    except OSError:  # data/ may be on a disk of its own
        shutil.copy2(source, copy)


def _run_stale_stages(
    outputs: Outputs, settings: Settings, dependencies: Dependencies, studies: dict[str, SavedStudy], until: str
) -> list[str]:
    from wardrisk.pipeline.dvc_repo import reproduce_here

    ran: list[str] = []
    earlier, entries = EarlierFiles(_earlier_folder(outputs)), locked(outputs)
    was_prepared = "features" in entries

    def run(stage: str, stage_outputs: list[Path]) -> None:
        earlier.keep(stage_outputs)
        if stage == "configure":
            write_dependencies(outputs, settings, dependencies)
        else:
            if until in LOGGED_STAGES and stage != "tables":  # cleaning keeps every core busy
                tracker.start()
            run_stage(stage, outputs)
            ran.append(stage)

    def done(stage: str, entry: dict[str, Any]) -> None:
        entries[stage] = entry
        if stage in LOGGED_STAGES and ran:
            tracker.log(stage, lineage(outputs, settings, stage, entries))

    lock = LOCK.read_text(encoding="utf-8") if LOCK.exists() else EMPTY_LOCK
    write_text(LAST_LOCK, lock)
    try:
        earlier.keep([PARAMS, INHERITED, outputs.settings])
        if studies != saved_studies():
            save_studies(studies)
        with tracking(outputs.study) as tracker:
            reproduce_here(f"{until}@{outputs.study}", run, done)
    except InputError:
        if was_prepared or "features" not in ran:  # a first cohort is worth keeping, even if it is too small to model
            earlier.put_back()
            write_text(LOCK, lock)
            console.print("This command's overrides were not saved, and earlier outputs are as they were.")
        raise
    finally:
        shutil.rmtree(earlier.folder, ignore_errors=True)
    return ran


def _earlier_folder(outputs: Outputs) -> Path:
    return outputs.spill.with_name(f"{outputs.study}.earlier")


def _with_study(studies: dict[str, SavedStudy], name: str, saved: SavedStudy) -> dict[str, SavedStudy]:
    """Add a study, and drop any that was neither run nor changed, whose missing outputs would fail `dvc checkout`."""
    has_run = {stage.partition("@")[2] for stage in lock_entries(Path())}

    def is_in_use(other: str, study: SavedStudy) -> bool:
        has_own_files = study.choices not in ({"study": other}, {"study": other, "source": "simulator"})
        return other in has_run or has_own_files or bool(study.chosen or study.removed)

    return {
        other: study for other, study in (studies | {name: saved}).items() if other == name or is_in_use(other, study)
    }


def _state(outputs: Outputs, settings: Settings, dependencies: Dependencies, until: str) -> str:
    """Sum up all that DVC would look at. While this is as it was after a run, DVC need not even be loaded."""
    entries = [locked(outputs).get(stage, {}) for stage in ("configure", *STAGES[: STAGES.index(until) + 1])]
    paths = {Path(file["path"]) for entry in entries for file in (*entry.get("deps", []), *entry.get("outs", []))}
    files = sorted({file for path in paths for file in (path, *path.rglob("*")) if file.is_file()})
    stamps = [(str(file), (status := file.stat()).st_ino, status.st_size, status.st_mtime_ns) for file in files]
    pipeline = Path("dvc.yaml").read_text(encoding="utf-8"), Path(".dvc/cache").exists(), outputs.settings.exists()
    return hashlib.sha256(
        json.dumps([settings, dependencies, entries, stamps, pipeline], default=asdict).encode()
    ).hexdigest()


def _copy_tables_of_another_study(outputs: Outputs) -> str | None:
    """If another study cleaned the same records in the same way, take its tables from DVC's cache, and name it."""
    from wardrisk.pipeline.fetch import NotCached, fetch

    inputs = [file_md5(outputs.stages / "tables.json")]
    for name, entry in lock_entries(outputs.workspace).items():
        stage, _, other = name.partition("@")
        if stage == "tables" and other != outputs.study and [dep.get("md5") for dep in entry.get("deps", [])] == inputs:
            theirs, ours = Outputs(other).tables.parent, outputs.tables.parent
            with suppress(NotCached):
                fetch({ours / Path(out["path"]).relative_to(theirs): out["md5"] for out in entry["outs"]}, pull=False)
                return other
    return None


def _clear_up_after_a_crash(outputs: Outputs) -> None:
    """DVC writes its own files in place, so a kill or a full disk can leave one cut short."""
    for folder in (outputs.spill, _earlier_folder(outputs)):
        shutil.rmtree(folder, ignore_errors=True)
    if CLAIMS.exists() and not CLAIMS.read_bytes().rstrip().endswith(b"}"):
        CLAIMS.unlink()
    # A lock file with a merge conflict is left for the user to settle.
    if LAST_LOCK.exists() and LOCK.exists() and b"<<<<<<<" not in LOCK.read_bytes():
        try:
            lock_entries(outputs.workspace)
        except InputError:
            write_text(LOCK, LAST_LOCK.read_text(encoding="utf-8"))
