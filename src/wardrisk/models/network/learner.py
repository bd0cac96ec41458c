"""Learning networks from one data set: a score, a search, then the tables."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from wardrisk.errors import InputError
from wardrisk.models.network.climbing import hill_climb
from wardrisk.models.network.counting import build_counter
from wardrisk.models.network.encoding import Dataset, encode_evidence, encode_training
from wardrisk.models.network.graph import build_graph, set_structure
from wardrisk.models.network.limits import MAX_PARENTS, MAX_TABLE_CELLS
from wardrisk.models.network.network import Network
from wardrisk.models.network.probability_tables import fit_tables
from wardrisk.models.network.scores import CRITERIA, UNIT, Scorer, build_scorer
from wardrisk.models.network.searches import SEARCHES, SEARCHES_AFTER_A_CLIMB

STARTS = ("empty", "naive_bayes")


@dataclass(frozen=True)
class Configuration:
    """How to learn one network. The fields are those of `BayesianNetworkClassifier`."""

    search: str = "tabu"
    criterion: str = "bdeu"
    ess: float = 10.0
    init: str = "naive_bayes"
    max_parents: int = 3
    smoothing: float = 1.0
    effort: float = 1.0
    random_state: int = 0

    def __post_init__(self) -> None:
        for name, choices in (("search", SEARCHES), ("criterion", CRITERIA), ("init", STARTS)):
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}; got {getattr(self, name)!r}.")
        require_number("ess", self.ess, 1e-6, 1e6)
        require_number("smoothing", self.smoothing, 0, 1e6)
        require_number("effort", self.effort, 0, 1000)
        require_number("max_parents", self.max_parents, 0, MAX_PARENTS, whole=True)
        require_number("random_state", self.random_state, 0, math.inf, whole=True)


def require_number(name: str, value: float, low: float, high: float, whole: bool = False) -> None:
    """Refuse a setting that is not a number in its range."""
    if not isinstance(value, Integral if whole else Real) or not low <= value <= high:
        raise InputError(f"{name} must be a {'whole ' * whole}number from {low:g} to {high:g}; got {value!r}.")


class Learned(NamedTuple):
    """A network and its score on the training rows, in natural logarithms: higher is better."""

    network: Network
    score: float


class Learner:
    """Learns any number of networks from the same rows, sharing their encoding, scores and hill climbs.

    A result does not depend on what was learned before it. A learner is for one thread at a time.

    >>> X = pd.DataFrame({"sepsis": [0, 0, 1, 1] * 20, "male": [0, 1, 0, 1] * 20})
    >>> learner = Learner.from_frame(X, pd.Series([0, 0, 1, 1] * 20, name="ulcer"))
    >>> evidence = learner.encode(X[1:3])
    >>> network, score = learner.learn(Configuration(search="annealing", criterion="mdl"))
    >>> network.markov_blanket, network.predict_encoded(evidence)[:, 1].round(2).tolist()
    (['sepsis'], [0.02, 0.98])
    """

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self._n_states = np.array([len(states) for states in data.states])
        self._counter = build_counter(data.codes, self._n_states)
        self._scorers: dict[tuple[str, float], Scorer] = {}
        self._climbs: dict[tuple[str, float, str, int], np.ndarray] = {}

    @classmethod
    def from_frame(cls, X: pd.DataFrame, y: pd.Series) -> Self:
        """Encode the training rows."""
        return cls(encode_training(X, y))

    def encode(self, X: pd.DataFrame) -> np.ndarray:
        """Encode rows to predict, once, for the `predict_encoded` of every network that this learner returns."""
        return encode_evidence(X, self.data.names, self.data.states)

    def learn(self, configuration: Configuration) -> Learned:
        """Search for a structure and fit its tables."""
        score_key = (configuration.criterion, configuration.ess if configuration.criterion == "bdeu" else 0.0)
        if score_key not in self._scorers:
            self._scorers[score_key] = build_scorer(self._counter, *score_key)
        scorer = self._scorers[score_key]

        graph = build_graph(len(self._n_states), configuration.max_parents)
        climb_key = (*score_key, configuration.init, configuration.max_parents)
        if climb_key in self._climbs:
            set_structure(graph, scorer, self._climbs[climb_key])
        else:
            set_structure(graph, scorer, self._start(configuration))
            hill_climb(graph, scorer)
            self._climbs[climb_key] = graph.structure.copy()
        if search_further := SEARCHES_AFTER_A_CLIMB.get(configuration.search):
            search_further(graph, scorer, configuration.effort, np.random.default_rng(configuration.random_state))

        probabilities = fit_tables(self._counter, graph.structure, self._n_states, configuration.smoothing)
        network = Network(self.data.names, self.data.states, graph.structure, probabilities)
        return Learned(network, float(graph.family_scores.sum() * UNIT))

    def _start(self, configuration: Configuration) -> np.ndarray:
        sizes = self._counter.sizes
        structure = np.zeros((len(sizes), configuration.max_parents + 1), np.int64)
        if configuration.init == "naive_bayes" and configuration.max_parents and sizes[-1] > 1:
            children = np.flatnonzero((sizes[:-1] > 1) & (sizes[:-1] * sizes[-1] <= MAX_TABLE_CELLS))
            structure[children, :2] = 1, len(sizes) - 1
        return structure
