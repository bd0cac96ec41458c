"""How predictions are judged, for every study: by stay, with intervals that resample patients."""

from dataclasses import dataclass
from math import isfinite

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wardrisk.evaluation.bootstrap import Bootstrap, Resampled
from wardrisk.evaluation.estimate import Estimate
from wardrisk.evaluation.masking import few


@dataclass(frozen=True)
class Judged:
    """One model's predictions. With one row a stay, the two views are the same."""

    peak: np.ndarray  # each stay's highest risk, in the order of `Validation.stays`
    stays: Resampled  # for ranking and alerts, so that a long stay counts once
    rows: Resampled  # for calibration, which is a property of each prediction

    def estimates(self, threshold: float) -> dict[str, Estimate]:
        return {
            "auroc": self.stays.auroc(),
            "auprc": self.stays.auprc(),
            "brier": self.rows.brier(),
            "log_loss": self.rows.log_loss(),
            "calibration_slope": self.rows.calibration_slope(),
            "calibration_intercept": self.rows.calibration_intercept(),
            **self.stays.at_threshold(threshold),
        }

    def metrics(self, threshold: float) -> dict[str, float]:
        """Spell out `name`, `name_low` and `name_high`, less what is undefined or would give back a masked count."""
        small = few(np.bincount(2 * self.stays.y + (self.stays.risk >= threshold))).any()
        withheld = self.stays.at_threshold(threshold) if small else {}
        numbers = {
            name + suffix: float(value)
            for name, estimate in self.estimates(threshold).items()
            for suffix, value in (("", estimate.value), ("_low", estimate.low), ("_high", estimate.high))
            if name not in withheld
        }
        return {name: value for name, value in numbers.items() if isfinite(value)}


class Validation:
    """Cohort rows, ordered by admission and index time, with one set of resamples for all models."""

    def __init__(self, rows: pd.DataFrame, seed: int) -> None:
        self.rows = rows
        self._starts = np.flatnonzero(~rows.admission_id.duplicated())
        self.stays = rows.iloc[self._starts].reset_index(drop=True)
        self._by_stay = Bootstrap(self.stays.patient_id, seed=seed)
        self._by_row = self._by_stay if len(rows) == len(self.stays) else Bootstrap(rows.patient_id, seed=seed)

    def judge(self, risk: ArrayLike) -> Judged:
        peak = np.maximum.reduceat(np.asarray(risk, dtype=float), self._starts)
        stays = self._by_stay.judge(self.stays.outcome, peak)
        return Judged(
            peak, stays, stays if self._by_row is self._by_stay else self._by_row.judge(self.rows.outcome, risk)
        )
