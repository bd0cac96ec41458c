import numpy as np
import pytest
from scipy.special import expit, logit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

from wardrisk.evaluation.calibration import calibration_intercept, deciles, recalibration


def test_the_fits_equal_statsmodels(predictions):
    y, risk = predictions
    ones = np.ones(len(y))

    joint = GLM(y, np.column_stack([ones, logit(risk)]), Binomial()).fit().params
    shift = GLM(y, ones, Binomial(), offset=logit(risk)).fit().params[0]

    assert recalibration(y, risk) == pytest.approx(joint, abs=1e-6)
    assert calibration_intercept(y, risk) == pytest.approx(shift, abs=1e-6)
    assert recalibration(y[::-1], risk[::-1]) == recalibration(y, risk)


@pytest.mark.parametrize("risk", [0.0, 0.1, 0.5, 1.0])
def test_a_constant_risk_has_no_slope_and_recalibrates_to_the_prevalence(risk):
    assert recalibration([1, 0, 0, 0], [risk] * 4) == pytest.approx((logit(0.25), 0), abs=1e-6)


@pytest.mark.parametrize("risk", [[0.1, 0.2, 0.3, 0.4], [0.4, 0.3, 0.2, 0.1], [0, 0, 1, 1]])
def test_separation_gives_a_finite_line_that_separates(risk):
    intercept, slope = recalibration([0, 0, 1, 1], risk)

    assert expit(intercept + slope * logit(np.clip(risk, 1e-16, 1 - 1e-16))) == pytest.approx([0, 0, 1, 1], abs=0.01)


@pytest.mark.parametrize("seed", range(30))
def test_recalibrated_risks_add_up_to_the_cases_however_wild_the_risks(seed):
    rng = np.random.default_rng(seed)
    risk = rng.choice([0, 1e-12, 0.01, 0.5, 0.9, 1], 20, p=rng.dirichlet(np.ones(6)))
    y = np.arange(20) <= rng.integers(19)
    x = logit(risk.clip(2**-52, 1 - 2**-52))

    intercept, slope = recalibration(y, risk)

    assert expit(intercept + slope * x).sum() == pytest.approx(y.sum(), abs=1e-4)
    assert expit(calibration_intercept(y, risk) + x).sum() == pytest.approx(y.sum(), abs=1e-4)


@pytest.mark.parametrize("y", [[], [0, 0], [1, 1]])
def test_one_class_has_no_line(y):
    risk = [0.1, 0.2][: len(y)]

    assert np.isnan([*recalibration(y, risk), calibration_intercept(y, risk)]).all()


def test_deciles_are_tenths():
    assert deciles(np.arange(100) / 100).tolist() == np.repeat(range(10), 10).tolist()


def test_equal_risks_share_a_decile():
    assert deciles(np.array([0.1] * 19 + [0.9])).tolist() == [0] * 19 + [1]
