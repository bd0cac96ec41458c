"""The files of a published data model, opened under the model's own column names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from wardrisk.database import literal
from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource
from wardrisk.sources.inputs import Input
from wardrisk.sources.reading.first_pass import identifier
from wardrisk.sources.reading.opening import Opener
from wardrisk.sources.reading.parts import all_rows
from wardrisk.sources.reading.sheets import Sheet
from wardrisk.sources.reading.staging import run_on_files

IDENTIFIERS = ("hadm_id", "subject_id", "person_id", "visit_occurrence_id")


@dataclass
class DataModel:
    """Gives each table as a view of text columns, such as `src_person`.

    `columns` lists each table's columns, separated by spaces. `a|b` means either name, and `a?` may be absent.
    A table with no file is an empty view.
    """

    opener: Opener
    source: FileSource
    paths: Mapping[str, list[Path]]
    columns: Mapping[str, str]
    _sheets: dict[str, list[Sheet]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        refuse_column_names(self.source)

    def input(self, sql: str, *tables: str) -> Input:
        """Pair a query with the files that it reads."""
        return Input(sql, [sheet for table in tables for sheet in self._open(table)])

    def later(self, sql: str, *tables: str) -> Callable[[], Input]:
        return partial(self.input, sql, *tables)

    def keep(self, name: str, sql: str, *tables: str) -> None:
        """Store a query's rows as the table `src_<name>`, so that a large file is read only once."""
        if name not in self._sheets:
            given = self.input(sql, *tables)
            run_on_files(self.opener.db, f"CREATE TABLE src_{name} AS {sql}", given)
            self._sheets[name] = given.sheets

    def has_column(self, table: str, column: str) -> bool:
        return any(sheet.column(column) for sheet in self._open(table))

    def _open(self, table: str) -> list[Sheet]:
        if table not in self._sheets:
            headers = [name for spec in self.columns[table].split() for name in spec.rstrip("?").split("|")]
            identifiers = [name for name in headers if name in IDENTIFIERS] or headers[:1]
            sheets = self.opener.open(table, self.paths.get(table, []), headers, identifiers)
            queries = [self._columns_of(table, sheet) for sheet in sheets] or [self._columns_of(table, None)]
            self.opener.db.execute(f"CREATE VIEW src_{table} AS {all_rows(self.opener.db, queries)}")
            self._sheets[table] = sheets
        return self._sheets[table]

    def _columns_of(self, table: str, sheet: Sheet | None) -> str:
        """Return a query for one file's columns as text. Without a file it has no rows."""
        columns = []
        for spec in self.columns[table].split():
            names = spec.rstrip("?").split("|")
            place = sheet and next(filter(None, map(sheet.column, names)), None)
            if sheet and not place and not spec.endswith("?"):
                raise InputError(
                    f"{sheet.path.name} has no column {' or '.join(names)}, which source={self.source.name} needs. "
                    "Use the file as it was published, or check source."
                )
            text = f"{place or 'NULL'}::VARCHAR"
            if names[0].endswith("id"):  # the mapping joins on these, and nearly all are plain digits
                plain = f"{text} >= '0' AND {text} < ':' AND NOT contains({text}, '.') AND NOT contains({text}, ' ')"
                text = f"if({plain}, {text}, {identifier(text)})"
            columns.append(f'{text} AS "{names[0]}"')
        return f"SELECT {', '.join(columns)} {f'FROM {sheet.view}' if sheet else 'LIMIT 0'}"


def refuse_column_names(source: FileSource) -> None:
    if source.columns:
        raise InputError(f"source.columns is for source=tables. Remove it: {source.name} has column names of its own.")


def translated(value: str, meanings: Mapping[str, object]) -> str:
    """SQL for the meaning of a coded value, or null.

    >>> translated("sex", {"1": "male"})
    "CASE sex WHEN '1' THEN 'male' END"
    """
    return (
        f"CASE {value} {' '.join(f'WHEN {literal(code)} THEN {literal(word)}' for code, word in meanings.items())} END"
    )


def number_or_bound(number: str, text: str) -> str:
    """SQL for a result that a source gives twice. Its text counts if it is a bound such as "<0.10", else its number."""
    is_bound = rf"regexp_matches({text}, '^ *([<>]=?|less than|greater than) *\.?\d', 'i')"
    return f"if({is_bound}, replace({text}, ',', ''), {number}::VARCHAR)"


def first_match(text: str, meanings: Mapping[str, object], otherwise: str = "NULL") -> str:
    """SQL for the meaning of the first pattern that is found in a text, in any letter case."""
    cases = (
        f"WHEN regexp_matches({text}, {literal(pattern)}, 'i') THEN {literal(word)}"
        for pattern, word in meanings.items()
    )
    return f"CASE {' '.join(cases)} ELSE {otherwise} END"
