"""What happens when risks become alerts: at the stored threshold, and at the papers' own."""

from collections.abc import Iterator

import numpy as np

from wardrisk.evaluation.masking import MASKED, few, pair, share
from wardrisk.evaluation.thresholds import Confusion, confusion
from wardrisk.report.blocks import Block, Table
from wardrisk.report.formats import decimal, interval, percent
from wardrisk.report.results import Model, Results, can_show, cells

BRADEN_CUT = 13  # Kaewprag et al. (2017)
RATES = {"alert_rate": "Stays alerted", "sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV"}


def blocks(results: Results) -> list[Block]:
    return [_at_stored_threshold(results), _confusion_matrices(results), *_without_suspected(results)]


def paper_rules(results: Results, model: Model) -> Iterator[tuple[str, Confusion[int]]]:
    peak = model.judged.peak
    yield "95th percentile", confusion(results.y, peak >= np.percentile(model.risk, 95))
    yield "Risk ≥ 50%", confusion(results.y, peak >= 0.5)
    if list(model.patients) == ["braden:total"]:
        rows = results.validation.rows
        low = (results.feature_values("braden:total", rows) <= BRADEN_CUT).any(axis=1)
        yield (
            f"Braden total ≤ {BRADEN_CUT}",
            confusion(results.y, low.groupby(rows.admission_id, sort=False).any()),
        )


def confusion_row(found: Confusion[int]) -> list[str]:
    return [
        *pair(found.tp, found.fn),
        *pair(found.fp, found.tn),
        share(found.tp, found.fn),
        share(found.tn, found.fp),
        percent(found.ppv) if can_show(found) else MASKED,
    ]


def _at_stored_threshold(results: Results) -> Table:
    rows = []
    for model in results.models:
        rates = [interval(model.estimates[key], percent) for key in RATES]
        rates.append(interval(model.estimates["number_needed_to_alert"], lambda value: decimal(value, 1)))
        shown = rates if can_show(model.alerts) else [MASKED] * len(rates)
        rows.append([model.name, percent(model.fit.threshold), *shown])
    note = (
        f"Each threshold was set, before validation, to flag {results.study.alert_rate:.0%} of out-of-fold training "
        "predictions. The number needed to alert is the stays alerted for each case caught."
    )
    if results.external:
        note = note.replace("training predictions", "predictions where the model was trained")
    if results.study.daily:
        note += f" A stay is alerted if any of its predictions before the {results.event} reaches the threshold."
    columns = ["Model", "Threshold", *RATES.values(), "Number needed to alert"]
    return Table("alerts", "At the threshold stored with each model", columns, rows, note)


def _confusion_matrices(results: Results) -> Table:
    rows = []
    for model in results.models:
        rules = [("Stored threshold", model.alerts), *paper_rules(results, model)]
        rows += [[model.name], *([rule, *confusion_row(found)] for rule, found in rules)]
    columns = ["Alert rule", "Cases caught", "Cases missed", "False alerts", "Rightly not alerted"]
    note = (
        "The 95th percentile of the validation risks is the rule of Wiens et al.; a ward cannot know it in "
        "advance. A risk of 50% is that of Kaewprag et al., which a rare outcome seldom reaches."
    )
    return Table("confusion", "Confusion matrices", [*columns, "Sensitivity", "Specificity", "PPV"], rows, note)


def _without_suspected(results: Results) -> list[Block]:
    if not results.study.outcome.treatment:
        return []
    # Later treatment often follows the very illness that is to be predicted, so a stay's first prediction decides.
    kept, y = ~results.validation.stays.suspected.to_numpy(dtype=bool), results.y
    rows = []
    for model in results.models:
        rest = model.judged.stays.subset(kept)
        counts = [cells(confusion(y[stays], model.alerted[stays])) for stays in (kept, ~kept)]
        rates = rest.at_threshold(model.fit.threshold)
        shown = [MASKED if few(counts).any() else interval(rates[key], percent) for key in ("sensitivity", "ppv")]
        auroc = MASKED if few(y[kept].sum()) else interval(rest.auroc())
        rows.append([model.name, interval(model.estimates["auroc"]), auroc, *shown])
    left_out, _ = pair((~kept).sum(), kept.sum())
    note = (
        "Leaves out the stays that, at the first prediction, were already on enteral treatment or had a positive test "
        f"in the 56 days before: an alert tells clinicians nothing new there. Stays left out: {left_out}."
    )
    columns = ["Model", "AUROC, all stays", "AUROC without them", "Sensitivity", "PPV"]
    width = 3 if all(row[-1] == MASKED for row in rows) else len(columns)
    title = "Without the patients already suspected"
    return [Table("without_suspected", title, columns[:width], [row[:width] for row in rows], note)]
