"""The rows that a model learns from or is judged on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wardrisk.cohort.labels import one_row_per_stay
from wardrisk.errors import InputError
from wardrisk.features.long_form import read_features
from wardrisk.features.matrix import KEY, FeatureMatrix
from wardrisk.outputs import Outputs
from wardrisk.settings.model import EVERY_ROW, FIRST_ROWS, Recipe

NEEDED = {"train": 20, "validation": 10}  # stays with the outcome, and as many without
LEAST_NON_CASES = 10_000  # rows that sampling keeps
NON_CASES_A_CASE = 5  # more than this add little to a fit but time


@dataclass(frozen=True)
class Rows:
    cohort: pd.DataFrame  # ordered by admission and index time
    features: FeatureMatrix

    @property
    def y(self) -> np.ndarray:
        return self.cohort.outcome.to_numpy()

    @property
    def weights(self) -> np.ndarray | None:
        """How many rows each of these stands for, if they are a sample."""
        return self.cohort.weight.to_numpy() if "weight" in self.cohort else None

    def unsampled(self, values: np.ndarray) -> np.ndarray:
        """Repeat each row's value for every row that it stands for."""
        return values if self.weights is None else values.repeat(self.weights)

    def __getitem__(self, positions: np.ndarray) -> "Rows":
        return Rows(self.cohort.iloc[positions], self.features[positions])


def read_cohort(outputs: Outputs, part: str) -> pd.DataFrame:
    split = pd.read_parquet(outputs.split)
    return pd.read_parquet(outputs.cohort).merge(split.loc[split.part == part, KEY], on=KEY)


def read_rows(outputs: Outputs, part: str) -> Rows:
    cohort = read_cohort(outputs, part)
    return Rows(cohort, read_features(outputs.features, cohort))


def read_together(outputs: Outputs, cohorts: Mapping[str, pd.DataFrame]) -> dict[str, Rows]:
    """Read several sets of rows in one pass over the features."""
    keys = pd.concat([cohort[KEY] for cohort in cohorts.values()]).drop_duplicates().sort_values(KEY)
    features, positions = read_features(outputs.features, keys), pd.MultiIndex.from_frame(keys)
    return {
        name: Rows(cohort, features[positions.get_indexer(pd.MultiIndex.from_frame(cohort[KEY]))])
        for name, cohort in cohorts.items()
    }


def rows_to_learn_from(training: pd.DataFrame, recipes: Iterable[Recipe], seed: int) -> dict[str, pd.DataFrame]:
    """Choose the rows that the recipes learn from, by the names in their `learns_from`.

    Where a stay has many rows, only a sample of the non-case rows is used, with weights.
    """
    chosen = {EVERY_ROW: training}
    if any(recipe.carry_forward for recipe in recipes):
        sized = training.assign(rows_of_stay=training.groupby("admission_id").outcome.transform("size"))
        chosen[FIRST_ROWS] = sized.drop_duplicates("admission_id", ignore_index=True)
    is_daily = not training.admission_id.is_unique
    return {name: sample_non_cases(rows, seed) if is_daily else rows for name, rows in chosen.items()}


def sample_non_cases(cohort: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Keep every case row, and a random one in every n non-case rows, which then has n as its `weight`."""
    is_case = cohort.outcome.to_numpy(dtype=bool)
    one_in = int((~is_case).sum() // max(LEAST_NON_CASES, NON_CASES_A_CASE * is_case.sum()))
    if one_in < 2:
        return cohort
    kept = is_case.copy()
    kept[np.random.default_rng(seed).permutation(np.flatnonzero(~is_case))[::one_in]] = True
    return cohort.assign(weight=np.where(is_case, 1, one_in))[kept].reset_index(drop=True)


def rows_a_day(cohort: pd.DataFrame) -> float | None:
    """Return the usual number of predictions a day. The first and last tenths are left out, as wards fill and empty."""
    first, last = cohort.index_time.quantile([0.1, 0.9])
    days = (last - first) / pd.Timedelta(days=1)
    return float(f"{0.8 * len(cohort) / days:.3g}") if days >= 1 else None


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
