"""What happens when risks become alerts. A row is flagged when its risk is at or above the threshold."""

from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from wardrisk.errors import InputError
from wardrisk.evaluation.arrays import as_flags, as_probabilities, as_scores, ratio
from wardrisk.evaluation.masking import rounded

Count = TypeVar("Count", int, np.ndarray)
CELLS = 5  # the four of a confusion matrix, and the cases that were alerted too early


@dataclass(frozen=True)
class Confusion(Generic[Count]):
    """A confusion matrix, or an array of them. A rate with nothing to divide by is NaN."""

    tp: Count
    fp: Count
    fn: Count
    tn: Count
    # With daily predictions, a missed case may have been alerted, but too long before its outcome. It is part of `fn`.
    too_early: Count | int = 0

    @classmethod
    def of_cells(cls, totals: Any) -> Self:
        """Take the number of rows in each of the cells that `confusion_cells` numbers."""
        tn, fp, never_alerted, tp, too_early = totals
        return cls(tp, fp, never_alerted + too_early, tn, too_early)

    @property
    def rows(self) -> Count:
        return self.tp + self.fp + self.fn + self.tn

    @property
    def false_alerts(self) -> Count:
        return self.fp + self.too_early

    @property
    def alerts(self) -> Count:
        return self.tp + self.false_alerts

    @property
    def sensitivity(self) -> Any:
        return ratio(self.tp, self.tp + self.fn)

    @property
    def specificity(self) -> Any:
        return ratio(self.tn, self.tn + self.fp)

    @property
    def ppv(self) -> Any:
        return ratio(self.tp, self.alerts)

    @property
    def npv(self) -> Any:
        return ratio(self.tn, self.tn + self.fn)

    @property
    def alert_rate(self) -> Any:
        return ratio(self.alerts, self.rows)

    @property
    def number_needed_to_alert(self) -> Any:
        """The alerts for each case caught."""
        return ratio(self.alerts, self.tp)

    def rounded_rates(self) -> dict[str, Any]:
        """Return every rate as it may be shown: from the rounded counts, and NaN where one of them is hidden."""
        tp, fp, fn, tn, false_alerts = map(rounded, (self.tp, self.fp, self.fn, self.tn, self.false_alerts))
        return {
            "sensitivity": ratio(tp, tp + fn),
            "specificity": ratio(tn, tn + fp),
            "ppv": ratio(tp, tp + false_alerts),
            "npv": ratio(tn, tn + fn),
            "alert_rate": ratio(rounded(self.alerts), rounded(self.rows)),
            "number_needed_to_alert": ratio(tp + false_alerts, tp),
        }


class DecisionCurve(NamedTuple):
    """Net benefit, in cases caught for each row, at each threshold. Alerting on nobody has none."""

    thresholds: np.ndarray
    model: np.ndarray
    everyone: np.ndarray


class Reclassification(NamedTuple):
    """At each percentile, the net share of cases moved up, that of non-cases moved down, and their sum."""

    percentiles: np.ndarray
    cases: np.ndarray
    non_cases: np.ndarray
    total: np.ndarray


def alert_threshold(risk: ArrayLike, rate: float) -> float:
    """Return the threshold that flags the share of rows nearest to `rate`. It flags some rows, but never all.

    Of two shares equally near it takes the smaller. A constant risk, or a rate of 0, flags nobody.

    >>> alert_threshold([0.1, 0.1, 0.1, 0.3, 0.7], rate=0.4)
    0.3
    """
    risk = as_scores(risk)
    if not len(risk) or not 0 <= rate <= 1:
        raise InputError(f"A threshold needs some risks and an alert rate from 0 to 1; got {len(risk)} and {rate}.")
    levels, ties = np.unique(risk, return_counts=True)
    if len(levels) == 1 or rate == 0:
        # The margin keeps the threshold above the same risk when that is computed or stored with other rounding.
        return float(levels[-1] + 1e-6 * max(1, abs(levels[-1])))
    flagged = ties[:0:-1].cumsum()
    return float(levels[:0:-1][np.abs(flagged - rate * len(risk)).round(6).argmin()])


def confusion_cells(y: ArrayLike, flagged: ArrayLike, too_early: ArrayLike = False) -> np.ndarray:
    """Number each row's cell of the confusion matrix."""
    y = as_flags(y)
    return np.where(too_early, CELLS - 1, 2 * y + as_flags(flagged, "flagged", len(y)))


def confusion(y: ArrayLike, flagged: ArrayLike) -> Confusion[int]:
    return Confusion.of_cells(np.bincount(confusion_cells(y, flagged), minlength=CELLS).tolist())


def confusions(y: ArrayLike, risk: ArrayLike, thresholds: ArrayLike) -> Confusion[np.ndarray]:
    """The confusion matrix at each threshold."""
    y = as_flags(y)
    risk = as_scores(risk, len(y))
    fn, tn = (np.searchsorted(np.sort(risk[rows]), np.asarray(thresholds)) for rows in (y, ~y))
    return Confusion(y.sum() - fn, (~y).sum() - tn, fn, tn)


def sensitivity_at_specificity(y: ArrayLike, risk: ArrayLike, specificity: float) -> float:
    """Read the ROC curve at a specificity. Within tied risks it is straight, as if alerts were drawn by lot."""
    if not 0 <= specificity <= 1:
        raise InputError("A specificity or false-positive rate must be from 0 to 1.")
    counts = confusions(y, risk, np.unique(as_scores(risk))[::-1])
    fp, tp = np.append(0, counts.fp), np.append(0, counts.tp)
    if not fp[-1] or not tp[-1]:
        return np.nan
    # Rounding keeps 1 - 0.9 of ten non-cases from falling just short of one.
    return float(np.interp(round((1 - specificity) * fp[-1], 6), fp, tp) / tp[-1])


def decision_curve(y: ArrayLike, risk: ArrayLike, thresholds: ArrayLike) -> DecisionCurve:
    """Net benefit (Vickers and Elkin, 2006): a false alert costs the odds of the threshold, in cases.

    It comes from the rounded counts, and is NaN at a threshold where one of them is hidden.
    """
    thresholds = np.asarray(thresholds, dtype=float)
    if not ((thresholds >= 0) & (thresholds < 1)).all():
        raise InputError("A decision curve's thresholds must be at least 0 and below 1.")
    at = confusions(y, as_probabilities(risk), thresholds)
    cost = thresholds / (1 - thresholds)
    model = rounded(at.tp) - cost * rounded(at.fp)
    everyone = rounded(at.tp + at.fn) - cost * rounded(at.fp + at.tn)
    return DecisionCurve(thresholds, ratio(model, rounded(at.rows)), ratio(everyone, rounded(at.rows)))


def grouped_nri(
    y: ArrayLike, risk: ArrayLike, reference: ArrayLike, percentiles: ArrayLike = range(50, 100)
) -> Reclassification:
    """Net reclassification improvement over a reference model, each flagging from its own percentile up.

    Ties at a percentile are split by lot, in expectation, so that both models flag equally many rows. The cases
    that each model catches are rounded, and the result is NaN where either count is hidden.
    """
    y = as_flags(y)
    percentiles = np.asarray(percentiles)
    flagged = (1 - percentiles / 100) * len(y)

    def caught(scores: ArrayLike) -> np.ndarray:
        at = confusions(y, scores, np.unique(as_scores(scores))[::-1])
        return rounded(np.interp(flagged, np.append(0, at.alerts), np.append(0, at.tp)))

    gained = caught(risk) - caught(reference)
    cases, non_cases = ratio(gained, rounded(y.sum())), ratio(gained, rounded((~y).sum()))
    return Reclassification(percentiles, cases, non_cases, cases + non_cases)
