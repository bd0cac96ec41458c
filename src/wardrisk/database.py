"""DuckDB, set up to stay offline and within memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

Connection = duckdb.DuckDBPyConnection

MEMORY_LIMIT = "2500MB"
# These hold for one connection only. With the buffer, DuckDB makes a result's next rows while Python takes these.
OWN_SETTINGS = "SET enable_progress_bar = false; SET streaming_buffer_size = '64MB'"


@contextmanager
def connect(beside: Path) -> Iterator[Connection]:
    """Open an in-memory database that spills into the folder `beside`, since the spill holds patients' rows."""
    beside.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=beside, prefix=".spill-") as spill:
        settings: dict = {
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,  # the operating system already caches the files
            "memory_limit": MEMORY_LIMIT,
            "preserve_insertion_order": False,
            "temp_directory": spill,
        }
        with duckdb.connect(config=settings) as db:
            db.execute(OWN_SETTINGS)
            yield db


def another_connection(db: Connection) -> Connection:
    """Open a second connection to the same database, for another thread."""
    return db.cursor().execute(OWN_SETTINGS)


@contextmanager
def in_schema(db: Connection, name: str) -> Iterator[None]:
    """On this connection, make new tables in the schema `name`, and look there first for any table."""
    db.execute(f"CREATE SCHEMA IF NOT EXISTS {name}; SET search_path = '{name},main'")
    try:
        yield
    finally:
        db.execute("RESET search_path")


def literal(text: object) -> str:
    """Quote text for the places in SQL that take no parameter.

    >>> print(literal("St Mary's"))
    'St Mary''s'
    """
    return "'" + str(text).replace("'", "''") + "'"
