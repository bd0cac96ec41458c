"""Everything that scoring needs, kept with a model as data, so that today's conf/ has no say in it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic import TypeAdapter

from wardrisk.cohort.eligibility import required_tables
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.cohort.split import SplitSummary
from wardrisk.errors import Refused
from wardrisk.evaluation.masking import rounded
from wardrisk.features.group import FeatureGroup
from wardrisk.features.groups import all_groups, group_of
from wardrisk.features.overview import FeatureSummary
from wardrisk.files import read_json, read_typed, write_json
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings
from wardrisk.settings.source import Delays
from wardrisk.settings.study import Study
from wardrisk.sources.schema import read_provenance
from wardrisk.training.risk_model import FORMAT_VERSION, RiskModel
from wardrisk.training.summary import FitSummary, Reference, Training
from wardrisk.vocabulary.vocabulary import Vocabulary
from wardrisk.ward.format_1 import WITHHELD, upgraded_metadata, with_typical_values


@dataclass(frozen=True)
class ChosenThreshold:
    """What a user asked the command `threshold` for: a workload, or else a risk."""

    alerts_a_day: float | None = None
    risk: float | None = None

    @property
    def setting(self) -> str:
        return f"alerts_a_day={self.alerts_a_day:g}" if self.alerts_a_day else f"risk={self.risk}"

    @property
    def in_words(self) -> str:
        if self.alerts_a_day:
            return f"It was set to give about {self.alerts_a_day:g} alerts a day among the training stays."
        return "It was chosen as a risk."


@dataclass(frozen=True)
class ModelMetadata:
    """Where a model came from, and how it did."""

    name: str
    study: Study
    delays: Delays
    source: str
    synthetic: bool
    calendar: str
    tables: list[str]
    split: SplitSummary
    features: FeatureSummary
    training: Training  # with this model alone
    metrics: dict[str, float]
    hashes: dict[str, str]
    code_version: str
    recalibrated: str | None = None  # on what, in words
    chosen_threshold: ChosenThreshold | None = None  # if the threshold has been changed since training
    trained_format: int = FORMAT_VERSION  # the format in which it was first stored

    @property
    def fit(self) -> FitSummary:
        return self.training.models[self.name]

    @property
    def reference(self) -> Reference:
        assert self.fit.reference, "every stored model has one"
        return self.fit.reference

    def unseen(self, cohort: pd.DataFrame) -> pd.Series:
        """Which rows are of stays that began after the training data ended. Without an order in time, none is."""
        if self.calendar == "true":
            return cohort.admit_time >= pd.Timestamp(self.training.ended)
        last = self.training.last_period
        return cohort.period.astype(float) > (float("inf") if last is None else last)


@dataclass(frozen=True)
class StoredModel:
    model: RiskModel
    facts: ModelMetadata
    vocabulary: Vocabulary

    @classmethod
    def of(cls, outputs: Outputs, settings: Settings, name: str, hashes: dict[str, str], code_version: str) -> Self:
        provenance = read_provenance(outputs.tables)
        training, split = read_typed(outputs.training, Training), read_typed(outputs.split_summary, SplitSummary)
        training.models = {name: training.models[name]}
        training.stays, training.cases = int(rounded(training.stays)), int(rounded(training.cases))
        facts = ModelMetadata(
            name=name,
            study=settings.study,
            delays=settings.source.delays,
            source=provenance.source,
            synthetic=provenance.synthetic,
            calendar=provenance.calendar,
            tables=list(provenance.tables),
            split=SplitSummary(split.by, split.in_words, split.cut),
            features=read_typed(outputs.feature_summary, FeatureSummary),
            training=training,
            metrics=read_json(outputs.metrics)[name],
            hashes=hashes,
            code_version=code_version,
        )
        return cls(RiskModel.read(outputs.models / f"{name}.json"), facts, Vocabulary.read(outputs.vocabulary))

    @classmethod
    def read(cls, folder: Path) -> Self:
        model = RiskModel.read(folder / "model.json")  # first, since it holds the format version
        content = read_json(folder / "facts.json")
        if "trained_format" not in content:
            content, model = upgraded_metadata(content, model), with_typical_values(model, content)
        return cls(model, TypeAdapter(ModelMetadata).validate_python(content), Vocabulary.read(folder / "vocabulary"))

    def write(self, folder: Path) -> None:
        self.model.write(folder / "model.json")
        write_json(folder / "facts.json", self.facts)
        self.vocabulary.save(folder / "vocabulary")

    @cached_property
    def groups(self) -> list[FeatureGroup]:
        """The feature groups that give this model any variable. It is refused if one now computes something else."""
        trained_with, used = {found.id: found.version for found in self.facts.features.groups}, {}
        available = [group for group in all_groups().values() if group.id in trained_with]
        for variable in self.model.variables:
            if variable.name.startswith(WITHHELD):
                continue
            group = group_of(variable.name, available)
            if not group or not (group.oldest_version or group.version) <= trained_with[group.id] <= group.version:
                what = f"version {trained_with[group.id]} of the feature group {group.id}" if group else "a feature"
                raise Refused(f"The model needs {what}, which this wardrisk does not compute. {self._retrain}")
            used[group.id] = group
        return [group for group in available if group.id in used]

    @property
    def advice(self) -> list[str]:
        """Reasons to train the model again, although it can still score."""
        if self.facts.trained_format < FORMAT_VERSION:
            return [
                "This model was trained by an earlier wardrisk, which misread some kinds of record. It now gets the "
                f"corrected records, so retraining is advised. {self._retrain}"
            ]
        trained_with = {found.id: (found.version, found.checksum) for found in self.facts.features.groups}
        return [
            f"The feature group {group.id} has changed since this model was trained, so retraining is advised. "
            + self._retrain
            for group in self.groups
            if trained_with[group.id] != (group.version, group.checksum)
        ]

    @property
    def _retrain(self) -> str:
        name = self.facts.study.name
        return f"To retrain, run `wardrisk run study={name}` and then `wardrisk promote study={name}`."

    @property
    def tables(self) -> list[str]:
        """The tables that it had in training and cannot do without."""
        needed = {"admissions", *required_tables(self.facts.study)}
        needed |= set(outcome_of(self.facts.study).tables)
        needed |= {table for group in self.groups for table in group.tables}
        return [table for table in self.facts.tables if table in needed]
