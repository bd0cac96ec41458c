"""Conditional probability tables for a given structure."""

import numpy as np

from wardrisk.models.network.compiled import kernel
from wardrisk.models.network.counting import Counter, count
from wardrisk.models.network.network import table_sizes


def fit_tables(counter: Counter, structure: np.ndarray, n_states: np.ndarray, smoothing: float) -> np.ndarray:
    """Return every variable's table, end to end, as (N_ijk + smoothing) / (N_ij + states × smoothing).

    A table counts the rows in which its variable and all of its parents are known.
    """
    probabilities = np.empty(table_sizes(structure, n_states).sum())
    _fill_tables(counter, structure, n_states, float(smoothing), np.empty(structure.shape[1], np.int64), probabilities)
    return probabilities


@kernel
def _fill_tables(
    counter: Counter,
    structure: np.ndarray,
    n_states: np.ndarray,
    smoothing: float,
    room: np.ndarray,
    out: np.ndarray,
) -> None:
    filled = 0
    for child in range(len(structure)):
        n_parents, n_configurations = structure[child, 0], 1
        for i in range(n_parents):
            room[i] = structure[child, i + 1]
            n_configurations *= n_states[room[i]]
        room[n_parents] = child
        count(counter, room[: n_parents + 1], np.bool_(False))
        for configuration in range(n_configurations):
            # The counted table also has cells for missing values, so its strides differ.
            start, stride, rest = 0, counter.sizes[child], configuration
            for i in range(n_parents - 1, -1, -1):
                start += rest % n_states[room[i]] * stride
                rest //= n_states[room[i]]
                stride *= counter.sizes[room[i]]
            counts, total = counter.cells[start : start + n_states[child]], 0.0
            for n in counts:
                total += n + smoothing
            for n in counts:
                out[filled] = (n + smoothing) / total if total else 1 / len(counts)
                filled += 1
