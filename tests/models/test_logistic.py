import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from wardrisk import L2LogisticRegression, logistic_path
from wardrisk.models.logistic_design import Design

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

CS = np.logspace(-4, 2, 7)


def problem(kind, seed=0, rows=400, columns=30):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 500 if kind == "wide" else columns))
    y = rng.random(rows) < expit(X[:, 0] - X[:, 1] - 1.5)
    if kind in ("binary", "wide"):
        X = (X > 1).astype(float)
    elif kind == "badly scaled":
        X = (X + rng.normal(0, 100, columns)) * 10 ** rng.uniform(-4, 5, columns)
    elif kind == "collinear":
        X = 1e3 * np.column_stack([X, X, np.zeros(rows), np.ones(rows)])
    elif kind == "separable":
        y = X[:, 0] > 1
    elif kind == "one case":
        y = np.arange(rows) == 7
    return X, y


def objective(X, y, C, coef, intercept):
    return C * np.logaddexp(0, np.where(y, -1, 1) * (X @ coef + intercept)).sum() + coef @ coef / 2


def optimum(X, y, C):
    """Plain damped Newton on standardised columns."""
    centre, scale = X.mean(axis=0), X.std(axis=0).clip(1)
    A = np.column_stack([(X - centre) / scale, np.ones(len(X))])
    penalty = np.append(scale**-2, 0)

    def value(w):
        return C * np.logaddexp(0, np.where(y, -1, 1) * (A @ w)).sum() + penalty @ w**2 / 2

    w = np.zeros(A.shape[1])
    for _ in range(100):
        p = expit(A @ w)
        gradient = C * A.T @ (p - y) + penalty * w
        step = np.linalg.solve(C * (A.T * p * (1 - p)) @ A + np.diag(penalty), gradient)
        if gradient @ step < 1e-11 * value(w):
            return value(w)
        w = min((w - step * 0.5**k for k in range(8)), key=value)
    raise AssertionError("the reference did not converge")


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", ["real", "binary", "wide", "badly scaled", "collinear", "separable", "one case"])
def test_every_objective_is_within_a_hundred_thousandth_of_the_optimum(kind, storage):
    X, y = problem(kind)

    with threadpool_limits(1):
        for C, coef, intercept in zip(CS, *logistic_path(storage(X), y, CS), strict=True):
            assert objective(X, y, C, coef, intercept) == pytest.approx(optimum(X, y, C), rel=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_long_jumps_in_c_lose_no_accuracy(seed):
    X, y = problem("one case", seed, rows=[25, 150, 600][seed % 3])
    Cs = [1e-8, 1e-3, 1, 1.0000001, 30]

    with threadpool_limits(1):
        for C, coef, intercept in zip(Cs, *logistic_path(X, y, Cs), strict=True):
            assert objective(X, y, C, coef, intercept) == pytest.approx(optimum(X, y, C), rel=1e-5)


@pytest.mark.parametrize("C", [1e-3, 1, 100])
@pytest.mark.parametrize("kind", ["real", "binary"])
def test_the_estimator_equals_scikit_learns(kind, C):
    X, y = problem(kind)
    y = np.where(y, "ulcer", "none")

    ours = L2LogisticRegression(C).fit(X, y)
    theirs = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12).fit(X, y)

    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6, strict=True)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-6, strict=True)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


@parametrize_with_checks([L2LogisticRegression()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("storage", [pd.DataFrame, np.asfortranarray, sparse.csc_matrix, sparse.coo_array])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32])
def test_storage_does_not_matter(storage, dtype):
    X, y = problem("binary")

    np.testing.assert_allclose(logistic_path(storage(X.astype(dtype)), y, CS)[0], logistic_path(X, y, CS)[0], atol=0.01)


def test_repeated_sparse_entries_add_up_and_the_callers_matrix_is_untouched():
    X = sparse.csr_array((np.ones(4), [1, 0, 0, 1], [0, 3, 4, 4]), shape=(3, 2))

    fitted = L2LogisticRegression().fit(X, [1, 0, 0])

    assert X.indices.tolist() == [1, 0, 0, 1]
    np.testing.assert_allclose(fitted.coef_, L2LogisticRegression().fit(X.toarray(), [1, 0, 0]).coef_, atol=1e-6)


def test_columns_beyond_a_short_index_keep_their_place():
    X = sparse.csr_array((np.ones(2), [70_000, 3], [0, 1, 2]), shape=(2, 70_001))

    assert np.flatnonzero(logistic_path(X, [1, 0], [1])[0]).tolist() == [3, 70_000]


def test_results_follow_the_order_of_cs():
    X, y = problem("real")
    order = [3, 0, 6, 3, 1, 5, 2, 4]

    for shuffled, rising in zip(logistic_path(X, y, CS[order]), logistic_path(X, y, CS), strict=True):
        np.testing.assert_array_equal(shuffled, rising[order])


@pytest.mark.parametrize("X", [np.zeros((10, 2)), sparse.csr_array((10, 2)), sparse.csr_array(np.ones((10, 2)))])
@pytest.mark.parametrize("cases", [2, 5])
def test_columns_that_say_nothing_leave_the_prevalence(X, cases):
    coefs, intercepts = logistic_path(X, np.arange(10) < cases, CS)

    np.testing.assert_allclose(coefs, 0, atol=1e-9)
    np.testing.assert_allclose(expit(intercepts), cases / 10)


def test_the_thread_count_changes_no_bit():
    X, y = problem("real", rows=30_000, columns=40)

    def fit(threads):
        with threadpool_limits(threads):
            return np.column_stack(logistic_path(X, y, CS)).tobytes()

    assert fit(1) == fit(2)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", ["real", "binary"])
def test_the_kernel_equals_plain_products(kind, storage):
    X, _ = problem(kind)
    design = Design(storage(X))
    A = np.column_stack([X - design.centre, np.ones(len(X))])
    weights, vector = np.linspace(0, 1, len(X)), np.linspace(-1, 2, A.shape[1])

    product, margins = design.gram_times(weights, vector)

    np.testing.assert_allclose(margins, A @ vector, atol=1e-9)
    np.testing.assert_allclose(product, (A.T * weights) @ A @ vector)
    np.testing.assert_allclose(design.column_sums(weights, squared=True), weights @ A**2)
    np.testing.assert_allclose(design.gram(weights), ((A.T * weights) @ A)[:-1, :-1], atol=1e-9)


@pytest.mark.parametrize(
    ("X", "y", "Cs", "cause"),
    [
        ([[0], [np.nan]], [0, 1], [1], "NaN"),
        (sparse.csr_array([[0], [np.inf]]), [0, 1], [1], "infinity"),
        (sparse.dok_array([[0], [np.nan]]), [0, 1], [1], "NaN"),
        ([[0], [1]], [0, np.nan], [1], "NaN"),
        ([[0], [1]], [1, 1], [1], "one class"),
        ([[0], [1], [2]], [0, 1, 2], [1], "3 classes"),
        ([[0], [1]], [0, 1, 1], [1], "inconsistent"),
        *[([[0], [1]], [0, 1], Cs, "positive and finite") for Cs in ([0], [1, -1], [np.inf], [np.nan], [])],
    ],
)
def test_bad_input_is_refused_by_name(X, y, Cs, cause):
    with pytest.raises(ValueError, match=cause):
        logistic_path(X, y, Cs)
