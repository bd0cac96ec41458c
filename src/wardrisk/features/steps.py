"""The fitted steps before an estimator. Inside a scikit-learn pipeline, they see training rows only."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from wardrisk.evaluation.association import two_by_two
from wardrisk.features.matrix import MEASUREMENTS, FeatureMatrix
from wardrisk.features.variables import States, Variable, quantile_edges

NOT_CLINICAL = (
    "drug_class:electrolytes",
    "drug_class:iv fluid",
    "drug_class:research drugs",
    "drug_class:miscellaneous",
)


def matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


class Discretizer(TransformerMixin, BaseEstimator):
    """Keep the features that match `patterns` and occur in training, and bin the measurements among them."""

    def __init__(
        self, patterns: Sequence[str] = ("*",), bins: int = 5, edges: Mapping[str, Sequence[float]] | None = None
    ) -> None:
        self.patterns = patterns
        self.bins = bins
        self.edges = edges

    def fit(self, X: FeatureMatrix, y: Any = None, patients: np.ndarray | None = None) -> Self:
        """Given each row's patient, as a number, drop what one patient alone has: its name could identify them."""
        columns = X.values.indices
        if patients is not None:
            owners, any_owner = (
                np.repeat(patients.astype("int32"), np.diff(X.values.indptr)),
                np.zeros(X.shape[1], "int32"),
            )
            any_owner[columns] = owners
            columns = columns[owners != any_owner[columns]]
        seen = np.flatnonzero(np.bincount(columns)).tolist()
        kept = [column for column in seen if matches(X.names[column], self.patterns)]
        self.variables_ = [self._variable(X, column) for column in kept]
        return self

    def transform(self, X: FeatureMatrix) -> States:
        return States.of(X, self.variables_)

    def _variable(self, X: FeatureMatrix, column: int) -> Variable:
        name = X.names[column]
        if not name.startswith(MEASUREMENTS):
            return Variable(name)
        if self.edges and name in self.edges:
            return Variable(name, tuple(sorted(map(float, set(self.edges[name])))))
        return Variable(name, quantile_edges(X.values.data[X.values.indices == column], self.bins))


class _Selection(TransformerMixin, BaseEstimator):
    kept_: np.ndarray

    def transform(self, X: States) -> States:
        return X.select(self.kept_)


class MinShare(_Selection):
    """Keep the variables found in at least `share` of rows (Wiens et al. 2014)."""

    def __init__(self, share: float = 0.01) -> None:
        self.share = share

    def fit(self, X: States, y: Any = None) -> Self:
        self.kept_ = np.flatnonzero(X.counts() >= self.share * X.shape[0])
        return self


class Screening(_Selection):
    """Keep measurements, and the indicators associated with the outcome (Kaewprag et al. 2017).

    An indicator needs `min_count` rows. Those that match `lenient`, the paper's medications, then need p < `max_p`,
    by the chi-squared test or, where an expected count is under 20, Fisher's. The others need a chi-squared above
    `min_chi2`. Past `most` variables, the weakest go.
    """

    def __init__(
        self,
        min_count: int = 10,
        max_p: float = 0.1,
        min_chi2: float = 20.0,
        lenient: Sequence[str] = ("drug_class:*",),
        drop: Sequence[str] = NOT_CLINICAL,
        most: int = 300,
    ) -> None:
        self.min_count = min_count
        self.max_p = max_p
        self.min_chi2 = min_chi2
        self.lenient = lenient
        self.drop = drop
        self.most = most

    def fit(self, X: States, y: Any) -> Self:
        y = np.asarray(y)
        counts, cases = X.counts(), X.counts(y).astype(int)
        measured = np.array([variable.edges is not None for variable in X.variables], dtype=bool)
        frequent = np.flatnonzero((counts >= self.min_count) & ~measured).tolist()
        tested = np.array([c for c in frequent if not matches(X.variables[c].name, self.drop)], dtype=np.intp)
        chi2, p, _ = two_by_two(cases[tested], counts[tested], int(y.sum()), len(y))
        lenient = np.array([matches(X.variables[column].name, self.lenient) for column in tested.tolist()], dtype=bool)
        passed = np.where(lenient, p < self.max_p, chi2 > self.min_chi2)
        strongest = tested[passed][np.argsort(-chi2[passed], kind="stable")]
        self.kept_ = np.sort(np.r_[np.flatnonzero(measured), strongest][: self.most])
        return self


class Encoder(TransformerMixin, BaseEstimator):
    """Hand the estimator sparse `indicators`, the same `dense`, or a table of `states`."""

    def __init__(self, encoding: str = "indicators") -> None:
        self.encoding = encoding

    def fit(self, X: States, y: Any = None) -> Self:
        self.variables_ = list(X.variables)
        return self

    def transform(self, X: States) -> Any:
        if self.encoding == "states":
            return X.frame()
        return X.indicators().astype("float32").toarray() if self.encoding == "dense" else X.indicators()
