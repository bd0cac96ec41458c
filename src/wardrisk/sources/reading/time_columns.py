"""Reads a table's columns of times. The order of day and month, and the time zone, are judged across the extract."""

from dataclasses import dataclass, field

from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.sources.inputs import KINDS, Input
from wardrisk.sources.reading import midnights, times
from wardrisk.sources.reading.sheets import FEW_STAYS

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
            # A warehouse may label its dates as UTC, so midnight counts either as written or on the local clock.
            as_written = [f"coalesce(staged.{column}, {column}s.written)"] if join and self.timezone else []
            for number, time in enumerate([value, *as_written]):
                rows = f"FROM staged {join} WHERE {time} < '{NOT_YET}'"
                if is_date := midnights.is_date(
                    self.db, time, rows, _naming_column(table), f"dates_in_{column}_{number}"
                ):
                    value, date_only = f"if({is_date}, {time}, {value})", f"({is_date} OR {date_only})"
            if column != "birth_date":
                unread.append(self._check_clocks(table, column, join, f"{value} NOTNULL AND ({date_only}) IS NOT TRUE"))
            elif join:
                value = f"if({column}s.short_year, NULL, {value})"
            if column in ("discharge_time", "end_time"):
                value = f"if({value} < '{NOT_YET}', {value}, NULL)"
            columns += [
                f"{value} AS {column}",
                f"if({date_only}, {value} + INTERVAL 86399 SECOND, {value}) AS {column}_end",
            ]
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

    def _check_clocks(self, table: str, column: str, join: str, has_clock: str) -> str:
        """Without a zone, times count as written, which is safe only if they are all on one clock.

        For the ward list, return SQL that finds a few patients' times on another clock, instead of stopping for them.
        """
        if self.timezone or (not join and None in self._offsets):
            return "false"
        offset, strays = f"{column}s.utc_offset" if join else "NULL::INTEGER", ["false"]
        commonest_first = self.db.sql(f"""
            SELECT {offset}, count(DISTINCT (stay, admission_id)) AS stays FROM staged {join} WHERE {has_clock}
            GROUP BY 1 ORDER BY stays DESC, 1 NULLS FIRST""")
        for minutes, stays in commonest_first.fetchall():
            if _are_one_clock(self._offsets | {minutes}):
                self._offsets.add(minutes)
            elif self.live and stays <= FEW_STAYS:
                strays.append(f"{has_clock} AND {offset} {'ISNULL' if minutes is None else f'= {minutes}'}")
            else:
                raise InputError(
                    f"With {table}, the extract has times in more than one zone, or in UTC beside local time. "
                    "Name the hospital's zone, as in source.timezone=America/Chicago."
                )
        return f"({' OR '.join(strays)}) IS TRUE"


def _are_one_clock(offsets: set[int | None]) -> bool:
    """Summer time moves a zone by an hour. Times without an offset are local, which UTC seldom is."""
    given = [offset for offset in offsets if offset is not None]
    return not given or (max(given) - min(given) <= 60 and not {0, None} <= offsets)


def _time_columns(table: str) -> list[str]:
    return [column for column, kind in KINDS[table].items() if kind == "time"]


def _naming_column(table: str) -> str | None:
    """Return the column that says which test, drug, event or procedure a row is of."""
    return next((column for column, kind in KINDS[table].items() if kind in ("name", "procedure")), None)
