"""How predictions are judged, for every study, with intervals that resample patients.

Each row has its own label. A stay is a case if any of its rows is, and it is caught if one of those rows is alerted.
"""

from functools import cached_property
from math import isfinite

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wardrisk.cohort.labels import one_row_per_stay
from wardrisk.evaluation.arrays import as_flags, as_scores
from wardrisk.evaluation.bootstrap import Bootstrap, Resampled
from wardrisk.evaluation.estimate import Estimate
from wardrisk.evaluation.thresholds import CELLS, Confusion, confusion_cells

RESAMPLES = 1000
MANY_ROWS, RESAMPLES_OF_MANY_ROWS = 250_000, 250  # with so many rows the intervals are narrow, and slow to compute
ROW_RATES = ("sensitivity", "ppv", "alert_rate")


class Validation:
    """Cohort rows, ordered by admission and index time, with one set of resamples for all models."""

    def __init__(self, rows: pd.DataFrame, seed: int) -> None:
        self.rows, self.stays = rows, one_row_per_stay(rows).reset_index(drop=True)
        self.row_is_case, self.stay_is_case = as_flags(rows.outcome), as_flags(self.stays.outcome)
        begins = ~rows.admission_id.duplicated().to_numpy()
        self.first_rows, self.stay_of_row = np.flatnonzero(begins), begins.cumsum() - 1
        self.daily = len(rows) > len(self.stays)
        self.resamples = RESAMPLES if len(rows) <= MANY_ROWS else RESAMPLES_OF_MANY_ROWS
        self.by_stay = Bootstrap(self.stays.patient_id, self.resamples, seed)
        self.by_row = self.by_stay.repeated(self.stay_of_row)

    @cached_property
    def day(self) -> np.ndarray:
        """Each row's day of stay, counted from 1 at the stay's first prediction."""
        times = self.rows.index_time.to_numpy()
        return np.rint((times - self.carried_forward(times)) / np.timedelta64(1, "D")).astype(int) + 1

    def carried_forward(self, values: np.ndarray) -> np.ndarray:
        """Give every row the value of its stay's first row."""
        return values[self.first_rows][self.stay_of_row]

    def highest(self, values: np.ndarray) -> np.ndarray:
        """Return the highest value among each stay's rows."""
        return np.maximum.reduceat(values, self.first_rows)

    def judge(self, risk: ArrayLike) -> "Judged":
        return Judged(self, as_scores(risk, len(self.rows)))


class Judged:
    """One model's risks, as rows and as stays. The two are the same where a stay has one row."""

    def __init__(self, validation: Validation, risk: np.ndarray) -> None:
        self.validation, self.risk = validation, risk
        self.highest = validation.highest(risk)
        in_time = validation.highest(np.where(validation.row_is_case, risk, -np.inf))
        # A case is caught only by a row whose horizon holds the outcome, while any row can raise a false alert.
        self.peak = np.where(validation.stay_is_case, in_time, self.highest)

    @cached_property
    def rows(self) -> Resampled:
        return self.validation.by_row.judge(self.validation.row_is_case, self.risk)

    @cached_property
    def stays(self) -> Resampled:
        """The stays ranked by `peak`, the highest risk that counts for each. For the headline figure, use `auroc`."""
        validation = self.validation
        return validation.by_stay.judge(validation.stay_is_case, self.peak) if validation.daily else self.rows

    def auroc(self, among: np.ndarray | None = None) -> Estimate:
        """The headline AUROC, over all stays or those that `among` marks.

        Daily rows are compared only with rows of the same day of stay. Otherwise a model would get credit for knowing
        how long a patient has been in, and a record that ends at the outcome would give that outcome away.
        """
        validation = self.validation
        rows = self.rows if among is None else self.rows.subset(among[validation.stay_of_row])
        return rows.auroc_within(validation.day) if validation.daily else rows.auroc()

    def alerts(self, threshold: float) -> Confusion[int]:
        """Count the stays by what a threshold does for them. These counts are exact: round them to show them."""
        return Confusion.of_cells(np.bincount(self._cells(threshold), minlength=CELLS).tolist())

    def alert_rates(self, threshold: float, among: np.ndarray | None = None) -> dict[str, Estimate]:
        """The rates among stays, from rounded counts."""
        return self.validation.by_stay.alert_rates(self._cells(threshold), among)

    def estimates(self, threshold: float) -> dict[str, Estimate]:
        found = {
            "auroc": self.auroc(),
            "auprc": self.rows.auprc(),
            "brier": self.rows.brier(),
            "log_loss": self.rows.log_loss(),
            "calibration_slope": self.rows.calibration_slope(),
            "calibration_intercept": self.rows.calibration_intercept(),
            **self.alert_rates(threshold),
        }
        if self.validation.daily:
            validation = self.validation
            rates = validation.by_row.alert_rates(confusion_cells(validation.row_is_case, self.risk >= threshold))
            carried = validation.judge(validation.carried_forward(self.risk))
            found["auroc_all_rows"] = self.rows.auroc()
            found["auroc_gain_over_first_risk"] = found["auroc"] - carried.auroc()
            found |= {f"row_{name}": rates[name] for name in ROW_RATES}
        return found

    def metrics(self, threshold: float) -> dict[str, float]:
        """Return each estimate as `name`, `name_low` and `name_high`, leaving out what is undefined or hidden."""
        numbers = {
            name + suffix: float(value)
            for name, estimate in self.estimates(threshold).items()
            for suffix, value in (("", estimate.value), ("_low", estimate.low), ("_high", estimate.high))
        }
        return {name: value for name, value in numbers.items() if isfinite(value)}

    def _cells(self, threshold: float) -> np.ndarray:
        flagged = self.peak >= threshold
        return confusion_cells(self.validation.stay_is_case, flagged, too_early=~flagged & (self.highest >= threshold))
