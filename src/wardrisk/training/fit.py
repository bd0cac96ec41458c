"""The final fit of a tuned recipe, with its threshold and calibration from out-of-fold predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from wardrisk.evaluation.thresholds import alert_threshold
from wardrisk.features.variables import States
from wardrisk.models.logistic import L2LogisticRegression
from wardrisk.models.network.classifier import BayesianNetworkClassifier
from wardrisk.settings.model import Recipe
from wardrisk.training.folds import Parameters, cross_validate
from wardrisk.training.recipes import build_pipeline, case_scores, fit_estimator, fit_steps, to_predict
from wardrisk.training.reference import patients_by_level, reference_of
from wardrisk.training.risk_model import Networks, RiskModel, Weights, calibrated
from wardrisk.training.rows import Rows
from wardrisk.training.summary import FitSummary, Robustness

ROBUSTNESS_SAMPLES = 50


@dataclass(frozen=True)
class Fit:
    recipe: Recipe
    pipeline: Pipeline
    model: RiskModel | None  # None for a baseline that cannot be stored as data
    summary: FitSummary

    def risk(self, rows: Rows) -> np.ndarray:
        features = to_predict(self.recipe, rows)
        if self.model:
            return self.model.risk(features)
        scores = case_scores(self.pipeline[-1], self.pipeline[:-1].transform(features))
        return calibrated(scores, self.summary.calibration)


def fit_recipe(recipe: Recipe, parameters: Parameters, rows: Rows, alert_rate: float, n_folds: int, seed: int) -> Fit:
    (out_of_fold,) = cross_validate(recipe, [parameters], rows, n_folds, seed)
    threshold = alert_threshold(out_of_fold.risk, alert_rate)

    pipeline = build_pipeline(recipe, seed, parameters)
    X, y = fit_steps(pipeline[:-1], recipe, rows)
    estimator, variables = fit_estimator(pipeline[-1], X, y), pipeline["encode"].variables_

    predictor = None if recipe.carry_forward else _as_data(estimator)
    model = RiskModel(variables, predictor, out_of_fold.calibration, threshold) if predictor else None
    summary = FitSummary(
        title=recipe.title,
        parameters=parameters,
        variables=len(variables),
        threshold=threshold,
        calibration=out_of_fold.calibration,
        stored=predictor is not None,
        robustness=_robustness(estimator, X, y) if isinstance(estimator, BayesianNetworkClassifier) else None,
        reference=reference_of(rows, model) if model else None,
        patients=patients_by_level(States.of(rows.features, variables), rows.cohort.patient_id),
        **out_of_fold.metrics,
    )
    return Fit(recipe, pipeline, model, summary)


def _as_data(estimator: Any) -> Weights | Networks | None:
    if isinstance(estimator, BayesianNetworkClassifier):
        return Networks(estimator.networks_)
    if isinstance(estimator, L2LogisticRegression):
        return Weights(estimator.coef_[0], float(estimator.intercept_[0]))
    return None


def _robustness(network: BayesianNetworkClassifier, X: pd.DataFrame, y: pd.Series) -> Robustness:
    resampled = (
        network
        if network.n_bootstrap >= ROBUSTNESS_SAMPLES
        else clone(network).set_params(n_bootstrap=ROBUSTNESS_SAMPLES).fit(X, y)
    )
    arcs = [
        (parent, child, resampled.arc_frequency_.get((parent, child), 0)) for parent, child in network.network_.arcs
    ]
    return Robustness(len(resampled.networks_), network.markov_blanket_, arcs, resampled.blanket_frequency_)
