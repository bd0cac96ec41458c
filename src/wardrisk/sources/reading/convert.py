"""From an input table's query to typed columns. What the first pass leaves is read once for each distinct text."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import NoReturn

from wardrisk.database import Connection, literal
from wardrisk.errors import InputError
from wardrisk.sources.inputs import KINDS, NUMBERS, Input
from wardrisk.sources.reading import numbers, times, units, words
from wardrisk.sources.reading.staging import stage

MAX_SPELLINGS = 2_000_000  # distinct texts in a column
READERS = words.READERS | {"units": units.units}


@dataclass
class Converter:
    """Makes the view `typed` of one table at a time.

    A time column X comes with X_end, which differs where only the date is given: it is that day's last second.
    A column of readings comes with X_in_words. The column `value` also comes with `comparison`, for a text such as
    "<0.1", and with `units` taken from a text such as "0.5 mg/dL".
    """

    db: Connection
    clock: times.Clock = field(default_factory=times.Clock)
    decimal: str | None = None

    def convert(self, table: str, given: Input, since: datetime | None = None) -> None:
        stage(self.db, table, given, since, plain_numbers=self.decimal != "comma")
        texts = self._texts(table)
        mark: str | None = self.decimal or "point"
        if self.decimal is None and any("," in text and numbers.meanings(text) for text in _of_numbers(table, texts)):
            stage(self.db, table, given, since, plain_numbers=False)  # beside 0,5 the value 1.250 is over a thousand
            texts = self._texts(table)
            marks = numbers.marks_shown(_of_numbers(table, texts))
            mark = marks.pop() if len(marks) == 1 else None
        timed = self._read_times(table, given)
        if table == "admissions":
            self._check_identifiers(given)

        columns, joins = ["left_out", "period" if table == "admissions" else "stay"], []
        meanings: dict[str, dict] = {}
        for column, kind in KINDS[table].items():
            value = "NULL::VARCHAR" if kind in READERS else f"staged.{column}"
            if kind == "time":
                date_only = "false"
                if column in timed:
                    joins.append(f"LEFT JOIN times {column}s ON {column}s.raw = {column}_text")
                    value, date_only = f"coalesce({value}, {column}s.value)", f"{column}s.date_only"
                if column in ("discharge_time", "end_time"):  # warehouses write 9999-12-31 for not yet
                    value = f"if({value} < '2900-01-01', {value}, NULL)"
                columns.append(f"if({date_only}, {value} + INTERVAL 86399 SECOND, {value}) AS {column}_end")
            elif texts.get(column):
                read = READERS.get(kind) or partial(numbers.reading, mark=mark, words_allowed=kind == "reading")
                meanings[column] = _read_each(given, column, texts[column], read)
                if kind in NUMBERS:
                    self._add_number_lookup(column, meanings[column])
                else:
                    self._add_word_lookup(column, meanings[column])
                joins.append(f"LEFT JOIN {column}_lookup ON {column}_lookup.raw = {column}_text")
                value = f"coalesce({value}, {column}_lookup.value)" if kind in NUMBERS else f"{column}_lookup.value"
            if kind == "reading":
                unread = f"coalesce({column}_lookup.unread, false)" if texts[column] else "false"
                columns.append(f"{unread} AS {column}_in_words")
            if column == "value":
                columns.append(f"{'value_lookup.comparison' if texts[column] else 'NULL::VARCHAR'} AS comparison")
            if column == "units":
                value = _units(value, meanings.get("units", {}).values(), meanings.get("value", {}).values())
            columns.append(f"{value} AS {column}")
        self.db.execute(f"CREATE OR REPLACE VIEW typed AS SELECT {', '.join(columns)} FROM staged {' '.join(joins)}")

    def _check_identifiers(self, given: Input) -> None:
        for column in ("admission_id", "patient_id"):
            rounded = rf"SELECT min({column}) FROM staged WHERE regexp_full_match({column}, '\d[.,]\d+[eE]\+\d+')"
            if text := self.db.sql(rounded).fetchall()[0][0]:
                _refuse(given, column, text, "A spreadsheet has rounded this long number. Export it again as text.")

    def _texts(self, table: str) -> dict[str, list[str]]:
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
                    f"The {column} column of {table} has reached the limit of {MAX_SPELLINGS:,} different texts. "
                    "Check that it is the right column, and leave out free text."
                )
        return texts

    def _add_word_lookup(self, column: str, meanings: Mapping[str, str | None]) -> None:
        rows = [{"raw": text, "value": meaning} for text, meaning in meanings.items()]
        self._add_lookup(column, rows, {"raw": "VARCHAR", "value": enumeration(meanings.values())})

    def _add_number_lookup(self, column: str, readings: Mapping[str, numbers.Reading]) -> None:
        rows = [
            {"raw": text, "unread": reading.value is None and bool(words.word(text)), **reading._asdict()}
            for text, reading in readings.items()
        ]
        types = {"raw": "VARCHAR", "value": "DOUBLE", "unread": "BOOLEAN", "comparison": "VARCHAR", "units": "VARCHAR"}
        self._add_lookup(column, rows, types)

    def _add_lookup(self, column: str, rows: list[dict], types: dict[str, str]) -> None:
        """Make a table of what each text of a column means."""
        shape = literal(json.dumps([dict.fromkeys(types, "VARCHAR")]))
        columns = ", ".join(f"{name}::{kind} AS {name}" for name, kind in types.items())
        self.db.execute(f"""CREATE OR REPLACE TABLE {column}_lookup AS SELECT {columns}
            FROM (SELECT unnest(from_json({literal(json.dumps(rows))}, {shape}), recursive := true))""")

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
                _refuse(
                    given,
                    column,
                    text,
                    "Write a date such as 2024-03-31 or 2024-03-31 14:05, not a count of days." + others,
                )
        offsets = db.sql("SELECT DISTINCT utc_offset FROM times WHERE value NOTNULL AND NOT date_only").fetchall()
        clock.offsets.update(offset for (offset,) in offsets)


def enumeration(words: Iterable[str | None]) -> str:
    """SQL for a type that holds these words in order. It is stored and sorted as a small number."""
    return f"ENUM({', '.join(map(literal, sorted({word or '' for word in words})))})"


def _units(column: str, in_column: Iterable[str | None], readings: Iterable[numbers.Reading]) -> str:
    """SQL for the unit that is written with the value, or else in the column of units."""
    with_values = {reading.units for reading in readings} - {None}
    kind = enumeration([*in_column, *with_values, units.CELSIUS, units.FAHRENHEIT])
    return f"coalesce(value_lookup.units::{kind}, {column}::{kind})" if with_values else f"{column}::{kind}"


def _read_each(given: Input, column: str, texts: Iterable[str], read: Callable) -> dict:
    meanings = {}
    for text in sorted(texts):
        try:
            meanings[text] = read(text)
        except words.Unreadable as advice:
            _refuse(given, column, text, str(advice))
    return meanings


def _of_numbers(table: str, texts: dict[str, list[str]]) -> list[str]:
    return [text for column in texts if KINDS[table][column] in NUMBERS for text in texts[column]]


def _refuse(given: Input, column: str | None, text: str, advice: str) -> NoReturn:
    """Point to a value without quoting it: in a row that has slipped, any cell may hold an identifier."""
    header = given.headers.get(column or "")
    places = (sheet.find(text, header) for sheet in given.sheets)
    where = next(filter(None, places), f"Column {column or 'of dates'}")
    raise InputError(f"{where}: the value cannot be read. {advice}")
