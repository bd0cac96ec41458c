import itertools

import numpy as np
import pandas as pd
import pytest
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator

from wardrisk.errors import InputError
from wardrisk.models.network import counting
from wardrisk.models.network.classifier import BayesianNetworkClassifier
from wardrisk.models.network.learner import STARTS, Configuration, Learner
from wardrisk.models.network.scores import CRITERIA
from wardrisk.models.network.searches import SEARCHES


def learn(X, y, **settings):
    return Learner.from_frame(X, y).learn(Configuration(**settings)).network


def test_a_shared_learner_gives_exactly_what_the_classifier_gives(sample):
    X, y = sample(n_features=15)
    learner = Learner.from_frame(X[:400], y[:400])
    evidence = learner.encode(X[400:])

    for search, criterion, ess, init in itertools.product(reversed(SEARCHES), CRITERIA, (1, 20), STARTS):
        network, score = learner.learn(Configuration(search, criterion, ess, init, random_state=3))
        alone = BayesianNetworkClassifier(search, criterion, ess, init, random_state=3).fit(X[:400], y[:400])

        assert (network.to_dict(), score) == (alone.network_.to_dict(), alone.score_)
        assert np.array_equal(network.predict_encoded(evidence), alone.predict_proba(X[400:]))


def test_tables_are_pgmpys(sample):
    X, y = sample()
    network = learn(X, y)
    expected = DiscreteBayesianNetwork(network.arcs)
    expected.add_nodes_from(network.names)
    expected.fit(X.join(y), estimator=DiscreteBayesianEstimator(prior_type="K2"))

    assert all(cpd == expected.get_cpds(cpd.variable) for cpd in network.to_pgmpy().get_cpds())


@pytest.mark.parametrize(("smoothing", "expected"), [(0, 30 / 40), (1, 31 / 42), (0.5, 30.5 / 41)])
def test_smoothing_adds_its_count_to_every_cell(ward, smoothing, expected):
    network = learn(*ward, smoothing=smoothing)

    assert network.predict_proba(pd.DataFrame({"sepsis": [1]}))[0, 1] == pytest.approx(expected)


def test_a_table_counts_the_rows_whose_family_is_known(sample):
    X, y = sample(n_rows=3000)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    network = learn(X, y)

    assert max(map(len, network.parents.values())) > 1
    for name, table in network.tables.items():
        family = [*network.parents[name], name]
        counts = np.ones(table.shape)
        for row in X.join(y)[family].dropna().itertuples(index=False):
            counts[tuple(network.states[member].index(value) for member, value in zip(family, row, strict=True))] += 1
        np.testing.assert_allclose(table, counts / counts.sum(axis=-1, keepdims=True))


@pytest.mark.parametrize(
    "retype",
    [
        *(
            lambda X, dtype=dtype: X.astype(dtype)
            for dtype in ("int8", "uint64", "Int64", float, str, object, "category")
        ),
        lambda X: X.astype(pd.CategoricalDtype([9, 3, 2, 1, 0])),
        lambda X: X * 1000 - 2000,
    ],
)
def test_the_type_of_a_column_changes_nothing(sample, retype):
    X, y = sample()

    np.testing.assert_allclose(learn(retype(X), y).predict_proba(retype(X)), learn(X, y).predict_proba(X), rtol=1e-12)


@pytest.mark.parametrize("dtype", [bool, float, str, "boolean", "category"])
def test_a_state_is_recognised_in_another_type(ward, dtype):
    X, y = ward
    network = learn(X, y)

    assert np.array_equal(network.predict_proba(X.astype(dtype)), network.predict_proba(X))


@pytest.mark.parametrize(
    "setting",
    [
        {"search": "greedy"},
        {"criterion": "aic"},
        {"init": None},
        {"ess": 0},
        {"ess": np.nan},
        {"max_parents": 9},
        {"max_parents": 1.5},
        {"smoothing": -1},
        {"effort": "high"},
        {"random_state": -1},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Configuration(**setting)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (pd.DataFrame(np.zeros((2, 2001))), [0, 1], "2,000 columns"),
        (pd.DataFrame({"weight": map(str, range(10_001))}), [0] * 10_001, "10,000 states in the column 'weight'"),
        (pd.DataFrame({"bmi": np.tile(np.linspace(15, 45, 200), 20)}), [0, 1] * 2000, "'bmi' holds continuous values"),
        (pd.DataFrame({"platelets": range(100, 400)}), [0, 1] * 150, "'platelets' holds continuous values"),
        (pd.DataFrame({"age": [1, np.inf]}), [0, 1], "'age' holds an infinite"),
        (pd.DataFrame([[0, 1]], columns=["age", "age"]), [0], "named 'age'"),
        (pd.DataFrame({"ulcer": [0, 1]}), [0, 1], "also a column"),
        (pd.DataFrame({"age": [0, 1]}), [0, None], "outcome has missing"),
        (pd.DataFrame({"age": [0, 1]}), [0], "1 outcomes for 2 rows"),
    ],
)
def test_bad_rows_are_refused(X, y, message):
    with pytest.raises(InputError, match=message):
        learn(X, pd.Series(y, name="ulcer"))


def test_too_many_rows_and_states_are_refused(sample, monkeypatch):
    monkeypatch.setattr(counting, "MAX_INDICATORS", 1000)

    with pytest.raises(InputError, match="rows × states"):
        learn(*sample())


@pytest.mark.parametrize(("n_states", "joined"), [(256, True), (257, False)])
def test_two_copies_of_a_column_are_joined_unless_their_table_passes_the_limit(n_states, joined):
    X = pd.DataFrame({name: np.arange(10 * n_states) % n_states for name in "ab"})

    assert bool(learn(X, pd.Series([0] * len(X))).arcs) == joined
