"""A daily study's figures, worked out again from predictions.parquet."""

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.report.reading import DAILY, as_shown, first_number, nearest_5, predicted
from wardrisk.files import read_json


@pytest.fixture(scope="module")
def found(report):
    return report(*DAILY)


@pytest.fixture(scope="module")
def rows(found):
    rows = predicted(found, "braden").sort_values(["admission_id", "index_time"])
    stays = rows.groupby("admission_id")
    day = (rows.index_time - stays.index_time.transform("first")).dt.days + 1
    threshold = read_json(found.outputs.metrics)["braden"]["threshold"]
    return rows.assign(day=day, first=stays.risk.transform("first"), alert=rows.risk >= threshold)


def by_label(table):
    return {next(iter(row.values())): row for row in table}


def auroc_within(rows, stratum, risk):
    groups = [group for _, group in rows.groupby(stratum) if group.outcome.nunique() == 2]
    pairs = [group.outcome.sum() * (group.outcome == 0).sum() for group in groups]
    return sum(n * roc_auc_score(group.outcome, group[risk]) for n, group in zip(pairs, groups, strict=True)) / sum(
        pairs
    )


def test_the_headline_compares_rows_of_the_same_day_of_stay(found, rows):
    metrics = read_json(found.outputs.metrics)["braden"]

    assert rows.groupby("admission_id").outcome.nunique().max() == 2
    assert metrics["auroc"] == pytest.approx(auroc_within(rows, "day", "risk"))
    assert metrics["auroc_gain_over_first_risk"] == pytest.approx(metrics["auroc"] - auroc_within(rows, "day", "first"))


def test_each_day_of_stay_stands_beside_the_first_risk(found, rows):
    table = found.table("auroc_by_day")
    starts = [int(first_number(shown["Day of stay"])) for shown in table]

    assert len(table) > 1
    for shown, start, stop in zip(table, starts, [*starts[1:], 10_000], strict=True):
        days = rows[rows.day.between(start, stop - 1)]
        assert (shown["Predictions"], shown["Cases"]) == (as_shown(len(days)), as_shown(days.outcome.sum()))
        assert first_number(shown["Fresh risk"]) == round(auroc_within(days, "day", "risk"), 3)
        assert first_number(shown["First risk carried forward"]) == round(auroc_within(days, "day", "first"), 3)


def test_mornings_count_only_once_the_wards_have_filled(found, rows):
    note = found.files["daily_by_morning.csv"].decode()
    first, last = pd.to_datetime(pd.Series([note]).str.findall(r"\d+ [A-Z][a-z]+ \d{4}")[0])
    new = rows.alert & ~rows.groupby("admission_id").alert.shift(fill_value=False)
    full, days = rows.index_time.between(first, last + pd.Timedelta(days=1)), (last - first).days + 1
    shown = by_label(found.table("daily_by_morning"))

    assert first - rows.admit_time.min() > pd.Timedelta(days=7)
    assert last < rows.admit_time.max()
    assert shown["Patients on alert each morning"]["Fresh risk"] == f"{nearest_5(rows.alert[full].sum()) / days:.1f}"
    assert shown["Of those, new that morning"]["Fresh risk"] == f"{nearest_5(new[full].sum()) / days:.1f}"
    by_morning = found.table("daily_ranking")[3]
    assert first_number(by_morning["Fresh risk"]) == round(auroc_within(rows[full], "index_time", "risk"), 3)


def test_a_case_is_caught_by_its_first_alert_within_the_horizon(found, rows):
    in_time = rows[rows.alert & (rows.outcome == 1)].drop_duplicates("admission_id")
    days = (in_time.outcome_time - in_time.index_time) / pd.Timedelta(days=1)
    stays = rows.groupby("admission_id")[["alert", "outcome"]].max()
    shown = {label: row["Fresh risk"] for label, row in by_label(found.table("daily_by_stay")).items()}

    assert shown["Cases alerted in time"] == as_shown(len(in_time))
    assert shown["Non-cases ever alerted"] == as_shown((stays.alert & (stays.outcome == 0)).sum())
    assert first_number(shown["Days of warning, median (IQR)"]) == round(days.median(), 1)


def test_the_rows_that_hindsight_removes_are_counted(found):
    removed = pd.read_csv(found.outputs.attrition).listed_rows_removed.sum()

    assert removed
    assert found.table("daily_hindsight")[-1]["Rows"] == as_shown(removed)


def test_a_daily_model_does_not_stand_beside_a_paper_that_predicted_once(found):
    assert "published.csv" not in found.files
