"""Named features of many rows, held as a sparse matrix."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array, csr_array, hstack, vstack

from wardrisk.errors import InputError
from wardrisk.features.groups import is_number

if TYPE_CHECKING:
    from wardrisk.database import Connection

KEY = ["admission_id", "index_time"]
MAX_FEATURES = 1_000_000
RESULTS_A_BATCH = 250_000


@dataclass(frozen=True)
class FeatureMatrix:
    """An indicator that is absent is 0. A number that is absent was not measured, and a stored 0 is a value of 0."""

    values: csr_array
    names: list[str]  # sorted

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def __getitem__(self, rows: Any) -> "FeatureMatrix":
        return FeatureMatrix(self.values[rows], self.names)

    def present_names(self) -> list[str]:
        """Return the names that any of these rows has."""
        return [self.names[column] for column in np.flatnonzero(np.bincount(self.values.indices)).tolist()]

    def patients_with_each(self, patients: np.ndarray) -> np.ndarray:
        """Count the patients that have each feature, given each row's patient as a number."""
        from wardrisk.features.step_kernels import count_patients  # loads numba, which only training needs here

        return count_patients(self.values.indptr, self.values.indices, patients, self.shape[1])

    def row(self, number: int) -> dict[str, float]:
        entries = slice(*self.values.indptr[number : number + 2])
        names = [self.names[column] for column in self.values.indices[entries].tolist()]
        return dict(zip(names, self.values.data[entries].tolist(), strict=True))

    def columns_among(self, names: Sequence[str]) -> np.ndarray:
        """For each stored value, return the position of its feature in `names`, or -1."""
        position = {name: number for number, name in enumerate(names)}
        return np.array([position.get(name, -1) for name in self.names], "int32").take(self.values.indices)

    def by_prefix(self) -> list["FeatureMatrix"]:
        """Split the features by what comes before the colon, so that they can be joined to others without a sort."""
        prefixes = [name.partition(":")[0] for name in self.names]
        starts = [column for column, prefix in enumerate(prefixes) if not column or prefix != prefixes[column - 1]]
        if len(starts) < 2:
            return [self]
        return [FeatureMatrix(self.values[:, a:b], self.names[a:b]) for a, b in pairwise([*starts, len(prefixes)])]

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, float]]) -> "FeatureMatrix":
        """Build the matrix from one mapping for each row. A value of None or NaN is absent.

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
        builder = SparseMatrixBuilder(len(mappings))
        builder.add(numbers[present], names.filter(present), values[present])
        return builder.matrix()

    @classmethod
    def stacked(cls, parts: Sequence["FeatureMatrix"]) -> "FeatureMatrix":
        """Put the rows of several matrices one below another."""
        if len(parts) == 1:
            return parts[0]
        names = sorted({name for part in parts for name in part.names})
        blocks = [
            csr_array((part.values.data, part.columns_among(names), part.values.indptr), (part.shape[0], len(names)))
            for part in parts
        ]
        return cls(vstack(blocks, format="csr"), names)

    @classmethod
    def side_by_side(cls, parts: Sequence["FeatureMatrix"], n_rows: int) -> "FeatureMatrix":
        """Join matrices that hold different features of the same rows."""
        parts = sorted((part for part in parts if part.names), key=lambda part: part.names[0])
        names = [name for part in parts for name in part.names]
        _check_size(names)
        return cls.in_order(hstack([part.values for part in parts] or [csr_array((n_rows, 0))], format="csr"), names)

    @classmethod
    def in_order(cls, values: csr_array, names: Sequence[str]) -> "FeatureMatrix":
        """Sort the names, and each row's values by them. Little is left to do if they are nearly in order."""
        in_order = sorted(names)
        if in_order != names:
            columns = cls(values, list(names)).columns_among(in_order)
            values = csr_array((values.data, columns, values.indptr), values.shape)
        values.sort_indices()
        return cls(values, in_order)


class SparseMatrixBuilder:
    """Collects values by row and name in any order, into a matrix that does not depend on that order."""

    def __init__(self, n_rows: int) -> None:
        self.n_rows = n_rows
        self.columns: dict[str, int] = {}
        self._pieces = [(np.empty(0, "int32"), np.empty(0, "int32"), np.empty(0))]

    def add(self, rows: np.ndarray, names: pa.Array, values: np.ndarray) -> None:
        self._pieces.append((rows.astype("int32", copy=False), number_names(names, self.columns), values))

    def matrix(self) -> FeatureMatrix:
        names = sorted(self.columns)
        sorted_place = np.argsort([self.columns[name] for name in names]).astype("int32")
        rows, columns, values = (np.concatenate(arrays) for arrays in zip(*self._pieces, strict=True))
        self._pieces = []
        matrix = coo_array((values, (rows, sorted_place.take(columns))), shape=(self.n_rows, len(names))).tocsr()
        # An indicator that was given several times for a row has been summed.
        is_indicator = np.array([not is_number(name) for name in names], dtype=bool).take(matrix.indices)
        np.copyto(matrix.data, matrix.data != 0, where=is_indicator)
        return FeatureMatrix(matrix, names)


def matrix_of_queries(db: "Connection", queries: Iterable[str]) -> FeatureMatrix:
    """Return what some queries give as `row`, `feature` and `value`, for the rows that `index_rows` now holds."""
    builder = SparseMatrixBuilder(len(db.table("index_rows")))
    for query in queries:
        result = db.sql(f"SELECT row, feature, value FROM ({query}) WHERE value IS NOT NULL")
        for batch in result.to_arrow_reader(RESULTS_A_BATCH):
            builder.add(batch["row"].to_numpy(), batch["feature"], batch["value"].to_numpy())
    return builder.matrix()


def number_names(names: pa.Array, columns: dict[str, int]) -> np.ndarray:
    """Return the column of each name, and give the next free column to each name that `columns` lacks."""
    coded = names.dictionary_encode()
    numbers = [columns.setdefault(name, len(columns)) for name in coded.dictionary.to_pylist()]
    _check_size(columns)
    return np.array(numbers, "int32").take(coded.indices.to_numpy())


def _check_size(names: Sized) -> None:
    if len(names) > MAX_FEATURES:
        raise InputError(
            f"The records give over {MAX_FEATURES:,} distinct variables, which is the limit. "
            "Check that no name or code column holds free text or identifiers."
        )
