"""Decides whether a challenger may become the champion. Each check returns its objections as sentences."""

from dataclasses import dataclass, field
from math import log

import pandas as pd

from wardrisk.cohort.cohort import select_cohort
from wardrisk.cohort.coverage.unwatched import study_gaps
from wardrisk.cohort.labels import one_row_per_stay
from wardrisk.cohort.lookups import add_lookups
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.cohort.split import settled_by
from wardrisk.database import connect
from wardrisk.errors import Refused
from wardrisk.evaluation.masking import count
from wardrisk.features.matrix import KEY
from wardrisk.outputs import Outputs
from wardrisk.sources.schema import open_tables
from wardrisk.sources.span import extract_span
from wardrisk.training.rows import read_cohort
from wardrisk.training.validation import Validation
from wardrisk.ward.records import require_suitable, rows_for
from wardrisk.ward.stored import ModelMetadata, StoredModel

LEAST_CASES = 20
AUROC_MARGIN = 0.01
LOG_LOSS_MARGIN = 0.01  # as a share of the champion's log loss
SYNTHETIC = "It learned from synthetic data, and the champion from real records."
CALIBRATION = {"calibration_slope": (2 / 3, 1.5), "calibration_intercept": (-log(1.5), log(1.5))}


@dataclass
class Verdict:
    objections: list[str]
    findings: list[str] = field(default_factory=list)


def judge_challenger(
    challenger: StoredModel,
    champion: StoredModel | None,
    outputs: Outputs,
    split: str | None,
    ranking_only: bool = False,
) -> Verdict:
    """`split` is the hash of the workspace's split. If both models were trained on it, its validation rows serve.

    `ranking_only` is for the original of an adjusted model, whose own calibration no longer matters.
    """
    new = challenger.facts
    if champion is None or (champion.facts.synthetic and not new.synthetic):
        rival = "no champion" if champion is None else "only a synthetic champion"
        return Verdict(
            [] if ranking_only else _objections_to_metrics(new.metrics),
            [f"With {rival} to compare with, it was judged on its validation stays."],
        )
    if objections := _differences(new, champion.facts):
        return Verdict(objections)
    if split is None:
        return Verdict([f"There are no tables to compare the two on. Run `wardrisk prepare study={outputs.study}`."])
    same_split = all(facts.hashes["split"] == split and not facts.recalibrated for facts in (new, champion.facts))
    try:
        rows = [_predictions(model, [new, champion.facts], outputs, same_split) for model in (challenger, champion)]
    except Refused as refusal:
        return Verdict([f"The two cannot be compared on the current tables. {refusal}"])
    paired = rows[0].merge(rows[1][[*KEY, "risk"]], on=KEY, suffixes=("", "_champion"))
    return _compared(paired, challenger.model.threshold, ranking_only)


def judge_rollback(version: ModelMetadata, champion: ModelMetadata | None) -> Verdict:
    """A former champion has passed the gate already, but never takes the place of a model of real records."""
    is_step_down = champion is not None and version.synthetic and not champion.synthetic
    return Verdict([SYNTHETIC] * is_step_down, ["It is a rollback to a former champion."])


def judge_adjustment(adjusted: ModelMetadata, champion: ModelMetadata | None) -> Verdict:
    """A recalibration or a new threshold ranks patients as its original does, which is for the caller to judge."""
    objections = _objections_to_metrics(adjusted.metrics) + (_differences(adjusted, champion) if champion else [])
    return Verdict(objections, ["It is an adjusted model, and was judged on the figures in its card."])


def _objections_to_metrics(metrics: dict[str, float]) -> list[str]:
    objections = []
    if not metrics.get("auroc_low", 0) > 0.5:
        objections.append(f"Its AUROC of {metrics['auroc']:.3f} is not clearly better than chance.")
    for key, (low, high) in CALIBRATION.items():
        if metrics.get(f"{key}_high", high) < low or metrics.get(f"{key}_low", low) > high:
            objections.append(
                f"It is badly calibrated: its {key.replace('_', ' ')} is {metrics[key]:.2f} "
                f"({metrics[f'{key}_low']:.2f} to {metrics[f'{key}_high']:.2f}), "
                f"wholly outside {low:.2f} to {high:.2f}."
            )
    return objections


def _differences(new: ModelMetadata, old: ModelMetadata) -> list[str]:
    objections = []
    if new.synthetic and not old.synthetic:
        objections.append(SYNTHETIC)
    if outcome_of(new.study).defining_settings != outcome_of(old.study).defining_settings:
        objections.append("It has another outcome than the champion. Give it its own study.name.")
    if new.study.timing != old.study.timing:
        objections.append(
            f"It has another index time or horizon: {new.study.index_in_words}, against the champion's "
            f"{old.study.index_in_words}. Give it its own study.name."
        )
    return objections


def _predictions(stored: StoredModel, both: list[ModelMetadata], outputs: Outputs, same_split: bool) -> pd.DataFrame:
    """Rebuild a model's cohort and features from the current tables, for the stays that neither model has seen."""
    study = stored.facts.study
    with connect(outputs.spill) as db:
        provenance = open_tables(db, outputs.tables)
        require_suitable(stored, provenance)
        add_lookups(db, study.outcome, stored.vocabulary)
        cohort, _ = select_cohort(db, study, gaps=study_gaps(db, study, provenance, stored.tables))
        fair = both[0].unseen(cohort) & both[1].unseen(cohort)
        if same_split:
            fair = cohort.admission_id.isin(read_cohort(outputs, "validation").admission_id)
        elif provenance.calendar == "true":
            fair &= settled_by(cohort, study.split, extract_span(db)[1], outcome_of(study).wait(stored.facts.delays))
        rows = rows_for(db, provenance, stored, cohort[fair])
    return rows.cohort.assign(risk=stored.model.risk(rows.features))


def _compared(rows: pd.DataFrame, threshold: float, ranking_only: bool) -> Verdict:
    stays = one_row_per_stay(rows)
    if (cases := int(stays.outcome.sum())) < LEAST_CASES:
        return Verdict(
            [
                f"Under {LEAST_CASES} cases are left to compare on, in the {count(len(stays))} stays that began "
                "after both models' training data ended. Wait for more records, or set an earlier study.split.cut."
            ]
        )
    validation = Validation(rows, seed=0)
    challenger, champion = validation.judge(rows.risk), validation.judge(rows.risk_champion)
    new, old = ({"auroc": model.auroc(), "log_loss": model.rows.log_loss()} for model in (challenger, champion))
    gain, loss = new["auroc"] - old["auroc"], new["log_loss"] - old["log_loss"]
    findings = [
        f"Compared on {count(len(stays))} stays with {count(cases)} cases, which neither model learned from."
    ] + [
        f"{label} {new[key].value:.4f} against the champion's {old[key].value:.4f}: "
        f"{difference.value:+.4f} ({difference.low:+.4f} to {difference.high:+.4f})."
        for label, key, difference in (("AUROC", "auroc", gain), ("Log loss", "log_loss", loss))
    ]
    objections = [] if ranking_only else _objections_to_metrics(challenger.metrics(threshold))
    if gain.high < 0 and gain.value < -AUROC_MARGIN:
        objections.append("It is clearly worse than the champion by AUROC.")
    if not ranking_only and loss.low > 0 and loss.value > LOG_LOSS_MARGIN * old["log_loss"].value:
        objections.append("It is clearly worse than the champion by log loss.")
    return Verdict(objections, findings)
