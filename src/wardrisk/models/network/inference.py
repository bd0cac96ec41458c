"""The outcome's exact posterior, given whatever each row has observed.

A row whose Markov blanket is known needs only the tables that hold the outcome. Any other row is solved on its own.
"""

import numpy as np

from wardrisk.errors import InputError
from wardrisk.models.network.compiled import kernel
from wardrisk.models.network.elimination import Model, build_factors, family_member, solve_rows
from wardrisk.models.network.limits import MAX_INFERENCE_CELLS


def posterior(model: Model, evidence: np.ndarray) -> np.ndarray:
    """Return (rows, classes) probabilities from evidence coded as (variables, rows)."""
    n_rows = evidence.shape[1]
    logs = np.zeros((model.n_states[-1], n_rows))
    incomplete = np.zeros(n_rows, np.bool_)
    _sum_blanket(model, evidence, np.empty(n_rows, np.uint32), incomplete, logs)

    rows, room = np.flatnonzero(incomplete), 2**16
    while len(rows):
        if room > MAX_INFERENCE_CELLS:
            raise InputError(
                f"Row {rows[0] + 1} lacks so many linked values that its exact risk needs over "
                f"{MAX_INFERENCE_CELLS:,} table cells. Supply more of them, or lower max_parents."
            )
        rows = rows[solve_rows(model, evidence, rows, build_factors(model, room), logs) :]
        room *= 32
    weights = np.exp(logs - logs.max(axis=0))
    return (weights / sum(weights)).T


@kernel
def _sum_blanket(
    model: Model, evidence: np.ndarray, cells: np.ndarray, incomplete: np.ndarray, logs: np.ndarray
) -> None:
    """Add up the tables that hold the outcome, and mark the rows for which that is not the answer."""
    target = len(model.n_states) - 1
    for child in range(target + 1):
        n_members, holds_target = model.structure[child, 0] + 1, False
        for i in range(n_members):
            holds_target |= family_member(model.structure, child, i) == target
        if not holds_target:
            continue
        for row in range(len(cells)):
            cells[row] = 0
        stride, target_stride = 1, 0
        for i in range(n_members):
            member = family_member(model.structure, child, i)
            size, codes = model.n_states[member], evidence[member]
            if member == target:
                target_stride = stride
            else:
                for row in range(len(cells)):
                    incomplete[row] |= codes[row] >= size
                    cells[row] += min(codes[row], size - 1) * stride
            stride *= size
        for state in range(len(logs)):
            table, sums = model.log_probabilities[model.starts[child] + state * target_stride :], logs[state]
            for row in range(len(cells)):
                sums[row] += table[cells[row]]
