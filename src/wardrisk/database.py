"""DuckDB, set up to stay offline and within memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

Connection = duckdb.DuckDBPyConnection

MEMORY_LIMIT = "2500MB"
STREAM_AHEAD = "SET streaming_buffer_size = '64MB'"  # DuckDB makes a result's next rows while Python takes these


@contextmanager
def connect(beside: Path) -> Iterator[Connection]:
    """Open an in-memory database that spills into the folder `beside`, since the spill holds patients' rows."""
    beside.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=beside, prefix=".spill-") as spill:
        settings: dict = {
            "autoinstall_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "preserve_insertion_order": False,
            "temp_directory": spill,
        }
        with duckdb.connect(config=settings) as db:
            db.execute(f"SET enable_progress_bar = false; {STREAM_AHEAD}")
            yield db


def literal(text: object) -> str:
    """Quote text for the places in SQL that take no parameter.

    >>> print(literal("St Mary's"))
    'St Mary''s'
    """
    return "'" + str(text).replace("'", "''") + "'"
