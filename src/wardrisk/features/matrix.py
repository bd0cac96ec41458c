"""Named features of many rows, held as a sparse matrix."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array, csr_array, vstack

from wardrisk.errors import InputError
from wardrisk.features.groups import is_number

KEY = ["admission_id", "index_time"]
MAX_FEATURES = 1_000_000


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
        rows, values = np.arange(len(patients)), self.values
        membership = csr_array((np.ones(len(rows), bool), (patients, rows)), (patients.max(initial=0) + 1, len(rows)))
        present = csr_array((np.ones(values.nnz, bool), values.indices, values.indptr), values.shape)
        return np.bincount((membership @ present).indices, minlength=values.shape[1])

    def row(self, number: int) -> dict[str, float]:
        entries = slice(*self.values.indptr[number : number + 2])
        names = [self.names[column] for column in self.values.indices[entries].tolist()]
        return dict(zip(names, self.values.data[entries].tolist(), strict=True))

    def columns_among(self, names: Sequence[str]) -> np.ndarray:
        """For each stored value, return the position of its feature in `names`, or -1."""
        position = {name: number for number, name in enumerate(names)}
        return np.array([position.get(name, -1) for name in self.names], "int32")[self.values.indices]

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
        builder.add_named(numbers[present], names.filter(present), values[present])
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


class SparseMatrixBuilder:
    """Collects values by row and name in any order, into a matrix that does not depend on that order."""

    def __init__(self, n_rows: int) -> None:
        self.n_rows = n_rows
        self.columns: dict[str, int] = {}
        self._pieces = [(np.empty(0, "int32"), np.empty(0, "int32"), np.empty(0))]

    def add_named(self, rows: np.ndarray, names: pa.Array, values: np.ndarray) -> None:
        coded = names.dictionary_encode()
        self.add(rows, coded.indices.to_numpy(), coded.dictionary.to_pylist(), values)

    def add(self, rows: np.ndarray, positions: np.ndarray, names: Sequence[str], values: np.ndarray) -> None:
        """Add values whose features are given by their positions in `names`."""
        columns = np.zeros(len(names), "int32")
        for position in np.flatnonzero(np.bincount(positions)).tolist():
            columns[position] = self.columns.setdefault(names[position], len(self.columns))
        if len(self.columns) > MAX_FEATURES:
            raise InputError(
                f"The records give over {MAX_FEATURES:,} distinct variables, which is the limit. "
                "Check that no name or code column holds free text or identifiers."
            )
        self._pieces.append((rows.astype("int32", copy=False), columns[positions], values))

    def matrix(self) -> FeatureMatrix:
        names = sorted(self.columns)
        sorted_place = np.argsort([self.columns[name] for name in names]).astype("int32")
        rows, columns, values = (np.concatenate(arrays) for arrays in zip(*self._pieces, strict=True))
        self._pieces = []
        matrix = coo_array((values, (rows, sorted_place[columns])), shape=(self.n_rows, len(names))).tocsr()
        # An indicator that was given several times for a row has been summed.
        is_indicator = np.array([not is_number(name) for name in names], dtype=bool)[matrix.indices]
        np.copyto(matrix.data, matrix.data != 0, where=is_indicator)
        return FeatureMatrix(matrix, names)
