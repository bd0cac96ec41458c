"""Opens one file as a view. Every CSV column is read as text, because DuckDB's guesses at types misread silently."""

import codecs
import csv
import gzip
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import duckdb

from wardrisk.database import Connection, literal
from wardrisk.errors import BrokenExtract, InputError
from wardrisk.sources.reading.folders import plain
from wardrisk.sources.reading.quotes import split_rows
from wardrisk.sources.reading.workbooks import workbook_rows

DELIMITERS = ",;\t|"
TITLE_ROWS = 30  # the most that may stand above the header
SAMPLE_ROWS = 10_000  # in which the form of a file's dates is looked for
MAX_BYTES = 100 * 10**9
MAX_WORKBOOK_BYTES = 10**8  # a workbook is read whole
MAX_LINE = 1_000_000  # characters
FEW_STAYS = 10  # a fault in up to this many stays only marks those patients, and does not stop the ward list
NO_TEXT = re.compile("[\udc80-\udcff]")  # how Python passes on bytes that it cannot decode

Row = tuple[int, list[str]]  # its number, as an editor or a spreadsheet shows it, and its cells


class NoHeader(InputError):
    """None of a file's first rows holds any of the expected column names."""


@dataclass
class Sheet:
    """A file, which `db` sees as the view `view`. Its columns are named by position: c0, c1 and so on."""

    db: Connection
    path: Path
    view: str
    scratch: Path
    encoding: str = "utf-8"
    delimiter: str = ","
    header_row: int = 0
    header: tuple[str, ...] = ()
    quoted: bool = True
    rewritten: bool = False
    is_plain: bool = False  # it is read where it lies and holds no quotes, so each line is a row
    identifiers: Collection[str] = ()  # if given, a malformed row keeps only these columns instead of being an error

    @property
    def format(self) -> str:
        return self.path.suffix.lower().strip()

    def column(self, header: str) -> str | None:
        """Return the view's name for the column under `header`, if there is one."""
        places = [place for place, name in enumerate(self.header) if plain(name) == plain(header)]
        if len(places) > 1:
            raise InputError(f"{self.path.name} has {len(places)} columns named {header}. Rename all but one.")
        return f"c{places[0]}" if places else None

    def opened(self) -> AbstractContextManager[TextIO]:
        """Open a text file. Where a malformed row is no error, bytes that are no text are read as `NO_TEXT`."""
        return open_text(self.path, self.encoding, "surrogateescape" if self.identifiers else "strict")

    def sample(self, header: str) -> list[str]:
        """Return some of the first values under `header` in a text file."""
        column = self.column(header)
        if not column or self.format in (".parquet", ".xlsx"):
            return []
        with self.opened() as text:
            lines = islice(_lines(text, self.path), self.header_row, self.header_row + SAMPLE_ROWS, 20)
            rows = (line.rstrip().replace('"', "").split(self.delimiter) for line in lines)
            return [cell for cells in rows for cell in cells[int(column[1:]) :][:1]]

    def rows(self) -> Iterator[Row]:
        for number, cells, stray_quote in self._split_rows():
            if stray_quote:
                raise self._stray_quote(number)
            yield number, cells

    def _split_rows(self) -> Iterator[tuple[int, list[str], bool]]:
        if self.format == ".xlsx":
            yield from ((*row, False) for row in workbook_rows(self.path))
            return
        with self.opened() as text:
            yield from split_rows(_lines(text, self.path), self.delimiter, len(self.header), quoted=self.quoted)

    def _stray_quote(self, number: int) -> InputError:
        return InputError(
            f"{self.path.name}, row {number}: a quoted value is not closed where it should be. "
            'Put values that hold a " in quotes, and write that " twice.'
        )

    def find(self, value: str, header: str | None = None) -> str | None:
        """Say where `value` first stands, as the opening of a message."""
        columns = [(f"c{place}", name) for place, name in enumerate(self.header)]
        columns = [column for column in columns if header is None or plain(column[1]) == plain(header)]
        if self.format == ".parquet":
            for column, name in columns:
                query = f"SELECT min(file_row_number) + 1 FROM {self.view} WHERE {column}::VARCHAR = {literal(value)}"
                if number := self.db.sql(query).fetchall()[0][0]:
                    return f"{self.path.name}, row {number}, column {name}"
            return None
        for number, cells, _ in self._split_rows():
            if number > self.header_row and value in cells:
                for column, name in columns:
                    if cells[int(column[1:]) :][:1] == [value]:
                        return f"{self.path.name}, row {number}, column {name.strip()}"
        return None

    def rewrite(self) -> None:
        """Copy the rows to a file that DuckDB takes as it is, naming any row that does not fit the header."""
        copy = self.scratch / f"{self.view}.csv"
        with copy.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(self._records())
        self.rewritten = True
        self._view_text(copy, ",", skip=0)

    def _records(self) -> Iterator[list[str]]:
        width = len(self.header)
        named = max(place + 1 for place, name in enumerate(self.header) if name.strip())
        short_last_row, undecoded = None, set()
        for number, cells, stray_quote in self._split_rows():
            if number <= self.header_row or not "".join(cells).strip():
                continue
            short_last_row = None
            if self.identifiers and NO_TEXT.search("".join(cells)):
                row = [NO_TEXT.sub("", cell) for cell in self._identifiers_alone(cells)]
                undecoded.add(tuple(row))
                if len(undecoded) > FEW_STAYS:
                    raise _not_text(self.path, self.encoding)
                yield row
                continue
            if not stray_quote and len(cells) >= named and not "".join(cells[width:]).strip():
                yield (cells + [""] * width)[:width]
                continue
            fault = self._stray_quote(number) if stray_quote else self._misfit(number, len(cells), named)
            if not self.identifiers:
                raise fault
            short_last_row = fault if len(cells) < named else None
            yield self._identifiers_alone(cells)
        if short_last_row:  # the file may have been cut short, which is no fault of one patient's
            raise BrokenExtract(str(short_last_row))

    def _misfit(self, number: int, cells: int, named: int) -> InputError:
        return InputError(
            f"{self.path.name}, row {number}: {cells} values under a header of {named}. Put values that "
            f"hold {self.delimiter!r} in quotes, remove any footer, and check that the file is whole."
        )

    def _identifiers_alone(self, cells: list[str]) -> list[str]:
        """Keep only whose row this is. Cleaning then sets it aside and names the patient in `record_problems`."""
        width, columns = len(self.header), set(map(self.column, self.identifiers))
        places = [place for place in range(width) if f"c{place}" in columns]
        # The row may have slipped before or after its identifiers, so count from the end that is nearer to them.
        from_the_left = not places or places[0] < width - 1 - places[-1]
        aligned = (cells + [""] * width)[:width] if from_the_left else ([""] * width + cells)[-width:]
        return [cell if place in places else "" for place, cell in enumerate(aligned)]

    def _view_text(self, path: Path, delimiter: str, skip: int) -> None:
        names = [f"c{place}" for place in range(len(self.header))]
        columns = ", ".join(f"{name}: 'VARCHAR'" for name in names)
        quote = '"' if self.quoted or self.rewritten else ""
        compression = "gzip" if path.suffix.lower().strip() == ".gz" else "none"
        # Two stray quotes make one value of all the rows between them. The error has the file rewritten with more care.
        swallowed = " OR ".join(
            f"if(contains({name}, chr(10)), len(string_split({name}, {literal(delimiter)})) >= {len(names)}, false)"
            for name in names
        )
        quotes_count = self.quoted and not self.rewritten
        may_swallow = quotes_count and _may_hold_quotes(path)
        self.is_plain = quotes_count and not may_swallow
        check = f"WHERE if({swallowed}, error('A value holds rows'), true)" if may_swallow else ""
        line_end = r", new_line = '\n'" if self.rewritten else ""
        self.db.execute(f"""
            CREATE OR REPLACE VIEW {self.view} AS FROM read_csv({exact_path(path)}, columns = {{{columns}}},
                auto_detect = false, header = false, skip = {skip}, delim = {literal(delimiter)}, quote = '{quote}',
                escape = '{quote}', compression = '{compression}', hive_partitioning = false{line_end}) {check}""")


def open_sheet(
    db: Connection,
    path: Path,
    view: str,
    expected: Collection[str],
    scratch: Path,
    encoding: str = "utf-8",
    raw_tabs: bool = False,
    identifiers: Collection[str] = (),
) -> Sheet:
    """Open a file whose header is the first row that has the most of the `expected` names.

    With `raw_tabs`, a quotation mark in a tab-separated file is a character like any other.
    """
    sheet = Sheet(db, path, view, scratch, encoding, identifiers=identifiers)
    limit = MAX_WORKBOOK_BYTES if sheet.format == ".xlsx" else MAX_BYTES
    with readable(path):
        if path.stat().st_size > limit:
            raise InputError(f"{path.name} is over the limit of {limit / 1e9:g} GB. Export fewer years, as CSV.")
    if sheet.format == ".parquet":
        rows = f"read_parquet({exact_path(path)}, hive_partitioning = false)"
        with readable(path):
            sheet.header = tuple(db.sql(f"FROM {rows}").columns)
        columns = ", ".join(f"#{place + 1} AS c{place}" for place in range(len(sheet.header)))
        db.execute(f"CREATE OR REPLACE VIEW {view} AS SELECT {columns}, file_row_number FROM {rows}")
        return sheet
    names = {plain(name) for name in expected}
    tops = list(_top_rows(sheet))
    best = max(tops, key=lambda top: len(names.intersection(map(plain, top[2]))), default=None)
    if best is None or not names.intersection(map(plain, best[2])):
        raise NoHeader(
            f"{path.name} has no header in its first {TITLE_ROWS} rows. Add a row of column names such as "
            f"{', '.join(list(expected)[:3])}, or give the file's own names in source.columns."
        )
    sheet.delimiter, sheet.header_row, sheet.header = best[0], best[1], tuple(best[2])
    sheet.quoted = not (raw_tabs and sheet.delimiter == "\t")
    if sheet.format == ".xlsx" or not _is_utf8(encoding) or sheet.header_row > 1:
        sheet.rewrite()
    else:
        sheet._view_text(path, sheet.delimiter, skip=1)
    return sheet


def _top_rows(sheet: Sheet) -> Iterator[tuple[str, int, list[str]]]:
    """Yield each way to split each of the first rows: the delimiter, the row's number and its cells."""
    if sheet.format == ".xlsx":
        yield from ((",", *row) for row in islice(sheet.rows(), TITLE_ROWS))
        return
    with sheet.opened() as text:
        for number, line in enumerate(islice(_lines(text, sheet.path), TITLE_ROWS), 1):
            if number == 1 and NO_TEXT.match(line):  # as the mark that begins a UTF-16 file is read
                raise _not_text(sheet.path, sheet.encoding)
            for delimiter in DELIMITERS:
                yield delimiter, number, next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))


def _lines(text: TextIO, path: Path) -> Iterable[str]:
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise InputError(f"{path.name} has a line of over {MAX_LINE:,} characters. Leave out long text columns.")
        yield line


def _may_hold_quotes(path: Path) -> bool:
    if path.suffix.lower().strip() == ".gz":
        return True
    with readable(path), path.open("rb", buffering=0) as file:
        return any(b'"' in block for block in iter(partial(file.read, 1 << 18), b""))


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf-8")


def exact_path(path: Path) -> str:
    """Quote a path for DuckDB, which would take `[`, `*` and `?` for a pattern.

    >>> print(exact_path(Path("/extract [2]/labs.csv")))
    '/extract [[]2]/labs.csv'
    """
    return literal("".join(f"[{letter}]" if letter in "[*?" else letter for letter in str(path.absolute())))


@contextmanager
def open_text(path: Path, encoding: str, errors: str = "strict") -> Iterator[TextIO]:
    opener = gzip.open if path.suffix.lower().strip() == ".gz" else open
    codec = "utf-8-sig" if _is_utf8(encoding) else encoding
    try:
        with readable(path), opener(path, "rt", encoding=codec, errors=errors, newline="") as text:
            yield text
    except UnicodeError:
        raise _not_text(path, encoding) from None


def _not_text(path: Path, encoding: str) -> InputError:
    return InputError(
        f"{path.name} is not {encoding} text. Save it as UTF-8, or name its encoding: "
        "source.encoding=cp1252 for most Windows programs, source.encoding=utf-16 for 'Unicode text'."
    )


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """Report a damaged file without the library's own words, which may quote a patient's row."""
    try:
        yield
    except PermissionError:
        raise InputError(f"{path} cannot be read. Check its permissions.") from None
    except (OSError, EOFError, zlib.error, duckdb.IOException, duckdb.InvalidInputException):
        raise BrokenExtract(f"{path.name} is damaged, cut short or not what its name says. Export it again.") from None
