"""Parquet whose bytes depend on the rows alone. DuckDB's own writer ends a row group where a thread's share ends."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetWriter

from wardrisk.database import Connection

ROW_GROUP = 122_880
SORT_COLUMNS = 3  # such as the stay, the time and the name
WRITER_OPTIONS = {
    "write_statistics": ["admission_id"],  # with its range stored, a reader of some stays can skip the other row groups
    "store_schema": False,
    "write_batch_size": 65_536,  # Arrow's defaults for these two are far smaller, and slower
    "max_rows_per_page": 1_000_000,
}
TEXT = pa.dictionary(pa.int32(), pa.string())


def sorted_rows(db: Connection, query: str) -> pa.RecordBatchReader:
    """Sort a query's rows by its first columns. `write_distinct` settles the few ties, which is twice as quick."""
    first_columns = ", ".join(str(number + 1) for number in range(SORT_COLUMNS))
    return db.sql(f"FROM ({query}) ORDER BY {first_columns}").to_arrow_reader(ROW_GROUP)


def write_distinct(batches: pa.RecordBatchReader, path: Path, labels: pa.Array | None = None) -> int:
    """Write the distinct rows of `sorted_rows` in the order of all their columns, and count them.

    With `labels`, the first column holds positions in that array.
    """
    schema = _encoded(pa.Table.from_batches([], batches.schema), labels).schema
    texts = [column.name for column in schema if column.type == TEXT]
    count = 0
    with (
        path.open("wb") as file,
        ParquetWriter(file, schema, use_dictionary=texts, **WRITER_OPTIONS) as writer,
    ):
        for rows in _row_groups(_distinct_in_order(batches)):
            writer.write_table(_encoded(rows, labels))
            count += len(rows)
    return count


def _distinct_in_order(batches: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """Yield the rows with their ties settled. The last rows of a batch wait, since they may tie with the next."""
    waiting = None
    for batch in batches:
        rows = pa.concat_batches([waiting, batch]) if waiting else batch
        ties = _equals_previous(rows.columns[:SORT_COLUMNS])
        last_begins = np.flatnonzero(~ties)[-1]
        yield _with_ties_settled(rows[:last_begins], ties[:last_begins])
        waiting = rows[last_begins:]
    if waiting:
        yield _with_ties_settled(waiting, np.arange(len(waiting)) > 0)


def _with_ties_settled(rows: pa.RecordBatch, ties: np.ndarray) -> pa.RecordBatch:
    """Order tied rows by all their columns, and drop duplicates. `ties` marks each that ties with the one before."""
    if not ties.any():
        return rows
    places = np.flatnonzero(ties | np.append(ties[1:], False))
    tied = pa.record_batch([_comparable(column.take(places)) for column in rows.columns], rows.column_names)
    by_every_column = pc.sort_indices(tied, [(name, "ascending") for name in tied.column_names])
    order = np.arange(len(rows))
    order[places] = places[by_every_column]
    duplicates = places[_equals_previous(tied.take(by_every_column).columns)]
    return rows.take(np.delete(order, duplicates))


def _equals_previous(columns: list[pa.Array]) -> np.ndarray:
    """For each row, whether it equals the row before it. A null equals a null."""
    equal = np.arange(len(columns[0])) > 0
    for column in map(_comparable, columns):
        this, previous = column[1:], column[:-1]
        same = pc.coalesce(pc.equal(this, previous), pc.and_(this.is_null(), previous.is_null()))
        equal[1:] &= same.to_numpy(zero_copy_only=False)
    return equal


def _comparable(column: pa.Array) -> pa.Array:
    """An enumeration's texts are in order, so their numbers can stand for them."""
    return column.indices if pa.types.is_dictionary(column.type) else column


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        rows = pa.Table.from_batches([*waiting, batch])
        while len(rows) >= ROW_GROUP:
            yield rows[:ROW_GROUP]
            rows = rows[ROW_GROUP:]
        waiting = rows.to_batches()
    if sum(map(len, waiting)):
        yield pa.Table.from_batches(waiting)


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
