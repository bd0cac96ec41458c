from dataclasses import replace

import pytest

from tests.ward.conftest import DAILY
from wardrisk.errors import InputError
from wardrisk.ward.card import model_card
from wardrisk.ward.thresholds import threshold_for_workload, validated_predictions, with_threshold


@pytest.fixture
def predictions(daily, trained):
    return validated_predictions(daily.facts, trained(DAILY[0], DAILY[2])[0], daily.facts.hashes)


def test_a_workload_gives_about_that_many_alerts_a_day_on_later_stays(daily, predictions):
    threshold = threshold_for_workload(daily.facts, 10)

    alerts = (predictions.risk >= threshold).groupby(predictions.index_time).sum()
    assert 5 < alerts.iloc[30:-30].mean() < 20


def test_the_figures_at_the_old_threshold_are_measured_again_or_dropped(daily, predictions, trained):
    threshold = predictions.risk.median()

    measured, unmeasured = (with_threshold(daily, threshold, "It was chosen.", rows) for rows in (predictions, None))

    assert measured.facts.metrics["row_alert_rate"] == pytest.approx(0.5, abs=0.01)
    assert measured.model.threshold == measured.facts.fit.threshold == threshold
    assert measured.facts.metrics["auroc"] == daily.facts.metrics["auroc"]
    assert not {"alert_rate", "specificity", "row_alert_rate"} & unmeasured.facts.metrics.keys()
    assert "It was chosen." in model_card(unmeasured.facts)
    assert validated_predictions(daily.facts, trained(DAILY[0], DAILY[2])[0], {"split": "another"}) is None


def test_an_impossible_or_unknown_workload_is_explained(daily):
    with pytest.raises(InputError, match="scores only about"):
        threshold_for_workload(daily.facts, 5000)
    with pytest.raises(InputError, match=r"risk=0\.05"):
        threshold_for_workload(replace(daily.facts, training=replace(daily.facts.training, rows_a_day=None)), 3)
