"""The rows that a model learns from or is judged on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wardrisk.cohort.labels import one_row_per_stay
from wardrisk.errors import InputError
from wardrisk.features.matrix import KEY, FeatureMatrix
from wardrisk.outputs import Outputs

NEEDED = {"train": 20, "validation": 10}  # stays with the outcome, and as many without


@dataclass(frozen=True)
class Rows:
    cohort: pd.DataFrame  # ordered by admission and index time
    features: FeatureMatrix

    @property
    def y(self) -> np.ndarray:
        return self.cohort.outcome.to_numpy()

    @property
    def first_of_stay(self) -> np.ndarray:
        """For each row, the position of its stay's first."""
        begins = ~self.cohort.admission_id.duplicated().to_numpy()
        return np.flatnonzero(begins)[begins.cumsum() - 1]

    def __getitem__(self, positions: np.ndarray) -> "Rows":
        return Rows(self.cohort.iloc[positions], self.features[positions])


def read_cohort(outputs: Outputs, part: str) -> pd.DataFrame:
    split = pd.read_parquet(outputs.split)
    return pd.read_parquet(outputs.cohort).merge(split.loc[split.part == part, KEY], on=KEY)


def read_rows(outputs: Outputs, part: str) -> Rows:
    cohort = read_cohort(outputs, part)
    return Rows(cohort, FeatureMatrix.read(outputs.features, cohort))


def require_cases(cohort: pd.DataFrame, part: str) -> None:
    stays = one_row_per_stay(cohort)
    cases, needed = int(stays.outcome.sum()), NEEDED[part]
    if min(cases, len(stays) - cases) < needed:
        raise InputError(
            f"Too few cases to model: the {part} part has {cases} cases in {len(stays):,} stays, and needs at least "
            f"{needed} cases and {needed} non-cases. Use a longer extract, or move study.split.validation_share. "
            "`wardrisk prepare` shows which rules removed stays."
        )


def patient_folds(cohort: pd.DataFrame, n_folds: int, seed: int) -> np.ndarray:
    """Number each row's fold. A patient's rows stay together, and patients with the outcome are dealt out evenly."""
    patients, labels = pd.factorize(cohort.patient_id, sort=True)
    ever = np.bincount(patients, cohort.outcome, len(labels)) > 0
    if min(ever.sum(), (~ever).sum()) < n_folds:
        raise InputError(f"{n_folds} folds need as many patients with the outcome, and without. Lower tuning.folds.")
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    dealt = shuffled[np.argsort(ever[shuffled], kind="stable")]
    return (np.argsort(dealt) % n_folds)[patients]
