"""Tune each model by cross-validation within the training rows."""

from functools import partial
from math import ceil

import joblib

from wardrisk.errors import InputError
from wardrisk.evaluation.masking import FEW
from wardrisk.files import write_json
from wardrisk.outputs import Outputs
from wardrisk.pipeline.code import code_hash
from wardrisk.settings.model import EVERY_ROW, Recipe
from wardrisk.settings.settings import Settings
from wardrisk.tracking.tuning import open_storage, search
from wardrisk.training.folds import cross_validate
from wardrisk.training.recipes import has_features
from wardrisk.training.reference import common_names
from wardrisk.training.rows import Rows, read_cohort, read_together, require_cases, rows_to_learn_from
from wardrisk.training.summary import Parameters, Trial
from wardrisk.training.workers import parallel_workers


def run(outputs: Outputs, settings: Settings) -> None:
    for part in ("train", "validation"):
        require_cases(read_cohort(outputs, part), part)
    chosen = rows_to_learn_from(read_cohort(outputs, "train"), settings.recipes.values(), settings.seed)
    row_sets = read_together(outputs, chosen)
    every_row = row_sets[EVERY_ROW]
    names = common_names(every_row)
    recipes = {name: recipe for name, recipe in settings.recipes.items() if has_features(recipe, names)}
    if not recipes:
        raise InputError(
            f"No model has a feature that is found in over {FEW} training patients. "
            "Check study.features and models.*.features."
        )

    storage, tuning = open_storage(outputs.store), settings.tuning
    inputs = joblib.hash((every_row.features, every_row.y, every_row.cohort.patient_id.tolist(), code_hash("tune")))
    trials: dict[str, list[Trial]] = {name: [] for name in recipes}
    with parallel_workers(settings, *row_sets.values()):
        for name, recipe in recipes.items():
            if recipe.ranges:
                rows = row_sets[recipe.learns_from]
                key = f"{settings.study.name}/{name}/{joblib.hash(repr((inputs, recipe, tuning, settings.seed)))}"
                objective, batch_size = partial(_try, recipe, rows, settings), ceil(recipe.effort * tuning.batch_size)
                trials[name] = search(storage, key, objective, recipe.ranges, tuning.batches, batch_size, settings.seed)
    write_json(outputs.tuning, trials)


def _try(recipe: Recipe, rows: Rows, settings: Settings, candidates: list[Parameters]) -> list[Trial]:
    results = cross_validate(recipe, candidates, rows, settings.tuning.folds, settings.seed)
    return [Trial(result.parameters, result.metrics) for result in results]
