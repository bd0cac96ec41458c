"""What happens when risks become alerts: at the stored threshold, and at the papers' own."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from wardrisk.evaluation.masking import HIDDEN_RATE, count, is_hidden
from wardrisk.evaluation.thresholds import Confusion
from wardrisk.features.groups.braden import BRADEN_CUT
from wardrisk.report.blocks import Block, Collapsible, Table
from wardrisk.report.formats import UNDEFINED, decimal, interval, percent, short_percent
from wardrisk.report.results import JudgedModel, StudyResults

RATES = {"alert_rate": "Stays alerted", "sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV"}


def blocks(results: StudyResults) -> list[Block]:
    matrices = Collapsible("Confusion matrices, also at the papers' thresholds", [_confusion_matrices(results)])
    return [_at_stored_threshold(results), matrices, *_without_suspected(results)]


def paper_rules(results: StudyResults, model: JudgedModel) -> Iterator[tuple[str, Confusion[int]]]:
    yield "95th percentile", model.judged.alerts(float(np.percentile(model.judged.risk, 95)))
    yield "Risk ≥ 50%", model.judged.alerts(0.5)
    if model.stored and [variable.name for variable in model.stored.variables] == ["braden:total"]:
        low = (results.feature_values("braden:total", results.validation.rows) <= BRADEN_CUT).any(axis=1)
        yield f"Braden total ≤ {BRADEN_CUT}", results.validation.judge(low).alerts(1)


def rate_of(found: Confusion[int], name: str, digits: int = 1) -> str:
    """Return one of a confusion matrix's rates as text, from its rounded counts."""
    value = found.rounded_rates()[name]
    return UNDEFINED if isnan(getattr(found, name)) else HIDDEN_RATE if isnan(value) else percent(value, digits)


def _at_stored_threshold(results: StudyResults) -> Table:
    rows = [
        [
            model.name,
            short_percent(model.fit.threshold),
            *(interval(model.estimates[key], percent) for key in RATES),
            interval(model.estimates["number_needed_to_alert"], lambda value: decimal(value, 1)),
        ]
        for model in results.models
    ]
    where = "predictions where the model was trained" if results.external else "out-of-fold training predictions"
    note = (
        f"Each threshold was set before validation, on {where}. The study aims to flag "
        f"{short_percent(results.study.alert_rate)} of predictions. The number needed to alert is the number of stays "
        "alerted for each case caught."
    )
    if results.validation.daily:
        note += f" A stay is alerted if any of its predictions is. {results.in_time_means}"
    columns = ["Model", "Threshold", *RATES.values(), "Number needed to alert"]
    return Table("alerts", "At the threshold stored with each model", columns, rows, note)


def _confusion_matrices(results: StudyResults) -> Table:
    rows = []
    for model in results.models:
        rows.append([model.name])
        for rule, found in [("Stored threshold", model.alerts), *paper_rules(results, model)]:
            counts = map(count, (found.tp, found.fn, found.fp, found.tn))
            rows.append([rule, *counts, *(rate_of(found, name) for name in ("sensitivity", "specificity", "ppv"))])
    columns = ["Alert rule", "Cases caught", "Cases missed", "Non-cases alerted", "Non-cases not alerted"]
    note = (
        "Wiens et al. alert from the 95th percentile of the validation risks, which a ward cannot know in advance. "
        "Kaewprag et al. alert from a risk of 50%, which a rare outcome seldom reaches."
    )
    return Table("confusion", "Confusion matrices", [*columns, "Sensitivity", "Specificity", "PPV"], rows, note)


def _without_suspected(results: StudyResults) -> list[Block]:
    # Later treatment often follows the very illness that is to be predicted, so a stay's first prediction decides.
    suspected = results.validation.stays.suspected.to_numpy(dtype=bool)
    if not suspected.any():
        return []
    too_few = is_hidden(results.is_case[~suspected].sum())
    rows = []
    for model in results.models:
        rates = model.judged.alert_rates(model.fit.threshold, among=~suspected)
        rows.append(
            [
                model.name,
                interval(model.estimates["auroc"]),
                HIDDEN_RATE if too_few else interval(model.judged.auroc(among=~suspected)),
                *(interval(rates[key], percent) for key in ("sensitivity", "ppv")),
            ]
        )
    note = (
        f"This leaves out the {count(suspected.sum())} stays in which, at the first prediction, the patient was "
        "already being treated for the outcome or had lately had it. An alert tells their clinicians nothing new."
    )
    columns = ["Model", "AUROC, all stays", "AUROC without them", "Sensitivity", "PPV"]
    return [Table("without_suspected", "Without the patients already suspected", columns, rows, note)]
