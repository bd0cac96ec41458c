"""L2 logistic regression: scikit-learn's objective, `C * sum(log loss) + |w|^2 / 2`, with the intercept unpenalised."""

from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data
from threadpoolctl import ThreadpoolController

from wardrisk.errors import InputError
from wardrisk.models.logistic_design import Design
from wardrisk.models.logistic_newton import Solver
from wardrisk.models.sample_weights import checked_weights

# The coefficients' estimated distance from the optimum, relative. Its square bounds the objective's relative error.
PATH_TOLERANCE = 3e-3
FIT_TOLERANCE = 1e-7

_thread_pools = cache(ThreadpoolController)


def logistic_path(
    X: Any, y: ArrayLike, Cs: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Fit one model for each C, given in any order, each within 1e-5 of its optimal objective, relative.

    X is sparse or dense; the greater of y's two values is the case. Returns the coefficients, shaped
    (len(Cs), n_features), and the intercepts.

    >>> coefs, intercepts = logistic_path([[0], [0], [1], [1]], [0, 0, 1, 1], Cs=[10, 0.1])
    >>> coefs.round(1).tolist()
    [[3.3], [0.1]]
    """
    X, labels = check_X_y(X, y, accept_sparse="csr")
    return _solve(X, labels == _classes(labels)[1], sample_weight, Cs, PATH_TOLERANCE)


class L2LogisticRegression(ClassifierMixin, BaseEstimator):
    """Binary logistic regression on `logistic_path`'s solver. A smaller `C` shrinks the coefficients more."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A row with a weight of 2 counts as two rows."""
        X, labels = validate_data(self, X, y, accept_sparse="csr")
        self.classes_ = _classes(labels)
        self.coef_, self.intercept_ = _solve(X, labels == self.classes_[1], sample_weight, [self.C], FIT_TOLERANCE)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log odds of `classes_[1]`."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        with _thread_pools().limit(limits=1, user_api="blas"):
            return X @ self.coef_[0] + self.intercept_[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: Any) -> np.ndarray:
        likely = self.decision_function(X) > 0
        return self.classes_[likely.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_class = False
        return tags


def _classes(y: np.ndarray) -> np.ndarray:
    classes = np.unique(y)
    check_classification_targets(classes[:3])
    if len(classes) == 1:
        raise InputError("y holds only one class; a model needs both cases and non-cases.")
    if len(classes) > 2:
        raise InputError(f"Only binary classification is supported. y holds {len(classes)} classes.")
    return classes


def _solve(
    X: Any, cases: np.ndarray, sample_weight: ArrayLike | None, Cs: ArrayLike, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    weights = checked_weights(sample_weight, len(cases))
    if not (weights[cases].any() and weights[~cases].any()):
        raise InputError("sample_weight leaves only one class; a model needs both cases and non-cases.")
    Cs = np.asarray(Cs, dtype=float)
    if Cs.ndim != 1 or not len(Cs) or not (np.isfinite(Cs) & (Cs > 0)).all():
        raise InputError(f"Expected a list of one or more values of C, each positive and finite; got {Cs.tolist()}.")
    rising, places = np.unique(Cs, return_inverse=True)
    # BLAS splits its sums by thread, so their last bits would depend on the thread count.
    with _thread_pools().limit(limits=1, user_api="blas"):
        design = Design(X)
        solver = Solver(design, cases, weights, tolerance)
        parameters = np.array([solver.solve(C) for C in rising])
        intercepts = parameters[:, -1] - parameters[:, :-1] @ design.centre
    return parameters[places, :-1], intercepts[places]
