"""Select the cohort and split it."""

from wardrisk.cohort.cohort import check_records, select_cohort
from wardrisk.cohort.coverage.unwatched import report_gaps, study_gaps
from wardrisk.cohort.eligibility import require_tables
from wardrisk.cohort.lookups import add_lookups
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.cohort.split import split_cohort
from wardrisk.database import Connection, connect
from wardrisk.features.groups import groups_of
from wardrisk.files import write_json, write_parquet, write_text
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings
from wardrisk.settings.study import Outcome, Study
from wardrisk.sources.schema import open_tables
from wardrisk.sources.span import extract_span
from wardrisk.sources.wordings import drafting, wordings_in, write_sheet
from wardrisk.terminal import console
from wardrisk.vocabulary.microbiology import readings
from wardrisk.vocabulary.vocabulary import Vocabulary


def run(outputs: Outputs, settings: Settings, vocabulary: Vocabulary | None = None) -> None:
    study = settings.study
    vocabulary = vocabulary or Vocabulary.load(outputs.workspace / settings.vocabulary if settings.vocabulary else None)
    with connect(outputs.spill) as db:
        provenance = open_tables(db, outputs.tables)
        require_tables(study, provenance)
        add_lookups(db, study.outcome, vocabulary)
        console.print(f"Outcome: {outcome_of(study).definition}", markup=False)
        _write_readings(db, outputs, study.outcome)
        with drafting(outputs.wordings_draft, wordings_in(db)):
            warnings = check_records(db, study)
        for warning in warnings:
            console.print(warning, style="yellow", markup=False)
        gaps = study_gaps(db, study, provenance, _feature_tables(study))
        cohort, attrition = select_cohort(db, study, gaps=gaps)
        if notice := report_gaps(gaps, attrition, study):
            console.print(notice, style="yellow", markup=False)
        end = extract_span(db)[1] if provenance.calendar == "true" else None
    split, summary = split_cohort(cohort, study.split, end, outcome_of(study).wait(settings.source.delays))

    vocabulary.save(outputs.vocabulary)
    write_parquet(outputs.cohort, cohort)
    write_text(outputs.attrition, attrition.to_csv(index=False))
    write_parquet(outputs.gaps, gaps)
    write_parquet(outputs.split, split)
    write_json(outputs.split_summary, summary)


def _feature_tables(study: Study) -> set[str]:
    return {table for group in groups_of(study) for table in group.tables}


def _write_readings(db: Connection, outputs: Outputs, outcome: Outcome) -> None:
    """Show the site how each of its microbiology results was read. The file may hold free text."""
    rows = readings(db, outcome.organism, outcome.screens).drop(columns="quotable")
    write_sheet(outputs.microbiology_readings, list(rows), rows.fillna("").to_numpy().tolist())
    if outcome.organism:
        console.print(f"{outputs.microbiology_readings} shows how each test and result was read.", markup=False)
