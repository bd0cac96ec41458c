"""Data quality: rows set aside, coverage by month, what the vocabularies miss, and when things become known."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from wardrisk.evaluation.masking import FEW, LARGEST_HIDDEN, count, is_hidden, rounded, share
from wardrisk.report.blocks import Block, Fold, Table
from wardrisk.report.charts import COLOURS, chart
from wardrisk.report.results import StudyResults
from wardrisk.report.sections import availability
from wardrisk.sources.schema import SAME_ORDER, TableQuality

LISTED = 25
MOST_MONTHS = 240
# Rows go by their stay's month of admission, so that undated codes count too and a stray date stretches nothing.
BY_MONTH = """
    SELECT date_trunc('month', a.admit_time) AS month, count(*) AS rows
    FROM {table} JOIN admissions a USING (admission_id) GROUP BY month
"""
UNMATCHED = {
    "drugs": (
        "medications",
        f"SELECT admission_id, name FROM medications e ANTI JOIN drugs {SAME_ORDER}",
    ),
    "codes": (
        "diagnoses",
        "SELECT admission_id, concat(code, ' (', system, ')') AS name "
        "FROM diagnoses JOIN diagnosis_codes USING (code, system) WHERE category IS NULL",
    ),
}
BY_NAME = """
    SELECT name, count(*) AS rows, count(DISTINCT patient_id) AS patients
    FROM ({rows}) JOIN admissions USING (admission_id) GROUP BY name ORDER BY rows DESC, name
"""


def blocks(results: StudyResults) -> list[Block]:
    return [
        _rows_table(results),
        *_coverage(results),
        *availability.blocks(results),
        *(block for kind in UNMATCHED for block in _unmatched(results, kind)),
    ]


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


def _coverage(results: StudyResults) -> list[Block]:
    if not results.true_dates:
        return ["Coverage by month is not shown, since this source's dates are shifted or missing."]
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
        "An even row is a steady feed: paler is fewer rows than in the table's usual month, darker is more, white is "
        f"none and grey is {LARGEST_HIDDEN} or fewer."
    )
    rows = [[month, *map(count, row)] for month, row in zip(months, counts.to_numpy(), strict=True)]
    table = Table("coverage", "Rows by month of admission", ["Month", *found], rows)
    size = (9.4, 0.5 + 0.24 * len(found))
    return [
        chart("coverage", "Coverage by month of admission", note, draw, size, margins=(1.05, 0.35)),
        Fold("Coverage as a table", [table]),
    ]


def _unmatched(results: StudyResults, kind: str) -> list[Block]:
    table, query = UNMATCHED[kind]
    if table not in results.provenance.tables:
        return []
    names = results.db.sql(BY_NAME.format(rows=query)).df()
    if names.empty:
        return [f"The vocabulary matched every row of {table}."]
    missed, kept = names.rows.sum(), results.provenance.tables[table].kept
    part = "" if is_hidden(missed) else f" ({share(missed, kept, 2)})"
    text = f"The vocabulary did not match {count(missed)} rows of {table}{part}."
    rows = [[row.name, count(row.rows)] for row in names[names.patients > FEW].head(LISTED).itertuples()]
    note = f"These are the commonest, among those that more than {FEW} patients have."
    listing = Table(f"unmatched_{kind}", f"Unmatched {kind}", ["As written", "Rows"], rows, note)
    return [text, Fold(f"Unmatched {kind}, by frequency", [listing])] if rows else [text]
