"""The first pass over a table's files. It converts the values that are in a plain form, and keeps the rest as text."""

from dataclasses import replace
from datetime import datetime

import duckdb

from wardrisk.database import Connection, literal
from wardrisk.errors import BrokenExtract, InputError
from wardrisk.sources.inputs import KINDS, NUMBERS, Input
from wardrisk.sources.reading import times, words
from wardrisk.sources.reading.skipping import skip_lines

MAX_ROWS = 500_000_000
SEPARATOR = "chr(31)"  # ASCII's unit separator
_MISSING = ", ".join(map(literal, words.MISSING))


def identifier(text: str) -> str:
    """SQL for an identifier without padding, or the .0 that it gains in a column of floats."""
    bare = rf"regexp_replace({text}, '^[\s\pZ\x00]+|[\s\pZ\x00]+$', '', 'g')"
    bare = rf"regexp_replace({bare}, '^(-?\d+)\.0$', '\1')"
    digits = f"{text} >= '0' AND {text} < ':' AND try_cast({text} AS BIGINT)::VARCHAR = {text}"
    return f"""CASE WHEN {text} ISNULL OR {digits} THEN {text}
        WHEN lower(trim({text})) NOT IN ({_MISSING}) THEN nullif({bare}, '') END"""


def stage(
    db: Connection, table: str, given: Input, since: datetime | None, form: times.Form | None, *, plain_numbers: bool
) -> None:
    """Make the view `staged` and the table `spellings`.

    `staged` has each time and number that reads at once. A time X that does not has its text in X_text.
    A row's other texts are stored together as `spelling`, because most rows repeat those of many others, and one text
    is much quicker to store and look up than several. `spellings` has each one once, split into the columns X_text.

    A record gets the number `stay` from the table `stay_numbers`, and keeps its identifiers only if it has none.
    With `since`, only the patients who have been in hospital since then are kept.
    """
    if "admission_id" not in db.sql(given.sql).columns:
        given = replace(given, sql=f"SELECT *, NULL::VARCHAR AS admission_id FROM ({given.sql})")
    if since and (header := given.headers.get("admission_id")):
        for sheet in given.sheets:
            skip_lines(sheet, header, f"SELECT admission_id FROM stay_numbers WHERE NOT {_recent(since)}")
    relation = db.sql(given.sql)
    types = dict(zip(relation.columns, map(str, relation.types), strict=True))
    kinds = {column: kind for column, kind in KINDS[table].items() if column in types}
    at_once, stored = ["*"], {"stay": "stay"}
    texts = {"left_out": "left_out::VARCHAR"} if "left_out" in types else {}
    for column, kind in kinds.items():
        text = f"{column}::VARCHAR"
        if kind == "id":
            stored[column] = (
                identifier(text) if column == "specimen_id" else f"if(stay ISNULL, {identifier(text)}, NULL)"
            )
        elif kind == "time":
            at_once.append(f"{_time_at_once(column, types[column], form)} AS {column}_read")
            is_read = f"{column}_read BETWEEN '1000-01-01' AND '9999-12-31'"  # strptime takes the year 24 as it stands
            stored[column] = f"if({is_read}, {column}_read, NULL)"
            stored[f"{column}_text"] = f"if({is_read}, NULL, {text})"
        elif kind in NUMBERS:
            at_once.append(f"{_number_at_once(column, types[column], plain_numbers)} AS {column}_read")
            stored[column] = f"if(isfinite({column}_read), {column}_read + 0, NULL)"  # adding 0 turns -0 into 0
            texts[f"{column}_text"] = f"if({column}_read ISNULL, {text}, NULL)"
        else:
            texts[f"{column}_text"] = text
    if table == "admissions":
        stored["period"] = "period::INTEGER" if "period" in types else "NULL::INTEGER"
    if "part" in types:
        stored["part"] = "part"
    stored["spelling"] = f"concat({f', {SEPARATOR}, '.join(texts.values()) or literal('')})"

    query = f"""CREATE OR REPLACE TABLE stored AS
        SELECT {", ".join(f"{value} AS {name}" for name, value in stored.items())}
        FROM (SELECT {", ".join(at_once)} FROM ({_with_stay_number(table, given, list(kinds), since)}))"""
    if run_on_files(db, query, given) > MAX_ROWS:
        raise InputError(f"The table {table} has over {MAX_ROWS:,} rows, which is the limit. Export fewer years.")
    _add_absent_columns(db, table, list(stored))
    if table != "admissions":
        _match_tidied(db, since)
    _split_spellings(db, table, list(texts))


def _with_stay_number(table: str, given: Input, columns: list[str], since: datetime | None) -> str:
    """Return a query for the rows that are not blank, each with the stay whose admission number it spells exactly."""
    filled = " OR ".join(f"trim(given.{column}::VARCHAR) != ''" for column in columns)
    if table == "admissions":
        return f"SELECT *, NULL::INTEGER AS stay FROM ({given.sql}) given WHERE {filled}"
    return f"""
        SELECT given.*, stay FROM ({given.sql}) given
        LEFT JOIN stay_numbers ON given.admission_id::VARCHAR = stay_numbers.admission_id
        WHERE if(stay ISNULL, {filled}, {_recent(since)})"""


def _add_absent_columns(db: Connection, table: str, stored: list[str]) -> None:
    """Make the view `staged`: the table `stored`, with the columns that the source lacks as nulls."""
    types = {"id": "VARCHAR", "time": "TIMESTAMP"} | dict.fromkeys(NUMBERS, "DOUBLE")
    wanted = {column: types[kind] for column, kind in KINDS[table].items() if kind in types}
    wanted |= {f"{column}_text": "VARCHAR" for column, kind in KINDS[table].items() if kind == "time"}
    absent = "".join(f", NULL::{kind} AS {column}" for column, kind in wanted.items() if column not in stored)
    absent += "" if "part" in stored else ", 0 AS part"
    db.execute(f"CREATE OR REPLACE VIEW staged AS SELECT *{absent} FROM stored")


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
            SELECT spelling, count(*) AS rows, string_split(spelling, {SEPARATOR}) AS split,
                len(split) > {max(len(columns), 1)} AS garbled, if(garbled, [], split) AS parts
            FROM staged GROUP BY spelling)""")


def _recent(since: datetime | None) -> str:
    return f"last_in_hospital > {literal(since)}" if since else "true"


def _match_tidied(db: Connection, since: datetime | None) -> None:
    """Match the identifiers that were spelt otherwise than in admissions. With `since`, drop other patients' rows."""
    if not db.sql("FROM stored WHERE stay ISNULL LIMIT 1").fetchall():
        return
    db.execute("""UPDATE stored SET stay = stay_numbers.stay FROM stay_numbers
        WHERE stored.stay ISNULL AND stored.admission_id = stay_numbers.admission_id""")
    if since:
        recent = f"FROM stays WHERE {_recent(since)}"
        named = "admission_id IN (SELECT admission_id FROM set_aside_stays)"
        if "patient_id" in db.table("stored").columns:
            named += f" OR patient_id IN (SELECT patient_id {recent})"
        db.execute(f"DELETE FROM stored WHERE if(stay ISNULL, {named}, stay IN (SELECT stay {recent})) IS NOT TRUE")


def _time_at_once(column: str, stored_as: str, form: times.Form | None) -> str:
    if stored_as == "TIMESTAMP_S":
        return f"{column}::TIMESTAMP"
    if stored_as in ("TIMESTAMP", "TIMESTAMP_MS", "TIMESTAMP_NS"):
        return f"date_trunc('second', {column}::TIMESTAMP)"
    return times.plain_time(f"{column}::VARCHAR", form)


def _number_at_once(column: str, stored_as: str, plain_numbers: bool) -> str:
    if stored_as == "VARCHAR" and not plain_numbers:
        return "NULL::DOUBLE"
    # Through text, a 32-bit 0.1 stays 0.1.
    return f"try_cast({column}{'::VARCHAR' if stored_as == 'FLOAT' else ''} AS DOUBLE)"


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
