"""A model's variables, and rows encoded over them. Fitting chooses the variables; this module applies them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import pairwise, zip_longest

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from wardrisk.features.matrix import FeatureMatrix

NOT_MEASURED = "not measured"
_NO_YES = pd.CategoricalDtype(["no", "yes"])


@dataclass(frozen=True)
class Variable:
    name: str
    edges: tuple[float, ...] | None = None  # where each bin after the first begins; None for an indicator
    typical: float | None = None  # its median in training, or None if most rows lack it

    @property
    def levels(self) -> list[str]:
        """A label for each state other than absent.

        >>> Variable("age:years", (45, 70)).levels
        ['under 45', '45 to under 70', '70 or more']
        >>> Variable("lab_value:ferritin:latest", (0.00002, 1230)).levels
        ['under 0.00002', '0.00002 to under 1230', '1230 or more']
        """
        if not self.edges:
            return ["yes" if self.edges is None else "measured"]
        digits = next(n for n in range(3, 18) if len({f"{edge:.{n}g}" for edge in self.edges}) == len(self.edges))
        edges = [without_exponent(f"{edge:.{digits}g}") for edge in self.edges]
        return [f"under {edges[0]}", *(f"{a} to under {b}" for a, b in pairwise(edges)), f"{edges[-1]} or more"]


@dataclass(frozen=True)
class States:
    """Each row's value of each variable. Nothing is stored for an indicator that is 0 or a number that is missing."""

    values: csr_array
    variables: Sequence[Variable]

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @classmethod
    def of(cls, features: FeatureMatrix, variables: Sequence[Variable]) -> "States":
        columns, values = features.columns_among([variable.name for variable in variables]), features.values.data
        kept = (columns >= 0) & ((values != 0) | np.append(_are_numbers(variables), False).take(columns))
        entries, starts = np.flatnonzero(kept), features.values.indptr
        arrays = values.take(entries), columns.take(entries), entries.searchsorted(starts).astype(starts.dtype)
        return cls(csr_array(arrays, shape=(features.shape[0], len(variables))), variables)

    @cached_property
    def levels(self) -> csr_array:
        """The bin of each stored value, counted from 1."""
        levels = np.ones(self.values.nnz, "int8")
        numbers = np.flatnonzero(_are_numbers(self.variables)[self.values.indices])
        columns, values = self.values.indices[numbers].astype(np.intp), self.values.data[numbers]
        passed = np.zeros(len(numbers), "int8")
        for edges in zip_longest(*(variable.edges or () for variable in self.variables), fillvalue=np.nan):
            passed += values >= np.array(edges).take(columns)  # every variable's first edge, then its second
        levels[numbers] += passed
        return self.with_values(levels)

    @cached_property
    def row_numbers(self) -> np.ndarray:
        """The row of each stored value."""
        return np.repeat(np.arange(self.shape[0], dtype="int32"), np.diff(self.values.indptr))

    def with_values(self, values: np.ndarray) -> csr_array:
        return csr_array((values, self.values.indices, self.values.indptr), shape=self.shape)

    def numbers(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yield the column of each number, with the rows that have it and a copy of its values."""
        by_column = self.values.tocsc()
        for column in np.flatnonzero(_are_numbers(self.variables)).tolist():
            entries = slice(*by_column.indptr[column : column + 2])
            yield column, by_column.indices[entries], by_column.data[entries]

    def counts(self, weights: np.ndarray | None = None) -> np.ndarray:
        """For each variable, the number (or total weight) of the rows that have it."""
        entries = None if weights is None else np.repeat(weights, np.diff(self.values.indptr))
        return np.bincount(self.values.indices, entries, minlength=len(self.variables))

    def select(self, columns: np.ndarray) -> "States":
        return States(self.values[:, columns], [self.variables[column] for column in columns])

    def indicators(self) -> csr_array:
        """Return one column of 0 and 1 for each level of each variable."""
        widths = [1 + len(variable.edges or ()) for variable in self.variables]
        first = np.cumsum([0, *widths], dtype="int32")
        columns = first[self.values.indices] + self.levels.data - 1
        return csr_array((np.ones(len(columns)), columns, self.values.indptr), shape=(self.shape[0], first[-1]))

    def dense(self) -> np.ndarray:
        """Return the values in single precision, with NaN wherever nothing is stored."""
        table = np.full(self.shape, np.nan, "float32")
        table[self.row_numbers, self.values.indices] = self.single_precision().data
        return table

    def single_precision(self) -> csr_array:
        return self.with_values(self.values.data.clip(-1e30, 1e30).astype("float32"))

    def frame(self, unmeasured_is_a_state: bool = False) -> pd.DataFrame:
        """Return one categorical column for each variable. An absent indicator is `no`."""
        columns = {}
        for variable, levels in zip(self.variables, self.levels.toarray(order="F").T, strict=True):
            if variable.edges is None:
                columns[variable.name] = pd.Categorical.from_codes(levels, dtype=_NO_YES, validate=False)
            elif unmeasured_is_a_state:
                columns[variable.name] = pd.Categorical.from_codes(
                    levels, dtype=_categories(variable, (NOT_MEASURED,)), validate=False
                )
            else:
                columns[variable.name] = pd.Categorical.from_codes(
                    levels - 1, dtype=_categories(variable, ()), validate=False
                )
        return pd.DataFrame(columns, index=pd.RangeIndex(self.shape[0]), copy=False)


def without_exponent(label: str) -> str:
    """Write out in full any number such as 1.23e+03 in a label."""
    return re.sub(r"[\d.]+e[-+]\d+", lambda number: f"{Decimal(number[0]):f}", label)


@lru_cache(maxsize=4096)
def _categories(variable: Variable, first: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype([*first, *variable.levels])


def _are_numbers(variables: Sequence[Variable]) -> np.ndarray:
    return np.array([variable.edges is not None for variable in variables], dtype=bool)


def quantile_edges(values: np.ndarray, bins: int) -> tuple[float, ...]:
    """Begin a bin just above each quantile, so that a common lowest value gets a bin to itself.

    >>> quantile_edges(np.array([0, 0, 0, 0, 0, 0, 0, 1, 2, 3]), bins=2)
    (1.0,)
    """
    values = np.sort(values)
    above = np.flatnonzero(values[1:] != values[:-1]) + 1  # where each distinct value after the first begins
    if len(above) >= bins:
        quantiles = values[np.floor(np.arange(1, bins) / bins * (len(values) - 1)).astype(int)]
        above = values.searchsorted(quantiles, "right").clip(max=len(values) - 1)
    return tuple(sorted(set(values[above].astype(float).tolist())))
