"""The chosen model's performance by sex, age, race, unit and quarter."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wardrisk.evaluation.masking import MASKED, count, hidden
from wardrisk.report.blocks import Block, Table
from wardrisk.report.formats import interval, percent
from wardrisk.report.groups import POOLED, UNKNOWN, age_bands, groups_of, nameable, tally
from wardrisk.report.results import Results


def blocks(results: Results) -> list[Block]:
    rows = []
    for title, groups in _groupings(results):
        if set(groups.cat.categories) - {POOLED, UNKNOWN}:
            rows += [[title], *_rows(results, groups)]
        elif POOLED in groups.cat.categories:
            rows.append([f"{title}: too few cases in each group to show"])
    columns = ["Group", "Stays", "Cases", "Observed", "Predicted", "AUROC", "Stays alerted", "Sensitivity"]
    note = (
        "Predicted is the mean risk at the first prediction. Groups with few cases are pooled. The intervals are wide, "
        "and among so many groups some will differ by chance."
    )
    return [Table("subgroups", f"{results.best.name}, group by group", columns, rows, note)] if rows else []


def pooled(groups: pd.Series, *flags: np.ndarray) -> pd.Series:
    """Pool the groups in which few stays have one of the flags."""
    small = groups.cat.categories[hidden(tally(groups, *flags))]
    named = [name for name in groups.cat.categories if name not in small and name != POOLED]
    pool = POOLED
    if named and len(small) in (2, 3) and POOLED not in groups.cat.categories:
        pool = f"{'; '.join(small)} (pooled)"
    return groups.cat.set_categories([*named, pool]).fillna(pool)


def _groupings(results: Results) -> Iterator[tuple[str, pd.Series]]:
    stays, unseen = results.stays, results.validation.stays
    y, validating = stays.outcome.to_numpy(dtype=bool), (stays.part == "validation").to_numpy()
    # Table 1 counts these groups over both parts, so a small count among training stays would show by subtraction.
    in_table_one = {"Sex": groups_of(stays, "sex"), "Age": age_bands(stays), "Race": groups_of(stays, "race")}
    for title, groups in in_table_one.items():
        groups = pooled(groups, y & validating, ~y & validating, y & ~validating, ~y & ~validating)
        yield title, groups[validating].cat.remove_unused_categories()
    others = {"Unit": groups_of(unseen, "unit")}
    if results.true_dates:
        quarters = unseen.index_time.dt.year.astype(str) + " Q" + unseen.index_time.dt.quarter.astype(str)
        others["Quarter"] = nameable(quarters, unseen.patient_id, sorted(quarters.unique()))
    for title, groups in others.items():
        yield title, pooled(groups, results.y, ~results.y).cat.remove_unused_categories()


def _rows(results: Results, groups: pd.Series) -> Iterator[list[str]]:
    best, y, alerted = results.best, results.y, results.best.alerted
    first_risk = best.risk[~results.validation.rows.admission_id.duplicated()]
    hide = hidden(tally(groups, y & alerted, y & ~alerted, ~y & alerted, ~y & ~alerted))
    for name, masked in zip(groups.cat.categories, hide, strict=True):
        among = (groups == name).to_numpy()
        judged = best.judged.stays.subset(among)
        sensitivity = interval(judged.at_threshold(best.fit.threshold)["sensitivity"], lambda share: percent(share, 0))
        yield [
            name,
            count(among.sum()),
            count(y[among].sum()),
            percent(y[among].mean()),
            percent(first_risk[among].mean()),
            interval(judged.auroc()),
            *([MASKED] * 2 if masked else [percent(alerted[among].mean()), sensitivity]),
        ]
