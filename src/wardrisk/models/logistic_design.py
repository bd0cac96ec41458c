"""The design matrix as the L2 solver reads it: one fused pass over the rows, whatever their storage."""

from functools import reduce

import numba
import numpy as np
from scipy import sparse


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _sweep(
    starts: np.ndarray,
    columns: np.ndarray | None,
    values: np.ndarray | None,
    width: int,
    weights: np.ndarray,
    vector: np.ndarray | None,
    margins: np.ndarray,
    squared: bool | None = None,
) -> np.ndarray:
    """Return A'(weights * A vector) and leave A vector in `margins`, or return A' weights if there is no vector.

    A is the rows with a last column of ones. Dense rows have no `columns` and binary rows no `values`: numba
    compiles each case, and `squared` entries, without the branches. A row is read twice while it is in the cache.
    """
    out = np.zeros(width + 1)
    total = 0.0
    for row in range(len(weights)):
        start = starts[row]
        length = starts[row + 1] - start
        weight = weights[row]
        if vector is not None:
            margin = vector[width]
            for k in range(length):
                entry = vector[k] if columns is None else vector[columns[start + k]]
                margin += entry if values is None else entry * values[start + k]
            margins[row] = margin
            weight *= margin
        total += weight
        for k in range(length):
            value = 1.0 if values is None else values[start + k]
            out[k if columns is None else columns[start + k]] += weight * (value if squared is None else value * value)
    out[width] = total
    return out


class Design:
    """A matrix with an implied last column of ones. Subtracting `centre` from its rows changes only the intercept."""

    def __init__(self, X: np.ndarray | sparse.csr_array) -> None:
        self.height, self.width = X.shape
        self.columns: np.ndarray | None = None
        self.values: np.ndarray | None = None
        if sparse.issparse(X):
            self.matrix = X = sparse.csr_array(X)
            if not X.has_canonical_format:
                self.matrix = X = X.copy()
                X.sum_duplicates()
            self.centre = np.zeros(self.width)
            # Unsigned indices spare numba a test for negative ones; short ones spare memory traffic.
            self.starts = X.indptr.astype(np.uint64)
            self.columns = X.indices.astype(np.uint16 if self.width <= 2**16 else np.uint32)
            self.values = None if (X.data == 1).all() else X.data.astype(np.float64, copy=False)
        else:
            self.centre = X.mean(axis=0, dtype=np.float64)
            self.matrix = np.subtract(X, self.centre, order="C")
            self.starts = np.arange(self.height + 1, dtype=np.uint64) * np.uint64(self.width)
            self.values = self.matrix.ravel()

    def column_sums(self, weights: np.ndarray, squared: bool = False) -> np.ndarray:
        """Return each column's weighted sum, or weighted sum of squares."""
        return _sweep(self.starts, self.columns, self.values, self.width, weights, None, weights, squared or None)

    def gram_times(self, weights: np.ndarray, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return A' diag(weights) A vector, and A vector."""
        margins = np.empty(self.height)
        return _sweep(self.starts, self.columns, self.values, self.width, weights, vector, margins), margins

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """Return X' diag(weights) X, without the column of ones."""
        roots = np.sqrt(weights)[:, None]
        if self.columns is not None:
            scaled = self.matrix * roots
            return (scaled.T @ scaled).toarray()
        # Blocks of rows stay in the cache, and spare a copy of the matrix.
        blocks = (self.matrix[row : row + 2048] * roots[row : row + 2048] for row in range(0, self.height, 2048))
        return reduce(np.add, (block.T @ block for block in blocks))

    @property
    def gram_cost(self) -> float:
        """Roughly how many calls of `gram_times` take as long as building and factorising `gram`."""
        entries = int(self.starts[-1]) + 8 * self.height
        build = 5 + self.width / 15 if self.columns is None else 2 * entries / self.height + 10
        return build + self.width**3 / (60 * entries) if self.width <= 4000 else np.inf
