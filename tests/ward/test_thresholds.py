from dataclasses import replace

import pytest

from tests.ward.conftest import DAILY
from wardrisk.commands.threshold import validated_alerts_a_day
from wardrisk.errors import InputError
from wardrisk.training.rows import read_cohort
from wardrisk.training.validation import Validation
from wardrisk.ward.card import model_card
from wardrisk.ward.stored import ChosenThreshold
from wardrisk.ward.thresholds import threshold_for_workload, validated_predictions, with_threshold


@pytest.fixture
def predictions(daily, trained):
    return validated_predictions(daily.facts, trained(DAILY[0], DAILY[2])[0], daily.facts.hashes)


def test_a_workload_is_its_share_of_the_predictions_of_a_training_day(daily, trained):
    rows = read_cohort(trained(DAILY[0], DAILY[2])[0], "train")
    a_day = rows.groupby("index_time").size().iloc[45:-45].mean()

    threshold = threshold_for_workload(daily.facts, a_day * daily.facts.study.alert_rate)

    assert daily.facts.training.rows_a_day == pytest.approx(a_day, rel=0.03)
    assert threshold == pytest.approx(daily.model.threshold, rel=0.03)


def test_the_alerts_a_day_on_later_stays_are_reported_as_they_fell(daily, predictions):
    changed = with_threshold(daily, ChosenThreshold(alerts_a_day=10), None)

    alerts = (predictions.risk >= changed.model.threshold).groupby(predictions.index_time).sum().iloc[30:-30].mean()
    assert float(validated_alerts_a_day(changed, predictions)) == pytest.approx(alerts, rel=0.05)
    assert 5 < alerts < 20


def test_the_figures_at_the_old_threshold_are_measured_again_or_dropped(daily, predictions, trained):
    threshold = predictions.risk.median()

    chosen = ChosenThreshold(risk=threshold)
    measured, unmeasured = (with_threshold(daily, chosen, rows) for rows in (predictions, None))

    assert measured.facts.metrics["row_alert_rate"] == pytest.approx(0.5, abs=0.01)
    assert measured.model.threshold == measured.facts.fit.threshold == threshold
    assert measured.facts.metrics["auroc"] == daily.facts.metrics["auroc"]
    judged = Validation(predictions, seed=0).judge(predictions.risk)
    before, after = judged.metrics(daily.model.threshold), judged.metrics(threshold)
    changing = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    assert {"alert_rate", "number_needed_to_alert"} <= changing
    assert {name: measured.facts.metrics.get(name) for name in changing} == {name: after.get(name) for name in changing}
    assert not changing & unmeasured.facts.metrics.keys()
    assert "It was chosen as a risk." in model_card(unmeasured.facts)
    assert validated_predictions(daily.facts, trained(DAILY[0], DAILY[2])[0], {"split": "another"}) is None


def test_an_impossible_or_unknown_workload_is_explained(daily):
    with pytest.raises(InputError, match="scores only about"):
        threshold_for_workload(daily.facts, 5000)
    with pytest.raises(InputError, match=r"risk=0\.05"):
        threshold_for_workload(replace(daily.facts, training=replace(daily.facts.training, rows_a_day=None)), 3)
