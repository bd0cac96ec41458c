"""The variables that the models could use: their groups, when each becomes known, and what went unused."""

from functools import cache

from wardrisk.evaluation.masking import FEW, HIDDEN_RATE, count, is_hidden, share
from wardrisk.features.groups import all_groups, describe
from wardrisk.features.groups.curated import DRUG_LISTS, FACTORS
from wardrisk.report.blocks import Block, Table
from wardrisk.report.formats import MODEL_LABELLED, UNDEFINED, decimal, sentence_case
from wardrisk.report.results import StudyResults
from wardrisk.settings.duration import duration
from wardrisk.sources.schema import COLUMNS

# A record that has only a date counts from the end of that day, so its assumed delay is a day longer.
DELAYS = """
    WITH delays AS (
        SELECT epoch(known_at - {time}) AS seconds, (known_at <= index_time) IS NOT TRUE AS is_late
        FROM first_rows JOIN {table} USING (admission_id) WHERE $whole_stay OR {time} <= index_time
    )
    SELECT count(*), count(*) FILTER (is_late), median(seconds) / 3600,
           avg((abs(seconds - $assumed) <= 1 OR abs(seconds - $assumed - 86400) <= 1)::INTEGER) > 0.5
    FROM delays
"""


def blocks(results: StudyResults) -> list[Block]:
    return [_groups(results), *_curated(results), *_unused(results)]


def _groups(results: StudyResults) -> Table:
    results.db.register("first_rows", results.stays[["admission_id", "index_time", "discharge_time"]])
    delays = cache(lambda table, whole_stay: _delay_and_late_share(results, table, whole_stay))
    rows = []
    for found in results.features.groups:
        group, delay, late = all_groups()[found.id], "", ""
        tables = [table for table in group.tables if "known_at" in COLUMNS[table]]
        if len(tables) == 1 and found.variables:
            reads_other_stays = bool(group.look_back)
            delay, late = delays(tables[0], group.retrospective or reads_other_stays)
            late = "" if reads_other_stays else late
        known = group.known if found.variables or not found.left_out else f"left out: {found.left_out}"
        rows.append([sentence_case(group.title), known, f"{found.variables:,}", delay, late])
    note = (
        "The delay runs from an event (for a code, from discharge) to its being known. It is marked as assumed where "
        "most records have no result time, and take their delay from source.delays. The last column is the share of "
        "the records before a stay's first prediction that were not yet known then, and so were not used."
    )
    if results.study.retrospective:
        note += " For a retrospective group it is the share of the whole stay's records, which this study may use."
    columns = ["Feature group", "Becomes known", "Variables", "Median delay", "Not yet known"]
    return Table("availability", "The groups of variables, and when each becomes known", columns, rows, note, 2)


def _delay_and_late_share(results: StudyResults, table: str, whole_stay: bool) -> tuple[str, str]:
    is_dated = "time" in COLUMNS[table]
    assumed = duration(getattr(results.settings.source.delays, table if is_dated else "coding"))
    query = DELAYS.format(table=table, time="time" if is_dated else "discharge_time")
    parameters = {"whole_stay": whole_stay, "assumed": assumed.total_seconds()}
    records, late, hours, is_assumed = results.db.execute(query, parameters).fetchall()[0]
    if hours is None or is_hidden(records):
        return (UNDEFINED, UNDEFINED) if hours is None else (HIDDEN_RATE, HIDDEN_RATE)
    return f"{decimal(hours, 1)} h" + " (assumed)" * is_assumed, share(late, records, 2)


def _curated(results: StudyResults) -> list[Block]:
    if "curated" not in results.study.features:
        return []
    found, rows = results.curated, []
    for factor in FACTORS | DRUG_LISTS:
        name = f"curated:{factor}"
        stays = found[name].sum() if name in found else 0
        rows.append([factor, describe(name), count(stays), share(stays, len(found))])
    note = (
        "These are the known risk factors that Wiens et al. list, with the paper's names, as they stood at a stay's "
        f"first prediction. The paper's other variables are in the feature groups above. {MODEL_LABELLED}"
    )
    columns = ["Variable", "Description", "Stays", "Share"]
    return [Table("curated_variables", "The curated variables (the paper's Table 2)", columns, rows, note, 2)]


def _unused(results: StudyResults) -> list[Block]:
    rows = []
    for found in results.features.unused:
        unnamed = [f"{found.unnamed:,} not named"] if found.unnamed else []
        rows.append([sentence_case(all_groups()[found.group].title), found.reason, "; ".join(found.names + unnamed)])
    note = f"No model could use these as numbers. A measurement of {FEW} patients or fewer is not named."
    columns = ["Group", "Unused because", "Measurements"]
    return [Table("unused_measurements", "Measurements that went unused", columns, rows, note, 3)] if rows else []
