"""Table 1: the stays described, with and without the outcome."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from wardrisk.evaluation.association import chi_squared, two_by_two, welch
from wardrisk.evaluation.masking import FEW, MASKED, count, few, hidden
from wardrisk.report.blocks import Block, Table
from wardrisk.report.formats import decimal, p_value, percent
from wardrisk.report.groups import POOLED, UNKNOWN, age_bands, groups_of, tally
from wardrisk.report.results import Results
from wardrisk.settings.study import Anchor
from wardrisk.vocabulary.words import describe

CATEGORIES = {
    "sex": "Sex",
    "race": "Race",
    "admission_type": "Admission type",
    "admission_source": "Admitted from",
    "service": "Service",
}
# These repeat rows that are there already, and would give masked ones back by subtraction.
REPEATS = ("curated:age_70", "curated:admission_source_te")
DIABETIC = "SELECT admission_id FROM diagnoses JOIN diagnosis_codes USING (code, system) WHERE category = '250'"


def blocks(results: Results) -> list[Block]:
    stays = results.stays
    y = stays.outcome.to_numpy(dtype=bool)
    if len(stays) <= FEW:
        return []
    rows = [["Stays", *map(count, (len(y), y.sum(), (~y).sum())), ""], *_measurements(results, y)]
    rows += category_rows("Age", age_bands(stays), y)
    for column, title in CATEGORIES.items():
        rows += category_rows(title, groups_of(stays, column), y)
    if flags := [flag_row(title, flag, y) for title, flag in _flags(results) if stays.patient_id[flag].nunique() > FEW]:
        rows += [["History and care"], *flags]
    width = 5 if min(y.sum(), (~y).sum()) > FEW else 2
    columns = ["", "All", "With the outcome", "Without", "p"]
    note = (
        "The stays that were given a part. Tests are Welch's t for measurements, χ² for categories "
        "(masked rows pooled), "
        "and for yes-or-no rows χ² or, where an expected count is under 20, Fisher's. They take stays as independent."
    )
    return [Table("table_1", "Table 1. The stays studied", columns[:width], [row[:width] for row in rows], note)]


def category_rows(title: str, groups: pd.Series, y: np.ndarray) -> list[list[str]]:
    if set(groups.cat.categories) <= {UNKNOWN, POOLED}:
        return []
    counts = tally(groups, y, ~y)
    hide = hidden(counts)
    p = p_value(chi_squared([*counts[~hide], counts[hide].sum(axis=0)]).p)
    rows = [
        [name, _share(row.sum(), len(y)), *([MASKED] * 2 if masked else map(_share, row, counts.sum(axis=0))), ""]
        for name, row, masked in zip(groups.cat.categories, counts, hide, strict=True)
    ]
    rows[0][-1] = p
    return [[title], *rows]


def flag_row(title: str, flag: np.ndarray, y: np.ndarray) -> list[str]:
    if few([flag.sum(), (~flag).sum()]).any():
        return [title, *[MASKED] * 4]
    overall = _share(flag.sum(), len(y))
    if few(np.bincount(2 * y + flag)).any():
        return [title, overall, *[MASKED] * 3]
    p = two_by_two([flag[y].sum()], [flag.sum()], y.sum(), len(y)).p[0]
    return [title, overall, _share(flag[y].sum(), y.sum()), _share(flag[~y].sum(), (~y).sum()), p_value(p)]


def _flags(results: Results) -> Iterator[tuple[str, np.ndarray]]:
    diabetic = results.db.sql(DIABETIC).df().admission_id
    yield "Diabetes, coded at discharge", results.stays.admission_id.isin(diabetic).to_numpy()
    if "curated" in results.study.features:
        for name, values in results.feature_values("curated:", results.stays).items():
            if name not in REPEATS:
                yield describe(name), values.notna().to_numpy()


def _measurements(results: Results, y: np.ndarray) -> list[list[str]]:
    def row(title: str, values: pd.Series, show: Callable[[pd.Series], str]) -> list[str]:
        return [title, show(values), show(values[y]), show(values[~y]), p_value(welch(values[y], values[~y]).p)]

    stays = results.stays
    rows = [
        row("Age in years, mean (SD)", stays.age, _mean),
        row(
            "Days in hospital, median (IQR)", (stays.discharge_time - stays.admit_time) / pd.Timedelta(days=1), _median
        ),
    ]
    if results.study.anchor == Anchor.icu:
        rows.append(row("Days in the ICU, mean (SD)", stays.episode_days, _mean))
    return rows


def _mean(values: pd.Series) -> str:
    return f"{decimal(values.mean(), 1)} ({decimal(values.std(), 1)})"


def _median(values: pd.Series) -> str:
    return "{} ({} to {})".format(*(decimal(value, 1) for value in values.quantile([0.5, 0.25, 0.75])))


def _share(part: int, whole: int) -> str:
    return f"{count(part)} ({percent(part / max(whole, 1))})"
