"""Cross-validation within the training rows. Every fitted step is fitted again in each fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from wardrisk.evaluation.calibration import recalibration
from wardrisk.evaluation.metrics import auroc, log_loss, log_losses
from wardrisk.features.variables import States
from wardrisk.settings.model import VARIABLES, Recipe
from wardrisk.training.kind import ModelKind
from wardrisk.training.kinds import kind_of
from wardrisk.training.recipes import as_inputs, build_pipeline, fit_steps
from wardrisk.training.risk_model import UNCHANGED, calibrated
from wardrisk.training.rows import Rows, patient_folds
from wardrisk.training.summary import Parameters
from wardrisk.training.workers import on_one_core, tasks_at_once


@dataclass(frozen=True)
class OutOfFold:
    parameters: Parameters  # the candidate's, with those of its best stage
    risk: np.ndarray
    calibration: tuple[float, float]
    metrics: dict[str, float]


def cross_validate(
    recipe: Recipe, candidates: Sequence[Parameters], rows: Rows, n_folds: int, seed: int
) -> list[OutOfFold]:
    """Predict each row, under each candidate's parameters, from the folds that do not hold its patient."""
    folds = patient_folds(rows.cohort, n_folds, seed)
    kind = kind_of(recipe, build_pipeline(recipe, seed)[-1]) or ModelKind
    jobs = (delayed(_predict_fold)(recipe, kind, candidates, rows, folds == fold, seed) for fold in range(n_folds))
    # Asked to prefer threads, joblib forgets the configured number of jobs unless it is given again.
    by_fold = Parallel(tasks_at_once(n_folds, rows.features.values.nnz), prefer="threads")(jobs)

    found = []
    for candidate, *fold_scores in zip(candidates, *by_fold, strict=True):
        scores = np.empty((max(map(len, fold_scores)), len(folds)))
        for fold, stages in enumerate(fold_scores):  # a fold whose fit stopped early stays at its last stage
            scores[:, folds == fold] = stages[np.arange(len(scores)).clip(max=len(stages) - 1)]
        stage = int(np.argmin([np.average(log_losses(rows.y, stage), weights=rows.weights) for stage in scores]))
        parameters = candidate | (kind.parameters_of_stage(stage) if len(scores) > 1 else {})
        found.append(_judge(parameters, rows, scores[stage], recipe.calibrate))
    return found


def _predict_fold(
    recipe: Recipe, kind: type[ModelKind], candidates: Sequence[Parameters], rows: Rows, held_out: np.ndarray, seed: int
) -> list[np.ndarray]:
    seen_rows, unseen_rows = rows[np.flatnonzero(~held_out)], rows[np.flatnonzero(held_out)]
    # Variables are chosen in order, so one choice of the most that any candidate wants serves them all.
    sizes = [candidate.get(VARIABLES, 0) for candidate in candidates]
    pipeline = build_pipeline(recipe, seed, {VARIABLES: max(sizes)} if any(sizes) else {})
    choosing, encoder, estimator = pipeline[:-2], pipeline["encode"], pipeline[-1]
    seen = fit_steps(choosing, seen_rows)
    if not seen.variables:  # too few of this fold's patients have any, so everyone gets the overall rate
        return [np.full((1, held_out.sum()), np.average(seen_rows.y, weights=seen_rows.weights))] * len(candidates)
    unseen = States.of(unseen_rows.features, seen.variables)

    scores: dict[int, np.ndarray] = {}
    for size in set(sizes):
        numbers = [number for number in range(len(sizes)) if sizes[number] == size]
        parameters = [{key: value for key, value in candidates[n].items() if key != VARIABLES} for n in numbers]
        kept = [states.select(np.arange(min(size, seen.shape[1]))) if size else states for states in (seen, unseen)]
        inputs = as_inputs(encoder.fit_transform(kept[0], seen_rows.y), seen_rows)
        unseen_inputs = as_inputs(encoder.transform(kept[1]), unseen_rows)
        with on_one_core():
            found = kind.try_candidates(estimator, parameters, inputs, unseen_inputs)
        scores |= dict(zip(numbers, found, strict=True))
    return [scores[number] for number in range(len(candidates))]


def _judge(parameters: Parameters, rows: Rows, scores: np.ndarray, calibrate: bool) -> OutOfFold:
    y = rows.unsampled(rows.y)
    calibration = recalibration(y, rows.unsampled(scores)) if calibrate else UNCHANGED
    risk = calibrated(scores, calibration)
    metrics = {"cv_log_loss": log_loss(y, rows.unsampled(risk)), "cv_auroc": auroc(y, rows.unsampled(risk))}
    return OutOfFold(parameters, risk, calibration, metrics)
