import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, roc_curve

from wardrisk.errors import InputError
from wardrisk.evaluation.masking import exact_counts
from wardrisk.evaluation.thresholds import (
    Confusion,
    alert_threshold,
    confusion,
    decision_curve,
    grouped_nri,
    sensitivity_at_specificity,
)


@pytest.mark.parametrize("rate", [0.05, 0.2, 0.5, 0.99, 1])
def test_no_other_threshold_flags_a_nearer_share(predictions, rate):
    _, risk = predictions
    shares = np.array([(risk >= level).mean() for level in np.unique(risk)[1:]])

    share = (risk >= alert_threshold(risk, rate)).mean()

    assert share < 1
    assert abs(share - rate) == pytest.approx(np.abs(shares - rate).min())


@pytest.mark.parametrize("risk", [0.0, 0.02, 1.0])
def test_a_constant_risk_flags_nobody(risk):
    assert risk < alert_threshold([risk] * 9, 0.9) < risk + 1e-5


def test_a_rate_given_in_percent_is_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        alert_threshold([0.1, 0.2], 5)


def test_confusion_equals_scikit_learns(predictions):
    y, risk = predictions
    counts = confusion(y, risk >= 0.3)

    assert [[counts.tn, counts.fp], [counts.fn, counts.tp]] == confusion_matrix(y, risk >= 0.3).tolist()


def test_rates_of_a_worked_example():
    c = Confusion(tp=10, fp=40, fn=30, tn=120)

    assert (c.sensitivity, c.specificity, c.ppv, c.npv) == (0.25, 0.75, 0.2, 0.8)
    assert (c.alert_rate, c.number_needed_to_alert) == (0.25, 5)


def test_rates_without_alerts_or_cases_are_undefined():
    c = confusion([0, 0], [False, False])

    assert np.isnan([c.sensitivity, c.ppv, c.number_needed_to_alert]).all()


@pytest.mark.parametrize("specificity", [0, 0.503, 0.951])
def test_matched_sensitivity_lies_on_scikit_learns_curve(predictions, specificity):
    fpr, tpr, _ = roc_curve(*predictions)

    assert sensitivity_at_specificity(*predictions, specificity) == pytest.approx(np.interp(1 - specificity, fpr, tpr))


def test_a_specificity_that_is_met_exactly_gets_its_best_sensitivity():
    y = [1, 0, 1] + [0] * 9

    assert [sensitivity_at_specificity(y, -np.arange(12), s) for s in (1, 0.9)] == [0.5, 1]


@exact_counts()
def test_net_benefit_of_a_worked_example():
    curve = decision_curve([1, 1, 0, 0, 0], [0.9, 0.2, 0.5, 0.1, 0.1], [0.2, 0.5])

    assert curve.model == pytest.approx([(2 - 0.25) / 5, 0])
    assert curve.everyone == pytest.approx([(2 - 0.75) / 5, -1 / 5])


@exact_counts()
def test_nri_counts_who_moves_up_and_down():
    rng = np.random.default_rng(0)
    y = rng.random(1000) < 0.2
    new, old = y + rng.normal(size=1000), y + rng.normal(0, 3, size=1000)

    nri = grouped_nri(y, new, old)

    assert nri.percentiles.tolist() == list(range(50, 100))
    for percentile, cases, non_cases, total in zip(*nri, strict=True):
        moved = 1 * (new >= np.percentile(new, percentile)) - (old >= np.percentile(old, percentile))
        assert (cases, non_cases) == pytest.approx((moved[y].mean(), -moved[~y].mean()))
        assert total == pytest.approx(cases + non_cases)


@exact_counts()
def test_nri_treats_a_constant_reference_as_a_lottery():
    assert grouped_nri([1, 0, 0, 0], [4, 3, 2, 1], [1, 1, 1, 1], [75]).cases == pytest.approx([0.75])
