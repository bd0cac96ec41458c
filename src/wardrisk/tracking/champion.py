"""Reads a study's champion for the commands that run every morning."""

from dataclasses import dataclass
from typing import Any

import yaml

from wardrisk.errors import Refused
from wardrisk.outputs import Outputs
from wardrisk.tracking.lineage import CONFIG
from wardrisk.tracking.mlflow_database import champion_files
from wardrisk.ward.stored import StoredModel

ALIAS = "champion"
DATA = "data/wardrisk"  # within a logged model


@dataclass(frozen=True)
class RegisteredModel:
    version: int
    run_id: str
    stored: StoredModel
    trained_with: dict[str, Any]  # its settings


def read_champion(outputs: Outputs) -> RegisteredModel:
    """Loading MLflow takes over a second, so a champion in the workspace's own store is read without it."""
    if found := champion_files(outputs.store, outputs.study, ALIAS):
        stored = require_usable(StoredModel.read(found.model / DATA), outputs.study)
        return RegisteredModel(found.version, found.run_id, stored, yaml.safe_load((found.run / CONFIG).read_bytes()))

    from wardrisk.tracking.registry import Registry

    registry = Registry(outputs)
    version = registry.version()
    stored = registry.load_usable(version.run_id)
    return RegisteredModel(version.number, version.run_id, stored, registry.config(version.run_id))


def require_usable(stored: StoredModel, study: str) -> StoredModel:
    """Refuse a model that must not score the patients of this study."""
    facts = stored.facts
    if reason := facts.study.unusable_because:
        raise Refused(f"The model {facts.name} of {facts.study.name} must not score patients, as {reason}.")
    if facts.study.name != study:
        raise Refused(f"That model belongs to the study {facts.study.name}, not to {study}.")
    return stored
