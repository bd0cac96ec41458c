"""The chosen model's performance by sex, age, race, unit and quarter."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wardrisk.evaluation.masking import HIDDEN_RATE, count, is_hidden, share
from wardrisk.report.blocks import Block, Table
from wardrisk.report.formats import interval, percent
from wardrisk.report.results import StudyResults
from wardrisk.report.stay_groups import age_bands, groups_of, names_any


def blocks(results: StudyResults) -> list[Block]:
    rows = []
    for title, groups in _groupings(results):
        if names_any(groups):
            rows += [
                [title],
                *([name, *_cells(results, (groups == name).to_numpy())] for name in groups.cat.categories),
            ]
    columns = ["Group", "Stays", "Cases", "Observed", "Predicted", "AUROC", "Stays alerted", "Sensitivity"]
    note = (
        "Observed and predicted are the share of the group's predictions that were cases, and their mean risk. A stay "
        "belongs to its unit and quarter at its first prediction. The intervals are wide, and among so many groups "
        "some will differ by chance."
    )
    return [Table("subgroups", f"{results.best.name}, group by group", columns, rows, note)] if rows else []


def _groupings(results: StudyResults) -> Iterator[tuple[str, pd.Series]]:
    stays = results.validation.stays
    yield "Sex", groups_of(stays, "sex")
    yield "Age", age_bands(stays)
    yield "Race", groups_of(stays, "race")
    yield "Unit", groups_of(stays, "unit")
    if results.true_dates:
        quarters = stays.index_time.dt.year.astype(str) + " Q" + stays.index_time.dt.quarter.astype(str)
        yield "Quarter", quarters.astype("category")


def _cells(results: StudyResults, among: np.ndarray) -> list[str]:
    best, validation = results.best, results.validation
    stays, cases = among.sum(), results.is_case[among].sum()
    if is_hidden(stays):
        return [count(stays), *[HIDDEN_RATE] * 6]
    rows, few_cases = among[validation.stay_of_row], is_hidden([cases, stays - cases]).any()
    rates = best.judged.alert_rates(best.fit.threshold, among)
    return [
        count(stays),
        count(cases),
        HIDDEN_RATE if few_cases else share(validation.row_is_case[rows].sum(), rows.sum()),
        percent(best.judged.risk[rows].mean()),
        HIDDEN_RATE if few_cases else interval(best.judged.auroc(among)),
        HIDDEN_RATE if rates["alert_rate"].hidden else percent(rates["alert_rate"].value),
        interval(rates["sensitivity"], lambda value: percent(value, 0)),
    ]
