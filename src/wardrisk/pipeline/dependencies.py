"""What each stage depends on besides its data: settings, source files, code and libraries.

DVC sees them as one file for each stage, which the stage `configure` writes.
"""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.errors import InputError
from wardrisk.features.groups import groups_of
from wardrisk.files import read_json, replacing, write_json
from wardrisk.outputs import Outputs
from wardrisk.pipeline.code import stage_code
from wardrisk.settings.database_url import is_database_url
from wardrisk.settings.settings import Settings

STAGES = ("tables", "cohort", "features", "tune", "train", "report")
# The cohort depends on every key of the study but these, so a new key errs on the side of running again.
AFTER_THE_COHORT = ("name", "title", "caveat", "features", "models", "alert_rate", "actions")

Dependencies = dict[str, dict[str, Any]]  # by stage


def dependencies_of(outputs: Outputs, settings: Settings) -> Dependencies:
    from wardrisk.sources.load import source_files

    everything = described(settings)
    study, recipes = everything["study"], everything["models"]
    source = _without(everything["source"], "path")  # files count by their content, wherever they are
    if is_database_url(path := everything["source"].get("path", "")):
        source["path"] = path
    cohort = _without(study, *AFTER_THE_COHORT)
    vocabulary = _vocabulary_files(settings)
    stages: Dependencies = {
        # Studies for which this entry is equal share one cleaning, so it must hold nothing of the study itself.
        "tables": {
            "source": source,
            "files": _hashes(source_files(settings.source), outputs),
            "vocabulary": _hashes(vocabulary, outputs),
        },
        "cohort": {
            "study": cohort,
            "tables": sorted(_feature_tables(settings)),  # a gap in one of them removes stays
            "wait": str(outcome_of(settings.study).wait(settings.source.delays)),
            "vocabulary": _hashes(vocabulary, outputs),
        },
        "features": {"study": _without(cohort, "split"), "features": sorted(study["features"])},
        "tune": {
            "models": [(name, _without(recipe, "title")) for name, recipe in recipes.items()],
            "tuning": everything["tuning"],
            "seed": settings.seed,
        },
        "train": {
            "models": recipes,
            "shifted_dates": source.get("shifted_dates"),  # without true dates there are no rows a day
            "folds": settings.tuning.folds,
            "seed": settings.seed,
            "study": {key: study[key] for key in ("alert_rate", "title", "caveat", "actions")},
        },
        "report": everything
        | {"source": source, "grid": _plain([settings.grid, *map(settings.models.get, settings.grid.baselines)])},
    }
    site_module = [source["module"]] if source.get("module") else []
    return {
        stage: values | {"code": stage_code(stage, site_module if stage == "tables" else _targets(values))}
        for stage, values in stages.items()
    }


def write_dependencies(outputs: Outputs, settings: Settings, dependencies: Dependencies) -> None:
    write_json(outputs.settings, settings)
    with replacing(outputs.stages) as folder:
        for stage, values in dependencies.items():
            write_json(folder / f"{stage}.json", values)


def described(settings: Settings) -> dict[str, Any]:
    """Return the settings that can bear on a study's results, as plain values."""
    everything = _without(_plain(settings), "jobs", "scheduler", "grid")
    return everything | {"models": {name: everything["models"][name] for name in settings.study.models}}


def _feature_tables(settings: Settings) -> set[str]:
    return {table for group in groups_of(settings.study) for table in group.tables}


def _plain(value: Any) -> Any:
    return json.loads(json.dumps(value, default=asdict))


def _without(values: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _targets(values: Any) -> list[str]:
    """Find the classes and modules that settings name by `_target_`, at any depth."""
    if isinstance(values, dict):
        own = [values["_target_"]] if isinstance(values.get("_target_"), str) else []
        return own + _targets(list(values.values()))
    return [name for value in values for name in _targets(value)] if isinstance(values, list | tuple) else []


def _vocabulary_files(settings: Settings) -> list[Path]:
    if settings.vocabulary and not Path(settings.vocabulary).is_dir():
        raise InputError(f"vocabulary is {settings.vocabulary!r}, which is not a folder. Correct the path.")
    return sorted(filter(Path.is_file, Path(settings.vocabulary).iterdir())) if settings.vocabulary else []


def _hashes(paths: list[Path], outputs: Outputs) -> list[tuple[str, str]]:
    """Hash files by content, reading only those that have been touched since any study last hashed them."""
    memory = outputs.scratch.parent / "hashes.json"
    known = read_json(memory) if memory.exists() else {}
    stamps = {str(path): _stamp_of(path) for path in paths}
    if touched := [name for name, stamp in stamps.items() if known.get(name, {}).get("stamp") != stamp]:
        with ThreadPoolExecutor(4) as threads:
            for name, found in zip(touched, threads.map(_hash_of, touched), strict=True):
                known[name] = {"stamp": stamps[name], "hash": found}
        write_json(memory, known)
    return [(path.name, known[str(path)]["hash"]) for path in paths]


def _stamp_of(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _hash_of(path: str) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, xxh3_128).hexdigest()
    except PermissionError:
        raise InputError(f"{path} cannot be read. Ask for permission to read it.") from None
