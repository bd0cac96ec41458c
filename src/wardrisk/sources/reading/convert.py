"""From an input table's query to typed columns.

One pass stores each value that reads at once, and the text of the others. Each distinct text is then read once.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn

import duckdb

from wardrisk.database import Connection, literal
from wardrisk.errors import InputError
from wardrisk.sources.extract import KINDS, Input
from wardrisk.sources.reading import numbers, times, words

MAX_ROWS = 1_000_000_000
MAX_SPELLINGS = 2_000_000  # distinct texts in a column of names, codes or words
NUMBERS = ("number", "age", "reading")  # a reading may be words, such as "clotted"
_MISSING = ", ".join(map(literal, words.MISSING))


def identifier(text: str) -> str:
    """SQL for an identifier without padding, or the .0 that it gains in a column of floats."""
    bare = rf"regexp_replace(trim({text}, ' ' || chr(9) || chr(160)), '^(\d+)\.0$', '\1')"
    return f"""CASE WHEN {text} >= '0' AND {text} < '<' AND NOT contains({text}, ' ') AND NOT contains({text}, '.')
        THEN {text} WHEN lower({bare}) NOT IN ({_MISSING}) THEN {bare} END"""


@dataclass
class Converter:
    """Makes the view `typed` of one table at a time.

    A time column X comes with X_end, which differs where only the date is given: it is that day's last second.
    """

    db: Connection
    clock: times.Clock = field(default_factory=times.Clock)
    decimal: str | None = None

    def convert(self, table: str, given: Input, only: str = "true") -> None:
        """Read `given`, keeping the rows for which `only` holds."""
        kinds = KINDS[table]
        self._stage(table, given, only, plain_numbers=self.decimal != "comma")
        texts = self._texts(table, given)
        marks = numbers.marks_shown(text for column in texts if kinds[column] in NUMBERS for text in texts[column])
        if self.decimal is None and any("," in t for c in texts if kinds[c] in NUMBERS for t in texts[c]):
            self._stage(table, given, only, plain_numbers=False)  # 1.250 may be a thousand and more
            texts = self._texts(table, given)
            marks = numbers.marks_shown(text for column in texts if kinds[column] in NUMBERS for text in texts[column])
        mark = self.decimal or (marks.pop() if len(marks) == 1 else None)
        timed = self._read_times(table, given)

        columns, joins = ["left_out"], []
        for column, kind in kinds.items():
            value = f"staged.{column}"
            if kind == "time":
                end = value
                if column in timed:
                    joins.append(f"LEFT JOIN times {column}s ON {column}s.raw = {column}_text")
                    value = f"coalesce({value}, {column}s.value)"
                    end = f"if({column}s.date_only, {value} + INTERVAL 86399 SECOND, {value})"
                columns.append(f"{end} AS {column}_end")
            elif texts.get(column):
                read = words.READERS.get(kind) or partial(numbers.number, mark=mark, words_allowed=kind == "reading")
                self._look_up(given, column, texts[column], read, "DOUBLE" if kind in NUMBERS else "VARCHAR")
                joins.append(f"LEFT JOIN {column}_lookup ON {column}_lookup.raw = {column}_text")
                value = f"coalesce({value}, {column}_lookup.value)" if kind in NUMBERS else f"{column}_lookup.value"
            elif kind in words.READERS:
                value = "NULL::VARCHAR"
            columns.append(f"{value} AS {column}")
        if table == "admissions":
            columns.append("period")
        self.db.execute(f"CREATE OR REPLACE VIEW typed AS SELECT {', '.join(columns)} FROM staged {' '.join(joins)}")

    def _stage(self, table: str, given: Input, only: str, plain_numbers: bool) -> None:
        relation = self.db.sql(given.sql)
        types = dict(zip(relation.columns, map(str, relation.types), strict=True))
        columns = [_first_pass(column, kind, types.get(column), plain_numbers) for column, kind in KINDS[table].items()]
        columns.append("left_out" if "left_out" in types else "NULL::VARCHAR AS left_out")
        if table == "admissions":
            columns.append(("period" if "period" in types else "NULL") + "::INTEGER AS period")
        filled = " OR ".join(f"trim(given.{column}::VARCHAR) != ''" for column in KINDS[table] if column in types)
        query = f"""CREATE OR REPLACE TABLE staged AS SELECT {", ".join(columns)} FROM ({given.sql}) given
            WHERE CASE WHEN given.admission_id::VARCHAR >= '0' THEN true ELSE {filled} END AND {only}"""
        self.db.execute("DROP TABLE IF EXISTS staged")
        run_on_files(self.db, query, given)

    def _texts(self, table: str, given: Input) -> dict[str, list[str]]:
        columns = [column for column, kind in KINDS[table].items() if kind not in ("id", "time")]
        distinct = " UNION ALL ".join(
            f"(SELECT DISTINCT '{column}', {column}_text FROM staged WHERE {column}_text NOTNULL LIMIT {MAX_SPELLINGS})"
            for column in columns
        )
        texts: dict[str, list[str]] = {column: [] for column in columns}
        for column, text in self.db.sql(distinct).fetchall():
            texts[column].append(text)
        for column in columns:
            if len(texts[column]) == MAX_SPELLINGS:
                raise InputError(
                    f"The {column} column of {table} has {MAX_SPELLINGS:,} or more different texts, which is the limit. "
                    "Check that it is the right column, and leave out free text."
                )
        return texts

    def _look_up(self, given: Input, column: str, texts: Iterable[str], read: Callable, kind: str) -> None:
        pairs = []
        for text in sorted(texts):
            try:
                pairs.append({"raw": text, "value": read(text)})
            except words.Unreadable as advice:
                _refuse(given, column, text, str(advice))
        shape = literal(json.dumps([{"raw": "VARCHAR", "value": kind}]))
        self.db.execute(f"""CREATE OR REPLACE TABLE {column}_lookup AS
            SELECT unnest(from_json({literal(json.dumps(pairs))}, {shape}), recursive := true)""")

    def _read_times(self, table: str, given: Input) -> list[str]:
        """Make `times` from the texts that the first pass left, and return the columns that have any."""
        columns = [column for column, kind in KINDS[table].items() if kind == "time"]
        if not columns:
            return []
        counts = ", ".join(f"count({column}), count({column}_text)" for column in columns)
        found = self.db.sql(f"SELECT {counts} FROM staged").fetchall()[0]
        if any(count for column, count in zip(columns, found[::2], strict=True) if column != "birth_date"):
            self.clock.offsets.add(None)
        columns = [column for column, count in zip(columns, found[1::2], strict=True) if count]
        if columns:
            self._read_time_texts(table, given, columns)
        self.clock.check_offsets(table)
        return columns

    def _read_time_texts(self, table: str, given: Input, columns: list[str]) -> None:
        db, clock = self.db, self.clock
        texts = (f"SELECT DISTINCT {column}_text AS raw FROM staged WHERE raw NOTNULL" for column in columns)
        times.split_times(db, " UNION ".join(texts))
        shown, example = times.order_shown(db)
        order = clock.date_order or shown or clock.admissions_order
        if table == "admissions":
            clock.admissions_order = shown
        if example and not order:
            advice = "No date shows which is the day. Set source.date_order=day_first or source.date_order=month_first."
            _refuse(given, None, example, advice)
        times.join_times(db, order, clock.timezone)
        for column in columns:
            short_year = "short_year" if column == "birth_date" else "false"
            unreadable = f"""SELECT min(raw) FROM times WHERE (value ISNULL AND NOT missing OR {short_year})
                AND raw IN (SELECT {column}_text FROM staged)"""
            if (text := db.sql(unreadable).fetchall()[0][0]) is not None:
                others = f" Other dates are read {order.replace('_', ' ')} (source.date_order)." if order else ""
                _refuse(given, column, text, "Write a date such as 2024-03-31 or 2024-03-31 14:05." + others)
        offsets = db.sql("SELECT DISTINCT utc_offset FROM times WHERE value NOTNULL AND NOT date_only").fetchall()
        clock.offsets.update(offset for (offset,) in offsets)


def _first_pass(column: str, kind: str, stored_as: str | None, plain_numbers: bool) -> str:
    """SQL for a column's value where it reads at once, and for its text where it does not."""
    value = f"given.{column}" if stored_as else "NULL"
    text = f"{value}::VARCHAR"
    if kind == "id":
        return f"{identifier(text)} AS {column}"
    if kind in words.READERS:
        blank = f"coalesce({text}, '')" if kind == "stage" else text
        return f"{blank} AS {column}_text"
    if kind == "time":
        if stored_as in ("TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS", None):
            return f"date_trunc('second', {value}::TIMESTAMP) AS {column}, NULL::VARCHAR AS {column}_text"
        read = times.plain_time(text)
    elif stored_as not in ("VARCHAR", "FLOAT") or plain_numbers or stored_as == "FLOAT":
        number = f"try_cast({text if stored_as == 'FLOAT' else value} AS DOUBLE)"
        read = f"if(isfinite({number}), {number} + 0, NULL)"
    else:
        read = "NULL::DOUBLE"
    return f"{read} AS {column}, if({read} ISNULL, {text}, NULL) AS {column}_text"


def run_on_files(db: Connection, query: str, given: Input) -> None:
    """Run a query that reads files. DuckDB's complaints quote rows, so the cause is found by reading them again."""
    while True:
        try:
            db.execute(query)
            return
        except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException):
            untried = [sheet for sheet in given.sheets if sheet.format != ".parquet" and not sheet.rewritten]
            if not given.sheets:
                raise
            if not untried:
                names = ", ".join(sheet.path.name for sheet in given.sheets)
                raise InputError(f"{names}: damaged, or not in this source's format. Export it again.") from None
        for sheet in untried:
            sheet.rewrite()


def _refuse(given: Input, column: str | None, text: str, advice: str) -> NoReturn:
    """Point to a value without quoting it: in a row that has slipped, any cell may hold an identifier."""
    header = given.headers.get(column or "")
    places = (sheet.find(text, header) for sheet in given.sheets)
    where = next(filter(None, places), f"Column {column or 'of dates'}")
    raise InputError(f"{where}: the value cannot be read. {advice}")
