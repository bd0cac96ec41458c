"""`logistic_path` against scikit-learn's warm-started solvers, on one thread each.

Name shapes to run only those: `python -m benchmarks.logistic paper narrow`.
"""

import sys

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_time, show
from wardrisk import logistic_path

ACCURACY = 1e-5
CS = np.logspace(-4, 1, 10)


def indicators(rng, rows, columns, ones):
    """Binary columns whose frequencies fall as a power of their rank, as drugs and codes do."""
    chances = np.arange(1, columns + 1) ** -1.0
    for _ in range(50):
        chances = np.minimum(chances * ones / chances.sum(), 0.6)
    members = [rng.choice(rows, size, replace=False) for size in rng.binomial(rows, rng.permutation(chances))]
    starts = np.cumsum([0, *map(len, members)], dtype=np.int32)
    entries = (np.ones(starts[-1]), np.concatenate(members).astype(np.int32), starts)
    return sparse.csc_array(entries, shape=(rows, columns)).tocsr()


def measurements(rng, rows, columns):
    """Correlated real columns."""
    return rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 5)) @ rng.normal(size=(5, columns)) / 2


SHAPES = {
    "paper": (lambda rng: indicators(rng, 34_846, 10_859, 63), 0.01),
    "narrow": (lambda rng: indicators(rng, 34_846, 14, 3), 0.01),
    "small": (lambda rng: indicators(rng, 2_000, 300, 15), 0.1),
    "dense": (lambda rng: measurements(rng, 10_000, 200), 0.1),
    "tall": (lambda rng: measurements(rng, 300_000, 20), 0.05),
    "large": (lambda rng: indicators(rng, 200_000, 1_000, 100), 0.02),
}


def outcomes(rng, X, share):
    signal = X @ (rng.normal(size=X.shape[1]) * (rng.random(X.shape[1]) < max(0.1, 10 / X.shape[1])))
    latent = 1.2 * signal / signal.std() + rng.logistic(size=len(signal))
    return (latent > np.quantile(latent, 1 - share)).astype(int)


def scikit_learn_fits(X, y, solver, tol):
    model = LogisticRegression(solver=solver, tol=tol, warm_start=True, max_iter=5000)
    for C in CS:
        model.set_params(C=C).fit(X, y)
        yield model.coef_[0].copy(), model.intercept_[0]


def objectives(X, y, fits):
    for C, (coef, intercept) in zip(CS, fits, strict=True):
        yield C * np.logaddexp(0, (1 - 2 * y) * (X @ coef + intercept)).sum() + coef @ coef / 2


def compare(name):
    rng = np.random.default_rng(0)
    make, share = SHAPES[name]
    X = make(rng)
    y = outcomes(rng, X, share)
    optima = list(objectives(X, y, scikit_learn_fits(X, y, "newton-cg", 1e-8)))

    def errors(fits):
        return (found / optimum - 1 for found, optimum in zip(objectives(X, y, fits), optima, strict=True))

    def peer(solver):
        """Time a solver at the loosest tolerance that reaches the accuracy asked of ours."""
        for tol in 10 ** -np.arange(3, 10, 0.5):
            if all(error <= ACCURACY for error in errors(scikit_learn_fits(X, y, solver, tol))):
                seconds, _ = best_time(lambda tol=tol: list(scikit_learn_fits(X, y, solver, tol)))
                return seconds, f"{solver}, tol {tol:.0e}"
        return np.inf, solver

    solvers = ["newton-cg", "lbfgs"] + ["newton-cholesky"] * (X.shape[1] <= 500)
    theirs, fastest = min(map(peer, solvers))
    ours, path = best_time(lambda: logistic_path(X, y, CS))
    return {
        "shape": f"{name}, {X.shape[0]:,} × {X.shape[1]:,}",
        "wardrisk (s)": ours,
        "scikit-learn (s)": theirs,
        "its fastest solver": fastest,
        "times as fast": theirs / ours,
        "worst objective error": max(errors(zip(*path, strict=True))),
    }


if __name__ == "__main__":
    with threadpool_limits(1):
        show("L2 path over 10 values of C, from 1e-4 to 10", [compare(name) for name in sys.argv[1:] or SHAPES])
