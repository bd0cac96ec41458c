"""The registered model named after a study: its versions, and the alias `champion`."""

import getpass
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import yaml
from mlflow.artifacts import download_artifacts
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from wardrisk.errors import InputError, Refused
from wardrisk.outputs import Outputs
from wardrisk.tracking.champion import ALIAS, DATA, require_usable
from wardrisk.tracking.lineage import CONFIG
from wardrisk.tracking.store import Store
from wardrisk.ward.card import model_card
from wardrisk.ward.stored import ChosenThreshold, StoredModel

LONGEST_TEXT = 5000  # of a tag or a description
CHOSEN_THRESHOLD = "chosen_threshold"  # the tag of a run that has only a threshold, for the model of its `of_run`
NOT_FOUND = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


@dataclass(frozen=True)
class Version:
    number: int
    run_id: str
    synthetic: bool
    was_champion: bool

    @classmethod
    def of(cls, version: ModelVersion) -> Self:
        return cls(
            int(version.version),
            version.run_id or "",
            version.tags.get("synthetic") == "true",
            "promoted_at" in version.tags,
        )


class Registry:
    def __init__(self, outputs: Outputs) -> None:
        self.name = outputs.study
        self.store = Store(outputs.store, self.name)
        self.client = self.store.client

    def champion(self) -> Version | None:
        try:
            return Version.of(self.client.get_model_version_by_alias(self.name, ALIAS))
        except MlflowException as error:
            if error.error_code in NOT_FOUND:
                return None
            raise

    def versions(self) -> dict[int, Version]:
        found = map(Version.of, self.client.search_model_versions(f"name = '{self.name}'"))
        return {version.number: version for version in found}

    def version(self, number: int | None = None) -> Version:
        """Return a version by its number, or else the champion."""
        if number is None:
            if champion := self.champion():
                return champion
            others = ", ".join(model.name for model in self.client.search_registered_models() if ALIAS in model.aliases)
            raise InputError(
                f"Study {self.name} has no champion. Run `wardrisk promote study={self.name}`"
                + (f", or name a study that has one: {others}." if others else ".")
            )
        versions = self.versions()
        if number not in versions:
            listed = ", ".join(map(str, sorted(versions))) or "none"
            raise InputError(f"The model {self.name} has no version {number}. Its versions are: {listed}.")
        return versions[number]

    def run(self, run_id: str) -> Run:
        try:
            return self.client.get_run(run_id)
        except MlflowException as error:
            if error.error_code in NOT_FOUND:
                raise InputError(f"There is no run {run_id!r}. Copy a model run's ID from the MLflow UI.") from None
            raise

    def load(self, run_id: str) -> StoredModel:
        """Read a run's model from its data files. Its bundled code is never run."""
        run = self.run(run_id)
        if run.info.status != "FINISHED":
            raise Refused(f"The run {run.info.run_name!r} did not finish ({run.info.status}). Run the study again.")
        if run.data.tags.get("stored") != "true":
            raise Refused(
                f"The run {run.info.run_name!r} holds no stored model. Only logistic regressions, networks and boosted "
                "trees are stored as data; the other models are for comparison."
            )
        if chosen := run.data.tags.get(CHOSEN_THRESHOLD):
            from wardrisk.ward.thresholds import with_threshold  # its imports would slow down every `score`

            return with_threshold(self.load(run.data.tags["of_run"]), ChosenThreshold(**json.loads(chosen)), None)
        with TemporaryDirectory() as scratch:
            return StoredModel.read(Path(download_artifacts(f"{self._location(run)}/{DATA}", dst_path=scratch)))

    def origin(self, run_id: str) -> str:
        """Return the run that trained a model, which a recalibration or a new threshold leaves behind."""
        while earlier := self.run(run_id).data.tags.get("of_run"):
            run_id = earlier
        return run_id

    def load_usable(self, run_id: str) -> StoredModel:
        return require_usable(self.load(run_id), self.name)

    def config(self, run_id: str) -> dict[str, Any]:
        with TemporaryDirectory() as scratch:
            return yaml.safe_load(Path(self.client.download_artifacts(run_id, CONFIG, scratch)).read_bytes())

    def register(self, run_id: str, stored: StoredModel) -> Version:
        """Return the run's version, making it if there is none."""
        for version in self.versions().values():
            if version.run_id == run_id:
                return version
        try:
            self.client.create_registered_model(self.name, description=f"Risk of: {stored.facts.study.title}")
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        run = self.run(run_id)
        model_id = _model_id(run)
        source = f"models:/{model_id}" if model_id else self._location(run)
        tags, card = _tags(stored), model_card(stored.facts)[:LONGEST_TEXT]
        created = self.client.create_model_version(self.name, source, run_id, tags, description=card, model_id=model_id)
        return Version.of(created)

    def describe(self, version: Version, stored: StoredModel) -> None:
        """Give a version that was registered in MLflow's UI the tags and the card that `register` gives."""
        found = self.client.get_model_version(self.name, str(version.number))
        for key, value in _tags(stored).items():
            if key not in found.tags:
                self.client.set_model_version_tag(self.name, found.version, key, value)
        if not found.description:
            self.client.update_model_version(self.name, found.version, model_card(stored.facts)[:LONGEST_TEXT])

    def set_champion(self, version: Version, replaced: Version | None, reasons: Mapping[str, str]) -> None:
        """Record who made a version the champion, when and why. The alias moves last, so it never lacks that record."""
        record = {
            "promoted_at": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            "promoted_by": getpass.getuser(),
            "replaced_version": str(replaced.number) if replaced else "none",
            **reasons,
        }
        for key, value in record.items():
            self.client.set_model_version_tag(self.name, str(version.number), key, value[:LONGEST_TEXT])
        self.client.set_registered_model_alias(self.name, ALIAS, str(version.number))

    def _location(self, run: Run) -> str:
        """Return the address of a run's model. Release 0.1.0 kept it among the run's own artifacts."""
        if CHOSEN_THRESHOLD in run.data.tags:
            return self._location(self.run(run.data.tags["of_run"]))
        model_id = _model_id(run)
        return (
            self.client.get_logged_model(model_id).artifact_location if model_id else f"{run.info.artifact_uri}/model"
        )


def _model_id(run: Run) -> str | None:
    return run.outputs.model_outputs[0].model_id if run.outputs and run.outputs.model_outputs else None


def _tags(stored: StoredModel) -> dict[str, str]:
    facts = stored.facts
    tags = {"model": facts.name, "synthetic": str(facts.synthetic).lower(), "threshold": str(stored.model.threshold)}
    return tags | {f"dvc.{name}": value for name, value in facts.hashes.items()}
