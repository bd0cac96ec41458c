"""Applies a table's rules to the view `typed`, counts what they do, and writes what is left."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from wardrisk.database import Connection, literal
from wardrisk.errors import InputError
from wardrisk.settings.source import Delays
from wardrisk.sources.cleaning.parquet import write_in_order
from wardrisk.sources.cleaning.rules import CLEANINGS, known_at
from wardrisk.sources.reading.sheets import exact_path
from wardrisk.sources.schema import COLUMNS, TableQuality

ALLOWANCE = 10  # rows that any table may lose, since a share of a tiny table says little


def clean(db: Connection, table: str, delays: Delays, max_loss: float) -> TableQuality:
    """Make `judged_<table>`. Until `write` has dropped the duplicates, they count as kept."""
    cleaning = CLEANINGS[table]()
    values = {column: column for column in COLUMNS[table]}
    if table != "admissions":
        values["admission_id"] = "stay"
    if "known_at" in values:
        values["known_at"] = known_at(delays, table)
    values |= cleaning.values
    verdict = " ".join(f"WHEN {rule.when} THEN {literal(rule.words)}" for rule in cleaning.set_aside)
    changes = [f"coalesce({rule.when}, false) AS change_{n}" for n, rule in enumerate(cleaning.corrected)]
    columns = [f"{value} AS clean_{column}" for column, value in values.items()]
    columns += [*changes, f"coalesce(left_out, CASE {verdict} END) AS verdict"]
    db.execute(f"CREATE TABLE judged_{table} AS SELECT {', '.join(columns)} FROM ({cleaning.rows}); DROP TABLE staged")

    sums = "".join(f", count_if(change_{n})" for n in range(len(changes)))
    counts = {
        verdict: row
        for verdict, *row in db.sql(f"SELECT verdict, count(*){sums} FROM judged_{table} GROUP BY 1").fetchall()
    }
    sound, *changed = counts.pop(None, [0] * (len(changes) + 1))
    set_aside = Counter({words: row[0] for words, row in counts.items()})
    read = sound + set_aside.total()
    losses = Counter({rule.words: set_aside[rule.words] for rule in cleaning.set_aside if not rule.expected})
    _check_loss(table, read, +losses, max_loss)

    corrected = {rule.words: count for rule, count in zip(cleaning.corrected, changed, strict=True) if count}
    return TableQuality(read, sound, dict(+set_aside), corrected)


def write(db: Connection, table: str, quality: TableQuality, path: Path) -> TableQuality:
    """Write the distinct rows in the order of all their columns, which makes the bytes the same on every run."""
    order = ", ".join(f"clean_{column}" for column in COLUMNS[table])
    rows = f"(SELECT {order} FROM judged_{table} WHERE verdict ISNULL)"
    typed = {column: f'clean_{column}::{kind} AS "{column}"' for column, kind in COLUMNS[table].items()}
    if table != "admissions":
        rows += " LEFT JOIN (SELECT stay, admission_id FROM stays) ON stay = clean_admission_id"
        typed["admission_id"] = "admission_id"
    # Sorting brings duplicates together, so they go without the hash table that DISTINCT would build of every row.
    query = f"""SELECT {", ".join(typed.values())} FROM (FROM {rows} ORDER BY {order})
        QUALIFY ({order}) IS DISTINCT FROM lag(({order})) OVER ()"""
    kept = write_in_order(db, query, path)
    if table == "admissions":
        _index_stays(db, path)
    db.execute(f"DROP TABLE judged_{table}")
    set_aside = Counter(quality.set_aside | {"exact duplicate": quality.kept - kept})
    return replace(quality, kept=kept, set_aside=dict(sorted((+set_aside).items())))


def _check_loss(table: str, read: int, losses: Counter[str], max_loss: float) -> None:
    if losses.total() > max(ALLOWANCE, max_loss * read):
        causes = "".join(f"\n  {count:,} {words}" for words, count in losses.most_common())
        raise InputError(
            f"The table {table} would lose {losses.total():,} of its {read:,} rows:{causes}\n"
            f"Correct the extract or, if that is as it should be, raise source.max_loss from {max_loss:g}."
        )


def _index_stays(db: Connection, admissions: Path) -> None:
    """Make `stays`, in which each claims its patient's time since the stay before, for events that name no stay."""
    db.execute(f"""
        CREATE TABLE stays AS
        WITH numbered AS (
            SELECT row_number() OVER (ORDER BY admission_id)::INTEGER AS stay, admission_id, patient_id, admit_time,
                discharge_time, coalesce(discharge_time + INTERVAL 1 SECOND, 'infinity') AS claims_until
            FROM read_parquet({exact_path(admissions)}))
        SELECT *, max(coalesce(discharge_time, 'infinity')) OVER (PARTITION BY patient_id) AS last_in_hospital,
            coalesce(max(claims_until) OVER (PARTITION BY patient_id ORDER BY admit_time, stay
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), '-infinity') AS claims_from
        FROM numbered;
        CREATE TABLE set_aside_stays AS
        SELECT clean_admission_id FROM judged_admissions WHERE clean_admission_id NOTNULL
        EXCEPT SELECT admission_id FROM stays""")
