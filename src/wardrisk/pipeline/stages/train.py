"""Fit each model on all training rows, and judge it on the validation rows."""

import pandas as pd

from wardrisk.features.matrix import KEY
from wardrisk.files import read_typed, replacing, write_json, write_parquet
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings
from wardrisk.terminal import progress
from wardrisk.training.fit import fit_recipe
from wardrisk.training.rows import read_rows
from wardrisk.training.summary import Training, Trial, best_parameters
from wardrisk.training.validation import Validation
from wardrisk.training.workers import using


def run(outputs: Outputs, settings: Settings) -> None:
    tuning = read_typed(outputs.tuning, dict[str, list[Trial]])
    rows, alert_rate, folds = read_rows(outputs, "train"), settings.study.alert_rate, settings.tuning.folds
    with using(settings, rows):
        fits = {
            name: fit_recipe(settings.models[name], best_parameters(trials), rows, alert_rate, folds, settings.seed)
            for name, trials in progress(tuning.items(), "Fitting models")
        }
        unseen = read_rows(outputs, "validation")
        risks = {name: fit.risk(unseen) for name, fit in fits.items()}

    validation = Validation(unseen.cohort, settings.seed)
    metrics = {
        name: validation.judge(risks[name]).metrics(fit.summary.threshold) | fit.summary.metrics
        for name, fit in fits.items()
    }
    with replacing(outputs.models) as folder:
        folder.mkdir()
        for name, fit in fits.items():
            if fit.model:
                fit.model.write(folder / f"{name}.json")
    write_json(outputs.training, Training.of(rows.cohort, {name: fit.summary for name, fit in fits.items()}))
    write_parquet(
        outputs.predictions, pd.concat(unseen.cohort[KEY].assign(model=name, risk=risks[name]) for name in fits)
    )
    write_json(outputs.metrics, metrics)
