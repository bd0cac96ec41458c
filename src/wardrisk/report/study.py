"""A study's report: its sections, in order."""

import shutil
from pathlib import Path

from wardrisk.cohort.lookups import add_lookups
from wardrisk.database import connect
from wardrisk.evaluation.masking import MASKING_RULE, exact_counts, is_exact
from wardrisk.outputs import Outputs
from wardrisk.report.blocks import Banner, Section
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
    learned,
    network,
    published,
    quality,
    readings,
    subgroups,
    table_one,
    timing,
    tripod,
    tuning,
    variables,
    workload,
)
from wardrisk.settings.settings import Settings
from wardrisk.sources.schema import open_tables
from wardrisk.vocabulary.vocabulary import Vocabulary

SYNTHETIC_MARK = "SYNTHETIC DATA: these patients were simulated."
INTERNAL_MARK = "INTERNAL: exact counts, not to be shared."
INTERNAL = Banner(
    "Internal edition.",
    "Its counts are exact, so a small one could identify a patient. Keep it with the patients' data, and check each "
    "figure against your own disclosure rules before it goes into a manuscript.",
)


def write_report(outputs: Outputs, settings: Settings, external: str | None = None) -> StudyResults:
    """Write the page and its figures. `external` says, in a sentence, that the model was trained elsewhere."""
    with connect(outputs.spill) as db:
        open_tables(db, outputs.tables)
        add_lookups(db, settings.study.outcome, Vocabulary.read(outputs.vocabulary))
        results = StudyResults(outputs, settings, db, external)
        _write_edition(results, outputs.report, outputs.figures)
        if settings.exact_report:
            page, figures = (outputs.exact_report / path.name for path in (outputs.report, outputs.figures))
            with exact_counts():
                _write_edition(StudyResults(outputs, settings, db, external), page, figures)
        else:
            shutil.rmtree(outputs.exact_report, ignore_errors=True)  # an earlier one would describe other results
    return results


def _write_edition(results: StudyResults, page: Path, figures: Path) -> None:
    kind = "External validation" if results.external else "Development and validation"
    subtitle = f"{kind} · study {results.study.name} · source {results.provenance.source}"
    banners = [INTERNAL] * is_exact() + in_brief.banners(results)
    marks = [INTERNAL_MARK] * is_exact() + [SYNTHETIC_MARK] * results.provenance.synthetic
    write_page(page, figures, results.study.title, subtitle, _sections(results), banners, marks)


def _sections(results: StudyResults) -> list[Section]:
    enough, rule = results.enough_cases, [] if is_exact() else [MASKING_RULE]
    return [
        Section("summary", "In brief", in_brief.blocks(results)),
        Section("workload", "Workload", workload.blocks(results) if enough else []),
        Section("learned", "What it learned", learned.blocks(results)),
        Section("patients", "Patients", [*rule, *flow.blocks(results), *table_one.blocks(results)]),
        Section("discrimination", "Discrimination", discrimination.blocks(results) if enough else []),
        Section("daily", "The daily lists", daily.blocks(results) if enough else []),
        Section("calibration", "Calibration", calibration.blocks(results) if enough else []),
        Section("alerts", "Alerts", [*alerts.blocks(results), *timing.blocks(results)] if enough else []),
        Section("subgroups", "Subgroups", subgroups.blocks(results) if enough else []),
        Section("models", "Models", [*tuning.blocks(results), *network.blocks(results)]),
        Section("variables", "Variables", variables.blocks(results)),
        grid_section(results.outputs, results.settings),
        Section("published", "Beside the paper", published.blocks(results) if enough else []),
        Section(
            "quality",
            "Data quality",
            [*quality.blocks(results), *readings.blocks(results)],
        ),
        Section("tripod", "TRIPOD+AI", tripod.blocks(results)),
    ]
