"""Whether new stays look like those that a model learned from: its variables, its scores and its alerts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wardrisk.evaluation.association import two_by_two
from wardrisk.features.groups import group_of
from wardrisk.features.variables import States, Variable
from wardrisk.training.reference import risk_histogram, rows_by_level
from wardrisk.training.rows import Rows
from wardrisk.ward.monitoring.breaches import FALSE_ALARM
from wardrisk.ward.stored import StoredModel

# A breach must be both beyond chance and large, since with enough stays every small change is beyond chance.
VARIABLE_FACTOR = 2.5
ALERT_FACTOR = 1.75
MAX_SCORE_SHIFT = 0.25  # population stability index
LEAST_FOR_SCORES = 300  # stays; with fewer, the index is mostly noise


@dataclass(frozen=True)
class Drift:
    days: int
    stays: int
    training_stays: int
    variables: pd.DataFrame  # name, level, training, now (shares), before, count (stays), p, breach; most changed first
    more_alerts: bool  # than in training
    alerts_breach: bool
    score_shift: float
    score_breach: bool


def measure_drift(stored: StoredModel, rows: Rows, days: int) -> Drift:
    """Compare each stay's first prediction with the training reference. `rows.cohort` has their `risk`."""
    reference, stays, risk = stored.facts.reference, len(rows.cohort), rows.cohort.risk.to_numpy()
    levels = [(variable.name, level) for variable in stored.model.variables for level in levels_in_words(variable)]
    counts = rows_by_level(States.of(rows.features, stored.model.variables))
    before = np.array(reference.level_counts)
    p, breach = _changed(counts, stays, before, reference.stays, VARIABLE_FACTOR)
    variables = pd.DataFrame(levels, columns=["name", "level"], dtype="str").assign(
        training=before / reference.stays, now=counts / stays, count=counts, before=before, p=p
    )
    # All patients share some variables on a given day, so those swing from week to week in an unchanged hospital.
    shared = [group for group in stored.groups if group.compares_patients]
    variables = variables.assign(breach=breach)[[not group_of(name, shared) for name in variables.name]]

    alerts = int((risk >= (reference.threshold or stored.model.threshold)).sum())
    _, alarm = _changed(np.array([alerts]), stays, np.array([reference.alert_count]), reference.stays, ALERT_FACTOR)
    shift = stability_index(np.array(reference.risk_counts), risk_histogram(reference.risk_edges, risk))
    ordered = variables.sort_values(["breach", "p", "name"], ascending=[False, True, True], ignore_index=True)
    more_alerts = alerts / stays > reference.alert_count / reference.stays
    has_shifted = shift > MAX_SCORE_SHIFT and stays >= LEAST_FOR_SCORES
    return Drift(days, stays, reference.stays, ordered, more_alerts, bool(alarm[0]), shift, has_shifted)


def levels_in_words(variable: Variable) -> list[str]:
    """Return what follows the variable's name, for each of its levels. Consecutive whole edges are those of a score.

    >>> levels_in_words(Variable("braden:mobility", (2, 3, 4))), levels_in_words(Variable("sex:male"))
    ([': under 2', ': 2', ': 3', ': 4 or more'], [''])
    """
    if variable.edges is None:
        return [""]
    levels, edges = variable.levels, np.array(variable.edges)
    if (edges % 1 == 0).all() and (np.diff(edges) == 1).all():
        levels[1:-1] = [f"{edge:.0f}" for edge in edges[:-1]]
    return [f": {level}" for level in levels]


def stability_index(before: np.ndarray, now: np.ndarray) -> float:
    """The population stability index of two histograms over the same bins.

    >>> stability_index(np.array([10, 30]), np.array([10, 30]))
    0.0
    """
    expected, found = ((counts + 0.5) / (counts + 0.5).sum() for counts in (before, now))
    return float(((found - expected) * np.log(found / expected)).sum())


def _changed(
    now: np.ndarray, stays: int, before: np.ndarray, stays_before: int, factor: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each count's p-value, and whether it changed by `factor` and beyond chance (Bonferroni's correction)."""
    p = two_by_two(now, now + before, stays, stays + stays_before).p
    share, share_before = now / stays, before / stays_before
    large = (share > factor * share_before) | (share * factor < share_before)
    return p, large & (p < FALSE_ALARM / max(len(p), 1))
