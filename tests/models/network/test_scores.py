"""Counting and scoring, against pgmpy."""

import numpy as np
import pytest
from pgmpy.structure_score import BIC, BDeu

from wardrisk.models.network import scores
from wardrisk.models.network.learner import Configuration, Learner


def pgmpy_score(frame, network, criterion, ess):
    score = BIC(frame) if criterion == "mdl" else BDeu(frame, equivalent_sample_size=ess)
    return sum(score.local_score(name, tuple(parents)) for name, parents in network.parents.items())


@pytest.mark.parametrize(("criterion", "ess"), [("mdl", 1), ("bdeu", 0.1), ("bdeu", 50)])
@pytest.mark.parametrize(
    ("n_rows", "n_features", "max_states"), [(5, 3, 2), (64, 4, 3), (65, 4, 9), (900, 70, 3), (20_000, 6, 40)]
)
def test_the_score_is_pgmpys(sample, criterion, ess, n_rows, n_features, max_states):
    X, y = sample(n_rows, n_rows, n_features, max_states)

    network, score = Learner.from_frame(X, y).learn(Configuration("tabu", criterion, ess))

    assert score == pytest.approx(pgmpy_score(X.join(y), network, criterion, ess), rel=1e-9, abs=1e-5)


def test_the_search_takes_missing_as_a_state(sample):
    X, y = sample()
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)

    network, score = Learner.from_frame(X, y).learn(Configuration())

    assert score == pytest.approx(pgmpy_score(X.fillna(-1).join(y), network, "bdeu", 10), rel=1e-9)


def test_a_cache_that_keeps_filling_up_changes_nothing(sample, monkeypatch):
    X, y = sample()
    expected = Learner.from_frame(X, y).learn(Configuration("annealing"))
    monkeypatch.setattr(scores, "_CACHED_SETS", 4)

    network, score = Learner.from_frame(X, y).learn(Configuration("annealing"))

    assert (network.to_dict(), score) == (expected.network.to_dict(), expected.score)
