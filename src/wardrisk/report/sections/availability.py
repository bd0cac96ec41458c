"""When each feature group becomes known: by rule, and as measured in the tables."""

from functools import cache

from wardrisk.evaluation.masking import HIDDEN_RATE, is_hidden, share
from wardrisk.features.group import LAST_VISIT_WITHIN
from wardrisk.features.groups import all_groups
from wardrisk.report.blocks import Block, Table
from wardrisk.report.formats import UNDEFINED, decimal, sentence_case
from wardrisk.report.results import StudyResults
from wardrisk.sources.schema import COLUMNS

OWN_STAY = "first_rows r JOIN {table} e USING (admission_id)"
EARLIER_STAYS = f"""
    first_rows r JOIN admissions a ON a.patient_id = r.patient_id AND a.discharge_time <= r.admit_time
        AND a.admission_id != r.admission_id AND a.discharge_time >= r.admit_time - INTERVAL {LAST_VISIT_WITHIN.days} DAY
    JOIN {{table}} e ON e.admission_id = a.admission_id
"""
# One index time a day stands for all, so that the work does not grow with patients times positives.
OTHERS_POSITIVES = """
    (SELECT max(index_time) AS index_time FROM first_rows GROUP BY index_time::DATE) r
    JOIN positives e ON e.time BETWEEN r.index_time - INTERVAL 14 DAY AND r.index_time
"""
MEASURE = """
    SELECT count(*), count(*) FILTER (e.known_at > r.index_time OR e.known_at IS NULL),
           median(date_diff('minute', {time}, e.known_at)) / 60
    FROM {rows} WHERE {where}
"""


def blocks(results: StudyResults) -> list[Block]:
    results.db.register(
        "first_rows", results.stays[["admission_id", "patient_id", "admit_time", "index_time", "discharge_time"]]
    )

    @cache
    def measured(table: str, rows: str, whole_stay: bool) -> list[str]:
        dated = "time" in COLUMNS[table]
        query = MEASURE.format(
            rows=rows.format(table=table),
            time="e.time" if dated else f"{'a' if rows == EARLIER_STAYS else 'r'}.discharge_time",
            where="e.time <= r.index_time" if dated and not whole_stay else "true",
        )
        events, late, hours = results.db.sql(query).fetchall()[0]
        if not events or is_hidden(events):
            return [HIDDEN_RATE if events else UNDEFINED] * 2
        delay = UNDEFINED if hours is None else f"{decimal(hours, 1)} h"
        return [delay, share(late, events, 2)]

    rows = []
    for found in results.features.groups:
        query = all_groups()[found.id]
        table = next((table for table in query.tables if "known_at" in COLUMNS[table]), None)
        earlier = query.id.startswith("previous_")
        events = OTHERS_POSITIVES if query.compares_patients else EARLIER_STAYS if earlier else OWN_STAY
        figures = measured(table, events, query.retrospective) if table and not found.left_out else ["", ""]
        known = f"left out: {found.left_out}" if found.left_out else query.known
        rows.append([sentence_case(query.title), known, f"{found.variables:,}", *figures])
    note = (
        "The delay runs from an event (for a code, from discharge) to its being known. The last column is the share of "
        "events before a stay's first index time that were not yet known then, and so are not used."
    )
    if any(all_groups()[found.id].retrospective for found in results.features.groups):
        note += " For a retrospective group it is the share of the whole stay's events, and the study may use them."
    columns = ["Feature group", "Becomes known", "Variables", "Median delay", "Not yet known"]
    return [Table("availability", "When each feature group becomes known", columns, rows, note, text_columns=2)]
