"""Data quality: the rows set aside, the gaps in the records, and each table's coverage by month."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from wardrisk.cohort.coverage.gaps import gaps_in_words
from wardrisk.evaluation.masking import FEW, LARGEST_HIDDEN, count, rounded
from wardrisk.report.blocks import Block, Collapsible, Table
from wardrisk.report.charts import COLOURS, chart
from wardrisk.report.results import StudyResults
from wardrisk.sources.schema import TableQuality

MOST_GAPS = 30
MOST_MONTHS = 240
COMMON_UNITS = """
    SELECT unit FROM locations JOIN admissions USING (admission_id)
    GROUP BY unit HAVING count(DISTINCT admissions.patient_id) > $few
"""
# Rows go by their stay's month of admission, so that undated codes count too and a stray date stretches nothing.
BY_MONTH = """
    SELECT date_trunc('month', a.admit_time) AS month, count(*) AS rows
    FROM {table} JOIN admissions a USING (admission_id) GROUP BY month
"""


def blocks(results: StudyResults) -> list[Block]:
    return [_rows_table(results), *_gaps(results), *_coverage(results)]


def _reasons(quality: TableQuality) -> str:
    reasons = [f"{rule}: {count(rows)}" for rule, rows in quality.set_aside.items()]
    return "; ".join(reasons + [f"kept, but {rule}: {count(rows)}" for rule, rows in quality.corrected.items()])


def _rows_table(results: StudyResults) -> Table:
    rows = [
        [table, _reasons(quality), *map(count, (quality.read, quality.read - quality.kept, quality.kept))]
        for table, quality in results.provenance.tables.items()
    ]
    columns = ["Table", "Why set aside or changed", "Read", "Set aside", "Kept"]
    return Table("rows", "Rows read and set aside", columns, rows, text_columns=2)


def _gaps(results: StudyResults) -> list[Block]:
    if not results.true_dates:
        return ["This source's dates are shifted or missing, so neither gaps nor coverage by month can be shown."]
    gaps = pd.read_parquet(results.outputs.gaps)
    if gaps.empty:
        return ["No gap was found in the records that this study reads, or in the testing for its outcome."]
    common_units = [unit for (unit,) in results.db.execute(COMMON_UNITS, {"few": FEW}).fetchall()]
    largest = gaps.nlargest(MOST_GAPS, "expected", keep="first").sort_index()
    largest["unit"] = largest.unit.where(largest.unit.isna() | largest.unit.isin(common_units), "a small unit")
    rows = [
        [sentence, count(round(expected)), count(seen)]
        for sentence, expected, seen in zip(
            gaps_in_words(largest, results.study), largest.expected, largest.seen, strict=True
        )
    ]
    note = (
        "A gap is a period with far fewer records than were due. The predictions that it touches were left out, cases "
        "and non-cases alike, as the flow diagram shows."
    )
    if len(gaps) > len(largest):
        note += f" These are the {len(largest)} largest of {len(gaps):,} gaps."
    return [Table("gaps", "Gaps in the records", ["Gap", "Expected", "Found"], rows, note)]


def _coverage(results: StudyResults) -> list[Block]:
    if not results.true_dates:
        return []
    found = {
        table: results.db.sql(BY_MONTH.format(table=table + " t")).df().set_index("month").rows
        for table in results.provenance.tables
    }
    counts = pd.DataFrame(found).sort_index().asfreq("MS").fillna(0).tail(MOST_MONTHS)
    months = counts.index.strftime("%Y-%m")
    shown = pd.DataFrame(rounded(counts))
    usual = shown.where(shown > 0).median()

    def draw(ax: Axes) -> None:
        shades = LinearSegmentedColormap.from_list("", ["white", "#9cc3e4", COLOURS[0]]).with_extremes(bad="#e3e6ea")
        ax.pcolormesh((shown / usual).T.to_numpy(), cmap=shades, vmin=0, vmax=2, edgecolors="white", linewidth=0.6)
        step = -(-len(months) // 9)
        ax.set_xticks(np.arange(len(months))[::step] + 0.5, months[::step])
        ax.set_yticks(np.arange(len(found)) + 0.5, list(found))
        ax.invert_yaxis()
        ax.grid(False)
        ax.spines[:].set_visible(False)

    note = (
        "An evenly shaded row is a steady feed. Paler means fewer rows than in the table's usual month and darker "
        f"means more. White means none, and grey means {LARGEST_HIDDEN} or fewer."
    )
    rows = [[month, *map(count, row)] for month, row in zip(months, counts.to_numpy(), strict=True)]
    table = Table("coverage", "Rows by month of admission", ["Month", *found], rows)
    size = (9.4, 0.5 + 0.24 * len(found))
    return [
        chart("coverage", "Coverage by month of admission", note, draw, size, margins=(1.05, 0.35)),
        Collapsible("Coverage as a table", [table]),
    ]
