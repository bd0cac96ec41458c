"""What dvc.lock says a study's outputs are, and so which MLflow run they belong to."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from typing import Any

import yaml

from wardrisk.errors import InputError
from wardrisk.outputs import Outputs
from wardrisk.pipeline.dependencies import code_hash, described
from wardrisk.settings.settings import Settings
from wardrisk.sources.schema import read_provenance
from wardrisk.tracking.lineage import Lineage

VERSIONED = {
    "tables": "dataset",
    "cohort.parquet": "cohort",
    "split.parquet": "split",
    "features.parquet": "features",
    "vocabulary": "vocabulary",
    "predictions.parquet": "predictions",
}


def locked(outputs: Outputs) -> dict[str, Any]:
    """The entries of dvc.lock for the study, by stage."""
    path = outputs.workspace / "dvc.lock"
    try:
        stages = dict(yaml.load(path.read_bytes(), yaml.CSafeLoader)["stages"]) if path.exists() else {}
    except (yaml.YAMLError, KeyError, TypeError):
        raise InputError(
            "dvc.lock cannot be read. Settle any merge conflict in it, then run the study again."
        ) from None
    return {name.partition("@")[0]: entry for name, entry in stages.items() if name.partition("@")[2] == outputs.study}


def fingerprint(outputs: Outputs, stage: str) -> str:
    """Hash a stage's inputs and settings, and those of the stages before it, as last run."""
    entries = locked(outputs)
    if stage not in entries:
        raise InputError(
            f"Study {outputs.study} has not got as far as {stage}. Run `wardrisk run study={outputs.study}`."
        )
    stages = ["tables", "cohort", "features", "tune", "train", "report"]
    hashes = [[dep["md5"] for dep in entries[name]["deps"]] for name in stages[: stages.index(stage) + 1]]
    return hashlib.sha256(json.dumps(hashes).encode()).hexdigest()[:16]


def data_hashes(outputs: Outputs, trained: bool = False) -> dict[str, str]:
    entries = locked(outputs)
    stages = ["tables", "cohort", "features", *(["train"] if trained else [])]
    hashes = {
        out["path"].rpartition("/")[2]: out["md5"]
        for name in stages
        if name in entries
        for out in entries[name]["outs"]
    }
    return {label: hashes[name] for name, label in VERSIONED.items() if name in hashes}


def lineage(outputs: Outputs, settings: Settings, stage: str) -> Lineage:
    return Lineage(
        fingerprint=fingerprint(outputs, stage),
        config=described(settings),
        code_version=code_version(),
        hashes=data_hashes(outputs, trained=stage in ("train", "report")),
        synthetic=read_provenance(outputs.tables).synthetic,
    )


@cache
def code_version() -> str:
    return f"{version('wardrisk')}+{code_hash()}"
