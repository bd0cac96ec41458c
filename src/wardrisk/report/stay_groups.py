"""Stays sorted into groups, with the labels that are too rare to name pooled."""

import numpy as np
import pandas as pd

from wardrisk.evaluation.masking import FEW
from wardrisk.report.formats import sentence_case

POOLED, UNKNOWN = "Other", "Not recorded"
AGE_BANDS = {"Under 25": 0, "25 to 44": 25, "45 to 59": 45, "60 to 69": 60, "70 to 79": 70, "80 or over": 80}
MOST_GROUPS = 40


def age_bands(stays: pd.DataFrame) -> pd.Series:
    bands = pd.cut(stays.age, [*AGE_BANDS.values(), np.inf], right=False, labels=list(AGE_BANDS))
    return bands.cat.add_categories(UNKNOWN).fillna(UNKNOWN).cat.remove_unused_categories()


def groups_of(stays: pd.DataFrame, column: str) -> pd.Series:
    """Return a column as a categorical, largest group first, naming only the labels that over 10 patients have."""
    labels = stays[column].astype("str")
    labels = labels.map({label: sentence_case(label) for label in labels.dropna().unique()}).astype("str")
    patients = stays.patient_id.groupby(labels).nunique().sort_values(ascending=False, kind="stable")
    named = [label for label in patients.index[patients > FEW][:MOST_GROUPS] if label not in (POOLED, UNKNOWN)]
    labels = labels.fillna(UNKNOWN)
    groups = labels.where(labels.isin([*named, UNKNOWN]), POOLED)
    return groups.astype(pd.CategoricalDtype([*named, POOLED, UNKNOWN])).cat.remove_unused_categories()


def names_any(groups: pd.Series) -> bool:
    return bool(set(groups.cat.categories) - {POOLED, UNKNOWN})
