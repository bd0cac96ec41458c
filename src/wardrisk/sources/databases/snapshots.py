"""A database as a source of files: a fresh copy for scoring, and a copy that a study keeps."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from wardrisk.files import read_json, replacing, write_json
from wardrisk.settings.database_url import is_database_url
from wardrisk.settings.source import FileSource, Source
from wardrisk.sources.databases.layouts import layout_of
from wardrisk.sources.modules import module_of
from wardrisk.terminal import console

DESCRIPTION = ".snapshot.json"  # hidden, so that it is not taken for a table


def is_database(source: Source) -> bool:
    """Whether wardrisk copies this source from a database. A site's module that lists no columns queries it itself."""
    if not isinstance(source, FileSource) or not is_database_url(source.path):
        return False
    return not source.module or hasattr(module_of(source), "COLUMNS")


def fresh_copy(
    source: Source, folder: Path, tables: Collection[str] | None = None, since: datetime | None = None
) -> Source:
    """Copy a database into `folder`, and return a source that reads the copy. Other sources come back as they are."""
    if not isinstance(source, FileSource) or not is_database(source):
        return source
    from wardrisk.sources.databases.copying import copy_database  # SQLAlchemy is slow to import

    copy_database(source, layout_of(source, module_of(source), tables), folder, since)
    return _reading(source, folder)


def kept_copy(source: Source, folder: Path) -> Source:
    """Like `fresh_copy`, but keep the copy in `folder` while the settings ask for the same snapshot.

    The folder is made for any source, because DVC expects it.
    """
    if not isinstance(source, FileSource) or not is_database(source):
        with replacing(folder) as scratch:
            write_json(scratch / DESCRIPTION, {})
        return source
    if holds_snapshot(folder, source):
        console.print(f"Using the snapshot in {folder}. To read the database again, set a new source.snapshot=LABEL.")
    else:
        with replacing(folder) as scratch:
            fresh_copy(source, scratch)
            write_json(scratch / DESCRIPTION, _description(source))
    return _reading(source, folder)


def holds_snapshot(folder: Path, source: Source) -> bool:
    """Whether `folder` holds the copy of a database that the settings ask for."""
    return (folder / DESCRIPTION).exists() and read_json(folder / DESCRIPTION) == _description(source)


def _description(source: Source) -> dict[str, object]:
    """The settings that decide what is copied."""
    return {key: getattr(source, key, None) for key in ("path", "schemas", "snapshot", "name", "columns", "decimal")}


def _reading(source: FileSource, folder: Path) -> FileSource:
    return replace(source, path=str(folder), encoding="utf-8")
