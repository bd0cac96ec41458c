"""Opens the parts of a table, and tells the user about files that are not read."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rich.console import Console

from wardrisk.database import Connection
from wardrisk.sources.reading.folders import plain
from wardrisk.sources.reading.parts import is_numbered
from wardrisk.sources.reading.sheets import NoHeader, Sheet, open_sheet


@dataclass
class Opener:
    db: Connection
    scratch: Path  # a folder for copies of files that DuckDB cannot read as they are
    encoding: str = "utf-8"
    live: bool = False  # for the ward list, where a malformed row marks its patient instead of stopping the run

    def open(
        self, table: str, paths: list[Path], headers: Collection[str], identifiers: Collection[str]
    ) -> list[Sheet]:
        """Open each part. A file with none of the table's `identifiers`, such as labs_dictionary.csv, is skipped."""
        sheets = []
        for number, path in enumerate(paths):
            where = self.db, path, f"{table}_file_{number}", headers, self.scratch, self.encoding
            surely_a_part = is_numbered(path) or plain(table) in (
                plain(path.name.partition(".")[0]),
                plain(path.parent.name),
            )
            try:
                sheet = open_sheet(*where, raw_tabs=table == "concept", identifiers=identifiers if self.live else ())
            except NoHeader:
                if surely_a_part:
                    raise
                sheet = None
            if sheet and (surely_a_part or any(map(sheet.column, identifiers))):
                sheets.append(sheet)
            else:
                name_unread_files([path])
        return sheets


def name_unread_files(paths: Iterable[Path]) -> None:
    """List the files that are not read. They go to the terminal only, since a file's name may hold a patient's."""
    if names := sorted(path.name + "/" * path.is_dir() for path in paths):
        _say_once(f"These files hold no table that wardrisk uses, and are not read: {', '.join(names)}.")


@cache
def _say_once(message: str) -> None:
    Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True).print(message)
