"""Sums over rows for many resamples at once. `counts[patient, resample]` is how often a patient was drawn.

The inner loops run along a patient's counts, which are contiguous bytes, so they compile to vector instructions.
"""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def tally(draws: np.ndarray, counts: np.ndarray) -> None:
    """Count one resample's draws. A byte is enough: the chance of 256 draws of one patient is below 1e-500."""
    for patient in draws:
        counts[patient] += 1


@numba.njit(cache=True, nogil=True)
def totals(counts: np.ndarray, patients: np.ndarray, cells: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Return the sums by cell and resample. A row's values go to its cell and to the cells that follow it."""
    sums = np.zeros((size, counts.shape[1]))
    for row in range(len(patients)):
        drawn = counts[patients[row]]
        for k in range(values.shape[1]):
            cell, value = sums[cells[row] + k], values[row, k]
            for resample in range(len(drawn)):
                cell[resample] += value * drawn[resample]
    return sums


@numba.njit(cache=True, nogil=True, error_model="numpy")
def areas(counts: np.ndarray, patients: np.ndarray, y: np.ndarray, risk: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each resample's AUROC, average precision and number of pairs of a case and a non-case.

    The rows must be in falling order of risk. Both areas grow only at a risk that some case has, so between those
    risks the rows are only counted.
    """
    n = counts.shape[1]
    cases, controls = np.zeros(n, np.int32), np.zeros(n, np.int32)
    cases_above, controls_above = np.zeros(n, np.int32), np.zeros(n, np.int32)
    misordered, precision = np.zeros(n), np.zeros(n)
    start = 0
    while start < len(y):
        end, has_case = start + 1, y[start]
        while end < len(y) and risk[end] == risk[start]:
            has_case |= y[end]
            end += 1
        if has_case:
            for r in range(n):
                cases_above[r], controls_above[r] = cases[r], controls[r]
        for row in range(start, end):
            drawn, seen = counts[patients[row]], cases if y[row] else controls
            for r in range(n):
                seen[r] += drawn[r]
        if has_case:
            for r in range(n):
                found = float(cases[r] - cases_above[r])
                misordered[r] += found * (float(controls_above[r]) + float(controls[r])) / 2
                precision[r] += found * float(cases[r]) / max(float(cases[r]) + float(controls[r]), 1.0)
        start = end
    pairs = cases.astype(np.float64) * controls
    return (pairs - misordered) / pairs, np.where(pairs > 0, precision / cases, np.nan), pairs
