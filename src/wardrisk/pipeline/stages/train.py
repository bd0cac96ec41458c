"""Fit each model on the training rows, and judge it on the validation rows."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from wardrisk.features.long_form import read_features
from wardrisk.features.matrix import KEY
from wardrisk.files import read_typed, replacing, write_json, write_parquet
from wardrisk.outputs import Outputs
from wardrisk.settings.model import EVERY_ROW
from wardrisk.settings.settings import Settings
from wardrisk.settings.study import SplitBy
from wardrisk.sources.schema import read_provenance
from wardrisk.terminal import progress
from wardrisk.training.fit import Fit, fit_recipe
from wardrisk.training.reference import common_names, latest_patients, reference_of
from wardrisk.training.rows import read_cohort, read_together, rows_a_day, rows_to_learn_from
from wardrisk.training.summary import Training, Trial, best_parameters
from wardrisk.training.validation import Validation
from wardrisk.training.workers import parallel_workers

ROWS_A_BATCH = 15_000  # of validation rows, whose features need not fit in memory all at once
BATCHES_AT_ONCE = 2


def run(outputs: Outputs, settings: Settings) -> None:
    training, unseen = read_cohort(outputs, "train"), read_cohort(outputs, "validation")
    fits = _fit_models(outputs, settings, training)
    with parallel_workers(settings):
        risks = _predict(outputs, settings, fits, unseen)

    validation = Validation(unseen, settings.seed)
    metrics = {
        name: validation.judge(risks[name]).metrics(fit.summary.threshold) | fit.summary.metrics
        for name, fit in fits.items()
    }
    with replacing(outputs.models) as folder:
        folder.mkdir()
        for name, fit in fits.items():
            if fit.model:
                fit.model.write(folder / f"{name}.json")
    summaries = {name: fit.summary for name, fit in fits.items()}
    write_json(outputs.training, Training.of(training, summaries, _rows_a_day(outputs, settings, training, unseen)))
    write_parquet(outputs.predictions, pd.concat(unseen[KEY].assign(model=name, risk=risks[name]) for name in fits))
    write_json(outputs.metrics, metrics)


def _fit_models(outputs: Outputs, settings: Settings, training: pd.DataFrame) -> dict[str, Fit]:
    chosen = rows_to_learn_from(training, settings.recipes.values(), settings.seed)
    row_sets = read_together(outputs, chosen | {"latest": training.iloc[latest_patients(training)]})
    latest, names = row_sets.pop("latest").features, common_names(row_sets[EVERY_ROW])
    fits = {}
    with parallel_workers(settings, *row_sets.values()):
        for name, trials in progress(read_typed(outputs.tuning, dict[str, list[Trial]]).items(), "Fitting models"):
            recipe = settings.models[name]
            rows = row_sets[recipe.learns_from]
            fits[name] = fit = fit_recipe(
                recipe, best_parameters(trials), rows, settings.study.alert_rate, settings.tuning.folds, settings.seed
            )
            fit.summary.reference = reference_of(latest, fit.model, names) if fit.model else None
    return fits


def _predict(outputs: Outputs, settings: Settings, fits: dict[str, Fit], rows: pd.DataFrame) -> dict[str, np.ndarray]:
    def risks_from(start: int) -> list[np.ndarray]:
        features = read_features(outputs.features, rows[start : start + ROWS_A_BATCH])
        return [fit.risk(features) for fit in fits.values()]

    with ThreadPoolExecutor(min(BATCHES_AT_ONCE, effective_n_jobs(None))) as pool:
        batches = list(pool.map(risks_from, range(0, len(rows), ROWS_A_BATCH)))
    risks = dict(zip(fits, np.hstack(batches), strict=True))
    for name in fits:
        if settings.models[name].carry_forward:
            risks[name] = pd.Series(risks[name]).groupby(rows.admission_id).transform("first").to_numpy()
    return risks


def _rows_a_day(outputs: Outputs, settings: Settings, training: pd.DataFrame, unseen: pd.DataFrame) -> float | None:
    if read_provenance(outputs.tables).calendar != "true":
        return None
    # Under a split by patient, the training rows are only a part of each day's.
    by_time = settings.study.split.by == SplitBy.time
    return rows_a_day(training if by_time else pd.concat([training, unseen]))
