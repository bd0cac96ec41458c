import joblib
import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from sklearn.utils.estimator_checks import parametrize_with_checks

from wardrisk.models.network.classifier import BayesianNetworkClassifier
from wardrisk.models.network.searches import SEARCHES


@parametrize_with_checks([BayesianNetworkClassifier(), BayesianNetworkClassifier("annealing", "mdl", n_bootstrap=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_what_if_query_uses_the_columns_own_names_and_values(ward):
    X, y = ward
    model = BayesianNetworkClassifier().fit(X.sepsis.map({0: "no", 1: "yes"}).to_frame("diagnosis:038"), y)

    answer = VariableElimination(model.to_pgmpy()).query(["ulcer"], {"diagnosis:038": "yes"})

    assert answer.get_value(ulcer=1) == pytest.approx(31 / 42)


def test_probabilities_follow_the_classes_whatever_the_order_of_categories(ward):
    X, y = ward
    y = y.map({0: "intact", 1: "ulcer"}).astype(pd.CategoricalDtype(["ulcer", "unused", "intact"]))

    model = BayesianNetworkClassifier().fit(X, y)

    assert model.classes_.tolist() == ["intact", "ulcer"]
    assert model.predict(pd.DataFrame({"sepsis": [0, 1]})).tolist() == ["intact", "ulcer"]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("columns", [{}, {"constant": 1}, {"empty": np.nan}, {"unrelated": [0] * 40 + [1] * 40}])
def test_an_outcome_with_no_neighbours_gets_its_base_rate(search, columns):
    X, y = pd.DataFrame(columns, index=range(80)), [0, 0, 0, 1] * 20

    model = BayesianNetworkClassifier(search).fit(X, y)

    assert model.markov_blanket_ == []
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], 21 / 82)


def test_a_column_with_a_value_for_every_row_does_not_hide_the_signal(ward):
    X, y = (pd.concat([part] * 40, ignore_index=True) for part in ward)

    model = BayesianNetworkClassifier(criterion="mdl").fit(X.assign(serial=[f"no. {row}" for row in range(len(X))]), y)

    assert model.markov_blanket_ == ["sepsis"]


def test_bootstrap_prediction_is_the_mean_over_its_networks(sample):
    X, y = sample(n_rows=200)

    model = BayesianNetworkClassifier(n_bootstrap=8).fit(X, y)

    assert model.network_.to_dict() == BayesianNetworkClassifier().fit(X, y).network_.to_dict()
    np.testing.assert_allclose(model.predict_proba(X), np.mean([n.predict_proba(X) for n in model.networks_], axis=0))
    assert min(model.arc_frequency_.values()) < 1
    for arc, share in model.arc_frequency_.items():
        assert share == sum(arc in network.arcs for network in model.networks_) / 8


def test_a_strong_factor_recurs_in_every_sample_and_noise_seldom(ward):
    X, y = (pd.concat([part] * 10, ignore_index=True) for part in ward)
    X["noise"] = np.arange(len(X)) // 8 % 2

    shares = BayesianNetworkClassifier(criterion="mdl", n_bootstrap=20).fit(X, y).blanket_frequency_

    assert shares["sepsis"] == 1
    assert shares.get("noise", 0) < 0.3


def test_a_state_that_a_bootstrap_sample_lacks_gets_the_smoothing_count(ward):
    X, y = ward
    X.loc[0, "sepsis"] = 2

    networks = BayesianNetworkClassifier(max_parents=0, n_bootstrap=20).fit(X, y).networks_

    assert min(network.tables["sepsis"][2] for network in networks) == pytest.approx(1 / 83)


@pytest.mark.parametrize("backend", ["threading", pytest.param("loky", marks=pytest.mark.slow)])
def test_neither_row_order_nor_workers_change_the_result(sample, backend):
    X, y = sample(n_features=12)
    expected = BayesianNetworkClassifier("annealing", n_bootstrap=6).fit(X, y)
    order = np.random.default_rng(0).permutation(len(X))

    with joblib.parallel_config(backend):
        model = BayesianNetworkClassifier("annealing", n_bootstrap=6, n_jobs=2).fit(X.iloc[order], y.iloc[order])

    assert model.network_.to_dict() == expected.network_.to_dict()
    assert np.array_equal(model.predict_proba(X), expected.predict_proba(X))
