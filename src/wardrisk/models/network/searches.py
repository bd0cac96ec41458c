"""The three searches that escape local optima. They see a score only through a graph's gains, so each takes any score.

Each starts from a hill climb's result and leaves the graph at the best structure found, so none can end below it.
"""

import math
from collections.abc import Callable

import numpy as np

from wardrisk.models.network.climbing import best_move, hill_climb, take_gains
from wardrisk.models.network.compiled import kernel
from wardrisk.models.network.graph import (
    Graph,
    adopt,
    can_reverse,
    can_toggle,
    has_arc,
    move,
    parents_of,
    save,
    total_score,
)
from wardrisk.models.network.scores import FORBIDDEN, UNIT, Scorer

# The work at an effort of 1, for each variable.
_RESTARTS, _TABU_PATIENCE, _TABU_TENURE, _PROPOSALS = 1, 1.5, 0.6, 60
_FEWEST_VARIABLES = 80  # a smaller network is given the work of one this size
_HOT, _COLD = 3.0, 0.5


def repeated_hill_climb(graph: Graph, scorer: Scorer, effort: float, random: np.random.Generator) -> None:
    """Disturb the best structure around one variable, climb again, and keep the result unless it is worse."""
    variables = np.resize(random.permutation(len(graph.structure)), _work(graph, effort * _RESTARTS))
    best, best_score = graph.structure.copy(), graph.family_scores.sum()
    for variable in variables.tolist():
        _disturb(graph, scorer, variable, random.random() < 0.5)
        take_gains(graph, scorer, 0)
        if (score := graph.family_scores.sum()) >= best_score:
            best, best_score = graph.structure.copy(), score
        else:
            adopt(graph, scorer, best)
    hill_climb(graph, scorer)


def tabu(graph: Graph, scorer: Scorer, effort: float, random: np.random.Generator) -> None:
    """Keep making the best move, even at a loss, leaving alone the pairs of variables that were moved lately."""
    best, barred_until = graph.structure.copy(), np.zeros_like(graph.gains)
    _explore(
        graph, scorer, best, barred_until, math.ceil(_TABU_TENURE * len(best)), _work(graph, effort * _TABU_PATIENCE)
    )
    adopt(graph, scorer, best)
    hill_climb(graph, scorer)


def annealing(graph: Graph, scorer: Scorer, effort: float, random: np.random.Generator) -> None:
    """Make random moves, accepting a loss with probability exp(−loss / temperature), while the temperature falls."""
    start, start_score = graph.structure.copy(), graph.family_scores.sum()
    n_proposals = _work(graph, effort * _PROPOSALS)
    temperatures = np.exp(np.linspace(math.log(_HOT), math.log(_COLD), n_proposals))
    tolerated_losses = temperatures * random.standard_exponential(n_proposals) / UNIT
    _wander(graph, scorer, random.integers(2**62, size=n_proposals), tolerated_losses)
    hill_climb(graph, scorer)
    if graph.family_scores.sum() < start_score:
        adopt(graph, scorer, start)


ESCAPES: dict[str, Callable[[Graph, Scorer, float, np.random.Generator], None]] = {
    "repeated_hill_climb": repeated_hill_climb,
    "tabu": tabu,
    "annealing": annealing,
}
SEARCHES = ("hill_climb", *ESCAPES)


def _work(graph: Graph, each: float) -> int:
    return round(each * max(len(graph.structure), _FEWEST_VARIABLES))


@kernel
def _disturb(graph: Graph, scorer: Scorer, variable: int, turn: bool) -> None:
    """Remove a variable's arcs, or `turn` round those that allow it."""
    for other in range(len(graph.structure)):
        parent, child = (other, variable) if has_arc(graph, other, variable) else (variable, other)
        if has_arc(graph, parent, child):
            move(graph, scorer, parent, child, turn and can_reverse(graph, parent, child))


@kernel
def _explore(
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
def _wander(graph: Graph, scorer: Scorer, draws: np.ndarray, tolerated_losses: np.ndarray) -> None:
    """Propose a move for each draw: a quarter to add an arc, a quarter to remove one and half to reverse one."""
    n_variables = len(graph.structure)
    for step in range(len(draws)):
        kind, child, pick = draws[step] & 3, (draws[step] >> 2) % n_variables, draws[step] >> 32
        parents = parents_of(graph.structure, child)
        parent = parents[pick % len(parents)] if kind > 0 and len(parents) else pick % n_variables
        reverse = kind > 1 and len(parents) > 0
        gain = graph.gains[child, parent] + (graph.gains[parent, child] if reverse else 0)
        legal = can_reverse(graph, parent, child) if reverse else can_toggle(graph, parent, child)
        if legal and gain >= -tolerated_losses[step]:
            move(graph, scorer, parent, child, reverse)
