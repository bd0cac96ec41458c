"""Named features of many rows, held sparse, and their long form on disk."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array, get_index_dtype

from wardrisk.errors import InputError

KEY = ["admission_id", "index_time"]
MAX_FEATURES = 1_000_000
COLUMN_BITS = MAX_FEATURES.bit_length()
COLUMN = 2**COLUMN_BITS - 1
ROWS_A_GROUP = 16_384

# Features with these prefixes are measurements: absent means missing. Any other is an indicator: absent means 0.
MEASUREMENTS = ("age:", "braden:", "colonization_pressure:", "previous_stays:", "stay:")


@dataclass(frozen=True)
class FeatureMatrix:
    values: csr_array  # a stored 0 is a measurement of 0
    names: list[str]  # sorted

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def __getitem__(self, rows: Any) -> "FeatureMatrix":
        return FeatureMatrix(self.values[rows], self.names)

    def present_names(self) -> list[str]:
        """The names that any of these rows has."""
        return [self.names[column] for column in np.flatnonzero(np.bincount(self.values.indices)).tolist()]

    def row(self, number: int) -> dict[str, float]:
        entries = slice(*self.values.indptr[number : number + 2])
        names = [self.names[column] for column in self.values.indices[entries]]
        return dict(zip(names, self.values.data[entries].tolist(), strict=True))

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, float]]) -> "FeatureMatrix":
        """Gather one mapping a row. A value of None or NaN is absent.

        >>> FeatureMatrix.from_rows([{"age:years": 71, "sex:male": 1}, {"age:years": None}]).row(1)
        {}
        """
        mappings = [dict(row) for row in rows]
        numbers = np.repeat(np.arange(len(mappings)), [len(row) for row in mappings])
        names = pa.array([name for row in mappings for name in row], pa.string())
        try:
            values = np.fromiter((value for row in mappings for value in row.values()), dtype=float)
        except (TypeError, ValueError):
            raise InputError("A feature's value is not a number. Give 1 for an indicator that holds.") from None
        present = ~np.isnan(values)
        gathering = Gathering(len(mappings))
        gathering.add(numbers[present], names.filter(present), values[present])
        return gathering.matrix()

    def write(self, path: Path, keys: pd.DataFrame) -> None:
        """Write the long form. `keys` has each row's admission and index time."""
        text = pa.dictionary(pa.int32(), pa.string())
        schema = pa.schema({KEY[0]: text, KEY[1]: pa.timestamp("us"), "feature": text, "value": pa.float64()})
        names = np.array(self.names, dtype=object)
        with pq.ParquetWriter(path, schema, store_schema=False, write_statistics=False) as writer:
            for start in range(0, len(keys), ROWS_A_GROUP):
                block, values = keys.iloc[start : start + ROWS_A_GROUP], self.values[start : start + ROWS_A_GROUP]
                rows = np.repeat(np.arange(len(block)), np.diff(values.indptr))
                stays, admissions = pd.factorize(block.admission_id)
                features, columns = pd.factorize(values.indices)
                arrays = [
                    pa.DictionaryArray.from_arrays(stays.astype("int32")[rows], admissions.tolist() or [""]),
                    block.index_time.to_numpy("datetime64[us]")[rows],
                    pa.DictionaryArray.from_arrays(features.astype("int32"), pa.array(names[columns], pa.string())),
                    values.data,
                ]
                writer.write_table(pa.table(arrays, schema=schema))

    @classmethod
    def read(cls, path: Path, keys: pd.DataFrame) -> "FeatureMatrix":
        """Read the rows named by `keys`, in their order."""
        wanted = pd.MultiIndex.from_frame(keys[KEY])
        file = pq.ParquetFile(path, read_dictionary=[KEY[0], "feature"])
        gathering = Gathering(len(keys))
        for group in range(file.num_row_groups):
            for batch in file.read_row_group(group).to_batches():
                stays, times = batch[KEY[0]], batch[KEY[1]].to_numpy()
                codes = stays.indices.to_numpy()
                starts = np.flatnonzero(
                    np.r_[True, (codes[1:] != codes[:-1]) | (times[1:] != times[:-1])][: len(codes)]
                )
                found = pd.MultiIndex.from_arrays([stays.dictionary.take(codes[starts]).to_pandas(), times[starts]])
                rows = np.repeat(wanted.get_indexer(found), np.diff(starts, append=len(codes)))
                kept = rows >= 0
                gathering.add(rows[kept], batch["feature"].filter(kept), batch["value"].to_numpy()[kept])
        return gathering.matrix()


class Gathering:
    """Collects (row, name, value) entries in any order, into a matrix that does not depend on that order.

    Nearly every value is 1, so an entry is held as one integer, its row above its column. Those may repeat.
    """

    def __init__(self, n_rows: int) -> None:
        self.n_rows = n_rows
        self.columns: dict[str, int] = {}
        self._entries = [np.empty(0, "int64")]
        self._other_values: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, rows: np.ndarray, names: pa.Array, values: np.ndarray | None = None) -> None:
        coded = names.dictionary_encode()
        numbers = [self.columns.setdefault(name, len(self.columns)) for name in coded.dictionary.to_pylist()]
        if len(self.columns) > MAX_FEATURES:
            raise InputError(
                f"The records give over {MAX_FEATURES:,} distinct variables, the limit. "
                "Check that no name or code column holds free text or identifiers."
            )
        entries = rows.astype("int64") << COLUMN_BITS | np.array(numbers, "int64")[coded.indices.to_numpy()]
        if values is not None:
            self._other_values.append((entries[values != 1], values[values != 1]))
        self._entries.append(_distinct(entries))

    def matrix(self) -> FeatureMatrix:
        names = sorted(self.columns)
        shift = np.argsort([self.columns[name] for name in names]) - np.arange(len(names))  # to the name's sorted place
        for entries in [*self._entries, *(entries for entries, _ in self._other_values)]:
            entries += shift[entries & COLUMN]
        entries, self._entries = np.concatenate(self._entries), []
        entries = _distinct(entries)
        values = np.ones(len(entries))
        for where, others in self._other_values:
            order = where.argsort()  # a search for sorted keys stays in the cache
            values[entries.searchsorted(where[order])] = others[order]
        starts = entries.searchsorted(np.arange(self.n_rows + 1) << COLUMN_BITS)
        entries &= COLUMN
        index = get_index_dtype(maxval=len(entries))
        matrix = csr_array((values, entries.astype(index), starts.astype(index)), shape=(self.n_rows, len(names)))
        return FeatureMatrix(matrix, names)


def _distinct(entries: np.ndarray) -> np.ndarray:
    """Sort in place, and drop repeats."""
    entries.sort()
    repeats = np.flatnonzero(entries[1:] == entries[:-1])
    return np.delete(entries, repeats) if len(repeats) else entries
