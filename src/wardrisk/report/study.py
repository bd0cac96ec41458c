"""A study's report: its sections, in order."""

from wardrisk.cohort.lookups import add_lookups
from wardrisk.database import connect
from wardrisk.evaluation.masking import MASKING_RULE
from wardrisk.outputs import Outputs
from wardrisk.report.blocks import Section
from wardrisk.report.grid import grid_section
from wardrisk.report.page import write_page
from wardrisk.report.results import StudyResults
from wardrisk.report.sections import (
    alerts,
    calibration,
    daily,
    discrimination,
    flow,
    in_brief,
    network,
    published,
    quality,
    subgroups,
    table_one,
    timing,
    tripod,
    tuning,
    variables,
)
from wardrisk.settings.settings import Settings
from wardrisk.sources.schema import open_tables
from wardrisk.vocabulary.vocabulary import Vocabulary


def write_report(outputs: Outputs, settings: Settings, external: str | None = None) -> None:
    """Write the page and its figures. `external` says, in a sentence, that the model was trained elsewhere."""
    study = settings.study
    with connect(outputs.scratch) as db:
        open_tables(db, outputs.tables)
        add_lookups(db, study.outcome, Vocabulary.read(outputs.vocabulary))
        results = StudyResults(outputs, settings, db, external)
        sections = _sections(results)
    kind = "External validation" if external else "Development and validation"
    subtitle = f"{kind} · study {study.name} · source {results.provenance.source}"
    write_page(outputs.report, outputs.figures, study.title, subtitle, sections, in_brief.banners(results))


def _sections(results: StudyResults) -> list[Section]:
    enough = results.enough_cases
    return [
        Section("summary", "In brief", [*in_brief.blocks(results), *variables.blocks(results)]),
        Section("patients", "Patients", [MASKING_RULE, *flow.blocks(results), *table_one.blocks(results)]),
        Section("discrimination", "Discrimination", discrimination.blocks(results) if enough else []),
        Section("daily", "The daily lists", daily.blocks(results) if enough else []),
        Section("calibration", "Calibration", calibration.blocks(results) if enough else []),
        Section("alerts", "Alerts", [*alerts.blocks(results), *timing.blocks(results)] if enough else []),
        Section("subgroups", "Subgroups", subgroups.blocks(results) if enough else []),
        Section("models", "Models", [*tuning.blocks(results), *network.blocks(results)]),
        grid_section(results.outputs, results.settings),
        Section("published", "Beside the paper", published.blocks(results) if enough else []),
        Section("quality", "Data quality", quality.blocks(results)),
        Section("tripod", "TRIPOD+AI", tripod.blocks(results)),
    ]
