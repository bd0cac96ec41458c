"""Each kind of model, stored as data, against the estimator that it came from."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pgmpy.inference import VariableElimination
from scipy.special import logit

from tests.hospital import EVERY_KIND
from wardrisk.errors import InputError
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.variables import States
from wardrisk.files import read_json, write_json
from wardrisk.training.fit import fit_recipe
from wardrisk.training.folds import cross_validate
from wardrisk.training.risk_model import RiskModel, calibrated
from wardrisk.training.rows import read_rows

PARAMETERS = {
    "logistic": {},
    "logistic_paper": {"C": 0.01},
    "network": {"variables": 8, "max_parents": 3},
    "network_paper": {"n_bootstrap": 2},
    "gradient_boosting": {"n_estimators": 30, "min_child_weight": 1},
}


@pytest.fixture(scope="module")
def fitted(trained, tmp_path_factory):
    """Return a model's fit, the model as read back from its file, and some unseen rows' features."""
    outputs, settings = trained(*EVERY_KIND)

    @cache
    def fit(name):
        recipe, path = settings.models[name], tmp_path_factory.mktemp(name) / "model.json"
        if name == "network_paper":
            recipe = type(recipe)(**vars(recipe) | {"features": ["braden:*", "lab:*", "lab_value:*:latest"]})
        found = fit_recipe(recipe, PARAMETERS[name], read_rows(outputs, "train"), 0.2, n_folds=2, seed=0)
        found.model.write(path)
        return found, RiskModel.read(path), read_rows(outputs, "validation").features[:200]

    return fit


@pytest.mark.parametrize("name", PARAMETERS)
def test_the_stored_model_gives_its_estimators_risks(name, fitted):
    fit, model, features = fitted(name)

    expected = calibrated(fit.pipeline.predict_proba(features)[:, 1].astype(float), model.calibration)

    np.testing.assert_allclose(model.risk(features), expected, rtol=1e-5 if name == "gradient_boosting" else 1e-9)
    assert np.ptp(expected) > 0.02


@pytest.mark.parametrize("name", PARAMETERS)
def test_the_typical_patients_log_odds_and_a_rows_parts_add_up_to_its_log_odds(name, fitted):
    _, model, features = fitted(name)
    typical = FeatureMatrix.from_rows([{variable.name: variable.typical for variable in model.variables}])

    parts = model.parts(features)

    np.testing.assert_allclose(model.typical_log_odds + parts.sum(axis=1), logit(model.risk(features)), atol=1e-9)
    assert logit(model.risk(typical)) == pytest.approx(model.typical_log_odds)
    assert model.parts(typical).nnz == 0


@pytest.mark.parametrize("name", PARAMETERS)
def test_no_rows_give_no_risks(name, fitted):
    _, model, features = fitted(name)

    assert model.risk(features[:0]).shape == (0,)
    assert model.parts(features[:0]).shape == (0, len(model.variables))


def test_the_network_gives_pgmpys_risks_with_not_measured_as_a_state(fitted):
    _, model, features = fitted("network")
    (network,) = model.predictor.members
    oracle, frame = VariableElimination(network.to_pgmpy()), States.of(features[:5], model.variables).frame(True)

    scores = [oracle.query(["outcome"], dict(row), show_progress=False).values[1] for _, row in frame.iterrows()]

    np.testing.assert_allclose(model.risk(features[:5]), calibrated(np.array(scores), model.calibration))
    assert len(model.variables) == 8


def test_the_number_of_rounds_that_tuning_finds_gives_the_same_loss_when_it_is_fixed(trained):
    outputs, settings = trained(*EVERY_KIND)
    recipe, rows = settings.models["gradient_boosting"], read_rows(outputs, "train")

    (found,) = cross_validate(recipe, [{"max_depth": 2, "learning_rate": 0.2}], rows, 2, seed=0)
    (fixed,) = cross_validate(recipe, [found.parameters], rows, 2, seed=0)

    assert 0 < found.parameters["n_estimators"] < recipe.estimator["n_estimators"]
    np.testing.assert_allclose(found.risk, fixed.risk, rtol=1e-5)


def test_the_folds_choose_the_number_of_rounds_without_tuning_too(trained):
    outputs, settings = trained(*EVERY_KIND)
    recipe = settings.models["gradient_boosting"]
    recipe = replace(recipe, estimator=recipe.estimator | {"learning_rate": 0.3})

    fit = fit_recipe(recipe, {}, read_rows(outputs, "train"), 0.2, n_folds=2, seed=0)

    assert len(fit.model.predictor.trees.roots) == 2 * fit.summary.parameters["n_estimators"] < 300


def test_damaged_trees_are_refused(fitted, tmp_path):
    fitted("gradient_boosting")[1].write(tmp_path / "model.json")
    content = read_json(tmp_path / "model.json")
    content["trees"]["left"][0] = 10**9
    write_json(tmp_path / "model.json", content)

    with pytest.raises(InputError, match="damaged"):
        RiskModel.read(tmp_path / "model.json")
