"""The split into training and validation: by time wherever the source gives an order in time."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from wardrisk.errors import InputError
from wardrisk.settings.duration import duration, moment
from wardrisk.settings.study import SplitBy, SplitSettings


@dataclass
class SplitSummary:
    by: str  # time, period or patient
    in_words: str
    cut: str | None = None
    cases: int = 0  # in the whole cohort
    no_part: dict[str, int] = field(default_factory=dict)  # reason -> stays used for neither training nor validation


def split_cohort(
    cohort: pd.DataFrame, split: SplitSettings, extract_end: datetime | None, outcome_delay: timedelta = timedelta(0)
) -> tuple[pd.DataFrame, SplitSummary]:
    """Mark rows `train` or `validation`, and leave out the rest. `extract_end` is None where the dates are not true."""
    stays = cohort.drop_duplicates("admission_id").set_index("admission_id")
    if split.cut and (split.by == SplitBy.patient or not extract_end):
        raise InputError("study.split.cut needs true dates and study.split.by=time. Set study.split.cut=null.")

    no_part = {}
    if extract_end:
        settled = settled_by(stays, split, extract_end, outcome_delay)
        no_part[f"too near the extract's end ({split.edge}), where only short stays have ended"] = int((~settled).sum())
        stays = stays[settled]

    if split.by == SplitBy.time and extract_end and len(stays):
        parts, summary = _by_time(stays, split)
        no_part["in hospital at the cut"] = int(parts.isna().sum())
    elif split.by == SplitBy.time and stays.period.notna().all() and stays.period.nunique() > 1:
        parts, summary = _by_period(stays, split)
    else:
        parts, summary = _by_patient(stays, split)
    summary.no_part, summary.cases = no_part, cohort.admission_id[cohort.outcome == 1].nunique()
    rows = cohort[["admission_id", "index_time"]].assign(part=cohort.admission_id.map(parts).astype("str"))
    return rows.dropna(subset="part").reset_index(drop=True), summary


def settled_by(stays: pd.DataFrame, split: SplitSettings, extract_end: datetime, outcome_delay: timedelta) -> pd.Series:
    """Which stays are far enough from the extract's end to be a fair sample, with their outcomes in."""
    early = stays.admit_time <= extract_end - duration(split.edge)
    return early & (stays.discharge_time <= extract_end - outcome_delay)


def _by_time(stays: pd.DataFrame, split: SplitSettings) -> tuple[pd.Series, SplitSummary]:
    if split.cut:
        cut = pd.Timestamp(moment(split.cut, "study.split.cut"))
    else:
        cut = stays.admit_time.quantile(1 - split.validation_share, interpolation="lower").normalize()
    parts = _parts(stays.admit_time >= cut).where((stays.discharge_time < cut) | (stays.admit_time >= cut))
    day = f"{cut:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    words = f"The stays were split by time. Training stays ended before {day}, and validation stays began from then on."
    return parts, SplitSummary("time", words, cut.isoformat())


def _by_period(stays: pd.DataFrame, split: SplitSettings) -> tuple[pd.Series, SplitSummary]:
    from_here_on = stays.period.value_counts(normalize=True).sort_index(ascending=False).cumsum().iloc[:-1]
    first = int((from_here_on - split.validation_share).abs().idxmin())
    words = (
        "The stays were split by the month or year that the source gives, because its dates are shifted or missing. "
        f"{stays.period.min()} to {first - 1} are for training, and {first} to {stays.period.max()} for validation."
    )
    return _parts(stays.period >= first), SplitSummary("period", words, str(first))


def _by_patient(stays: pd.DataFrame, split: SplitSettings) -> tuple[pd.Series, SplitSummary]:
    patients = np.random.default_rng(split.seed).permutation(sorted(set(stays.patient_id)))
    validating = stays.patient_id.isin(patients[: round(len(patients) * split.validation_share)].tolist())
    reason = "as asked" if split.by == SplitBy.patient else "because the source has no real dates"
    words = f"Patients were split at random, {reason}. This does not show how the model holds up over time."
    return _parts(validating), SplitSummary("patient", words)


def _parts(validating: pd.Series) -> pd.Series:
    return validating.map({True: "validation", False: "train"})
