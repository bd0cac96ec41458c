"""Streams what a source needs of a database into a folder of CSV files."""

import csv
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource
from wardrisk.sources.databases.connection import reading
from wardrisk.sources.databases.layouts import Layout
from wardrisk.sources.databases.window import recent_rows
from wardrisk.sources.reading.folders import plain
from wardrisk.terminal import console, progress

ROWS_A_FETCH = 20_000
WRITE_BUFFER = 1 << 20  # bytes


def copy_database(source: FileSource, layout: Layout, folder: Path, since: datetime | None = None) -> None:
    """Write each table as a file in `folder`. With `since`, leave out what scoring from then on does not need."""
    folder.mkdir(parents=True, exist_ok=True)
    with reading(source.path) as connection:
        tables = _find_tables(connection, source, layout)
        for name in progress(list(tables), "Reading the database"):
            table, needed = tables[name], set(map(plain, layout.columns[name]))
            # If no column is known, the source's own reader says which are missing.
            columns = [column for column in table.c if plain(column.name) in needed] or list(table.c)[:1]
            query = sa.select(*(_as_written(column, source) for column in columns))
            if since:
                query = query.where(recent_rows(tables, name, layout, since))
            if connection.dialect.driver in ("psycopg2", "psycopg"):
                _copy_in_bulk(connection, query, folder / f"{name}.csv")
            else:
                _copy_row_by_row(connection, query, folder / f"{name}.csv")


def _find_tables(connection: sa.Connection, source: FileSource, layout: Layout) -> dict[str, sa.Table]:
    inspector = sa.inspect(connection)
    existing = inspector.get_schema_names()
    for schema in source.schemas:
        if schema not in existing:
            raise InputError(f"source.schemas names {schema}, but the database's schemas are {', '.join(existing)}.")
    usual = [[schema for schema in schemas if schema in existing] for schemas in layout.usual_schemas]
    places: Sequence[Sequence[str | None]] = [source.schemas] if source.schemas else [[None], *usual]
    for schemas in places:
        names = [(schema, name) for schema in schemas for name in _names_in(inspector, schema)]
        found = _by_table(names, layout)
        if layout.stays in found:
            _name_unread_parts([name for _, name in names], layout)
            return {table: _described(inspector, *found[table]) for table in layout.columns if table in found}
    raise InputError(
        f"The database {source.path} has no table or view named {layout.stays}. Add one, or name the schema that "
        f"holds it, as in source.schemas=[NAME]. Its schemas are {', '.join(existing)}."
    )


def _names_in(inspector: sa.Inspector, schema: str | None) -> list[str]:
    names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    if inspector.dialect.name == "postgresql":
        names += inspector.get_materialized_view_names(schema) + inspector.get_foreign_table_names(schema)  # type: ignore[attr-defined]
    return sorted(names)


def _by_table(names: Iterable[tuple[str | None, str]], layout: Layout) -> dict[str, tuple[str | None, str]]:
    """Match names as those of files are matched. Of two schemas that have a table, the first counts."""
    tables = {plain(table): table for table in layout.columns}
    found: dict[str, tuple[str | None, str]] = {}
    for schema, name in names:
        if table := tables.get(plain(name)):
            first_schema, first_name = found.setdefault(table, (schema, name))
            if first_schema == schema and first_name != name:
                raise InputError(f"Both {first_name} and {name} in the database are the table {table}. Rename one.")
    return found


def _name_unread_parts(names: list[str], layout: Layout) -> None:
    """A database keeps partitions and backups under such names, so they are not taken for more rows of the table."""
    part = re.compile(rf"({'|'.join(layout.columns)})[_-].*\d", re.IGNORECASE)
    if parts := [name for name in names if part.match(name)]:
        console.print(f"Not read: {', '.join(parts[:20])}. If these hold more rows of a table, join them in a view.")


def _described(inspector: sa.Inspector, schema: str | None, name: str) -> sa.Table:
    columns = [sa.Column(column["name"], column["type"]) for column in inspector.get_columns(name, schema)]
    return sa.Table(name, sa.MetaData(), *columns, schema=schema)


def _as_written(column: sa.Column, source: FileSource) -> sa.ColumnElement:
    """Take a value as the driver gives it: SQLite lets a column of any type hold any value."""
    if source.decimal == "comma" and isinstance(column.type, sa.Numeric | sa.Float):  # to match the numbers in text
        return sa.func.replace(sa.cast(column, sa.String(255)), ".", ",").label(column.name)
    return sa.type_coerce(column, sa.types.NullType()).label(column.name)


def _copy_in_bulk(connection: sa.Connection, query: sa.Select, path: Path) -> None:
    select = query.compile(dialect=postgresql.dialect(paramstyle="named"), compile_kwargs={"literal_binds": True})
    statement = f"COPY ({select}) TO STDOUT WITH (FORMAT csv, HEADER)"
    with closing(connection.connection.cursor()) as cursor, path.open("wb", buffering=WRITE_BUFFER) as file:
        if connection.dialect.driver == "psycopg2":
            cursor.copy_expert(statement, file)
        else:
            with cursor.copy(statement) as rows:
                file.writelines(rows)


def _copy_row_by_row(connection: sa.Connection, query: sa.Select, path: Path) -> None:
    rows = connection.execute(query, execution_options={"yield_per": ROWS_A_FETCH})
    with path.open("w", encoding="utf-8", newline="", buffering=WRITE_BUFFER) as file:
        writer = csv.writer(file)
        writer.writerow(rows.keys())
        for batch in rows.partitions():
            writer.writerows(batch)
