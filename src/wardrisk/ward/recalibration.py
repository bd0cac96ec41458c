"""A model refitted to another population's level and spread of risk. Its ranking of patients does not change."""

from dataclasses import replace

import numpy as np

from wardrisk.errors import Refused
from wardrisk.evaluation.calibration import recalibration
from wardrisk.evaluation.masking import count
from wardrisk.evaluation.thresholds import alert_threshold
from wardrisk.training.reference import common_names, latest_patients, reference_of, risk_quantiles
from wardrisk.training.risk_model import calibrated
from wardrisk.training.rows import Rows, patient_folds, require_cases, rows_a_day
from wardrisk.training.summary import Training
from wardrisk.training.validation import Validation
from wardrisk.ward.stored import ModelMetadata, StoredModel

FOLDS = 5


def recalibrated(stored: StoredModel, rows: Rows, facts: ModelMetadata) -> StoredModel:
    """Fit a new calibration line and threshold on `rows`, which `facts` describes. Its figures are out of fold."""
    require_cases(rows.cohort, "train")
    risk = stored.model.risk(rows.features)
    (intercept, slope), (old_intercept, old_slope) = recalibration(rows.y, risk), stored.model.calibration
    if slope <= 0:
        raise Refused("The model does not rank these patients better than chance, so recalibration cannot mend it.")
    model = replace(stored.model, calibration=(intercept + slope * old_intercept, slope * old_slope))
    model = replace(model, threshold=alert_threshold(model.risk(rows.features), facts.study.alert_rate))

    folds, out_of_fold = patient_folds(rows.cohort, FOLDS, seed=0), np.empty(len(risk))
    for held_out in (folds == fold for fold in range(FOLDS)):
        out_of_fold[held_out] = calibrated(risk[held_out], recalibration(rows.y[~held_out], risk[~held_out]))
    metrics = Validation(rows.cohort, seed=0).judge(out_of_fold).metrics(model.threshold)

    reference = reference_of(rows.features[latest_patients(rows.cohort)], model, common_names(rows))
    fit = replace(facts.fit, threshold=model.threshold, calibration=model.calibration, reference=reference)
    fit.risk_quantiles = risk_quantiles(model.risk(rows.features))
    here = Training.of(rows.cohort, {facts.name: fit}, rows_a_day(rows.cohort) if facts.calendar == "true" else None)
    training = replace(here, stays=facts.training.stays, cases=facts.training.cases)
    words = (
        f"It was recalibrated on {count(here.stays)} other stays with {count(here.cases)} cases. Its figures here "
        f"are from {FOLDS}-fold cross-validation of that recalibration, not from later stays."
    )
    facts = replace(facts, training=training, metrics=metrics, recalibrated=words, threshold_basis=None)
    return StoredModel(model, facts, stored.vocabulary)
