"""A model's variables, and the encodings of rows over them. Fitting chooses the variables; this applies them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from wardrisk.features.matrix import FeatureMatrix


@dataclass(frozen=True)
class Variable:
    name: str
    edges: tuple[float, ...] | None = None  # where each bin after the first begins; None for an indicator

    @property
    def levels(self) -> list[str]:
        """A label for each state other than absent.

        >>> Variable("age:years", (45, 70)).levels
        ['under 45', '45 to under 70', '70 or more']
        """
        if not self.edges:
            return ["yes" if self.edges is None else "measured"]
        digits = next(n for n in range(3, 18) if len({f"{edge:.{n}g}" for edge in self.edges}) == len(self.edges))
        edges = [f"{edge:.{digits}g}" for edge in self.edges]
        return [f"under {edges[0]}", *(f"{a} to under {b}" for a, b in pairwise(edges)), f"{edges[-1]} or more"]


@dataclass(frozen=True)
class States:
    """Each row's level of each variable, counted from 1. Nothing is stored for a variable that is absent."""

    levels: csr_array
    variables: Sequence[Variable]

    @property
    def shape(self) -> tuple[int, int]:
        return self.levels.shape

    @classmethod
    def of(cls, features: FeatureMatrix, variables: Sequence[Variable]) -> "States":
        position = {variable.name: number for number, variable in enumerate(variables)}
        columns = np.array([position.get(name, -1) for name in features.names], "int32")[features.values.indices]
        values = features.values.data
        levels = ((values != 0) & (columns >= 0)).astype("int8")
        measured = np.flatnonzero(np.array([v.edges is not None for v in variables] + [False])[columns])
        for number in np.unique(columns[measured]):
            entries = measured[columns[measured] == number]
            levels[entries] = 1 + np.searchsorted(variables[number].edges or (), values[entries], side="right")
        indptr, shape = features.values.indptr.copy(), (features.shape[0], len(variables))
        matrix = csr_array((levels, columns.clip(min=0), indptr), shape=shape)
        matrix.eliminate_zeros()
        return cls(matrix, variables)

    def counts(self, weights: np.ndarray | None = None) -> np.ndarray:
        """For each variable, the number (or total weight) of the rows that have it."""
        entries = None if weights is None else np.repeat(weights, np.diff(self.levels.indptr))
        return np.bincount(self.levels.indices, entries, minlength=len(self.variables))

    def select(self, columns: np.ndarray) -> "States":
        return States(self.levels[:, columns], [self.variables[column] for column in columns])

    def indicators(self) -> csr_array:
        """One 0/1 column for each level of each variable."""
        widths = [1 + len(variable.edges or ()) for variable in self.variables]
        first = np.cumsum([0, *widths], dtype="int32")
        columns = first[self.levels.indices] + self.levels.data - 1
        return csr_array((np.ones(len(columns)), columns, self.levels.indptr), shape=(self.shape[0], first[-1]))

    def frame(self) -> pd.DataFrame:
        """One categorical column a variable. An absent indicator is `no`, and an absent measurement is missing."""
        dense = self.levels.toarray(order="F")
        columns = {
            variable.name: pd.Categorical.from_codes(dense[:, number], dtype=_NO_YES, validate=False)
            if variable.edges is None
            else pd.Categorical.from_codes(dense[:, number] - 1, variable.levels, validate=False)
            for number, variable in enumerate(self.variables)
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(self.shape[0]), copy=False)


_NO_YES = pd.CategoricalDtype(["no", "yes"])


def quantile_edges(values: np.ndarray, bins: int) -> tuple[float, ...]:
    """Begin a bin just above each quantile, so that a common lowest value gets a bin to itself.

    >>> quantile_edges(np.array([0, 0, 0, 0, 0, 0, 0, 1, 2, 3]), bins=2)
    (1.0,)
    """
    distinct = np.unique(values)
    above = np.arange(1, len(distinct))
    if len(distinct) > bins:
        above = np.searchsorted(distinct, np.quantile(values, np.arange(1, bins) / bins, method="lower"), "right")
    return tuple(float(edge) for edge in distinct[np.unique(above.clip(max=len(distinct) - 1))])
