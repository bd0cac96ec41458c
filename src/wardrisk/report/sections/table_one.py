"""Table 1: the stays described, with and without the outcome."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from wardrisk.evaluation.arrays import ratio
from wardrisk.evaluation.association import chi_squared, two_by_two, welch
from wardrisk.evaluation.masking import FEW, HIDDEN_RATE, LARGEST_HIDDEN, count, is_hidden, rounded, share
from wardrisk.features.groups import describe
from wardrisk.report.blocks import Block, Table
from wardrisk.report.formats import decimal, median_and_quartiles, p_value
from wardrisk.report.results import StudyResults
from wardrisk.report.stay_groups import age_bands, groups_of, names_any
from wardrisk.settings.study import Anchor

COLUMNS = ["", "All", "With the outcome", "Without", "p"]
CATEGORIES = {
    "sex": "Sex",
    "race": "Race",
    "admission_type": "Admission type",
    "admission_source": "Admitted from",
    "service": "Service",
}
REPEATS = ("curated:age_70", "curated:admission_source_te")  # the categories above already show these
DIABETIC = "SELECT admission_id FROM diagnoses JOIN diagnosis_codes USING (code, system) WHERE category = '250'"


def blocks(results: StudyResults) -> list[Block]:
    stays = results.stays
    y = stays.outcome.to_numpy(dtype=bool)
    if is_hidden(len(stays)):
        return []
    rows = [["Stays", *map(count, (len(y), y.sum(), (~y).sum())), ""], *_measurements(results, y)]
    rows += category_rows("Age", age_bands(stays), y)
    for column, title in CATEGORIES.items():
        rows += category_rows(title, groups_of(stays, column), y)
    if flags := [flag_row(title, flag, y) for title, flag in _flags(results) if stays.patient_id[flag].nunique() > FEW]:
        rows += [["History and care"], *flags]
    width = 2 if is_hidden([y.sum(), (~y).sum()]).any() else len(COLUMNS)
    note = (
        "These are the training and validation stays. Measurements are compared by Welch's t-test and categories by "
        "χ², or by Fisher's test for a yes-or-no row with an expected count under 20. The tests use the counts as "
        "shown, and take stays as independent. A category's hidden count is taken to be whichever value in its range "
        "is nearest to no difference."
    )
    return [Table("table_1", "Table 1. The stays studied", COLUMNS[:width], [row[:width] for row in rows], note)]


def category_rows(title: str, groups: pd.Series, y: np.ndarray) -> list[list[str]]:
    if not names_any(groups):
        return []
    flags = [(groups == name).to_numpy() for name in groups.cat.categories]
    counts = rounded([[flag[y].sum(), flag[~y].sum()] for flag in flags])
    p = p_value(chi_squared(_with_hidden_filled(counts, y)).p)
    rows = [[name, *_counts(flag, y), ""] for name, flag in zip(groups.cat.categories, flags, strict=True)]
    rows[0][-1] = p
    return [[title], *rows]


def _with_hidden_filled(counts: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Give a hidden count the value in its range that is nearest to no difference, and drop a row with two of them.

    Dropping every row with one would lose a real difference, such as a large service with almost no cases.
    """
    sizes = np.nan_to_num(rounded([y.sum(), (~y).sum()]))
    no_difference = counts[:, ::-1] * ratio(sizes, sizes[::-1])
    filled = np.where(np.isnan(counts), no_difference.clip(1, LARGEST_HIDDEN), counts)
    return filled[~np.isnan(filled).any(axis=1)]


def flag_row(title: str, flag: np.ndarray, y: np.ndarray) -> list[str]:
    cells = rounded(np.bincount(2 * y + flag, minlength=4))
    if np.isnan(cells).any():
        return [title, *_counts(flag, y), HIDDEN_RATE]
    _, flagged_others, other_cases, flagged_cases = cells
    test = two_by_two([flagged_cases], [flagged_cases + flagged_others], flagged_cases + other_cases, cells.sum())
    return [title, *_counts(flag, y), p_value(test.p[0])]


def _counts(flag: np.ndarray, y: np.ndarray) -> list[str]:
    """Count the flagged stays among all stays, among the cases and among the rest."""
    return [
        count(part.sum()) + ("" if is_hidden(part.sum()) else f" ({share(part.sum(), len(part))})")
        for part in (flag, flag[y], flag[~y])
    ]


def _flags(results: StudyResults) -> Iterator[tuple[str, np.ndarray]]:
    diabetic = results.db.sql(DIABETIC).df().admission_id
    yield "Diabetes, coded at discharge", results.stays.admission_id.isin(diabetic).to_numpy()
    if "curated" in results.study.features:
        for name, values in results.curated.items():
            if name not in REPEATS:
                yield describe(name), values.to_numpy()


def _measurements(results: StudyResults, y: np.ndarray) -> list[list[str]]:
    def row(title: str, values: pd.Series, show: Callable[[pd.Series], str]) -> list[str]:
        return [title, show(values), show(values[y]), show(values[~y]), p_value(welch(values[y], values[~y]).p)]

    stays = results.stays
    days = (stays.discharge_time - stays.admit_time) / pd.Timedelta(days=1)
    rows = [
        row("Age in years, mean (SD)", stays.age, _mean),
        row("Days in hospital, median (IQR)", days, median_and_quartiles),
    ]
    if results.study.anchor == Anchor.icu:
        rows.append(row("Days in the ICU, mean (SD)", stays.episode_days, _mean))
    return rows


def _mean(values: pd.Series) -> str:
    return f"{decimal(values.mean(), 1)} ({decimal(values.std(), 1)})"
