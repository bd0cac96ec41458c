"""Features on disk: one line for each value, with its admission, index time and name, in order of admission."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array, get_index_dtype

from wardrisk.features.matrix import KEY, FeatureMatrix, number_names
from wardrisk.sources.cleaning.parquet import TEXT, WRITER_OPTIONS

VALUES_A_ROW_GROUP = 1_000_000
TYPES = {"admission_id": TEXT, "index_time": pa.timestamp("us"), "feature": TEXT, "value": pa.float64()}
SCHEMA = pa.schema(pa.field(name, kind, nullable=False) for name, kind in TYPES.items())


def write_features(path: Path, batches: Iterable[FeatureMatrix], keys: pd.DataFrame) -> None:
    """Write successive batches of rows. `keys` has the admission and index time of every row."""
    with (
        pq.ParquetWriter(path, SCHEMA, **WRITER_OPTIONS) as writer,
        ThreadPoolExecutor(1) as background,  # one batch is written while the next is computed
    ):
        done, writing = 0, background.submit(lambda: None)
        for features in batches:
            writing.result()
            writing = background.submit(_write_batch, writer, features, keys[done : done + features.shape[0]])
            done += features.shape[0]
        writing.result()


def read_features(path: Path, keys: pd.DataFrame) -> FeatureMatrix:
    """Read the rows that `keys` names, in that order."""
    wanted = pd.MultiIndex.from_frame(keys[KEY])
    admissions = np.sort(keys.admission_id.unique().astype(object))
    file = pq.ParquetFile(path, read_dictionary=["admission_id", "feature"])
    names: dict[str, int] = {}
    pieces = [(np.empty(0, int), np.empty(0, int), np.empty(0, "int32"), np.empty(0))]
    for number in range(file.num_row_groups):
        if _may_hold_any(file.metadata.row_group(number), admissions):
            for batch in file.read_row_group(number).to_batches():
                rows, lengths = _runs_of_lines(wanted, batch)
                kept = rows >= 0
                lines = batch.select(["feature", "value"])
                lines = lines if kept.all() else lines.filter(kept.repeat(lengths))
                pieces.append((rows[kept], lengths[kept], number_names(lines[0], names), lines[1].to_numpy()))
    rows, lengths, columns, values = (np.concatenate(arrays) for arrays in zip(*pieces, strict=True))
    del pieces
    if (np.diff(rows) < 0).any():
        order = np.argsort(rows.repeat(lengths), kind="stable")
        columns, values = columns[order], values[order]
    starts = np.append(0, np.bincount(rows, lengths, len(keys)).cumsum()).astype(get_index_dtype(maxval=len(values)))
    return FeatureMatrix.in_order(csr_array((values, columns, starts), (len(keys), len(names))), list(names))


def _write_batch(writer: pq.ParquetWriter, features: FeatureMatrix, keys: pd.DataFrame) -> None:
    names = pa.array(features.names, pa.string())
    step = max(VALUES_A_ROW_GROUP * len(keys) // max(features.values.nnz, 1), 1)
    for start in range(0, len(keys), step):
        table = _as_table(features.values, start, names, keys[start : start + step])
        writer.write_table(table, row_group_size=max(len(table), 1))


def _as_table(matrix: csr_array, first_row: int, names: pa.Array, keys: pd.DataFrame) -> pa.Table:
    starts = matrix.indptr[first_row : first_row + len(keys) + 1]
    lengths, entries = np.diff(starts), slice(starts[0], starts[-1])
    stays, admissions = pd.factorize(keys.admission_id)
    present = np.zeros(len(names), dtype=bool)
    present[matrix.indices[entries]] = True
    features = (present.cumsum(dtype="int32") - 1).take(matrix.indices[entries])
    columns = [
        pa.DictionaryArray.from_arrays(stays.astype("int32").repeat(lengths), admissions.tolist(), safe=False),
        keys.index_time.to_numpy("datetime64[us]").repeat(lengths),
        pa.DictionaryArray.from_arrays(features, names.filter(present), safe=False),
        matrix.data[entries],
    ]
    return pa.table(columns, schema=SCHEMA)


def _may_hold_any(row_group: pq.RowGroupMetaData, admissions: np.ndarray) -> bool:
    bounds = row_group.column(0).statistics
    if bounds is None or not bounds.has_min_max:
        return True
    return bool(admissions.searchsorted(bounds.min) < admissions.searchsorted(bounds.max, "right"))


def _runs_of_lines(wanted: pd.MultiIndex, batch: pa.RecordBatch) -> tuple[np.ndarray, np.ndarray]:
    """A row's lines lie together. Return the position in `wanted` of each such run, or -1, and the run's length."""
    stays, times = batch["admission_id"], batch["index_time"].to_numpy()
    codes = stays.indices.to_numpy()
    starts = np.flatnonzero(np.r_[True, (codes[1:] != codes[:-1]) | (times[1:] != times[:-1])][: len(codes)])
    found = pd.MultiIndex.from_arrays([stays.dictionary.take(codes[starts]).to_pandas(), times[starts]])
    return wanted.get_indexer(found), np.diff(starts, append=len(codes))
