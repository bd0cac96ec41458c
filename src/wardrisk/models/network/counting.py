"""Contingency tables: of a set of variables, and of that set against every other variable in one sweep.

Clinical columns are sparse, so only *unusual* values, those other than a variable's commonest, are ever visited.
Whatever concerns the commonest values follows by subtraction.
"""

from typing import NamedTuple

import numpy as np

from wardrisk.models.network.compiled import add_bits, kernel, lowest_bit, subroutine
from wardrisk.models.network.limits import (
    MAX_INDICATORS,
    MAX_PARENTS,
    MAX_SWEEP_CELLS,
    MAX_TABLE_CELLS,
    require_at_most,
)


class Counter(NamedTuple):
    """Training rows laid out for counting, with arrays that hold the latest result."""

    codes: np.ndarray  # (variables, rows)
    sizes: np.ndarray  # each variable's states, "missing" among them if it occurs
    commonest: np.ndarray
    unusual: np.ndarray  # (variables, rows / 64): a bit for each row whose value is not the commonest
    first: np.ndarray  # where each variable's indicators start; it has one for each unusual state
    indicators: np.ndarray  # (rows, indicators / 64): a bit for each
    totals: np.ndarray  # the rows that have each indicator
    row_cells: np.ndarray  # the cell of each row in the batch being counted
    row_bits: np.ndarray  # and a bit for each that is outside the cell of the commonest values
    cells: np.ndarray  # result: the rows in each cell of a set's table
    crossed: np.ndarray  # result: the rows in each cell that have each indicator, as (cells, indicators) flattened
    recent: np.ndarray  # byte-wide counts on their way into `crossed`


_BATCH_ROWS = 8192


def build_counter(codes: np.ndarray, n_states: np.ndarray) -> Counter:
    """Index coded rows. A state counts even if no row has it, as happens in a bootstrap sample."""
    n_variables, n_rows = codes.shape
    sizes = np.maximum(n_states, codes.max(axis=1) + 1)
    first = np.concatenate([[0], np.cumsum(sizes - 1)])
    require_at_most(MAX_INDICATORS, n_rows * int(first[-1]), "rows × states", "Group rare values, or sample the rows.")
    n_words = int(first[-1]) // 64 + 1
    largest_table = min(MAX_TABLE_CELLS, int(np.sort(sizes)[-MAX_PARENTS:].prod(dtype=float)))
    room = min(MAX_SWEEP_CELLS, largest_table * n_words * 64)
    counter = Counter(
        codes=codes,
        sizes=sizes,
        commonest=np.zeros(n_variables, np.int64),
        unusual=np.empty((n_variables, -(-n_rows // 64)), np.int64),
        first=first,
        indicators=np.zeros((n_rows, n_words), np.int64),
        totals=np.zeros(n_words * 64, np.int32),
        row_cells=np.empty(_BATCH_ROWS, np.uint16),
        row_bits=np.empty(_BATCH_ROWS // 64, np.int64),
        cells=np.empty(MAX_TABLE_CELLS, np.int32),
        crossed=_aligned_bytes(4 * room).view(np.int32),
        recent=_aligned_bytes(room),
    )
    _index_rows(counter)
    return counter


def _aligned_bytes(length: int) -> np.ndarray:
    # A vector that straddles two cache lines is slow to update.
    block = np.empty(length + 64, np.uint8)
    return block[-block.ctypes.data % 64 :][:length]


@kernel
def _index_rows(counter: Counter) -> None:
    codes, tally = counter.codes, counter.cells
    n_variables, n_rows = codes.shape
    for variable in range(n_variables):
        for state in range(counter.sizes[variable]):
            tally[state] = 0
        # Any state would give the same counts, so a sample is enough to pick the one that saves most work.
        for row in range(0, n_rows, n_rows // 256 + 1):
            tally[codes[variable, row]] += 1
        for state in range(counter.sizes[variable]):
            if tally[state] > tally[counter.commonest[variable]]:
                counter.commonest[variable] = state
    for word in range(counter.unusual.shape[1]):
        for variable in range(n_variables):
            commonest, block = counter.commonest[variable], codes[variable, word * 64 : word * 64 + 64]
            bits = 0
            for bit in range(len(block)):
                bits |= int(block[bit] != commonest) << bit
            counter.unusual[variable, word] = bits
            while bits:
                bit = lowest_bit(bits)
                bits &= bits - 1
                indicator = counter.first[variable] + block[bit] - (block[bit] > commonest)
                counter.indicators[word * 64 + bit, indicator >> 6] |= 1 << (indicator & 63)
                counter.totals[indicator] += 1


@subroutine
def count(counter: Counter, members: np.ndarray, cross: bool) -> None:
    """Fill `counter.cells` with the members' table, the last varying fastest, and `counter.crossed` if asked to."""
    cells, crossed, recent = counter.cells, counter.crossed, counter.recent
    width = len(counter.totals) if cross else 0
    n_cells, usual_cell = 1, 0
    for member in members:
        n_cells *= counter.sizes[member]
        usual_cell = usual_cell * counter.sizes[member] + counter.commonest[member]
    for cell in range(n_cells):
        cells[cell] = 0
    for position in range(n_cells * width):
        crossed[position] = 0
        recent[position] = 0

    for start in range(0, counter.codes.shape[1], _BATCH_ROWS):
        _tally_unusual(counter, start, _locate_rows(counter, members, start), width)
    _carry(recent, crossed, n_cells * width)

    usual = crossed[usual_cell * width :]
    for indicator in range(width):
        usual[indicator] = counter.totals[indicator]
    cells[usual_cell] = counter.codes.shape[1]
    for cell in range(n_cells):
        if cell != usual_cell and cells[cell]:
            cells[usual_cell] -= cells[cell]
            other = crossed[cell * width :]
            for indicator in range(width):
                usual[indicator] -= other[indicator]


@subroutine
def _locate_rows(counter: Counter, members: np.ndarray, start: int) -> int:
    """Find the cell of each row of a batch, and the rows in which any member is unusual. Return the batch's words."""
    row_cells, row_bits = counter.row_cells, counter.row_bits
    n_rows = min(_BATCH_ROWS, counter.codes.shape[1] - start)
    n_words = (n_rows + 63) >> 6
    for word in range(n_words):
        row_bits[word] = 0
    for row in range(n_rows):
        row_cells[row] = 0
    for member in members:
        size, codes, unusual = (
            counter.sizes[member],
            counter.codes[member, start:],
            counter.unusual[member, start >> 6 :],
        )
        for word in range(n_words):
            row_bits[word] |= unusual[word]
        for row in range(n_rows):
            row_cells[row] = row_cells[row] * size + codes[row]
    return n_words


@subroutine
def _tally_unusual(counter: Counter, start: int, n_words: int, width: int) -> None:
    cells, recent, indicators = counter.cells, counter.recent, counter.indicators[start:]
    for word in range(n_words):
        bits = counter.row_bits[word]
        while bits:
            row = np.uint64(word * 64 + lowest_bit(bits))
            bits &= bits - 1
            cell = counter.row_cells[row]
            tally = cells[cell] + 1
            cells[cell] = tally
            if width:
                for part in range(width >> 6):
                    add_bits(recent, cell * width + part * 64, indicators[row, part])
                if tally & 127 == 0:  # before a byte can overflow
                    _carry(recent[cell * width :], counter.crossed[cell * width :], width)


@subroutine
def _carry(recent: np.ndarray, crossed: np.ndarray, length: int) -> None:
    for position in range(length):
        crossed[position] += recent[position]
        recent[position] = 0
