"""A model refitted to another population's level and spread of risk. Its variables keep their weights."""

from dataclasses import replace

import numpy as np

from wardrisk.cohort.split import SplitSummary
from wardrisk.errors import Refused
from wardrisk.evaluation.calibration import recalibration
from wardrisk.evaluation.masking import count, rounded
from wardrisk.evaluation.thresholds import alert_threshold
from wardrisk.training.reference import common_names, latest_patients, reference_of, risk_quantiles
from wardrisk.training.risk_model import calibrated
from wardrisk.training.rows import Rows, patient_folds, require_cases, rows_a_day
from wardrisk.training.summary import Training
from wardrisk.training.validation import Validation
from wardrisk.ward.format_1 import without_rare_names
from wardrisk.ward.stored import ModelMetadata, StoredModel

FOLDS = 5


def recalibrated(stored: StoredModel, rows: Rows, facts: ModelMetadata) -> StoredModel:
    """Fit a new calibration line and threshold on `rows`, which `facts` describes. Its figures are out of fold."""
    require_cases(rows.cohort, "train")
    names = common_names(rows)
    model, fit = without_rare_names(stored.model, facts.fit, names)
    risk = model.risk(rows.features)
    (intercept, slope), (old_intercept, old_slope) = recalibration(rows.y, risk), model.calibration
    if slope <= 0:
        raise Refused("The model does not rank these patients better than chance, so recalibration cannot mend it.")
    model = replace(model, calibration=(intercept + slope * old_intercept, slope * old_slope))
    model = replace(model, threshold=alert_threshold(model.risk(rows.features), facts.study.alert_rate))

    folds, out_of_fold = patient_folds(rows.cohort, FOLDS, seed=0), np.empty(len(risk))
    for held_out in (folds == fold for fold in range(FOLDS)):
        out_of_fold[held_out] = calibrated(risk[held_out], recalibration(rows.y[~held_out], risk[~held_out]))
    metrics = Validation(rows.cohort, seed=0).judge(out_of_fold).metrics(model.threshold)

    reference = reference_of(rows.features[latest_patients(rows.cohort)], model, names)
    fit = replace(fit, threshold=model.threshold, calibration=model.calibration, reference=reference)
    fit.risk_quantiles = risk_quantiles(model.risk(rows.features))
    here = Training.of(rows.cohort, {facts.name: fit}, rows_a_day(rows.cohort) if facts.calendar == "true" else None)
    # A model of format 1 holds exact counts, which the new version must not.
    training = replace(here, stays=int(rounded(facts.training.stays)), cases=int(rounded(facts.training.cases)))
    split = SplitSummary(facts.split.by, facts.split.in_words, facts.split.cut)
    words = (
        f"It was recalibrated on {count(here.stays)} other stays with {count(here.cases)} cases. Its figures here "
        f"are from {FOLDS}-fold cross-validation of that recalibration, not from later stays."
    )
    if fit.rare_variables:
        words += f" It no longer reads {len(fit.rare_variables):,} variable(s) that too few patients had."
    facts = replace(facts, training=training, split=split, metrics=metrics, recalibrated=words, chosen_threshold=None)
    return StoredModel(model, facts, stored.vocabulary)
