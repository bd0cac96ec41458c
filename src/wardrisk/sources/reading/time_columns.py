"""Reads a table's columns of times. The order of day and month, and the time zone, are judged across the extract."""

from dataclasses import dataclass, field

from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.sources.inputs import KINDS, Input
from wardrisk.sources.reading import times

MANY_DAYS = 5  # a column with only midnights on this many days holds dates
NOT_YET = "2900-01-01"  # warehouses write 9999-12-31 for a discharge or a move that has not happened


@dataclass
class TimeReader:
    db: Connection
    date_order: str | None = None
    timezone: str | None = None
    live: bool = False  # an unreadable time becomes null instead of stopping the run
    _admissions_order: str | None = None  # serves a table whose own dates fit both orders
    _offsets: set[int | None] = field(default_factory=set)  # minutes from UTC so far; None for times without one
    _order: str | None = None  # of the table being read
    _needs_order: str | None = None  # one of its dates that differs by the order
    _with_texts: list[str] = field(default_factory=list)  # its columns in which the first pass left texts

    def usual_form(self, table: str, given: Input) -> times.Form | None:
        """Return the form of a file's first dates, so that the first pass can read it at once."""
        header = given.headers.get(_time_columns(table)[0])
        sample = given.sheets[0].sample(header) if header and given.sheets else []
        return times.form_of(sample, self.date_order, self._admissions_order)

    def split_texts(self, table: str, form: times.Form | None) -> bool:
        """Split the texts that the first pass left into their parts. Return whether they agree with its `form`."""
        columns = _time_columns(table)
        counts = self.db.sql(f"SELECT {', '.join(f'count({column}_text)' for column in columns)} FROM staged")
        self._with_texts = [column for column, count in zip(columns, counts.fetchall()[0], strict=True) if count]
        shown = self._needs_order = None
        if self._with_texts:
            texts = (
                f"SELECT DISTINCT {column}_text AS raw FROM staged WHERE raw NOTNULL" for column in self._with_texts
            )
            times.split_times(self.db, " UNION ".join(texts))
            shown, self._needs_order = times.order_shown(self.db)
        assumed = form.order if form else None
        self._order = self.date_order or shown or assumed or self._admissions_order
        if table == "admissions":
            self._admissions_order = shown or assumed
        return assumed in (None, self._order)

    def columns(self, table: str, given: Input) -> tuple[list[str], list[str], list[str]]:
        """Return SQL over `staged`: the columns X and X_end of each time, their joins, and when a time is unread."""
        columns, joins, unread = [], [], []
        if self._with_texts:
            if self._needs_order and not self._order and not self.live:
                advice = "No date shows which is the day. Set source.date_order=day_first or month_first."
                raise given.unreadable(None, self._needs_order, advice)
            times.join_times(self.db, self._order, self.timezone)
        for column in _time_columns(table):
            value, date_only, join = f"staged.{column}", "false", ""
            if column in self._with_texts:
                unread.append(self._check_texts(given, column))
                joins.append(join := f"LEFT JOIN times {column}s ON {column}s.raw = {column}_text")
                value, date_only = f"coalesce({value}, {column}s.value)", f"{column}s.date_only"
            if column == "birth_date" and join:
                value = f"if({column}s.short_year, NULL, {value})"
            # A warehouse may label its dates as UTC, so midnight counts either as written or on the local clock.
            as_written = [f"coalesce(staged.{column}, {column}s.written)"] if join else []
            if dates := next((time for time in (*as_written, value) if self._holds_dates(time, join)), None):
                value, date_only = dates, "true"
            elif column != "birth_date":
                self._note_offsets(column)
            if column in ("discharge_time", "end_time"):
                value = f"if({value} < '{NOT_YET}', {value}, NULL)"
            columns += [
                f"{value} AS {column}",
                f"if({date_only}, {value} + INTERVAL 86399 SECOND, {value}) AS {column}_end",
            ]
        self._check_offsets(table)
        return columns, joins, unread

    def _check_texts(self, given: Input, column: str) -> str:
        """Refuse a text that is no time. For the ward list, return SQL that finds such texts instead."""
        unreadable = f"{column}s.value ISNULL AND NOT {column}s.missing"
        if column == "birth_date":
            unreadable += f" OR {column}s.short_year"
        if self.live:
            return f"({unreadable}) IS TRUE"
        texts = f"SELECT raw FROM times {column}s WHERE {unreadable}"
        if self.db.sql(f"{texts} LIMIT 1").fetchall():
            first = self.db.sql(f"SELECT min({column}_text) FROM staged WHERE {column}_text IN ({texts})")
            if (text := first.fetchall()[0][0]) is not None:
                advice = "Write a date such as 2024-03-31 or 2024-03-31 14:05, not a count of days."
                if self._order:
                    advice += f" Other dates are read {self._order.replace('_', ' ')} (source.date_order)."
                raise given.unreadable(column, text, advice)
        return "false"

    def _holds_dates(self, time: str, join: str) -> bool:
        rows = f"(SELECT {time} AS time FROM staged {join}) WHERE time < '{NOT_YET}'"
        if self.db.sql(f"FROM {rows} AND time::TIME != '00:00' LIMIT 1").fetchall():
            return False
        return len(self.db.sql(f"SELECT DISTINCT time FROM {rows} LIMIT {MANY_DAYS}").fetchall()) == MANY_DAYS

    def _note_offsets(self, column: str) -> None:
        if self.db.sql(f"FROM staged WHERE {column} NOTNULL LIMIT 1").fetchall():
            self._offsets.add(None)
        if column in self._with_texts:
            offsets = self.db.sql(f"""SELECT DISTINCT utc_offset FROM staged JOIN times ON raw = {column}_text
                WHERE times.value NOTNULL AND NOT date_only""")
            self._offsets.update(offset for (offset,) in offsets.fetchall())

    def _check_offsets(self, table: str) -> None:
        """Without a zone, times count as written, which is safe only if they are all on one clock."""
        given = {offset for offset in self._offsets if offset is not None}
        if self.timezone is None and given and (max(given) - min(given) > 60 or {0, None} <= self._offsets):
            raise InputError(
                f"With {table}, the extract has times in more than one zone, or in UTC beside local time. "
                "Name the hospital's zone, as in source.timezone=America/Chicago."
            )


def _time_columns(table: str) -> list[str]:
    return [column for column, kind in KINDS[table].items() if kind == "time"]
