"""Finds a table's file, whatever its letter case and format."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from wardrisk.errors import InputError

FORMATS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")


def plain(name: str) -> str:
    """Reduce a file's or a column's name to what tells it from others.

    >>> plain(" Admission ID ") == plain("admission_id") == plain("AdmissionId")
    True
    """
    return re.sub(r"[\W_]+", "", name.casefold())


def existing_folder(path: str) -> Path:
    folder = Path(path).expanduser()
    if not folder.is_dir():
        problem = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"source.path is {path}, which {problem}. Give the folder that holds the source's files.")
    return folder


def entries(folder: Path) -> list[Path]:
    """List a folder, without hidden files and the locks that spreadsheets leave."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}. Check its permissions.") from None


def find_tables(folders: Iterable[Path], names: Iterable[str]) -> dict[str, Path]:
    """Return the file of each named table that is there."""
    wanted = {plain(name): name for name in names}
    found: dict[str, Path] = {}
    unreadable: dict[str, Path] = {}
    for path in (path for folder in folders for path in entries(folder)):
        stem, dot, ending = path.name.partition(".")
        table = wanted.get(plain(stem))
        if table is None:
            continue
        if (dot + ending).lower().strip() not in FORMATS or path.is_dir():
            unreadable[table] = path
        elif found.setdefault(table, path) != path:
            raise InputError(f"Both {found[table]} and {path} hold the table {table}. Remove one.")
    for table in sorted(unreadable.keys() - found.keys()):
        raise InputError(f"{unreadable[table]} is not in a readable format. Save it as {', '.join(FORMATS)}.")
    return found


def require(found: Collection[str], names: Iterable[str], folder: Path) -> None:
    for name in names:
        if name not in found:
            raise InputError(
                f"{folder} has no {name} table. Add {name}.csv (or {', '.join(FORMATS[1:])}), "
                "or check source and source.path."
            )
