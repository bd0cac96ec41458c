"""The pipeline's stages on other records, with a stored model in place of tuning and training."""

import shutil
from dataclasses import replace

import pandas as pd

from wardrisk.cohort.labels import one_row_per_stay
from wardrisk.cohort.split import SplitSummary
from wardrisk.errors import InputError
from wardrisk.features.matrix import KEY
from wardrisk.features.overview import FeatureSummary
from wardrisk.files import read_typed, replacing, write_json, write_parquet
from wardrisk.outputs import Outputs
from wardrisk.pipeline.stages import clean_tables, cohort, features
from wardrisk.report.study import write_report
from wardrisk.settings.settings import Settings
from wardrisk.settings.study import SplitBy
from wardrisk.sources.schema import read_provenance
from wardrisk.training.rows import NEEDED, Rows, read_cohort, read_rows
from wardrisk.training.validation import Validation
from wardrisk.ward.records import require_suitable
from wardrisk.ward.stored import ModelMetadata, StoredModel


def validate_externally(
    stored: StoredModel, settings: Settings, outputs: Outputs, label: str, another_hospital: bool
) -> tuple[Rows, dict[str, float], bool]:
    """Write a study's outputs and report. Return the rows, the model's metrics, and whether the data is synthetic."""
    facts = stored.facts
    shutil.rmtree(outputs.snapshot, ignore_errors=True)  # a database is read afresh
    clean_tables.run(outputs, settings)
    provenance = read_provenance(outputs.tables)
    require_suitable(stored, provenance)
    # A split by patient gives every settled stay a part, and all of them then validate.
    unsplit = replace(settings.study, split=replace(settings.study.split, by=SplitBy.patient, cut=None))
    cohort.run(outputs, replace(settings, study=unsplit), stored.vocabulary)
    _validate_on_unseen_stays(facts, outputs, another_hospital)
    features.run(outputs, settings, wanted=[variable.name for variable in stored.model.variables])

    rows = read_rows(outputs, "validation")
    risk = stored.model.risk(rows.features)
    metrics = Validation(rows.cohort, settings.seed).judge(risk).metrics(stored.model.threshold)
    with replacing(outputs.models) as folder:
        stored.model.write(folder / f"{facts.name}.json")
    write_json(outputs.settings, settings)
    write_json(outputs.tuning, {})
    write_json(outputs.training, facts.training)
    write_json(outputs.metrics, {facts.name: metrics | facts.fit.metrics})
    write_parquet(outputs.predictions, rows.cohort[KEY].assign(model=facts.name, risk=risk))
    where = "another hospital's records" if another_hospital else "stays begun after its training data ended"
    write_report(outputs, settings, external=f"{label} of {facts.study.name}, on {where}")
    return rows, metrics, provenance.synthetic


def facts_there(stored: StoredModel, settings: Settings, outputs: Outputs) -> ModelMetadata:
    """Return a model's metadata, with the feeds and delays of the records that it was validated on."""
    there, provenance = read_typed(outputs.feature_summary, FeatureSummary), read_provenance(outputs.tables)
    found = replace(stored.facts.features, feeds=there.feeds)
    return replace(stored.facts, features=found, delays=settings.source.delays, calendar=provenance.calendar)


def _validate_on_unseen_stays(facts: ModelMetadata, outputs: Outputs, another_hospital: bool) -> None:
    summary = read_typed(outputs.split_summary, SplitSummary)
    write_parquet(outputs.split, pd.read_parquet(outputs.split).assign(part="validation"))
    rows = read_cohort(outputs, "validation")
    if not another_hospital:
        unseen = facts.unseen(rows)
        summary.no_part["began before the model's training data ended"] = rows.admission_id[~unseen].nunique()
        rows = rows[unseen]
    if one_row_per_stay(rows).outcome.sum() < NEEDED["validation"]:
        hint = "" if another_hospital else " If these are another hospital's records, add another_hospital=true."
        raise InputError(
            f"Too few cases to validate on: {one_row_per_stay(rows).outcome.sum()} among the stays that "
            f"the model cannot have learned from, and it needs {NEEDED['validation']}. Use a longer extract.{hint}"
        )
    write_parquet(outputs.split, rows[KEY].assign(part="validation"))
    words = "There is no split: the model was trained elsewhere or earlier, and these stays only validate it."
    write_json(outputs.split_summary, replace(summary, by="external", in_words=words))
