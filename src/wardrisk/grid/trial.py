"""One random split: bin and screen its training rows, then fit and judge every model."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit

from wardrisk.evaluation.metrics import auroc
from wardrisk.evaluation.thresholds import confusion, sensitivity_at_specificity
from wardrisk.features.groups.braden import BRADEN_CUT
from wardrisk.features.steps import Discretizer, Screening
from wardrisk.features.variables import States, Variable
from wardrisk.grid.design import BRADEN_RULE, GROUPS, LOGISTIC, Entry, patterns, prefixes
from wardrisk.grid.saved import MATCHED_SPECIFICITY, THRESHOLD
from wardrisk.models.logistic import L2LogisticRegression
from wardrisk.models.network.encoding import Dataset, encode_evidence, encode_training
from wardrisk.models.network.learner import Configuration, Learned, Learner
from wardrisk.training.kind import Inputs, case_scores
from wardrisk.training.recipes import build_pipeline
from wardrisk.training.rows import Rows, patient_folds
from wardrisk.training.workers import on_one_core

Measures = dict[str, float]


class RandomSplit:
    """Two thirds of the patients to learn from, and a third to judge on. The seed and number alone decide which."""

    def __init__(self, rows: Rows, seed: int, number: int) -> None:
        self.seed = int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
        held_out = patient_folds(rows.cohort, 3, self.seed) == 0
        self.training, self.validation = rows[np.flatnonzero(~held_out)], rows[np.flatnonzero(held_out)]
        self.y = pd.Series(self.training.y, name="outcome")
        self._learning: tuple[str, Learner, np.ndarray] | None = None

    def indicators(self, features: str) -> list[csr_array]:
        """The training and the validation rows, over the variables of one feature set that passed screening."""
        return [states.select(self._columns(features)).indicators() for states in self._screened]

    def learn(self, entry: Entry) -> tuple[Learned, np.ndarray]:
        """Return an entry's network and its validation risks. Successive entries on one feature set share work."""
        if not self._learning or self._learning[0] != entry.features:
            (data, evidence), kept = self._coded, [*self._columns(entry.features), -1]
            names, states = tuple(data.names[i] for i in kept), tuple(data.states[i] for i in kept)
            self._learning = entry.features, Learner(Dataset(names, states, data.codes[kept])), evidence[kept]
        _, learner, evidence = self._learning
        learned = learner.learn(Configuration(**entry.parameters, random_state=self.seed))
        return learned, learned.network.predict_encoded(evidence)[:, 1]

    @cached_property
    def _screened(self) -> tuple[States, States]:
        # Each variable is binned and tested on its own, so one fit serves every feature set.
        states = Discretizer(patterns("".join(GROUPS))).fit_transform(self.training.features)
        seen = Screening().fit_transform(states, self.y)
        return seen, States.of(self.validation.features, seen.variables)

    @cached_property
    def _coded(self) -> tuple[Dataset, np.ndarray]:
        seen, unseen = self._screened
        data = encode_training(seen.frame(), self.y)
        return data, encode_evidence(unseen.frame(), data.names, data.states)

    def _columns(self, features: str) -> np.ndarray:
        wanted = prefixes(features)
        return np.flatnonzero([variable.name.startswith(wanted) for variable in self._screened[0].variables])


def run_trial(rows: Rows, entries: Sequence[Entry], seed: int, number: int) -> dict[str, Measures]:
    """Fit and judge every entry on one split."""
    split, found = RandomSplit(rows, seed, number), {}
    for entry in sorted(entries, key=lambda entry: entry.features):
        if entry.role == "baseline":
            found[entry.name] = measures(split.validation.y, _baseline_scores(split, entry))
        else:
            (network, score), risk = split.learn(entry)
            shape = {"variables": len(network.names) - 1, "arcs": len(network.arcs)}
            found[entry.name] = measures(split.validation.y, risk) | shape
            found[entry.name] |= {"blanket": len(network.markov_blanket), "score": score}
    return found


def learn_networks(rows: Rows, entries: Sequence[Entry], seed: int, number: int) -> dict[str, dict[str, Any]]:
    """Learn again the networks that `run_trial` judged. That is cheaper than keeping every split's networks."""
    split = RandomSplit(rows, seed, number)
    return {entry.name: split.learn(entry)[0].network.to_dict() for entry in entries}


def measures(y: np.ndarray, risk: np.ndarray) -> Measures:
    """The paper's five measures, and sensitivity at a specificity that is the same for every model.

    >>> found = measures(np.array([0, 0, 0, 1, 1]), np.array([0.1, 0.2, 0.6, 0.4, 0.9]))
    >>> found["sensitivity"], found["ppv"], round(found["auroc"], 2)
    (0.5, 0.5, 0.83)
    """
    counts = confusion(y, risk >= THRESHOLD)
    return {
        "auroc": auroc(y, risk),
        **{rate: float(getattr(counts, rate)) for rate in ("sensitivity", "specificity", "ppv", "npv")},
        "matched_sensitivity": sensitivity_at_specificity(y, risk, MATCHED_SPECIFICITY),
    }


def _baseline_scores(split: RandomSplit, entry: Entry) -> np.ndarray:
    if entry.recipe:
        pipeline = build_pipeline(entry.recipe, split.seed)
        X = pipeline[:-1].fit_transform(split.training.features, split.y)
        if not X.shape[1]:
            return np.full(len(split.validation.y), split.y.mean())
        with on_one_core():
            estimator = Inputs(X, split.y).fit(pipeline[-1])
            return case_scores(estimator, pipeline[:-1].transform(split.validation.features))
    if entry.name == LOGISTIC:
        X, unseen = split.indicators(entry.features)
        if not X.shape[1]:
            return np.full(len(split.validation.y), split.y.mean())
        return case_scores(L2LogisticRegression().fit(X, split.y), unseen)
    points = Variable("braden:total", tuple(range(2, 24)))  # with these bin edges, each total is its own level
    total = States.of(split.validation.features, [points]).levels.toarray()[:, 0]
    below_cut = BRADEN_CUT + 0.5 - np.where(total > 0, total, BRADEN_CUT + 1)  # nobody is flagged without a score
    return (below_cut > 0).astype(float) if entry.name == BRADEN_RULE else expit(below_cut)
