"""An acyclic graph under search: its moves, which are legal, and what each would gain.

A *structure* is an array with a row for each variable: the number of its parents, then those parents in order.
"""

from typing import NamedTuple

import numpy as np

from wardrisk.models.network.compiled import kernel, subroutine, view
from wardrisk.models.network.scores import FORBIDDEN, Scorer, neighbourhood


class Graph(NamedTuple):
    """A structure, and what a search keeps up to date about it."""

    structure: np.ndarray
    family_scores: np.ndarray
    gains: np.ndarray  # (child, other): the change in score if `other` joins or leaves the child's parents
    top_gains: np.ndarray  # the greatest of each child's gains, legal or not
    ancestors: np.ndarray  # (variables / 64, variables): a bit for each ancestor, and for the variable itself
    stale: np.ndarray  # whose ancestors are yet to be traced
    path: np.ndarray
    family: np.ndarray


def build_graph(n_variables: int, max_parents: int) -> Graph:
    """Return a graph that has yet to `set_structure` a structure."""
    return Graph(
        structure=np.full((n_variables, max_parents + 1), -1, np.int64),
        family_scores=np.zeros(n_variables, np.int64),
        gains=np.empty((n_variables, n_variables), np.int64),
        top_gains=np.empty(n_variables, np.int64),
        ancestors=np.zeros((-(-n_variables // 64), n_variables), np.int64),
        stale=np.zeros(n_variables, np.bool_),
        path=np.empty(n_variables, np.int64),
        family=np.empty(max_parents + 1, np.int64),
    )


@view
def parents_of(structure: np.ndarray, child: int) -> np.ndarray:
    return structure[child, 1 : 1 + structure[child, 0]]


@subroutine
def total_score(graph: Graph) -> int:
    total = 0
    for score in graph.family_scores:
        total += score
    return total


@subroutine
def has_arc(graph: Graph, parent: int, child: int) -> bool:
    found = False
    for other in parents_of(graph.structure, child):
        found |= other == parent
    return found


@subroutine
def reaches(graph: Graph, source: int, destination: int) -> bool:
    return (graph.ancestors[np.uint64(source >> 6), np.uint64(destination)] >> (source & 63)) & 1 != 0


@subroutine
def can_toggle(graph: Graph, parent: int, child: int) -> bool:
    """Say whether an arc can be removed if it is there, or added if it is not."""
    return graph.gains[child, parent] > FORBIDDEN and not reaches(graph, child, parent)


@subroutine
def can_reverse(graph: Graph, parent: int, child: int) -> bool:
    """Say whether an arc that is there can be turned round."""
    for other in parents_of(graph.structure, child):
        if other != parent and reaches(graph, parent, other):
            return False
    return graph.gains[parent, child] > FORBIDDEN


@subroutine
def move(graph: Graph, scorer: Scorer, parent: int, child: int, reverse: bool) -> None:
    """Add or remove an arc, or reverse it."""
    for _ in range(2 if reverse else 1):
        _toggle_parent(graph.structure[child], parent)
        _rescore(graph, scorer, child)
        for variable in range(len(graph.stale)):
            graph.stale[variable] |= reaches(graph, child, variable)
        parent, child = child, parent
    _trace_ancestors(graph)


@kernel
def set_structure(graph: Graph, scorer: Scorer, structure: np.ndarray) -> None:
    """Change the graph to the given structure, scoring only the families that differ."""
    for child in range(len(structure)):
        differs = False
        for i in range(structure[child, 0] + 1):
            differs |= graph.structure[child, i] != structure[child, i]
            graph.structure[child, i] = structure[child, i]
        if differs:
            _rescore(graph, scorer, child)
        graph.stale[child] = True
    _trace_ancestors(graph)


@subroutine
def save(graph: Graph, structure: np.ndarray) -> None:
    for child in range(len(structure)):
        for i in range(structure.shape[1]):
            structure[child, i] = graph.structure[child, i]


@subroutine
def _toggle_parent(row: np.ndarray, parent: int) -> None:
    n_parents, place = row[0], 1
    while place <= n_parents and row[place] < parent:
        place += 1
    if place <= n_parents and row[place] == parent:
        for i in range(place, n_parents):
            row[i] = row[i + 1]
        row[0] -= 1
    else:
        for i in range(n_parents, place - 1, -1):
            row[i + 1] = row[i]
        row[place] = parent
        row[0] += 1


@subroutine
def _rescore(graph: Graph, scorer: Scorer, child: int) -> None:
    parents, gains = parents_of(graph.structure, child), graph.gains[child]
    grow = len(parents) + 1 < len(graph.family) and scorer.counter.sizes[child] > 1
    for i in range(len(parents)):
        graph.family[i] = parents[i]
    graph.family[len(parents)] = child

    with_child = scorer.cached[neighbourhood(scorer, graph.family[: len(parents) + 1], grow)]
    score = with_child[-1]
    for other in range(len(gains)):
        gains[other] = with_child[other]
    gains[child] = FORBIDDEN
    without_child = scorer.cached[neighbourhood(scorer, parents, grow)]
    score -= without_child[-1]
    top = FORBIDDEN
    for other in range(len(gains)):
        gains[other] = gains[other] - without_child[other] - score if gains[other] > FORBIDDEN else FORBIDDEN
        top = max(top, gains[other])
    graph.family_scores[child], graph.top_gains[child] = score, top


@subroutine
def _trace_ancestors(graph: Graph) -> None:
    """Recompute the ancestors of the stale variables, each once its parents are done."""
    stale, path, structure, ancestors = graph.stale, graph.path, graph.structure, graph.ancestors
    for start in range(len(stale)):
        path[0], depth = start, np.int64(stale[start])
        while depth:
            variable = np.uint64(path[depth - 1])
            end, i = structure[variable, 0] + 1, 1
            while i < end and not stale[np.uint64(structure[variable, i])]:
                i += 1
            if i < end:
                path[depth] = structure[variable, i]
                depth += 1
                continue
            for word in range(len(ancestors)):
                ancestors[word, variable] = np.int64(word == path[depth - 1] >> 6) << (path[depth - 1] & 63)
                for i in range(1, end):
                    ancestors[word, variable] |= ancestors[word, np.uint64(structure[variable, i])]
            stale[variable] = False
            depth -= 1
