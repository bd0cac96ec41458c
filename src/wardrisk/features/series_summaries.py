"""The summaries of measurement series, in one pass over each row's records. Times are in seconds."""

import numba
import numpy as np

HOUR = 3600.0
SHORT_WINDOW, LONG_WINDOW = 6 * HOUR, 48 * HOUR
LARGEST = 1e12  # no measurement is so large, and sums of such values stay finite
N_SUMMARIES = 13

# What is kept for each series and window while a row's records are read.
COUNT, VALUES, FIRST, LATEST, SUM, SQUARES, LOWEST, HIGHEST, LAST_TIME = range(9)
STAY, LONG, SHORT = range(3)


@numba.njit(cache=True, nogil=True)
def summarise(
    starts: np.ndarray,
    ends: np.ndarray,
    index_times: np.ndarray,
    series: np.ndarray,
    times: np.ndarray,
    known_at: np.ndarray,
    values: np.ndarray,
    n_series: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the summaries that exist as the three arrays of a CSR matrix, and which of them have a column in it.

    A row's records lie from its start to its end, in order of time. A value of NaN is a record without a number.
    """
    room = N_SUMMARIES * np.minimum(ends - starts, n_series).sum()
    out_values, out_columns, row_starts = np.empty(room), np.empty(room, np.int32), np.zeros(len(starts) + 1, np.int64)
    is_used = np.zeros(n_series * N_SUMMARIES, np.bool_)
    totals, summaries, filled = np.zeros((n_series, 3, 9)), np.empty(N_SUMMARIES), 0
    for row, now in enumerate(index_times):
        for record in range(starts[row], ends[row]):
            if known_at[record] <= now:
                age = now - times[record]
                for window in range(1 + (age < LONG_WINDOW) + (age < SHORT_WINDOW)):
                    _add_record(totals, series[record], window, times[record], values[record])
        for number in range(n_series):
            if totals[number, STAY, COUNT]:
                _fill_summaries(totals[number], now, summaries)
                totals[number] = 0
                for place, summary in enumerate(summaries):
                    if not np.isnan(summary):
                        out_columns[filled] = number * N_SUMMARIES + place
                        is_used[number * N_SUMMARIES + place] = True
                        out_values[filled] = np.rint(summary * 1e6) / 1e6 + 0.0  # equal values must stay equal
                        filled += 1
        row_starts[row + 1] = filled
    used_before = is_used.cumsum() - 1
    for entry in range(filled):
        out_columns[entry] = used_before[out_columns[entry]]
    return out_values[:filled], out_columns[:filled], row_starts, is_used


@numba.njit(inline="always")
def _add_record(totals: np.ndarray, series: int, window: int, time: float, value: float) -> None:
    total = totals[series, window]
    total[COUNT] += 1
    total[LAST_TIME] = time
    if not np.isnan(value):
        value = min(max(value, -LARGEST), LARGEST)
        if not total[VALUES]:
            total[FIRST] = total[LOWEST] = total[HIGHEST] = value
        total[VALUES] += 1
        total[LATEST] = value
        # Sums are taken from the first value, so that a small spread is not lost beside a large mean.
        total[SUM] += value - total[FIRST]
        total[SQUARES] += (value - total[FIRST]) ** 2
        total[LOWEST], total[HIGHEST] = min(total[LOWEST], value), max(total[HIGHEST], value)


@numba.njit(inline="always")
def _fill_summaries(totals: np.ndarray, now: float, out: np.ndarray) -> None:
    """Write one series' summaries in the order of `measurements.SUMMARIES`. One that does not exist is NaN."""
    stay, long, short = totals[STAY], totals[LONG], totals[SHORT]
    out[0], out[1] = _change(stay), _change(long)
    out[2], out[3], out[4] = stay[COUNT], long[COUNT], short[COUNT]
    out[5] = stay[HIGHEST] if stay[VALUES] else np.nan
    out[6] = max(now - stay[LAST_TIME], 0) / HOUR
    out[7] = stay[LATEST] if stay[VALUES] else np.nan
    out[8] = stay[LOWEST] if stay[VALUES] else np.nan
    out[9], out[10], out[11] = _mean(stay), _mean(long), _mean(short)
    out[12] = _standard_deviation(stay)


@numba.njit(inline="always")
def _change(total: np.ndarray) -> float:
    return total[LATEST] - total[FIRST] if total[VALUES] > 1 else np.nan


@numba.njit(inline="always")
def _mean(total: np.ndarray) -> float:
    return total[FIRST] + total[SUM] / total[VALUES] if total[VALUES] else np.nan


@numba.njit(inline="always")
def _standard_deviation(total: np.ndarray) -> float:
    if total[VALUES] < 2:
        return np.nan
    return np.sqrt(max(total[SQUARES] / total[VALUES] - (total[SUM] / total[VALUES]) ** 2, 0.0))
