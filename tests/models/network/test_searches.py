import functools
import itertools

import networkx as nx
import pytest
from pgmpy.structure_score import BIC

from benchmarks.network_data import published_network_sample, split_outcome
from benchmarks.network_peers import pgmpy_score, pyagrum_arcs, pyagrum_fit
from wardrisk.models.network.learner import STARTS, Configuration, Learner
from wardrisk.models.network.scores import CRITERIA
from wardrisk.models.network.searches import SEARCHES, SEARCHES_AFTER_A_CLIMB


def neighbours(arcs, names):
    for arc in itertools.permutations(names, 2):
        yield arcs ^ {arc}
        if arc in arcs:
            yield arcs - {arc} | {arc[::-1]}


def is_legal(arcs, max_parents):
    graph = nx.DiGraph(list(arcs))
    return nx.is_directed_acyclic_graph(graph) and all(degree <= max_parents for _, degree in graph.in_degree)


@pytest.mark.parametrize("seed", range(6))
def test_every_search_ends_where_no_single_move_gains(sample, seed):
    X, y = sample(seed, n_features=5)
    local_score, max_parents = functools.cache(BIC(X.join(y)).local_score), seed % 3 + 1

    for search in SEARCHES:
        configuration = Configuration(search, "mdl", init=STARTS[seed % 2], max_parents=max_parents)
        network, score = Learner.from_frame(X, y).learn(configuration)

        assert is_legal(network.arcs, max_parents)
        for arcs in neighbours(set(network.arcs), network.names):
            if is_legal(arcs, max_parents):
                families = {name: tuple(sorted(p for p, child in arcs if child == name)) for name in network.names}
                assert sum(itertools.starmap(local_score, families.items())) <= score + 1e-5


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("max_parents", [0, 1, 8])
def test_a_network_wider_than_a_machine_word_has_no_cycle(sample, search, max_parents):
    learner = Learner.from_frame(*sample(n_rows=200, n_features=140, max_states=2))

    assert is_legal(learner.learn(Configuration(search, max_parents=max_parents)).network.arcs, max_parents)


@pytest.mark.parametrize("search", SEARCHES_AFTER_A_CLIMB)
def test_a_search_never_ends_below_the_hill_climb_and_sometimes_above(sample, search):
    gains = []
    for seed, criterion in itertools.product(range(10), CRITERIA):
        learner = Learner.from_frame(*sample(seed, n_features=20))
        climbed = learner.learn(Configuration("hill_climb", criterion)).score
        gains.append(learner.learn(Configuration(search, criterion)).score - climbed)

    assert min(gains) >= 0
    assert max(gains) > 1


@pytest.mark.parametrize("name", ["asia", "alarm", "hepar2", pytest.param("andes", marks=pytest.mark.slow)])
def test_the_best_search_is_as_good_as_pyagrums_tabu(test_data, name):
    frame = published_network_sample(name, 3000)
    learner = Learner.from_frame(*split_outcome(frame))

    best = max(learner.learn(Configuration(search, "mdl", init="empty")).score for search in SEARCHES)

    assert best >= pgmpy_score(frame, pyagrum_arcs(pyagrum_fit(frame, tabu=()))) - 1e-4
