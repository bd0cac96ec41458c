import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from wardrisk.evaluation.thresholds import Confusion
from wardrisk.training.validation import Validation


def daily(*stays):
    """Each stay is its labels, one a day, with its risks."""
    rows = pd.DataFrame(
        [
            (number, number, pd.Timestamp("2024-03-01 07:00") + pd.Timedelta(days=number + day), label, risk)
            for number, (labels, risks) in enumerate(stays)
            for day, (label, risk) in enumerate(zip(labels, risks, strict=True))
        ],
        columns=["admission_id", "patient_id", "index_time", "outcome", "risk"],
    )
    return Validation(rows, seed=0).judge(rows.risk)


def test_a_stay_is_a_case_if_any_row_is_and_is_caught_only_by_an_alert_in_time():
    caught, too_early, missed = ([0, 0, 1], [0.1, 0.1, 0.9]), ([0, 0, 1], [0.9, 0.1, 0.1]), ([1], [0.1])
    false_alert, quiet = ([0, 0], [0.1, 0.9]), ([0, 0], [0.1, 0.1])

    alerts = daily(caught, too_early, missed, false_alert, quiet).alerts(0.5)

    assert alerts == Confusion(tp=1, fp=1, fn=2, tn=1, too_early=1)
    assert (alerts.alerts, alerts.ppv) == (3, pytest.approx(1 / 3))


def test_knowing_only_the_day_of_stay_earns_nothing_in_the_headline_auroc():
    late_case, late_other = ([0, 0, 1], [0.1, 0.2, 0.3]), ([0, 0, 0], [0.1, 0.2, 0.3])

    metrics = daily(*[late_case, late_other] * 20, *[([0], [0.1])] * 100).metrics(0.25)

    assert metrics["auroc"] == 0.5
    assert metrics["auroc_all_rows"] > 0.9


def test_the_gain_over_the_first_risk_is_paired_and_matches_scikit_learn():
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.3
    first, second = rng.random(400), (y + 2 * rng.random(400)) / 3

    metrics = daily(*(([0, int(case)], risks) for case, *risks in zip(y, first, second, strict=True))).metrics(0.5)

    assert metrics["auroc"] == pytest.approx(roc_auc_score(y, second))
    assert metrics["auroc_gain_over_first_risk"] == pytest.approx(roc_auc_score(y, second) - roc_auc_score(y, first))
    assert 0 < metrics["auroc_gain_over_first_risk_low"] < metrics["auroc_gain_over_first_risk"]


def test_metrics_hold_rates_from_rounded_counts_and_none_from_hidden_ones():
    rows = pd.DataFrame({"admission_id": range(200), "patient_id": range(200), "outcome": np.arange(200) % 4 == 0})
    judged = Validation(rows, seed=0).judge(np.arange(200) / 200)

    assert judged.metrics(0.54)["sensitivity"] == 25 / 50  # 23 cases are caught and 27 are missed
    assert {"auroc", "sensitivity", "ppv_low"} & judged.metrics(0.9).keys() == {"auroc"}
