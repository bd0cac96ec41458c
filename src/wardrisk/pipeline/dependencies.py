"""What each stage depends on besides its data: settings, source files and code. DVC sees them as one file a stage."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.errors import InputError
from wardrisk.files import read_json, replacing, write_json
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings

PACKAGE = Path(__file__).parents[1]
FITTING = ("features/matrix.py", "features/steps.py", "features/variables.py", "models", "evaluation", "training")
CODE = {
    "tables": ("sources", "simulator"),
    "cohort": ("cohort", "vocabulary"),
    "features": ("cohort", "vocabulary", "features"),
    "tune": (*FITTING, "tracking/tuning.py"),
    "train": FITTING,
    "report": ("report", "cohort", "evaluation", "features", "grid", "models", "training", "vocabulary"),
}
EVERY_STAGE = ("settings", "database.py", "files.py", "sources/schema.py", "sources/span.py")
AFTER_THE_COHORT = ("name", "title", "caveat", "features", "models", "alert_rate", "actions")


def write_dependencies(outputs: Outputs, settings: Settings) -> None:
    from wardrisk.sources.load import source_files

    everything = described(settings)
    study, source = everything["study"], everything["source"]
    cohort = _without(study, *AFTER_THE_COHORT)
    recipes = everything["models"]
    grid = [settings.grid, *map(settings.models.get, settings.grid.baselines)]
    stages = {
        "tables": {"source": _without(source, "path"), "files": _hashes(source_files(settings.source), outputs)},
        "cohort": {
            "study": cohort,
            "wait": str(outcome_of(settings.study).wait(settings.source.delays)),
            "vocabulary": _hashes(_vocabulary_files(settings), outputs),
        },
        "features": {"study": _without(cohort, "split"), "features": sorted(study["features"])},
        "tune": {
            "models": [(name, _without(recipe, "title")) for name, recipe in recipes.items()],
            "tuning": everything["tuning"],
            "seed": settings.seed,
        },
        "train": {
            "models": recipes,
            "folds": settings.tuning.folds,
            "seed": settings.seed,
            "study": {key: study[key] for key in ("alert_rate", "title", "caveat")},
        },
        "report": everything | {"source": _without(source, "path"), "grid": grid},
    }
    write_json(outputs.settings, settings)
    with replacing(outputs.stages) as folder:
        for stage, values in stages.items():
            write_json(folder / f"{stage}.json", values | {"code": code_hash(stage)})


def described(settings: Settings) -> dict[str, Any]:
    """The settings that can bear on a study's results, as plain values."""
    everything = _without(json.loads(json.dumps(asdict(settings))), "jobs", "scheduler", "grid")
    return everything | {"models": {name: everything["models"][name] for name in settings.study.models}}


def code_hash(stage: str | None = None) -> str:
    """Hash the code and data files that a stage runs, or the whole package."""
    parts = (*CODE[stage], *EVERY_STAGE, f"pipeline/stages/{stage}.py") if stage else (".",)
    digest = hashlib.sha256()
    for part in map(PACKAGE.joinpath, parts):
        for path in sorted(part.rglob("*")) if part.is_dir() else [part]:
            if path.is_file() and not {"__pycache__", "workspace"} & set(path.relative_to(PACKAGE).parts):
                digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _without(values: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _vocabulary_files(settings: Settings) -> list[Path]:
    if settings.vocabulary and not Path(settings.vocabulary).is_dir():
        raise InputError(f"vocabulary is {settings.vocabulary!r}, which is not a folder. Correct the path.")
    return sorted(filter(Path.is_file, Path(settings.vocabulary).iterdir())) if settings.vocabulary else []


def _hashes(paths: list[Path], outputs: Outputs) -> list[tuple[str, str]]:
    """Hash files by content, reading only those that have been touched since they were last hashed."""
    memory = outputs.scratch / "hashes.json"
    known = read_json(memory) if memory.exists() else {}
    hashes = []
    for path in paths:
        status = path.stat()
        stamp = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if known.get(str(path), {}).get("stamp") != stamp:
            try:
                with path.open("rb") as file:
                    known[str(path)] = {"stamp": stamp, "hash": hashlib.file_digest(file, "sha256").hexdigest()}
            except PermissionError:
                raise InputError(f"{path} cannot be read. Ask for permission to read it.") from None
        hashes.append((path.name, known[str(path)]["hash"]))
    write_json(memory, known)
    return hashes
