"""The fitted steps before an estimator. Inside a scikit-learn pipeline, they see training rows only."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import translate
from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from wardrisk.evaluation.association import two_by_two
from wardrisk.evaluation.masking import FEW
from wardrisk.features.groups import is_number
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.variables import States, Variable, quantile_edges

NOT_CLINICAL = (
    "drug_class:electrolytes",
    "drug_class:iv fluid",
    "drug_class:research drugs",
    "drug_class:miscellaneous",
)


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Whether a name fits one of the patterns, and none of those that begin with `!`.

    >>> matches("lab:wbc:high", ["*", "!lab:*"]), matches("age:years", ["*", "!lab:*"])
    (False, True)
    """
    return bool(_as_regex(tuple(patterns)).match(name))


@cache
def _as_regex(patterns: tuple[str, ...]) -> re.Pattern:
    unwanted = "".join(f"(?!{translate(pattern[1:])})" for pattern in patterns if pattern.startswith("!"))
    return re.compile(f"{unwanted}({'|'.join(map(translate, patterns)) or '(?!)'})")


class Discretizer(TransformerMixin, BaseEstimator):
    """Make a variable of each feature that matches `patterns`, with its typical value and, for a number, its bins."""

    def __init__(
        self, patterns: Sequence[str] = ("*",), bins: int = 5, edges: Mapping[str, Sequence[float]] | None = None
    ) -> None:
        self.patterns = patterns
        self.bins = bins
        self.edges = edges

    def fit(self, X: FeatureMatrix, y: Any = None, patients: np.ndarray | None = None) -> Self:
        """Given each row's patient as a number, drop what few patients have, since its name could identify them."""
        present = np.bincount(X.values.indices) > 0 if patients is None else X.patients_with_each(patients) > FEW
        names = [X.names[column] for column in np.flatnonzero(present).tolist()]
        states = States.of(X, [Variable(n, () if is_number(n) else None) for n in names if matches(n, self.patterns)])
        in_most_rows = states.counts() > X.shape[0] / 2
        variables = {
            column: Variable(variable.name, typical=1.0 if in_most_rows[column] else None)
            for column, variable in enumerate(states.variables)
            if variable.edges is None
        }
        seen = set()
        for column, rows, values in states.numbers():
            name = states.variables[column].name
            # A window that covers every row's whole stay only repeats the stay's own summary.
            content = hash((values.tobytes(), rows.tobytes()))
            if content not in seen:
                seen.add(content)
                values.sort()
                typical = float(values[len(values) // 2]) if in_most_rows[column] else None
                variables[column] = Variable(name, self._edges(name, values), typical)
        self.variables_ = [variables[column] for column in sorted(variables)]
        return self

    def transform(self, X: FeatureMatrix) -> States:
        return States.of(X, self.variables_)

    def _edges(self, name: str, values: np.ndarray) -> tuple[float, ...]:
        if self.edges and name in self.edges:
            return tuple(sorted(map(float, set(self.edges[name]))))
        return quantile_edges(values, self.bins)


class Selection(TransformerMixin, BaseEstimator):
    """A step that keeps some of the variables."""

    kept_: np.ndarray

    def transform(self, X: States) -> States:
        return X.select(self.kept_)


class MinShare(Selection):
    """Keep the variables found in at least `share` of rows (Wiens et al. 2014)."""

    def __init__(self, share: float = 0.01) -> None:
        self.share = share

    def fit(self, X: States, y: Any = None) -> Self:
        self.kept_ = np.flatnonzero(X.counts() >= self.share * X.shape[0])
        return self


class Screening(Selection):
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
    """Hand the estimator its input in the form that a model file's `encoding` names."""

    def __init__(self, encoding: str = "indicators") -> None:
        self.encoding = encoding

    def fit(self, X: States, y: Any = None) -> Self:
        self.variables_ = list(X.variables)
        return self

    def transform(self, X: States) -> Any:
        if self.encoding in ("states", "states_with_unmeasured"):
            return X.frame(unmeasured_is_a_state=self.encoding != "states")
        if self.encoding == "numbers":
            return X.single_precision()
        return X.indicators().astype("float32").toarray() if self.encoding == "dense" else X.indicators()
