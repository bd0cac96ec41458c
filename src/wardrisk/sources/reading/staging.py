"""The first pass over a table's files. It converts the values that are in a plain form, and keeps the rest as text."""

from dataclasses import replace
from datetime import datetime

import duckdb

from wardrisk.database import Connection, literal
from wardrisk.errors import BrokenExtract, InputError
from wardrisk.sources.inputs import KINDS, NUMBERS, Input
from wardrisk.sources.reading import times
from wardrisk.sources.reading.first_pass import SEPARATOR, FirstPass
from wardrisk.sources.reading.skipping import skip_lines

MAX_ROWS = 500_000_000
SMALL_BYTES = 20_000_000  # a table with less than this in its files is not worth sampling
SAMPLED_ROWS = 50_000
# DuckDB's own `hash` is no use here: it often gives one number to texts that differ in their 8th and 16th letters.
SPELLING = "md5_number_lower(spelt_out)"


def stage(
    db: Connection, table: str, given: Input, since: datetime | None, form: times.Form | None, *, plain_numbers: bool
) -> None:
    """Make the view `staged` and the table `spellings`.

    `staged` has each time and number that reads at once. A time X that does not has its text in X_text.
    Most rows repeat the other texts of many rows, so those are stored as one number, `spelling`, which is their hash.
    `spellings` has each one once, with its texts in the columns X_text.

    A record gets the number `stay` from the table `stay_numbers`, and keeps its identifiers only if it has none.
    With `since`, only the patients who have been in hospital since then are kept.
    """
    if "admission_id" not in db.sql(given.sql).columns:
        given = replace(given, sql=f"SELECT *, NULL::VARCHAR AS admission_id FROM ({given.sql})")
    relation = db.sql(given.sql)
    types = dict(zip(relation.columns, map(str, relation.types), strict=True))
    kinds = {column: kind for column, kind in KINDS[table].items() if column in types}
    first = FirstPass(texts={"left_out": "left_out::VARCHAR"} if "left_out" in types else {})
    for column, kind in kinds.items():
        first.add(column, kind, types[column], form, plain_numbers)
    if table == "admissions":
        first.values["period"] = "period::INTEGER" if "period" in types else "NULL::INTEGER"
    if "part" in types:
        first.values["part"] = "part"

    _find_common_spellings(db, first, given)
    if since and (header := given.headers.get("admission_id")):
        for sheet in given.sheets:
            skip_lines(sheet, header, f"SELECT admission_id FROM stay_numbers WHERE NOT {_recent(since)}")
    # Even an empty column of text is slow to store, so one list holds the texts that an ordinary row can do without.
    query = f"""CREATE OR REPLACE TABLE stored AS
        SELECT stay, coalesce(common, {SPELLING}) AS spelling,
            {"".join(f"{value} AS {name}, " for name, value in first.values.items())}
            if({" AND ".join(first.ordinary)} AND common NOTNULL, NULL,
                [{", ".join(first.leftovers.values())}, if(common ISNULL, spelt_out, NULL)]) AS leftovers
        FROM ({first.attempted(_with_stay_number(table, given, list(kinds), since))})
        LEFT JOIN common_spellings USING (spelt_out)"""
    if run_on_files(db, query, given) > MAX_ROWS:
        raise InputError(f"The table {table} has over {MAX_ROWS:,} rows, which is the limit. Export fewer years.")
    _make_staged(db, table, first)
    if table != "admissions":
        _match_tidied(db, since)
    _split_spellings(db, table, list(first.texts))


def _find_common_spellings(db: Connection, first: FirstPass, given: Input) -> None:
    """Note the spellings of a large table's first rows. A row that repeats one need not hash or store its texts."""
    is_small = given.sheets and sum(sheet.path.stat().st_size for sheet in given.sheets) < SMALL_BYTES
    query = f"""CREATE OR REPLACE TABLE common_spellings AS
        SELECT spelt_out, {SPELLING} AS common
        FROM ({first.attempted(given.sql)} LIMIT {0 if is_small else SAMPLED_ROWS}) GROUP BY spelt_out"""
    run_on_files(db, query, given)


def _with_stay_number(table: str, given: Input, columns: list[str], since: datetime | None) -> str:
    """Return a query for the rows that are not blank, each with the stay whose admission number it spells exactly."""
    filled = " OR ".join(f"trim(given.{column}::VARCHAR) != ''" for column in columns)
    if table == "admissions":
        return f"SELECT *, NULL::INTEGER AS stay FROM ({given.sql}) given WHERE {filled}"
    return f"""
        SELECT given.*, stay FROM ({given.sql}) given
        LEFT JOIN stay_numbers ON given.admission_id::VARCHAR = stay_numbers.admission_id
        WHERE if(stay ISNULL, {filled}, {_recent(since)})"""


def _make_staged(db: Connection, table: str, first: FirstPass) -> None:
    """Make the view `staged`: the table `stored`, with its leftovers as columns, and nulls for those that it lacks."""
    types = {"id": "VARCHAR", "time": "TIMESTAMP"} | dict.fromkeys(NUMBERS, "DOUBLE")
    columns = {column: f"NULL::{types[kind]}" for column, kind in KINDS[table].items() if kind in types}
    columns |= {f"{column}_text": "NULL::VARCHAR" for column, kind in KINDS[table].items() if kind == "time"}
    columns |= {"part": "0"} | {name: name for name in first.values}
    columns |= {name: f"leftovers[{place}]" for place, name in enumerate([*first.leftovers, "spelt_out"], 1)}
    listed = ", ".join(f"{value} AS {name}" for name, value in columns.items())
    db.execute(f"CREATE OR REPLACE VIEW staged AS SELECT stored.rowid AS number, stay, spelling, {listed} FROM stored")


def _split_spellings(db: Connection, table: str, columns: list[str]) -> None:
    """Make `spellings`. One whose texts hold the separator cannot be split, and is `garbled`."""
    wanted = ["left_out", *(f"{column}_text" for column, kind in KINDS[table].items() if kind not in ("id", "time"))]
    values = {name: f"parts[{columns.index(name) + 1}]" if name in columns else "''" for name in wanted}
    # An empty stage has a meaning: an injury that nobody staged.
    values = {name: value if name == "stage_text" else f"nullif({value}, '')" for name, value in values.items()}
    db.execute(f"""
        CREATE OR REPLACE TABLE spellings AS
        SELECT spelling, rows, garbled, {", ".join(f"{value} AS {name}" for name, value in values.items())}
        FROM (
            SELECT spelling, rows, string_split(coalesce(own, spelt_out), {SEPARATOR}) AS split,
                len(split) > {max(len(columns), 1)} AS garbled, if(garbled, [], split) AS parts
            FROM (SELECT spelling, count(*) AS rows, any_value(spelt_out) AS own FROM staged GROUP BY spelling)
            LEFT JOIN common_spellings ON spelling = common)""")


def _recent(since: datetime | None) -> str:
    return f"last_in_hospital > {literal(since)}" if since else "true"


def _match_tidied(db: Connection, since: datetime | None) -> None:
    """Match the identifiers that were spelt otherwise than in admissions. With `since`, drop other patients' rows."""
    if not db.sql("FROM stored WHERE stay ISNULL LIMIT 1").fetchall():
        return
    db.execute("""
        UPDATE stored SET stay = matched.stay FROM (
            SELECT number, stay_numbers.stay FROM staged JOIN stay_numbers USING (admission_id) WHERE staged.stay ISNULL
        ) matched WHERE stored.rowid = matched.number""")
    if since:
        recent = f"FROM stays WHERE {_recent(since)}"
        named = (
            f"admission_id IN (SELECT admission_id FROM set_aside_stays) OR patient_id IN (SELECT patient_id {recent})"
        )
        db.execute(f"""DELETE FROM stored WHERE rowid IN (
            SELECT number FROM staged WHERE if(stay ISNULL, {named}, stay IN (SELECT stay {recent})) IS NOT TRUE)""")


def run_on_files(db: Connection, query: str, given: Input) -> int:
    """Store rows from files and count them. DuckDB's complaints quote rows, so the cause is found by reading again."""
    while True:
        try:
            return db.execute(query).fetchall()[0][0]
        except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException):
            untried = [sheet for sheet in given.sheets if sheet.format != ".parquet" and not sheet.rewritten]
            if not given.sheets:
                raise
            if not untried:
                names = ", ".join(sheet.path.name for sheet in given.sheets)
                raise BrokenExtract(f"{names}: damaged, or not in this source's format. Export it again.") from None
        for sheet in untried:
            sheet.rewrite()
