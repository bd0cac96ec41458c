"""What dvc.lock says a study's outputs are, and so which MLflow run they belong to."""

import hashlib
import json
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from wardrisk.errors import InputError
from wardrisk.outputs import Outputs
from wardrisk.pipeline.code import code_hash
from wardrisk.pipeline.dependencies import STAGES, described
from wardrisk.settings.settings import Settings
from wardrisk.sources.schema import read_provenance
from wardrisk.tracking.lineage import Lineage

VERSIONED = {
    "tables": "dataset",
    "cohort.parquet": "cohort",
    "split.parquet": "split",
    "split.json": "split_summary",
    "features.parquet": "features",
    "vocabulary": "vocabulary",
    "predictions.parquet": "predictions",
}


def lock_entries(workspace: Path) -> dict[str, Any]:
    """Return every entry of dvc.lock, by the stage's full name."""
    path = workspace / "dvc.lock"
    return _parsed_lock(path.read_bytes()) if path.exists() else {}


@lru_cache(maxsize=1)
def _parsed_lock(text: bytes) -> dict[str, Any]:
    try:
        stages = dict(yaml.load(text, yaml.CSafeLoader)["stages"])
        files = [file for entry in stages.values() for kind in ("deps", "outs") for file in entry.get(kind, [])]
        is_whole = all("cmd" in entry for entry in stages.values()) and all(file["path"] for file in files)
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        is_whole = False
    if not is_whole or not text.endswith(b"\n"):
        raise InputError("dvc.lock cannot be read. Settle any merge conflict in it, then run the study again.")
    return stages


def locked(outputs: Outputs) -> dict[str, Any]:
    """Return the study's entries in dvc.lock, by stage."""
    entries = lock_entries(outputs.workspace).items()
    return {name.partition("@")[0]: entry for name, entry in entries if name.partition("@")[2] == outputs.study}


def file_md5(path: Path) -> str:
    """Hash a file as DVC does."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def fingerprint(outputs: Outputs, stage: str, entries: dict[str, Any] | None = None) -> str:
    """Hash a stage's inputs and settings, and those of the stages before it, as they were last run."""
    entries, stages = entries or locked(outputs), STAGES[: STAGES.index(stage) + 1]
    if not entries.keys() >= set(stages):
        raise InputError(
            f"Study {outputs.study} has not got as far as {stage}. Run `wardrisk run study={outputs.study}`."
        )
    hashes = [[dep["md5"] for dep in entries[name]["deps"]] for name in stages]
    return hashlib.sha256(json.dumps(hashes).encode()).hexdigest()[:16]


def data_hashes(outputs: Outputs, trained: bool = False, entries: dict[str, Any] | None = None) -> dict[str, str]:
    entries = entries or locked(outputs)
    stages = ["tables", "cohort", "features", *(["train"] if trained else [])]
    hashes = {Path(out["path"]).name: out["md5"] for name in stages if name in entries for out in entries[name]["outs"]}
    return {label: hashes[name] for name, label in VERSIONED.items() if name in hashes}


def lineage(outputs: Outputs, settings: Settings, stage: str, entries: dict[str, Any] | None = None) -> Lineage:
    return Lineage(
        fingerprint=fingerprint(outputs, stage, entries),
        config=described(settings),
        code_version=code_version(),
        hashes=data_hashes(outputs, stage in ("train", "report"), entries),
        synthetic=read_provenance(outputs.tables).synthetic,
        earlier={name: fingerprint(outputs, name, entries) for name in STAGES[: STAGES.index(stage)]},
    )


def lineage_of_training(outputs: Outputs, settings: Settings) -> Lineage:
    """Return the lineage of a training that has just ended, from the entry that DVC is about to put in dvc.lock."""
    entries = locked(outputs)
    made = {out["path"]: out["md5"] for name in STAGES[: STAGES.index("train")] for out in entries[name]["outs"]}
    declared = yaml.safe_load((outputs.workspace / "dvc.yaml").read_bytes())["stages"]["train"]["do"]["deps"]
    paths = sorted(path.replace("${key}", outputs.study) for path in declared)
    entry = {
        "deps": [{"md5": made.get(path) or file_md5(outputs.workspace / path)} for path in paths],
        "outs": [{"path": outputs.predictions.name, "md5": file_md5(outputs.predictions)}],
    }
    return lineage(outputs, settings, "train", entries | {"train": entry})


@cache
def code_version() -> str:
    return f"{version('wardrisk')}+{code_hash()}"
