"""Stays sorted into groups that are large enough to name."""

import numpy as np
import pandas as pd

from wardrisk.evaluation.masking import hidden
from wardrisk.report.formats import sentence_case

POOLED, UNKNOWN = "All others, pooled", "Not recorded"
AGE_BANDS = {"Under 25": 0, "25 to 44": 25, "45 to 59": 45, "60 to 69": 60, "70 to 79": 70, "80 or over": 80}
MOST_GROUPS = 40


def age_bands(stays: pd.DataFrame) -> pd.Series:
    bands = pd.cut(stays.age, [*AGE_BANDS.values(), np.inf], right=False, labels=list(AGE_BANDS))
    return nameable(bands, stays.patient_id, order=list(AGE_BANDS))


def groups_of(stays: pd.DataFrame, column: str) -> pd.Series:
    return nameable(stays[column].astype("str").map(sentence_case, na_action="ignore"), stays.patient_id)


def nameable(labels: pd.Series, patient_ids: pd.Series, order: list[str] | None = None) -> pd.Series:
    """Pool the labels that few patients have. The result is categorical: in `order`, or else largest first."""
    labels = labels.astype("str").fillna(UNKNOWN)
    patients = patient_ids.groupby(labels).nunique().sort_values(ascending=False, kind="stable")
    named = patients.index[~hidden(patients)][:MOST_GROUPS]
    shown = [label for label in order or named if label in named and label not in (UNKNOWN, POOLED)]
    shown += [UNKNOWN] if UNKNOWN in named else []
    pooled = labels.where(labels.isin(shown), POOLED).astype(pd.CategoricalDtype([*shown, POOLED]))
    return pooled.cat.remove_unused_categories()


def tally(groups: pd.Series, *flags: np.ndarray) -> np.ndarray:
    """Count, for each group, the stays with each flag."""
    size = len(groups.cat.categories)
    return np.column_stack([np.bincount(groups.cat.codes[np.asarray(flag)], minlength=size) for flag in flags])
