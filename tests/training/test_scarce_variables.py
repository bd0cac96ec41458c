"""Models whose variables few patients have."""

import numpy as np
import pandas as pd
import pytest

from tests.hospital import CONF
from wardrisk.commands.compose import compose_settings
from wardrisk.errors import InputError
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.training.fit import fit_recipe
from wardrisk.training.rows import Rows


@pytest.fixture(scope="module")
def recipes():
    return compose_settings("sepsis", {"study": "sepsis"}, CONF).models


def rows_with_scores(patients):
    cohort = pd.DataFrame({"admission_id": range(100), "patient_id": range(100), "outcome": [1, 0, 0, 0, 0] * 20})
    return Rows(cohort, FeatureMatrix.from_rows({"braden:total": 9 + n} if n < patients else {} for n in range(100)))


@pytest.mark.parametrize("name", ["braden", "logistic", "gradient_boosting"])
def test_a_fold_without_variables_predicts_the_overall_rate(name, recipes):
    fit = fit_recipe(recipes[name], {}, rows_with_scores(12), 0.1, n_folds=2, seed=0)

    assert fit.summary.cv_log_loss == pytest.approx(-0.2 * np.log(0.2) - 0.8 * np.log(0.8))


def test_a_model_without_variables_is_named(recipes):
    with pytest.raises(InputError, match=r"Braden total alone.*no variable left"):
        fit_recipe(recipes["braden"], {}, rows_with_scores(10), 0.1, n_folds=2, seed=0)
