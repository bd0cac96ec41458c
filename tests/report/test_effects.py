"""Effects are read back from a model whose terms are known."""

import numpy as np
import pytest
from scipy.special import expit

from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.variables import Variable
from wardrisk.report.effects import Effects, Sample
from wardrisk.training.kinds.logistic import Logistic
from wardrisk.training.risk_model import UNCHANGED, RiskModel

MOBILITY, LACTATE, MEAN_LACTATE = "braden:mobility", "lab_value:lactate:latest", "lab_value:lactate:mean"


@pytest.fixture(scope="module")
def effects():
    terms = {
        Variable(MOBILITY, (2, 3, 4), typical=3): ([1, 4], [1.5, 0]),
        Variable("city:rare"): ([1], [9]),
        Variable(LACTATE, ()): ([0, 9], [0.3, 0.3]),
        Variable(MEAN_LACTATE, ()): ([0, 9], [0.1, 0.1]),
        Variable("sex:male"): ([1], [-0.2]),
    }
    model = RiskModel(list(terms), Logistic(-3, curves=list(terms.values())), UNCHANGED, 0.5)
    rows = [
        {MOBILITY: 1 + n % 4, "sex:male": n // 4 % 2, "city:rare": n < 12}
        | ({LACTATE: n % 7, MEAN_LACTATE: n % 5} if n // 8 % 2 else {})
        for n in range(1600)
    ]
    rows = [{name: value for name, value in row.items() if value or "lactate" in name} for row in rows]
    return Effects(model, Sample(FeatureMatrix.from_rows(rows), np.arange(1600)), never_named=[])


def test_each_variable_gets_its_direction_and_strength_and_one_measurement_is_one_row(effects):
    found = effects.strongest(10)

    assert [effect[:2] for effect in found] == [
        (MOBILITY, "4 against 1"),
        (LACTATE, "recorded against not"),
        ("sex:male", "yes against no"),
    ]
    assert [effect.log_odds for effect in found] == pytest.approx([-1.5, 0.4, -0.2])


def test_the_effect_of_a_rare_indicator_comes_from_the_model_and_not_from_its_few_patients(effects):
    assert effects.of_variable("city:rare")[1:3] == ("yes against no, in a typical patient", pytest.approx(9))


def test_a_risk_that_rises_only_at_one_extreme_is_compared_there():
    model = RiskModel([Variable(LACTATE, ())], Logistic(-3, curves=[([93, 94], [0, 2])]), UNCHANGED, 0.5)
    sample = Sample(FeatureMatrix.from_rows([{LACTATE: n % 100} for n in range(1000)]), np.arange(1000))

    effect = Effects(model, sample, never_named=[]).of_variable(LACTATE)

    assert effect[1:] == ("94 or more against less", pytest.approx(2), "if very high")


def test_the_risk_against_a_measurement_is_the_models_own_for_a_typical_patient(effects):
    assert effects.strongest_numbers(among=10)[0] == MOBILITY
    assert effects.risks(MOBILITY, effects.sample.bands(MOBILITY)) == pytest.approx(expit([-1.5, -2, -2.5, -3]))
