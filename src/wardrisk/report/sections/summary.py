"""What a clinician needs first: which model, how good, and how many alerts for how many cases caught."""

from wardrisk.evaluation.masking import FEW, MASKED
from wardrisk.report.blocks import Banner, Block, Tiles
from wardrisk.report.formats import decimal, interval, listed, percent
from wardrisk.report.results import Results, can_show


def banners(results: Results) -> list[Banner]:
    study = results.study
    warnings = {
        "Synthetic data.": results.provenance.synthetic
        and "These patients were simulated. The results say nothing about real ones.",
        "External validation.": results.external
        and f"{results.external.rstrip('.')}. The model and its threshold were trained elsewhere or "
        "earlier; nothing was fitted here.",
        "Retrospective.": study.retrospective
        and "This study reads records that do not exist while the patient is in bed, so it cannot be used on a ward.",
        "Shuffled outcomes.": study.shuffle_outcomes
        and "This is a negative control: outcomes were dealt out at random, so every AUROC should be near 0.5.",
        "Caveat.": study.caveat,
        "Too few cases.": not results.enough_cases
        and f"Validation has {FEW} or fewer stays with the outcome, or without it, so performance is not shown.",
    }
    absent = [] if results.external else [name for name in study.models if name not in results.training.models]
    notes = {
        "Variables.": " ".join(results.features.notices),
        "Models.": absent and f"Left out {listed(absent)}: no training row has the variables needed.",
        "About the source.": " ".join(results.provenance.notes),
    }
    return [Banner(label, text) for label, text in warnings.items() if text] + [
        Banner(label, text, "note") for label, text in notes.items() if text
    ]


def blocks(results: Results) -> list[Block]:
    if not results.enough_cases:
        return [_which(results)]
    return [_tiles(results), _which(results), _how_good(results), _alerts(results)]


def _tiles(results: Results) -> Tiles:
    best, shown = results.best, can_show(results.best.alerts)
    rates = {
        "of stays alerted": percent(best.alerts.alert_rate, 1),
        "of cases caught": percent(best.alerts.sensitivity, 0),
        "alerts for each case caught": decimal(best.alerts.number_needed_to_alert, 1),
    }
    auroc = (decimal(best.estimates["auroc"].value, 2), f"AUROC of {best.name}")
    return Tiles([auroc, *((value if shown else MASKED, label) for label, value in rates.items())])


def _which(results: Results) -> str:
    best = results.best
    chosen = "was chosen on training rows alone" if len(results.models) > 1 else "is the one judged here"
    variables = f"{best.fit.variables:,} variable{'s' * (best.fit.variables != 1)}"
    return f"The model {best.name} ({best.fit.title}; {variables}) {chosen}. It gives {results.aim}."


def _how_good(results: Results) -> str:
    best, auroc = results.best, results.best.estimates["auroc"]
    text = (
        f"On {len(results.y):,} stays that it had not seen, with {results.y.sum():,} cases, it ranked a case above a "
        f"non-case {percent(auroc.value, 0)} of the time: an AUROC of {interval(auroc)}, where 0.5 is chance."
    )
    if not auroc.low > 0.5:
        text += " It is not shown to be better than chance."
    if results.reference is not best:
        other = results.reference.estimates["auroc"]
        gain = auroc - other
        verdict = "better than" if gain.low > 0 else "worse than" if gain.high < 0 else "not clearly different from"
        text += f" That is {verdict} {results.reference.name}, at {decimal(other.value)}."
    if results.ceiling:
        text += (
            " The simulator's true risks, which no model can know, reach "
            f"{decimal(results.ceiling.stays.auroc().value)}."
        )
    return text


def _alerts(results: Results) -> str:
    best, found = results.best, results.best.alerts
    rule = f"It alerts at a risk of {percent(best.fit.threshold)} or more."
    if not can_show(found):
        return f"{rule} So few stays fell on one side of that threshold that the counts are masked."
    if not found.tp:
        return f"{rule} It alerted on {found.fp:,} stays and caught none of the cases."
    return (
        f"{rule} It alerted on {found.tp + found.fp:,} stays, caught {found.tp:,} of the cases and "
        f"missed {found.fn:,}. "
        f"Of the stays alerted, {percent(found.ppv)} had the outcome, against {percent(results.y.mean())} of all stays."
    )
