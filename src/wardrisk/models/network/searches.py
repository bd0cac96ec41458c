"""The three searches that escape local optima. They see a score only through a graph's gains, so each takes any score.

Each starts from a hill climb's result and leaves the graph at the best structure found, so none can end below it.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from wardrisk.models.network.climbing import best_move, hill_climb, take_gains
from wardrisk.models.network.compiled import kernel
from wardrisk.models.network.graph import (
    Graph,
    can_reverse,
    can_toggle,
    has_arc,
    move,
    parents_of,
    save,
    set_structure,
    total_score,
)
from wardrisk.models.network.limits import MAX_COLUMNS
from wardrisk.models.network.scores import FORBIDDEN, UNIT, Scorer

# The work at an effort of 1, for each variable.
_RESTARTS, _TABU_PATIENCE, _TABU_TENURE, _PROPOSALS = 1.5, 2.5, 0.6, 25
_FEWEST_VARIABLES = 80  # a smaller network is given the work of one this size
# Annealing: the size of a region and the temperature that it starts from, in units of the score.
_ROUNDS = ((MAX_COLUMNS + 1, 3.0), (24, 10.0), (6, 100.0))
_COLDEST = 0.5


def repeated_hill_climb(graph: Graph, scorer: Scorer, effort: float, random: np.random.Generator) -> None:
    """Remove or reverse one variable's arcs, climb again, and keep the result unless it is worse. Repeat."""
    variables = np.resize(random.permutation(len(graph.structure)), _work(graph, effort * _RESTARTS))
    for variable in variables.tolist():
        with _climb_or_undo(graph, scorer):
            _remove_or_reverse_arcs(graph, scorer, variable, random.random() < 0.5)
    hill_climb(graph, scorer)


def tabu(graph: Graph, scorer: Scorer, effort: float, random: np.random.Generator) -> None:
    """Keep making the best move, even at a loss, leaving alone the pairs of variables that were moved lately."""
    best, barred_until = graph.structure.copy(), np.zeros_like(graph.gains)
    _tabu_moves(
        graph, scorer, best, barred_until, math.ceil(_TABU_TENURE * len(best)), _work(graph, effort * _TABU_PATIENCE)
    )
    set_structure(graph, scorer, best)
    hill_climb(graph, scorer)


def annealing(graph: Graph, scorer: Scorer, effort: float, random: np.random.Generator) -> None:
    """Make random moves, accepting a loss with probability exp(−loss / temperature), while the temperature falls.

    Heating everything at once undoes as much in one place as it finds in another. So the whole network is only warmed,
    then ever smaller regions are heated further, and each round is kept unless it ends worse.
    """
    for largest, hottest in _ROUNDS:
        size = min(largest, len(graph.structure))
        temperatures = np.exp(np.linspace(math.log(hottest), math.log(_COLDEST), _PROPOSALS * size))
        for centre in random.integers(len(graph.structure), size=math.ceil(_work(graph, effort) / size)).tolist():
            draws = random.integers(2**62, size=len(temperatures))
            tolerated_losses = temperatures * random.standard_exponential(len(temperatures)) / UNIT
            with _climb_or_undo(graph, scorer):
                _random_moves(graph, scorer, _region(graph, centre, size), draws, tolerated_losses)
    hill_climb(graph, scorer)


SEARCHES_AFTER_A_CLIMB: dict[str, Callable[[Graph, Scorer, float, np.random.Generator], None]] = {
    "repeated_hill_climb": repeated_hill_climb,
    "tabu": tabu,
    "annealing": annealing,
}
SEARCHES = ("hill_climb", *SEARCHES_AFTER_A_CLIMB)


def _work(graph: Graph, each: float) -> int:
    return round(each * max(len(graph.structure), _FEWEST_VARIABLES))


@contextmanager
def _climb_or_undo(graph: Graph, scorer: Scorer) -> Iterator[None]:
    """Climb from wherever the block leaves the graph, and go back if that ends lower than it began."""
    structure, score = graph.structure.copy(), graph.family_scores.sum()
    yield
    take_gains(graph, scorer, 0)
    if graph.family_scores.sum() < score:
        set_structure(graph, scorer, structure)


def _region(graph: Graph, centre: int, size: int) -> np.ndarray:
    """Return the variables fewest arcs from the centre; among equals, those that an arc from it would suit best."""
    children, places = np.nonzero(np.arange(graph.structure.shape[1] - 1) < graph.structure[:, :1])
    parents = graph.structure[children, places + 1]
    reached, closeness = np.arange(len(graph.structure)) == centre, np.zeros(len(graph.structure))
    while np.count_nonzero(closeness) < min(size, reached.sum()):
        closeness += reached
        touching = reached[parents] | reached[children]
        reached[parents[touching]] = reached[children[touching]] = True
    return np.lexsort((-graph.gains[:, centre], -closeness))[:size].copy()


@kernel
def _remove_or_reverse_arcs(graph: Graph, scorer: Scorer, variable: int, turn: bool) -> None:
    """Remove a variable's arcs, or `turn` round those that allow it."""
    for other in range(len(graph.structure)):
        parent, child = (other, variable) if has_arc(graph, other, variable) else (variable, other)
        if has_arc(graph, parent, child):
            move(graph, scorer, parent, child, turn and can_reverse(graph, parent, child))


@kernel
def _tabu_moves(
    graph: Graph, scorer: Scorer, best: np.ndarray, barred_until: np.ndarray, tenure: int, patience: int
) -> None:
    """Move until `patience` steps have passed without a new `best` structure."""
    best_score, best_step, step = total_score(graph), np.int64(0), np.int64(0)
    while step - best_step < patience:
        _, parent, child, reverse = best_move(
            graph, FORBIDDEN // 2, barred_until, step, best_score - total_score(graph)
        )
        if child < 0:
            return
        move(graph, scorer, parent, child, reverse)
        step += 1
        barred_until[child, parent] = barred_until[parent, child] = step + tenure
        if total_score(graph) > best_score:
            best_score, best_step = total_score(graph), step
            save(graph, best)


@kernel
def _random_moves(
    graph: Graph, scorer: Scorer, region: np.ndarray, draws: np.ndarray, tolerated_losses: np.ndarray
) -> None:
    """Propose a move for each draw: a quarter to add an arc, a quarter to remove one and half to reverse one."""
    for step in range(len(draws)):
        kind, child, pick = draws[step] & 3, region[(draws[step] >> 2) % len(region)], draws[step] >> 32
        parents = parents_of(graph.structure, child)
        parent = parents[pick % len(parents)] if kind > 0 and len(parents) else region[pick % len(region)]
        reverse = kind > 1 and len(parents) > 0
        gain = graph.gains[child, parent] + (graph.gains[parent, child] if reverse else 0)
        legal = can_reverse(graph, parent, child) if reverse else can_toggle(graph, parent, child)
        if legal and gain >= -tolerated_losses[step]:
            move(graph, scorer, parent, child, reverse)
