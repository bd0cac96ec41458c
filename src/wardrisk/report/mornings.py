"""The validation rows as the lists that a ward would have had, one each morning."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from wardrisk.evaluation.masking import HIDDEN_RATE, is_hidden, rounded
from wardrisk.report.formats import decimal, significant
from wardrisk.training.validation import Judged, Validation

FILLED = 0.95  # the wards count as full once they hold this share of their usual patients


@dataclass(frozen=True)
class Mornings:
    """The days on which the validation stays fill the wards. It needs true dates.

    Validation begins with empty wards, since it holds only the stays admitted from the cut onwards, and the wards
    empty again after its last admission. The lists of those days would be too short, and short of long stays.
    """

    validation: Validation
    first: pd.Timestamp
    days: int
    number: np.ndarray  # of each row's morning, counted from `first`
    rows: np.ndarray  # marks the rows of the full mornings

    @classmethod
    def of(cls, validation: Validation) -> Self | None:
        rows = validation.rows
        opens, closes = rows.admit_time.min(), rows.admit_time.max().floor("D")
        filling = min((rows.index_time - rows.admit_time).quantile(FILLED), (closes - opens) / 2)
        first = (opens + filling).ceil("D")
        number, days = (rows.index_time - first).dt.days.to_numpy(), (closes - first).days
        return cls(validation, first, days, number, (number >= 0) & (number < days)) if days > 0 else None

    @property
    def last(self) -> pd.Timestamp:
        return self.first + pd.Timedelta(days=self.days - 1)

    def a_day(self, marked: np.ndarray) -> str:
        """Return how many rows are marked on an average morning, from their rounded count."""
        total = (marked & self.rows).sum()
        if is_hidden(total):
            return HIDDEN_RATE
        mean = rounded(total) / self.days
        return significant(mean, 1) if mean < 0.1 else decimal(mean, 1)

    def new_a_day(self, flagged: np.ndarray) -> str:
        """Return the new alerts on an average morning. An alert is new if the previous list did not have it."""
        before = np.roll(flagged, 1)
        before[self.validation.first_rows] = False
        return self.a_day(flagged & ~before)


def days_to_outcome(validation: Validation) -> np.ndarray:
    rows = validation.rows
    return ((rows.outcome_time - rows.index_time) / pd.Timedelta(days=1)).to_numpy()


def days_of_warning(judged: Judged, threshold: float) -> np.ndarray:
    """Return, for each case caught, the days from its first alert in time to its outcome."""
    validation = judged.validation
    in_time = validation.row_is_case & (judged.risk >= threshold)
    days = validation.highest(np.where(in_time, days_to_outcome(validation), -np.inf))
    return days[np.isfinite(days)]
