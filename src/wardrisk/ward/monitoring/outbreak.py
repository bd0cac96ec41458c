"""Whether there are far more new cases than usual. It counts the cases as they are reported, and needs no model."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from scipy.special import betainc

from wardrisk.ward.monitoring.breaches import FALSE_ALARM

WEEK = timedelta(weeks=1)
BASELINE_WEEKS = 52
LEAST_BASELINE_WEEKS = 4
RECENT_WEEKS = {1: 2.0, 4: 1.5}  # a period in weeks -> the least rise over the usual count that matters in it
LEAST_DISPERSION = 1.25
SAME_ILLNESS = timedelta(days=56)  # a patient's further signs within this time are not new cases


@dataclass(frozen=True)
class NewCases:
    """The new cases of the last few weeks, beside the usual number."""

    weeks: int
    seen: int
    usual: float
    is_outbreak: bool


def weekly_cases(signs: pd.DataFrame, since: datetime, at: datetime) -> pd.Series:
    """Count the new cases in each whole week from `since` to `at`, by when they became known.

    `signs` has the `patient_id` and `known_at` of each sign of the outcome. The index is each week's start.
    """
    signs = signs.sort_values("known_at")
    is_new = ~(signs.groupby("patient_id").known_at.diff() <= SAME_ILLNESS)
    weeks = min((at - since) // WEEK, BASELINE_WEEKS + max(RECENT_WEEKS))
    weeks_ago = ((at - signs.known_at[is_new]) // WEEK).to_numpy()
    counts = np.bincount(weeks_ago[weeks_ago >= 0], minlength=weeks)[:weeks]
    return pd.Series(counts[::-1], pd.DatetimeIndex([at - n * WEEK for n in range(weeks, 0, -1)]))


def recent_cases(weekly: pd.Series) -> list[NewCases]:
    """Compare the last week, and the last four, with the year before them.

    >>> [(found.seen, found.is_outbreak) for found in recent_cases(pd.Series([3] * 30 + [33]))]
    [(33, True), (42, True)]
    """
    baseline = _baseline(weekly)
    if len(baseline) < LEAST_BASELINE_WEEKS:
        return []
    mean, found = (baseline.sum() + 0.5) / len(baseline), []
    for weeks, factor in RECENT_WEEKS.items():
        seen, usual = int(weekly.iloc[-weeks:].sum()), mean * weeks
        spread = dispersion(weekly, weeks) * (1 + weeks / len(baseline))  # the usual count is itself an estimate
        is_outbreak = seen >= factor * usual and chance_of_at_least(seen, usual, spread) < FALSE_ALARM
        found.append(NewCases(weeks, seen, float(usual), bool(is_outbreak)))
    return found


def dispersion(weekly: pd.Series, weeks: int) -> float:
    """The variance of the cases in so many weeks, over their mean. It is 1 under Poisson's law, but cases cluster."""
    baseline = _baseline(weekly)
    lengths = [length for length in range(1, weeks + 1) if len(baseline) >= 8 * length]
    sums = [np.convolve(baseline, np.ones(length), "valid") for length in lengths]
    return max([LEAST_DISPERSION, *(counts.var(ddof=1) / counts.mean() for counts in sums if counts.any())])


def chance_of_at_least(seen: int, mean: float, spread: float) -> float:
    """The upper tail of the negative binomial distribution whose variance is `spread` times its mean."""
    return float(betainc(seen, mean / (spread - 1), 1 - 1 / spread)) if seen else 1.0


def _baseline(weekly: pd.Series) -> np.ndarray:
    """Return the counts before the recent weeks, capped so that an earlier outbreak does not raise the usual number."""
    counts = weekly.to_numpy()[: -max(RECENT_WEEKS)]
    middle = np.median(counts) + 1 if len(counts) else 0
    return counts.clip(max=middle + 4 * middle**0.5)
