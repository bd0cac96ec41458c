"""The BDeu and MDL scores.

Both give a family the score G(parents and child) − G(parents), where G depends on a set's table of counts n alone:

    BDeu   G = Σ [log Γ(n + ess / cells) − log Γ(ess / cells)]
    MDL    G = Σ n log n − cells × log(rows) / 2

So the cache holds sets, not families, and a reversed arc or a shared pair of parents costs nothing. Scores are whole
multiples of `UNIT`: sums are exact in any order, and equivalent networks tie exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from wardrisk.models.network.compiled import subroutine
from wardrisk.models.network.counting import Counter, count
from wardrisk.models.network.limits import MAX_TABLE_CELLS

CRITERIA = ("bdeu", "mdl")
UNIT = 2.0**-26
FORBIDDEN = -(2**61)

_CACHED_SETS = 2**13
_MEMO_TABLES, _MEMO_COUNTS = 127, 8192


class Scorer(NamedTuple):
    """One score on one data set, with a cache of the values computed so far."""

    counter: Counter
    ess: float  # 0 for MDL
    cell_penalty: int  # 0 for BDeu
    tokens: np.ndarray  # a random word for each variable; a set's key is their sum
    keys: np.ndarray  # an open-addressed index of the cached sets
    places: np.ndarray  # and where each is in `cached`
    cached: np.ndarray  # (sets, variables + 1): G with each variable toggled in or out of the set, then G itself
    n_cached: np.ndarray
    memo: np.ndarray  # (tables, counts): a count's term in G, or FORBIDDEN if not yet computed
    memo_cells: np.ndarray  # the table size that each row of `memo` is for
    occupied: np.ndarray  # the cells of the latest table that hold any row


def build_scorer(counter: Counter, criterion: str, ess: float) -> Scorer:
    """Return a scorer with an empty cache."""
    n_variables, n_rows = counter.codes.shape
    return Scorer(
        counter=counter,
        ess=float(ess) if criterion == "bdeu" else 0.0,
        cell_penalty=round(math.log(n_rows) / 2 / UNIT) if criterion == "mdl" else 0,
        tokens=np.random.PCG64(0).random_raw(n_variables + 1).view(np.int64),
        keys=np.zeros(2 * _CACHED_SETS, np.int64),
        places=np.empty(2 * _CACHED_SETS, np.int32),
        cached=np.empty((_CACHED_SETS, n_variables + 1), np.int64),
        n_cached=np.zeros(1, np.int64),
        memo=np.empty((_MEMO_TABLES, _MEMO_COUNTS), np.int64),
        memo_cells=np.zeros(_MEMO_TABLES, np.int64),
        occupied=np.empty(MAX_TABLE_CELLS, np.uint32),
    )


@subroutine
def neighbourhood(scorer: Scorer, members: np.ndarray, grow: bool) -> int:
    """Return the row of `scorer.cached` that describes a set, computing it if need be. It holds until the next call.

    The row has G of the set without each member and, if the set may `grow`, with each other variable; last, G of the
    set itself. What is not allowed is `FORBIDDEN`.
    """
    key = scorer.tokens[-1] * (2 if grow else 1)
    for member in members:
        key += scorer.tokens[member]
    if scorer.n_cached[0] == len(scorer.cached):
        scorer.n_cached[0] = 0
        for slot in range(len(scorer.keys)):
            scorer.keys[slot] = 0
    slot = key % len(scorer.keys)
    while scorer.keys[slot] != key and scorer.keys[slot] != 0:
        slot = (slot + 1) % len(scorer.keys)
    if scorer.keys[slot] == 0:
        scorer.keys[slot], scorer.places[slot] = key, scorer.n_cached[0]
        scorer.n_cached[0] += 1
        _evaluate(scorer, members, grow, scorer.cached[scorer.places[slot]])
    return scorer.places[slot]


@subroutine
def _evaluate(scorer: Scorer, members: np.ndarray, grow: bool, out: np.ndarray) -> None:
    counter = scorer.counter
    n_cells = np.int64(1)
    for member in members:
        n_cells *= counter.sizes[member]
    grow &= bool(2 * n_cells <= MAX_TABLE_CELLS and n_cells * len(counter.totals) <= len(counter.crossed))
    count(counter, members, grow)

    for variable in range(len(out)):
        out[variable] = FORBIDDEN
    if grow:
        _score_additions(scorer, n_cells, out)
    out[-1] = _score_margin(scorer, n_cells, np.int64(1), np.int64(1))
    stride = n_cells
    for member in members:
        stride //= counter.sizes[member]
        out[member] = _score_margin(scorer, n_cells, counter.sizes[member], stride)


@subroutine
def _score_additions(scorer: Scorer, n_cells: int, out: np.ndarray) -> None:
    """Write G of the counted set with each variable added."""
    counter = scorer.counter
    width, n_occupied = len(counter.totals), 0
    for cell in range(n_cells):
        scorer.occupied[n_occupied] = cell
        n_occupied += counter.cells[cell] > 0
    for variable in range(len(counter.sizes)):
        size = counter.sizes[variable]
        grown = n_cells * size
        if size == 1 or grown > MAX_TABLE_CELLS:
            continue
        memo, total = scorer.memo[_memo_for(scorer, grown)], -grown * scorer.cell_penalty
        for cell in scorer.occupied[:n_occupied]:
            rest, start = np.int64(counter.cells[cell]), cell * width + counter.first[variable]
            for state in range(size - 1):
                n = np.int64(counter.crossed[np.uint64(start + state)])
                rest -= n
                total += _term(memo, n, scorer.ess, grown)
            total += _term(memo, rest, scorer.ess, grown)
        out[variable] = total


@subroutine
def _score_margin(scorer: Scorer, n_cells: int, size: int, stride: int) -> int:
    """Return G of the counted set, summed over the member that has this size and stride."""
    shrunk = n_cells // size
    memo, total = scorer.memo[_memo_for(scorer, shrunk)], -shrunk * scorer.cell_penalty
    for block in range(0, n_cells, size * stride):
        for cell in range(block, block + stride):
            n = np.int64(0)
            for state in range(size):
                n += scorer.counter.cells[cell + state * stride]
            total += _term(memo, n, scorer.ess, shrunk)
    return total


@subroutine
def _memo_for(scorer: Scorer, n_cells: int) -> int:
    if scorer.ess == 0:
        n_cells = 1  # MDL's terms are the same in every table
    row = n_cells % _MEMO_TABLES
    if scorer.memo_cells[row] != n_cells:
        scorer.memo_cells[row] = n_cells
        for n in range(min(_MEMO_COUNTS, scorer.counter.codes.shape[1] + 1)):
            scorer.memo[row, n] = FORBIDDEN
    return row


@subroutine
def _term(memo: np.ndarray, n: int, ess: float, n_cells: int) -> int:
    """Return what a cell of `n` rows adds to G."""
    if n >= _MEMO_COUNTS:
        return _compute_term(n, ess, n_cells)
    if memo[np.uint64(n)] == FORBIDDEN:
        memo[np.uint64(n)] = _compute_term(n, ess, n_cells)
    return memo[np.uint64(n)]


@subroutine
def _compute_term(n: int, ess: float, n_cells: int) -> int:
    if n == 0:
        return 0
    prior = ess / n_cells
    term = n * math.log(n) if ess == 0 else math.lgamma(n + prior) - math.lgamma(prior)
    return int(np.rint(term / UNIT))
