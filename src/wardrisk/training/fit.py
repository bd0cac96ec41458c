"""The final fit of a tuned recipe, with its threshold and calibration from out-of-fold predictions."""

from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from wardrisk.errors import InputError
from wardrisk.evaluation.thresholds import alert_threshold
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.settings.model import Recipe
from wardrisk.training.folds import cross_validate
from wardrisk.training.kind import ModelKind, case_scores
from wardrisk.training.kinds import kind_of
from wardrisk.training.recipes import as_inputs, build_pipeline, fit_steps
from wardrisk.training.reference import risk_quantiles
from wardrisk.training.risk_model import RiskModel, calibrated
from wardrisk.training.rows import Rows
from wardrisk.training.summary import FitSummary, Parameters


@dataclass(frozen=True)
class Fit:
    pipeline: Pipeline
    model: RiskModel | None  # None for a baseline, which is not stored
    summary: FitSummary

    def risk(self, features: FeatureMatrix) -> np.ndarray:
        if self.model:
            return self.model.risk(features)
        scores = case_scores(self.pipeline[-1], self.pipeline[:-1].transform(features))
        return calibrated(scores, self.summary.calibration)


def fit_recipe(recipe: Recipe, parameters: Parameters, rows: Rows, alert_rate: float, n_folds: int, seed: int) -> Fit:
    (out_of_fold,) = cross_validate(recipe, [parameters], rows, n_folds, seed)
    parameters = out_of_fold.parameters  # without tuning, the folds have only now chosen the number of rounds
    listed_risks = rows.unsampled(out_of_fold.risk)
    if recipe.carry_forward:  # such a risk is listed on every day of its stay
        listed_risks = listed_risks.repeat(rows.unsampled(rows.cohort.rows_of_stay.to_numpy()))
    threshold = alert_threshold(listed_risks, alert_rate)

    pipeline = build_pipeline(recipe, seed, parameters)
    kind, inputs = kind_of(recipe, pipeline[-1]), as_inputs(fit_steps(pipeline[:-1], rows), rows)
    if not pipeline["encode"].variables_:
        raise InputError(
            f'The model "{recipe.title}" has no variable left to learn from. '
            "Check its features and its screening, or take it out of study.models."
        )
    (kind or ModelKind).final_fit(pipeline[-1], inputs)
    model, variables = None, pipeline["encode"].variables_
    if kind and not recipe.carry_forward:
        predictor, variables = kind.from_pipeline(pipeline)
        model = RiskModel(variables, predictor, out_of_fold.calibration, threshold)

    summary = FitSummary(
        title=recipe.title,
        parameters=parameters,
        variables=len(variables),
        cv_log_loss=out_of_fold.metrics["cv_log_loss"],
        cv_auroc=out_of_fold.metrics["cv_auroc"],
        threshold=threshold,
        calibration=out_of_fold.calibration,
        stored=model is not None,
        robustness=kind.robustness(pipeline[-1], inputs) if kind else None,
        risk_quantiles=risk_quantiles(listed_risks),
    )
    return Fit(pipeline, model, summary)
