"""Parquet whose bytes depend on the rows alone. DuckDB's own writer ends a row group where a thread's share ends."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from wardrisk.database import STREAM_AHEAD, Connection

ROW_GROUP = 122_880
SORTED_BY = ["admission_id"]  # with its range stored, a reader of some stays can skip the other row groups
TEXT = pa.dictionary(pa.int32(), pa.string())


def write_in_order(db: Connection, query: str, path: Path, labels: pa.Array | None = None) -> int:
    """Write the rows of an ordered query, and count them. With `labels`, the first column indexes that array."""
    db.execute(f"SET preserve_insertion_order = true; SET enable_progress_bar = false; {STREAM_AHEAD}")
    batches = db.sql(query).to_arrow_reader(ROW_GROUP)
    schema = _encoded(pa.Table.from_batches([], batches.schema), labels).schema
    texts = [column.name for column in schema if column.type == TEXT]
    count = 0
    with (
        path.open("wb") as file,
        ParquetWriter(file, schema, use_dictionary=texts, write_statistics=SORTED_BY, store_schema=False) as writer,
    ):
        for rows in _row_groups(batches):
            writer.write_table(_encoded(rows, labels))
            count += len(rows)
    return count


def _row_groups(batches: pa.RecordBatchReader) -> Iterator[pa.Table]:
    waiting = pa.Table.from_batches([], batches.schema)
    for batch in batches:
        waiting = pa.concat_tables([waiting, pa.Table.from_batches([batch])])
        while len(waiting) >= ROW_GROUP:
            yield waiting[:ROW_GROUP]
            waiting = waiting[ROW_GROUP:]
    if len(waiting):
        yield waiting


def _encoded(rows: pa.Table, labels: pa.Array | None) -> pa.Table:
    columns = [column.combine_chunks() for column in rows.columns]
    if labels is not None:
        columns[0] = pa.DictionaryArray.from_arrays(columns[0], labels)
    return pa.table([_with_own_dictionary(column) for column in columns], rows.column_names)


def _with_own_dictionary(column: pa.Array) -> pa.Array:
    """Encode a column of texts by a dictionary of just those that it holds, in the order in which they come."""
    if pa.types.is_dictionary(column.type):
        places = column.indices.dictionary_encode()
        return pa.DictionaryArray.from_arrays(places.indices, column.dictionary.take(places.dictionary))
    return column.dictionary_encode() if pa.types.is_string(column.type) else column
