import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from wardrisk import BayesianNetworkClassifier, L2LogisticRegression
from wardrisk.errors import InputError


@pytest.fixture(params=range(2))
def rows(request):
    rng = np.random.default_rng(request.param)
    X = rng.integers(3, size=(600, 4))
    return X, rng.random(600) < (X[:, 0] + X[:, 1] + 1) / 6, rng


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_weighted_logistic_regression_is_scikit_learns(rows, layout):
    X, y, rng = rows
    weights = rng.exponential(size=600) * (rng.random(600) < 0.9)

    model = L2LogisticRegression(0.3).fit(layout(X), y, weights)

    oracle = LogisticRegression(C=0.3, solver="newton-cg", tol=1e-10).fit(X, y, weights)
    np.testing.assert_allclose(model.decision_function(X), oracle.decision_function(X), atol=1e-6)


def test_a_network_with_whole_weights_is_the_network_of_the_repeated_rows(rows):
    X, y, rng = rows
    weights = rng.integers(5, size=600)

    model = BayesianNetworkClassifier().fit(X, y, weights)

    repeated = BayesianNetworkClassifier().fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert (model.network_.arcs, model.score_) == (repeated.network_.arcs, repeated.score_)
    np.testing.assert_allclose(model.predict_proba(X), repeated.predict_proba(X))


def test_a_networks_tables_sum_fractional_weights_exactly(rows):
    X, y, rng = rows
    weights = rng.exponential(size=600) / 600

    model = BayesianNetworkClassifier(smoothing=0).fit(X[:, :1], y, weights)

    expected = pd.Series(weights * y).groupby(X[:, 0]).sum() / pd.Series(weights).groupby(X[:, 0]).sum()
    np.testing.assert_allclose(model.predict_proba([[0], [1], [2]])[:, 1], expected)


@pytest.mark.parametrize("estimator", [L2LogisticRegression, BayesianNetworkClassifier])
@pytest.mark.parametrize("weights", [[1, 1], [1, -1, 1], [1, np.nan, 1], [0, 0, 0]])
def test_weights_that_make_no_sense_are_refused(estimator, weights):
    with pytest.raises(InputError, match=r"sample.weight"):
        estimator().fit([[0], [1], [1]], [0, 1, 0], weights)
