"""Hill climbing: the best move from a graph, and what to do about ties.

Reversing an arc whose ends share their other parents gives an equivalent network, with exactly the same score. The
direction of such an arc is at first set by the order of the columns, and an unlucky one can block a good move, which
costs up to 1% of the score. So before the climb settles for smaller gains, it looks for a large one among the
equivalent networks. It never takes a loss.
"""

from typing import Any

import numpy as np

from wardrisk.models.network.compiled import kernel, subroutine
from wardrisk.models.network.graph import Graph, can_reverse, move, parents_of, reaches
from wardrisk.models.network.scores import UNIT, Scorer

_SMALL_GAIN = round(4 / UNIT)
_NO_VARIABLE: Any = np.int64(-1)  # numba would compile each callee a second time for a literal −1


def hill_climb(graph: Graph, scorer: Scorer) -> None:
    """Make the move that gains most, until no move gains, in this network or in the equivalent ones that are tried."""
    gain, min_gain, turns = int(graph.top_gains.max()), 1, np.empty(graph.gains.shape, np.int8)
    while min_gain:
        # Halving the least gain each time bounds the number of searches through equivalent networks.
        min_gain = gain // 2 if gain > _SMALL_GAIN else 0
        gain = min_gain + 1
        while gain > min_gain:
            take_gains(graph, scorer, min_gain)
            turns.fill(0)
            gain = _try_equivalent_networks(graph, scorer, min_gain, turns)


@kernel
def take_gains(graph: Graph, scorer: Scorer, min_gain: int) -> None:
    """Make the move that gains most, for as long as one gains more than `min_gain`."""
    while True:
        gain, parent, child, reverse = best_move(graph, min_gain, graph.gains, np.int64(0), np.int64(0))
        if gain == min_gain:
            return
        move(graph, scorer, parent, child, reverse)


@kernel
def _try_equivalent_networks(graph: Graph, scorer: Scorer, min_gain: int, turns: np.ndarray) -> int:
    """Walk through equivalent networks until one offers a gain above `min_gain`. Return the greatest gain on offer.

    Each arc is turned at most twice, new ones first, which makes each node of a tree its root in turn.
    """
    seen = best_move(graph, np.int64(0), graph.gains, np.int64(0), np.int64(0))[0]
    while seen <= min_gain:
        fewest, tail, head = 2, _NO_VARIABLE, _NO_VARIABLE
        for child in range(len(turns)):
            for parent in parents_of(graph.structure, child):
                free = graph.gains[child, parent] + graph.gains[parent, child] == 0
                if free and turns[child, parent] < fewest and can_reverse(graph, parent, child):
                    fewest, tail, head = turns[child, parent], parent, child
            if fewest == 0:
                break
        if head < 0:
            break
        turns[head, tail] = turns[tail, head] = fewest + 1
        move(graph, scorer, tail, head, np.bool_(True))
        for child in (tail, head):
            seen = _best_move_at(graph, child, seen, graph.gains, np.int64(0), np.int64(0))[0]
    return seen


@subroutine
def best_move(
    graph: Graph, min_gain: int, barred_until: np.ndarray, step: int, shortfall: int
) -> tuple[int, int, int, bool]:
    """Return the gain, parent, child and direction of the best legal move. The gain is `min_gain` if none is larger.

    A pair that is barred at this step may still move if that gains more than `shortfall`.
    """
    best = (min_gain, -1, -1, False)
    for child in range(len(graph.gains)):
        gain, parent, reverse = _best_move_at(graph, child, best[0], barred_until, step, shortfall)
        if gain > best[0]:
            best = (gain, parent, child, reverse)
    return best


@subroutine
def _best_move_at(
    graph: Graph, child: int, min_gain: int, barred_until: np.ndarray, step: int, shortfall: int
) -> tuple[int, int, bool]:
    gains, best, reverse = graph.gains[child], -1, False
    if graph.top_gains[child] > min_gain:
        for parent in range(len(gains)):
            gain = gains[parent]
            if (
                gain > min_gain
                and not reaches(graph, child, parent)
                and (gain > shortfall or barred_until[child, parent] <= step)
            ):
                min_gain, best = gain, parent
    for parent in parents_of(graph.structure, child):
        gain = gains[parent] + graph.gains[parent, child]
        if (
            gain > min_gain
            and can_reverse(graph, parent, child)
            and (gain > shortfall or barred_until[child, parent] <= step)
        ):
            min_gain, best, reverse = gain, parent, True
    return min_gain, best, reverse
