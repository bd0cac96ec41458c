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
        end, has_case = _tied_rows(y, risk, start)
        if has_case:
            for r in range(n):
                cases_above[r], controls_above[r] = cases[r], controls[r]
        _add_rows(counts, patients[start:end], y[start:end], cases, controls)
        if has_case:
            for r in range(n):
                found = float(cases[r] - cases_above[r])
                misordered[r] += found * (float(controls_above[r]) + float(controls[r])) / 2
                precision[r] += found * float(cases[r]) / max(float(cases[r]) + float(controls[r]), 1.0)
        start = end
    pairs = cases.astype(np.float64) * controls
    return (pairs - misordered) / pairs, np.where(pairs > 0, precision / cases, np.nan), pairs


@numba.njit(cache=True, nogil=True, error_model="numpy")
def caught_at(
    counts: np.ndarray, patients: np.ndarray, y: np.ndarray, risk: np.ndarray, false_alerts: np.ndarray
) -> np.ndarray:
    """Read each resample's ROC curve: return the cases caught at each of its rising numbers of `false_alerts`.

    The rows must be in falling order of risk. Within tied risks the curve is straight, and where it is vertical its top
    is taken.
    """
    points, n = false_alerts.shape
    caught, next_point = np.empty((points, n)), np.zeros(n, np.int64)
    cases, controls = np.zeros(n, np.int32), np.zeros(n, np.int32)
    start = 0
    while start < len(y):
        end, has_case = _tied_rows(y, risk, start)
        if has_case:
            cases_above, controls_above = cases.copy(), controls.copy()
        _add_rows(counts, patients[start:end], y[start:end], cases, controls)
        if has_case:
            for r in range(n):
                while next_point[r] < points and false_alerts[next_point[r], r] < controls[r]:
                    past = false_alerts[next_point[r], r] - controls_above[r]
                    share = past / (controls[r] - controls_above[r]) if past > 0 else 0.0
                    caught[next_point[r], r] = cases_above[r] + share * (cases[r] - cases_above[r])
                    next_point[r] += 1
        start = end
    for r in range(n):
        caught[next_point[r] :, r] = cases[r]
    return caught


@numba.njit(cache=True, nogil=True, inline="always")
def _tied_rows(y: np.ndarray, risk: np.ndarray, start: int) -> tuple[int, bool]:
    """Return where the rows with the risk of row `start` end, and whether any of them is a case."""
    end, has_case = start + 1, y[start]
    while end < len(y) and risk[end] == risk[start]:
        has_case |= y[end]
        end += 1
    return end, has_case


@numba.njit(cache=True, nogil=True, inline="always")
def _add_rows(counts: np.ndarray, patients: np.ndarray, y: np.ndarray, cases: np.ndarray, controls: np.ndarray) -> None:
    for row in range(len(y)):
        drawn, seen = counts[patients[row]], cases if y[row] else controls
        for r in range(len(drawn)):
            seen[r] += drawn[r]
