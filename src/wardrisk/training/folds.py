"""Cross-validation within the training rows. Every fitted step is fitted again in each fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit
from sklearn.base import clone

from wardrisk.evaluation.calibration import recalibration
from wardrisk.evaluation.metrics import auroc, log_loss
from wardrisk.models.logistic import L2LogisticRegression, logistic_path
from wardrisk.settings.model import Recipe
from wardrisk.training.recipes import build_pipeline, case_scores, fit_estimator, fit_steps, to_predict
from wardrisk.training.risk_model import UNCHANGED, calibrated
from wardrisk.training.rows import Rows, patient_folds

Parameters = dict[str, float]


@dataclass(frozen=True)
class OutOfFold:
    risk: np.ndarray
    calibration: tuple[float, float]
    metrics: dict[str, float]


def cross_validate(
    recipe: Recipe, candidates: Sequence[Parameters], rows: Rows, n_folds: int, seed: int
) -> list[OutOfFold]:
    """Predict each row, under each candidate's parameters, from the folds that do not hold its patient."""
    folds = patient_folds(rows.cohort, n_folds, seed)
    jobs = (delayed(_predict_fold)(recipe, candidates, rows, folds == fold, seed) for fold in range(n_folds))
    scores = np.empty((len(candidates), len(folds)))
    for fold, predicted in enumerate(Parallel(prefer="threads")(jobs)):
        scores[:, folds == fold] = predicted
    return [_judged(rows.y, candidate, recipe.calibrate) for candidate in scores]


def _predict_fold(
    recipe: Recipe, candidates: Sequence[Parameters], rows: Rows, held_out: np.ndarray, seed: int
) -> np.ndarray:
    pipeline = build_pipeline(recipe, seed)
    steps, estimator = pipeline[:-1], pipeline[-1]
    X, y = fit_steps(steps, recipe, rows[np.flatnonzero(~held_out)])
    unseen = steps.transform(to_predict(recipe, rows[np.flatnonzero(held_out)]))
    if type(estimator) is L2LogisticRegression and all(set(candidate) == {"C"} for candidate in candidates):
        coefficients, intercepts = logistic_path(X, y, [candidate["C"] for candidate in candidates])
        return expit(unseen @ coefficients.T + intercepts).T
    fitted = (fit_estimator(clone(estimator).set_params(**candidate), X, y) for candidate in candidates)
    return np.array([case_scores(model, unseen) for model in fitted])


def _judged(y: np.ndarray, scores: np.ndarray, calibrate: bool) -> OutOfFold:
    calibration = recalibration(y, scores) if calibrate else UNCHANGED
    risk = calibrated(scores, calibration)
    return OutOfFold(risk, calibration, {"cv_log_loss": log_loss(y, risk), "cv_auroc": auroc(y, risk)})
