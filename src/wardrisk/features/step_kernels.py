"""The loops over every stored value that the fitted steps repeat in each fold, compiled with numba."""

import numba
import numpy as np

PRESENT, BELOW, ABOVE = range(3)  # the three columns that a curve gives each variable
LARGEST = 1e300  # below the infinity that pads the knots


@numba.njit(cache=True, nogil=True)
def count_patients(starts: np.ndarray, columns: np.ndarray, patients: np.ndarray, n_columns: int) -> np.ndarray:
    """Count the patients who have a value in each column of a CSR matrix, given each row's patient as a number."""
    counts, last_patient = np.zeros(n_columns, np.int64), np.full(n_columns, -1)
    for row in np.argsort(patients):
        for column in columns[starts[row] : starts[row + 1]]:
            counts[column] += last_patient[column] != patients[row]
            last_patient[column] = patients[row]
    return counts


@numba.njit(cache=True, nogil=True)
def curve_columns(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    knots: np.ndarray,
    heights: np.ndarray,
    scales: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Turn each column of a CSR matrix into three, and return the new matrix's arrays, without zeros.

    `knots[column]` rises, and is padded with infinity. `heights[column, BELOW]` and `heights[column, ABOVE]` are the
    heights of two lines at those knots. Both lines are level beyond the outer knots.
    """
    new_values, new_columns = np.empty(3 * len(values)), np.empty(3 * len(values), np.int32)
    new_starts, filled = np.zeros(len(starts), np.int64), 0
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            value, left = min(max(values[entry], knots[column, 0]), LARGEST), -1
            for knot in range(knots.shape[1]):
                left += knots[column, knot] <= value
            past, width = value - knots[column, left], knots[column, left + 1] - knots[column, left]
            for part in (PRESENT, BELOW, ABOVE):
                height = heights[column, part, left]
                height += (heights[column, part, left + 1] - height) / width * past
                new_values[filled], new_columns[filled] = height * scales[column, part], 3 * column + part
                filled += new_values[filled] != 0
        new_starts[row + 1] = filled
    return new_values[:filled], new_columns[:filled], new_starts


@numba.njit(cache=True, nogil=True)
def sums_by_level(
    starts: np.ndarray, columns: np.ndarray, levels: np.ndarray, weights: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """Sum three weights of each row of a CSR matrix of levels, for each column and level."""
    sums = np.zeros((*shape, 3))
    for row in range(len(starts) - 1):
        first, second, third = weights[row, 0], weights[row, 1], weights[row, 2]
        for entry in range(starts[row], starts[row + 1]):
            column, level = np.uint32(columns[entry]), np.uint8(levels[entry])  # unsigned, so not tested for being < 0
            sums[column, level, 0] += first
            sums[column, level, 1] += second
            sums[column, level, 2] += third
    return sums
