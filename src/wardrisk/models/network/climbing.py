"""Hill climbing: the best move from a graph, and what to do about ties.

Reversing an arc whose ends share their other parents gives an equivalent network, with exactly the same score. A climb
that leaves such arcs as the order of the columns first set them can end 1% lower by chance. So before this one settles
for smaller gains, it looks for a large one among the equivalent networks. It never takes a loss.
"""

from typing import Any

import numpy as np

from wardrisk.models.network.compiled import kernel, subroutine
from wardrisk.models.network.graph import Graph, can_reverse, move, parents_of, reaches
from wardrisk.models.network.scores import UNIT, Scorer

_SMALL_GAIN = round(4 / UNIT)
_NOBODY: Any = np.int64(-1)  # numba would compile each callee a second time for a literal −1


def hill_climb(graph: Graph, scorer: Scorer) -> None:
    """Make the move that gains most, until none gains, here or in the equivalent networks that a tour reaches."""
    gain, bar, turns = int(graph.top_gains.max()), 1, np.empty(graph.gains.shape, np.int8)
    while bar:
        # Halving the bar each time bounds the number of tours.
        bar = gain // 2 if gain > _SMALL_GAIN else 0
        gain = bar + 1
        while gain > bar:
            take_gains(graph, scorer, bar)
            turns.fill(0)
            gain = _tour(graph, scorer, bar, turns)


@kernel
def take_gains(graph: Graph, scorer: Scorer, bar: int) -> None:
    """Make the move that gains most, for as long as one gains more than `bar`."""
    while True:
        gain, parent, child, reverse = best_move(graph, bar, graph.gains, np.int64(0), np.int64(0))
        if gain == bar:
            return
        move(graph, scorer, parent, child, reverse)


@kernel
def _tour(graph: Graph, scorer: Scorer, bar: int, turns: np.ndarray) -> int:
    """Walk through equivalent networks until one offers a gain above `bar`. Return the greatest gain on offer.

    Each arc is turned at most twice, new ones first, which makes each node of a tree its root in turn.
    """
    seen = best_move(graph, np.int64(0), graph.gains, np.int64(0), np.int64(0))[0]
    while seen <= bar:
        fewest, tail, head = 2, _NOBODY, _NOBODY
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
    graph: Graph, bar: int, barred_until: np.ndarray, step: int, shortfall: int
) -> tuple[int, int, int, bool]:
    """Return the gain, parent, child and direction of the best legal move. The gain is `bar` if no move passes that.

    A pair that is barred at this step may still move if that gains more than `shortfall`.
    """
    best = (bar, -1, -1, False)
    for child in range(len(graph.gains)):
        gain, parent, reverse = _best_move_at(graph, child, best[0], barred_until, step, shortfall)
        if gain > best[0]:
            best = (gain, parent, child, reverse)
    return best


@subroutine
def _best_move_at(
    graph: Graph, child: int, bar: int, barred_until: np.ndarray, step: int, shortfall: int
) -> tuple[int, int, bool]:
    gains, best, reverse = graph.gains[child], -1, False
    if graph.top_gains[child] > bar:
        for parent in range(len(gains)):
            gain = gains[parent]
            if (
                gain > bar
                and not reaches(graph, child, parent)
                and (gain > shortfall or barred_until[child, parent] <= step)
            ):
                bar, best = gain, parent
    for parent in parents_of(graph.structure, child):
        gain = gains[parent] + graph.gains[parent, child]
        if (
            gain > bar
            and can_reverse(graph, parent, child)
            and (gain > shortfall or barred_until[child, parent] <= step)
        ):
            bar, best, reverse = gain, parent, True
    return bar, best, reverse
