"""Everything that scoring needs, kept with a model as data, so that today's conf/ has no say in it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from wardrisk.cohort.eligibility import required_tables
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.cohort.split import SplitSummary
from wardrisk.features.groups import Query, queries_of
from wardrisk.features.summary import FeatureSummary
from wardrisk.files import read_json, read_typed, write_json
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings
from wardrisk.settings.source import Delays
from wardrisk.settings.study import Study
from wardrisk.sources.schema import read_provenance
from wardrisk.training.risk_model import RiskModel
from wardrisk.training.summary import FitSummary, Reference, Training
from wardrisk.vocabulary.vocabulary import Vocabulary


@dataclass(frozen=True)
class Facts:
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
    facts: Facts
    vocabulary: Vocabulary

    @classmethod
    def of(cls, outputs: Outputs, settings: Settings, name: str, hashes: dict[str, str], code_version: str) -> Self:
        provenance = read_provenance(outputs.tables)
        training = read_typed(outputs.training, Training)
        training.models = {name: training.models[name]}
        facts = Facts(
            name=name,
            study=settings.study,
            delays=settings.source.delays,
            source=provenance.source,
            synthetic=provenance.synthetic,
            calendar=provenance.calendar,
            tables=list(provenance.tables),
            split=read_typed(outputs.split_summary, SplitSummary),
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
        return cls(model, read_typed(folder / "facts.json", Facts), Vocabulary.read(folder / "vocabulary"))

    def write(self, folder: Path) -> None:
        self.model.write(folder / "model.json")
        write_json(folder / "facts.json", self.facts)
        self.vocabulary.save(folder / "vocabulary")

    @property
    def queries(self) -> list[Query]:
        """The feature queries that give this model any variable."""
        prefixes = {variable.name.split(":")[0] for variable in self.model.variables}
        used = {found.about for found in self.facts.features.yields if prefixes & set(found.prefixes)}
        return [query for query in queries_of(self.facts.study) if query.about in used]

    @property
    def tables(self) -> list[str]:
        """The tables that it had in training and cannot do without."""
        needed = {"admissions", *required_tables(self.facts.study)}
        needed |= set(outcome_of(self.facts.study).tables)
        needed |= {table for query in self.queries for table in (*query.tables, *query.also_reads)}
        return [table for table in self.facts.tables if table in needed]
