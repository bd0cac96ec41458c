"""Features on disk: one line for each value, with its admission, index time and name, in order of admission."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from wardrisk.features.matrix import KEY, FeatureMatrix, SparseMatrixBuilder

VALUES_A_ROW_GROUP = 1_000_000
TEXT = pa.dictionary(pa.int32(), pa.string())
SCHEMA = pa.schema({"admission_id": TEXT, "index_time": pa.timestamp("us"), "feature": TEXT, "value": pa.float64()})


def write_features(path: Path, batches: Iterable[FeatureMatrix], keys: pd.DataFrame) -> None:
    """Write successive batches of rows. `keys` has the admission and index time of every row."""
    done = 0
    with pq.ParquetWriter(path, SCHEMA, store_schema=False, write_statistics=["admission_id"]) as writer:
        for features in batches:
            names, n_rows = pa.array(features.names, pa.string()), features.shape[0]
            step = max(VALUES_A_ROW_GROUP * n_rows // max(features.values.nnz, 1), 1)
            for start in range(0, n_rows, step):
                stop = min(start + step, n_rows)
                table = _as_table(features[start:stop], names, keys.iloc[done + start : done + stop])
                writer.write_table(table, row_group_size=max(len(table), 1))
            done += n_rows


def read_features(path: Path, keys: pd.DataFrame) -> FeatureMatrix:
    """Read the rows that `keys` names, in that order."""
    wanted = pd.MultiIndex.from_frame(keys[KEY])
    admissions = np.sort(keys.admission_id.unique().astype(object))
    file = pq.ParquetFile(path, read_dictionary=["admission_id", "feature"])
    builder = SparseMatrixBuilder(len(keys))
    for number in range(file.num_row_groups):
        if _may_hold_any(file.metadata.row_group(number), admissions):
            for batch in file.read_row_group(number).to_batches():
                rows = _positions_in(wanted, batch)
                kept = rows >= 0
                builder.add_named(rows[kept], batch["feature"].filter(kept), batch["value"].to_numpy()[kept])
    return builder.matrix()


def _as_table(features: FeatureMatrix, names: pa.Array, keys: pd.DataFrame) -> pa.Table:
    lengths = np.diff(features.values.indptr)
    stays, admissions = pd.factorize(keys.admission_id)
    present = np.bincount(features.values.indices, minlength=len(names)) > 0
    columns = [
        pa.DictionaryArray.from_arrays(np.repeat(stays.astype("int32"), lengths), admissions.tolist()),
        np.repeat(keys.index_time.to_numpy("datetime64[us]"), lengths),
        pa.DictionaryArray.from_arrays(
            (present.cumsum(dtype="int32") - 1)[features.values.indices], names.filter(present)
        ),
        features.values.data,
    ]
    return pa.table(columns, schema=SCHEMA)


def _may_hold_any(row_group: pq.RowGroupMetaData, admissions: np.ndarray) -> bool:
    bounds = row_group.column(0).statistics
    if bounds is None or not bounds.has_min_max:
        return True
    return bool(admissions.searchsorted(bounds.min) < admissions.searchsorted(bounds.max, "right"))


def _positions_in(wanted: pd.MultiIndex, batch: pa.RecordBatch) -> np.ndarray:
    """Return the position of each line's row, or -1. A row's lines are together, so each row is looked up once."""
    stays, times = batch["admission_id"], batch["index_time"].to_numpy()
    codes = stays.indices.to_numpy()
    starts = np.flatnonzero(np.r_[True, (codes[1:] != codes[:-1]) | (times[1:] != times[:-1])][: len(codes)])
    found = pd.MultiIndex.from_arrays([stays.dictionary.take(codes[starts]).to_pandas(), times[starts]])
    return np.repeat(wanted.get_indexer(found).astype("int32"), np.diff(starts, append=len(codes)))
