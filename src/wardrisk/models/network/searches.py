"""The four searches. They see a score only through a graph's gains, so any search takes any score.

Each starts from the graph as it stands and leaves it at the best structure found. The three that escape local optima
start from a hill climb's result, so none can end below it.
"""

from collections.abc import Callable

import numpy as np

from wardrisk.models.network.compiled import kernel, subroutine
from wardrisk.models.network.graph import (
    Graph,
    adopt,
    can_reverse,
    can_toggle,
    has_arc,
    move,
    parents_of,
    reaches,
    save,
    total_score,
)
from wardrisk.models.network.scores import FORBIDDEN, UNIT, Scorer

_RESTARTS = 30
_TABU_PATIENCE, _TABU_TENURE = 100, 30
_PROPOSALS, _HOT, _COLD = 4000, 10.0, 0.5


def hill_climb(graph: Graph, scorer: Scorer) -> None:
    """Make the move that gains most, until none gains."""
    _descend(graph, scorer, np.empty_like(graph.structure), np.zeros((0, 0), np.int64), 0, 0)


def tabu(graph: Graph, scorer: Scorer, effort: float, random: np.random.Generator) -> None:
    """Keep making the best move, even at a loss, leaving alone the pairs of variables that were moved lately."""
    n_variables = len(graph.structure)
    barred_until = np.zeros((n_variables, n_variables), np.int64)
    tenure = min(_TABU_TENURE, n_variables)
    _descend(graph, scorer, np.empty_like(graph.structure), barred_until, tenure, round(effort * _TABU_PATIENCE))


def repeated_hill_climb(graph: Graph, scorer: Scorer, effort: float, random: np.random.Generator) -> None:
    """Disturb the best structure around one variable, climb again, and keep the result unless it is worse."""
    best, best_score = graph.structure.copy(), graph.family_scores.sum()
    for variable in random.integers(len(best), size=round(effort * _RESTARTS)).tolist():
        _disturb(graph, scorer, variable)
        hill_climb(graph, scorer)
        if (score := graph.family_scores.sum()) >= best_score:
            best, best_score = graph.structure.copy(), score
        else:
            adopt(graph, scorer, best)


def annealing(graph: Graph, scorer: Scorer, effort: float, random: np.random.Generator) -> None:
    """Make random moves, accepting a loss with probability exp(−loss / temperature), while the temperature falls."""
    best, best_score = graph.structure.copy(), graph.family_scores.sum()
    n_proposals = round(effort * _PROPOSALS)
    tolerated_losses = np.geomspace(_HOT, _COLD, n_proposals) * random.standard_exponential(n_proposals) / UNIT
    _wander(graph, scorer, random.integers(2**62, size=n_proposals), tolerated_losses)
    hill_climb(graph, scorer)
    if graph.family_scores.sum() < best_score:
        adopt(graph, scorer, best)


ESCAPES: dict[str, Callable[[Graph, Scorer, float, np.random.Generator], None]] = {
    "repeated_hill_climb": repeated_hill_climb,
    "tabu": tabu,
    "annealing": annealing,
}
SEARCHES = ("hill_climb", *ESCAPES)


@kernel
def _descend(
    graph: Graph, scorer: Scorer, best: np.ndarray, barred_until: np.ndarray, tenure: int, patience: int
) -> None:
    best_score, best_step, step = total_score(graph), 0, 0
    save(graph, best)
    while True:
        shortfall = best_score - total_score(graph)
        floor = FORBIDDEN // 2 if step - best_step < patience else shortfall
        parent, child, reverse = _best_move(graph, floor, barred_until, step, shortfall)
        if child < 0:
            break
        move(graph, scorer, parent, child, reverse)
        step += 1
        if tenure:
            barred_until[child, parent] = barred_until[parent, child] = step + tenure
        if total_score(graph) > best_score:
            best_score, best_step = total_score(graph), step
            save(graph, best)
    adopt(graph, scorer, best)


@subroutine
def _best_move(graph: Graph, floor: int, barred_until: np.ndarray, step: int, shortfall: int) -> tuple[int, int, bool]:
    """Return the legal move that gains most, above `floor`. A barred move counts if it makes up the `shortfall`."""
    best = (-1, -1, False)
    for child in range(len(graph.gains)):
        gains = graph.gains[child]
        if graph.top_gains[child] > floor:
            for parent in range(len(gains)):
                gain = gains[parent]
                if gain > floor and not reaches(graph, child, parent):
                    if gain > shortfall or barred_until[child, parent] <= step:
                        floor, best = gain, (parent, child, False)
        for parent in parents_of(graph.structure, child):
            gain = gains[parent] + graph.gains[parent, child]
            if gain > floor and can_reverse(graph, parent, child):
                if gain > shortfall or barred_until[child, parent] <= step:
                    floor, best = gain, (parent, child, True)
    return best


@kernel
def _disturb(graph: Graph, scorer: Scorer, variable: int) -> None:
    for other in range(len(graph.structure)):
        parent, child = (other, variable) if has_arc(graph, other, variable) else (variable, other)
        if has_arc(graph, parent, child):
            move(graph, scorer, parent, child, can_reverse(graph, parent, child))


@kernel
def _wander(graph: Graph, scorer: Scorer, draws: np.ndarray, tolerated_losses: np.ndarray) -> None:
    n_variables = len(graph.structure)
    for step in range(len(draws)):
        draw = draws[step]
        child, other, kind = (draw >> 4) % n_variables, draw >> 32, draw & 15
        parents = parents_of(graph.structure, child)
        parent = parents[other % len(parents)] if kind >= 4 and len(parents) else other % n_variables
        reverse = kind >= 8 and len(parents) > 0
        gain = graph.gains[child, parent] + (graph.gains[parent, child] if reverse else 0)
        if gain >= -tolerated_losses[step]:
            if can_reverse(graph, parent, child) if reverse else can_toggle(graph, parent, child):
                move(graph, scorer, parent, child, reverse)
