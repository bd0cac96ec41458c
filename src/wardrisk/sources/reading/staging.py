"""The one pass over a table's files. It stores each value that reads at once, and the text of the others."""

from datetime import datetime

import duckdb

from wardrisk.database import Connection, literal
from wardrisk.errors import BrokenExtract, InputError
from wardrisk.sources.inputs import KINDS, NUMBERS, Input
from wardrisk.sources.reading import times, words

MAX_ROWS = 500_000_000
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
    """Make `staged`, in which column X has its text in X_text if it is yet to be read.

    An event gets the number `stay` from the table `stay_numbers`, and keeps its identifiers only if it has none.
    With `since`, only the patients who have been in hospital since then are kept.
    """
    relation = db.sql(given.sql)
    types = dict(zip(relation.columns, map(str, relation.types), strict=True))
    kinds = KINDS[table]
    absent = [f"NULL::VARCHAR AS {column}" for column in (*kinds, "left_out", "period") if column not in types]
    rows = f"(SELECT {', '.join(['*', *absent])} FROM ({given.sql})) given"
    filled = " OR ".join(f"trim(given.{column}::VARCHAR) != ''" for column in kinds if column in types)
    if table == "admissions":
        rows = f"SELECT *, NULL::INTEGER AS stay FROM {rows} WHERE {filled}"
    else:
        rows = f"""SELECT given.*, stay FROM {rows}
            LEFT JOIN stay_numbers ON given.admission_id::VARCHAR = stay_numbers.admission_id
            WHERE if(stay ISNULL, {filled}, {_recent(since)})"""
    at_once, columns = ["*"], ["stay", "left_out::VARCHAR AS left_out"]
    for column, kind in kinds.items():
        text = f"{column}::VARCHAR"
        if column == "specimen_id":
            columns.append(f"{identifier(text)} AS {column}")
        elif kind == "id":
            columns.append(f"CASE WHEN stay ISNULL THEN {identifier(text)} END AS {column}")
        elif kind != "time" and kind not in NUMBERS:
            columns.append(f"{text} AS {column}_text" if kind != "stage" else f"coalesce({text}, '') AS stage_text")
        else:
            at_once.append(
                f"{_at_once(column, kind, types.get(column, 'VARCHAR'), form, plain_numbers)} AS {column}_read"
            )
            number = f"if(isfinite({column}_read), {column}_read + 0, NULL)"  # adding 0 turns -0 into 0
            value = f"{column}_read" if kind == "time" else number
            columns += [f"{value} AS {column}", f"CASE WHEN {column}_read ISNULL THEN {text} END AS {column}_text"]
    if table == "admissions":
        columns.append("period::INTEGER AS period")
    db.execute("DROP TABLE IF EXISTS staged")
    query = f"CREATE TABLE staged AS SELECT {', '.join(columns)} FROM (SELECT {', '.join(at_once)} FROM ({rows}))"
    if run_on_files(db, query, given) > MAX_ROWS:
        raise InputError(f"The table {table} has over {MAX_ROWS:,} rows, which is the limit. Export fewer years.")
    if table != "admissions":
        _match_tidied(db, since, by_patient="patient_id" in kinds)


def _recent(since: datetime | None) -> str:
    return f"last_in_hospital > {literal(since)}" if since else "true"


def _match_tidied(db: Connection, since: datetime | None, *, by_patient: bool) -> None:
    """Match the identifiers that were spelt otherwise than in `stays`, and judge the other rows by their patient."""
    db.execute("""UPDATE staged SET stay = stay_numbers.stay FROM stay_numbers
        WHERE staged.stay ISNULL AND staged.admission_id = stay_numbers.admission_id""")
    if since:
        recent = f"FROM stays WHERE {_recent(since)}"
        patient = f"patient_id IN (SELECT patient_id {recent})" if by_patient else "false"
        set_aside = "admission_id IN (SELECT admission_id FROM set_aside_stays)"
        wanted = f"if(stay ISNULL, {patient} OR {set_aside}, stay IN (SELECT stay {recent}))"
        db.execute(f"DELETE FROM staged WHERE ({wanted}) IS NOT TRUE")


def _at_once(column: str, kind: str, stored_as: str, form: times.Form | None, plain_numbers: bool) -> str:
    if kind == "time":
        if stored_as == "TIMESTAMP_S":
            return f"{column}::TIMESTAMP"
        if stored_as in ("TIMESTAMP", "TIMESTAMP_MS", "TIMESTAMP_NS"):
            return f"date_trunc('second', {column}::TIMESTAMP)"
        return times.plain_time(f"{column}::VARCHAR", form)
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
