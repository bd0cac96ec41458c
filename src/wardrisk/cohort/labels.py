"""Each row's own label, and a stay's label from those of its rows."""

from datetime import datetime

import numpy as np
import pandas as pd

from wardrisk.cohort.eligibility import happened_by
from wardrisk.cohort.exclusion import interval
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.settings.duration import duration
from wardrisk.settings.source import Delays
from wardrisk.settings.study import Study


def label(study: Study) -> str:
    """SQL for whether a row of `index_rows` is a case: its stay's first outcome comes within the horizon.

    An outcome counts up to the stay's last moment, wherever in the hospital the patient then is.
    """
    if not study.horizon:
        return "has_outcome"
    return f"({happened_by(study, 'outcome_time', f'index_time + {interval(duration(study.horizon))}')}) IS TRUE"


def label_is_final(rows: pd.DataFrame, study: Study, delays: Delays, now: datetime) -> pd.Series:
    """Mark the rows whose label can no longer change: their time at risk has ended, and its results are in by `now`."""
    ended = rows.discharge_time
    if study.horizon:
        horizon = rows.index_time + duration(study.horizon)
        ended = ended.where(ended < horizon, horizon)
    return ended <= now - outcome_of(study).wait(delays)


def one_row_per_stay(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep each stay's first row, with the stay's label as its `outcome`: a stay is a case if any of its rows is.

    >>> one_row_per_stay(pd.DataFrame({"admission_id": ["A", "A", "B"], "outcome": [0, 1, 0]})).outcome.tolist()
    [1, 0]
    """
    ever = rows.groupby("admission_id", sort=False).outcome.transform("max")
    return rows.assign(outcome=ever)[~rows.admission_id.duplicated()]


def shuffled(cohort: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Deal the stays' outcomes out again at random. A shuffled outcome has no date, so it labels the whole stay."""
    stays = cohort.groupby("admission_id").outcome.max()
    outcomes = pd.Series(np.random.default_rng(seed).permutation(stays), index=stays.index)
    undated = pd.Series(pd.NaT, index=cohort.index, dtype=cohort.outcome_time.dtype)
    return cohort.assign(outcome=cohort.admission_id.map(outcomes), outcome_time=undated)
