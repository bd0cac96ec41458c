"""Finds the files of a source's tables. A table may be one file or several parts."""

import filecmp
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.sources.reading.folders import FORMATS, entries, find_tables, plain

_SUFFIX_BEGINS = re.compile(r"[-_ .(]|(?<=[a-z])(?=\d)", re.IGNORECASE)
_NOT_RECORDS = re.compile(r"(licen[cs]e|readme|changelog|sha256sums|index\.html).*|_.*|.*\.crc", re.IGNORECASE)


@dataclass
class SourceFiles:
    parts: dict[str, list[Path]]  # the files of each table that is there
    unread: list[Path] = field(default_factory=list)  # the other files in the source's folder


def find_parts(folders: Iterable[Path], tables: Collection[str], others: Collection[str] = ()) -> SourceFiles:
    """Find each table as a file of its name, as files of its name with a suffix, or in a folder of its name.

    `others` names tables that are not wanted, but whose names look like a part of one that is.
    """
    folders = list(folders)
    names = {plain(name): name for name in (*tables, *others)}
    found = SourceFiles({})
    for entry in (entry for folder in folders for entry in entries(folder) if entry not in folders):
        table = _table_of(entry.name, names)
        if table is None or table not in tables:
            found.unread += [] if _NOT_RECORDS.fullmatch(entry.name) else [entry]
            continue
        for path in _files_in(entry):
            if path.name.lower().strip().endswith(FORMATS):
                found.parts.setdefault(table, []).append(path)
            elif path != entry or is_numbered(path):
                raise InputError(f"{path} is not in a readable format. Save it as {', '.join(FORMATS)}.")
            else:
                found.unread.append(path)
    whole = [table for table in tables if not any(path.parent not in folders for path in found.parts.get(table, []))]
    find_tables(folders, whole)  # refuses one table in two formats, or only in a format that cannot be read
    for table, paths in found.parts.items():
        found.parts[table] = _without_copies(paths)
    return found


def is_numbered(path: Path) -> bool:
    """Whether a file's name ends in a number or a date, as the parts of a table usually do."""
    return bool(re.search(r"\d\)?$", path.name.partition(".")[0].strip()))


def _table_of(name: str, names: Mapping[str, str]) -> str | None:
    """Return the table with the longest name that begins a file's name.

    >>> names = {"labs": "labs", "concept": "concept", "conceptclass": "concept_class"}
    >>> [_table_of(name, names) for name in ("Labs_2025.csv", "labstats.csv", "CONCEPT_CLASS.csv")]
    ['labs', None, 'concept_class']
    """
    ends = [len(name), *(match.start() for match in reversed(list(_SUFFIX_BEGINS.finditer(name))))]
    return next((names[plain(name[:end])] for end in ends if plain(name[:end]) in names), None)


def _files_in(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif path.resolve() not in above:  # a link may lead back
        for entry in entries(path):
            if not _NOT_RECORDS.fullmatch(entry.name):
                yield from _files_in(entry, (*above, path.resolve()))


def _without_copies(paths: list[Path]) -> list[Path]:
    """Drop each part that has the bytes of an earlier one. Cleaning later drops any rows that parts share."""
    by_size: dict[int, list[Path]] = {}
    for path in paths:
        same_size = by_size.setdefault(path.stat().st_size if path.exists() else 0, [])
        if not any(filecmp.cmp(path, other, shallow=False) for other in same_size):
            same_size.append(path)
    return sorted(path for same_size in by_size.values() for path in same_size)


def all_rows(db: Connection, queries: list[str]) -> str:
    """Return one query for the rows of every part. A column whose type differs between parts becomes text."""
    if len(queries) == 1:
        return queries[0]
    types: dict[str, set[str]] = {}
    parts = [db.sql(query) for query in queries]
    for part in parts:
        for column, kind in zip(part.columns, part.types, strict=True):
            types.setdefault(column, set()).add(str(kind))
    selects = []
    for query, part in zip(queries, parts, strict=True):
        columns = (f'"{name}"{"::VARCHAR" if len(types[name]) > 1 else ""} AS "{name}"' for name in part.columns)
        selects.append(f"SELECT {', '.join(columns)} FROM ({query})")
    return _union(selects)


def _union(queries: list[str]) -> str:
    """Join the queries as a balanced tree, since DuckDB limits how deeply a query may nest."""
    half = len(queries) // 2
    return f"({_union(queries[:half])}) UNION ALL BY NAME ({_union(queries[half:])})" if half else queries[0]
