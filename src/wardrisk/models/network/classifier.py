"""The Bayesian network as a scikit-learn classifier."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from wardrisk.errors import InputError
from wardrisk.models.network.bootstrap import bootstrap_networks, frequencies
from wardrisk.models.network.encoding import encode_training
from wardrisk.models.network.learner import Configuration, Learner, require_number
from wardrisk.models.network.weighting import repeated_by_weight, with_weighted_tables
from wardrisk.models.sample_weights import checked_weights


class BayesianNetworkClassifier(ClassifierMixin, BaseEstimator):
    """A discrete Bayesian network over the features and the outcome, learned by score-based search.

    Every distinct value of a column is a state, so a column of continuous values is refused. In training, the search
    takes "missing" as one more state, and each table counts the rows in which its whole family is known. In
    prediction, missing values and unseen states are summed out exactly.

    Parameters
    ----------
    search : "hill_climb", "repeated_hill_climb", "tabu" or "annealing"
    criterion : "bdeu" or "mdl"
    ess : BDeu's equivalent sample size. It shapes the structure only.
    init : "empty" or "naive_bayes", the structure that the search starts from and is free to change.
    max_parents : the most parents that a variable may have.
    smoothing : the count added to every cell of every table; 0 gives maximum likelihood.
    effort : scales the work that the last three searches do after the hill climb.
    n_bootstrap : if above 0, prediction is the mean over networks learned on that many bootstrap samples.
    n_jobs : joblib's workers for those samples. The result does not depend on it.
    random_state : seeds the restarts, the annealing and the samples.

    Attributes
    ----------
    network_, score_, markov_blanket_ : the network learned on all rows, its score and the outcome's blanket.
    networks_ : the networks that prediction averages.
    """

    def __init__(
        self,
        search: str = "tabu",
        criterion: str = "bdeu",
        ess: float = 10.0,
        init: str = "naive_bayes",
        max_parents: int = 3,
        smoothing: float = 1.0,
        effort: float = 1.0,
        n_bootstrap: int = 0,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.search = search
        self.criterion = criterion
        self.ess = ess
        self.init = init
        self.max_parents = max_parents
        self.smoothing = smoothing
        self.effort = effort
        self.n_bootstrap = n_bootstrap
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the structure and its tables. A row with a weight of 2 counts as two rows."""
        configuration = self._configuration()
        require_number("n_bootstrap", self.n_bootstrap, 0, 10_000, whole=True)
        X = self._as_frame(X, reset=True)
        outcome, classes = _as_outcome(y)
        weights = checked_weights(sample_weight, len(outcome))
        if not weights.all() and len(X) == len(outcome):  # such a row must not even add a state
            X, (outcome, classes), weights = X[weights > 0], _as_outcome(outcome[weights > 0]), weights[weights > 0]
        data = encode_training(X, outcome)
        learner = Learner(data if sample_weight is None else repeated_by_weight(data, weights))

        self.classes_ = classes
        self.network_, self.score_ = learner.learn(configuration)
        if sample_weight is not None:
            self.network_ = with_weighted_tables(self.network_, data, weights, self.smoothing)
        self.markov_blanket_ = self.network_.markov_blanket
        self.networks_ = [self.network_]
        if self.n_bootstrap:
            self.networks_ = bootstrap_networks(learner.data, configuration, self.n_bootstrap, self.n_jobs)
        return self

    @property
    def arc_frequency_(self) -> dict[tuple[str, str], float]:
        """The share of `networks_` that hold each (parent, child) arc, commonest first."""
        return frequencies([network.arcs for network in self.networks_])

    @property
    def blanket_frequency_(self) -> dict[str, float]:
        """The share of `networks_` that have each feature in the outcome's Markov blanket, commonest first."""
        return frequencies([network.markov_blanket for network in self.networks_])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probability of each of `classes_`."""
        check_is_fitted(self)
        evidence = self.network_.encode(self._as_frame(X, reset=False).set_axis(self.network_.names[:-1], axis=1))
        return np.asarray(sum(network.predict_encoded(evidence) for network in self.networks_)) / len(self.networks_)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's most probable class."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def to_pgmpy(self) -> Any:
        """Return `network_` as a pgmpy model, for what-if queries."""
        check_is_fitted(self)
        return self.network_.to_pgmpy()

    def to_bif(self) -> str:
        """Return `network_` as BIF text."""
        check_is_fitted(self)
        return self.network_.to_bif()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _configuration(self) -> Configuration:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        return Configuration(
            self.search, self.criterion, self.ess, self.init, self.max_parents, self.smoothing, self.effort, int(seed)
        )

    def _as_frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        values = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, values, reset=reset, skip_check_array=True)
        return pd.DataFrame(values, columns=[f"x{i}" for i in range(values.shape[1])])


def _as_outcome(y: Any) -> tuple[pd.Series, np.ndarray]:
    """Return the outcome as plain values, whose states are then sorted, and its classes in that same order."""
    if y is None:
        raise InputError("BayesianNetworkClassifier requires y to be passed, but the target y is None.")
    values = y.to_numpy() if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
    if values.dtype.kind not in "iub":
        if pd.isna(values).any():
            raise InputError("The outcome has missing values (NaN). Drop those rows.")
        check_classification_targets(values)
    return pd.Series(values, name=getattr(y, "name", None)), np.sort(pd.unique(values))
