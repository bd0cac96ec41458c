"""Tune each model by cross-validation within the training rows."""

from functools import partial

import joblib

from wardrisk.errors import InputError
from wardrisk.files import write_json
from wardrisk.outputs import Outputs
from wardrisk.pipeline.code import code_hash
from wardrisk.settings.model import Recipe
from wardrisk.settings.settings import Settings
from wardrisk.tracking.tuning import open_storage, search
from wardrisk.training.folds import Parameters, cross_validate
from wardrisk.training.recipes import has_features
from wardrisk.training.rows import Rows, read_cohort, read_rows, require_cases
from wardrisk.training.workers import using


def run(outputs: Outputs, settings: Settings) -> None:
    for part in ("train", "validation"):
        require_cases(read_cohort(outputs, part), part)
    rows = read_rows(outputs, "train")
    recipes = {name: recipe for name, recipe in settings.recipes.items() if has_features(recipe, rows.features)}
    if not recipes:
        raise InputError("No training row has a feature that a model uses. Check study.features and models.*.features.")

    storage = open_storage(outputs.store)
    inputs = joblib.hash(
        (rows.features, rows.y, rows.cohort.patient_id.tolist(), rows.first_of_stay, code_hash("tune"))
    )
    trials = {}
    with using(settings, rows):
        for name, recipe in recipes.items():
            key = f"{settings.study.name}/{name}/{joblib.hash(repr((inputs, recipe, settings.tuning, settings.seed)))}"
            objective = partial(_objective, recipe, rows, settings)
            trials[name] = recipe.tune and search(storage, key, objective, recipe.tune, settings.tuning, settings.seed)
    write_json(outputs.tuning, {name: found or [] for name, found in trials.items()})


def _objective(recipe: Recipe, rows: Rows, settings: Settings, candidates: list[Parameters]) -> list[dict[str, float]]:
    return [found.metrics for found in cross_validate(recipe, candidates, rows, settings.tuning.folds, settings.seed)]
