"""What a clinician needs first: which model, how good it is, and how many alerts it raises for the cases it catches."""

from math import isfinite

from wardrisk.evaluation.masking import LARGEST_HIDDEN, ROUNDED_TO, count, is_exact, is_hidden, share
from wardrisk.report.blocks import Banner, Block, Tiles
from wardrisk.report.formats import decimal, interval, listed, percent, plural, short_percent
from wardrisk.report.results import StudyResults

LARGE_GAP = 0.05  # between the AUROC over all daily predictions and that within a day of stay


def banners(results: StudyResults) -> list[Banner]:
    study = results.study
    warnings = {
        "Synthetic data.": results.provenance.synthetic
        and "These patients were simulated. The results say nothing about real ones.",
        "External validation.": results.external
        and f"{results.external.rstrip('.')}. The model and its threshold were trained elsewhere or "
        "earlier, and nothing was fitted here.",
        "Retrospective.": study.retrospective
        and "This study reads records that do not exist while the patient is in bed, so it cannot be used on a ward.",
        "Shuffled outcomes.": study.shuffle_outcomes
        and "This is a negative control: outcomes were dealt out at random, so every AUROC should be near 0.5.",
        "Caveat.": study.caveat,
        "Length of stay predicts the outcome here.": _time_warning(results),
        "Too few cases.": not results.enough_cases
        and f"Validation has {LARGEST_HIDDEN} or fewer stays with the outcome, or without it, so performance is not "
        "shown.",
    }
    absent = [] if results.external else [name for name in study.models if name not in results.training.models]
    notes = {
        "Variables.": " ".join(results.features.notices),
        "Models.": absent
        and f"The study left out {listed(absent)}, because too few patients have the variables needed.",
        "About the source.": " ".join(results.provenance.notes),
    }
    return [Banner(label, text) for label, text in warnings.items() if text] + [
        Banner(label, text, "note") for label, text in notes.items() if text
    ]


def _time_warning(results: StudyResults) -> str:
    if not results.validation.daily or not results.enough_cases:
        return ""
    same_day, all_rows = (results.best.estimates[key].value for key in ("auroc", "auroc_all_rows"))
    if not all_rows - same_day > LARGE_GAP:
        return ""
    return (
        f"AUROC is {decimal(all_rows, 2)} over all predictions but {decimal(same_day, 2)} within a day of stay. If "
        "records end soon after the outcome, or are cut short without it, then the figures for alerts, calibration and "
        "AUPRC flatter the model, and only the AUROC within a day of stay can be trusted."
    )


def blocks(results: StudyResults) -> list[Block]:
    if not results.enough_cases:
        return [_which_model(results)]
    return [_tiles(results), _which_model(results), _how_good(results), _alerts(results)]


def _tiles(results: StudyResults) -> Tiles:
    """Return the headline figures. One that is hidden or undefined gets no tile."""
    best, in_time = results.best, " in time" * results.validation.daily
    tiles = {
        "auroc": (lambda value: decimal(value, 2), f"AUROC of {best.name}"),
        "alert_rate": (percent, "of stays alerted"),
        "sensitivity": (lambda value: percent(value, 0), f"of cases caught{in_time}"),
        "number_needed_to_alert": (lambda value: decimal(value, 1), "stays alerted for each case caught"),
    }
    values = {key: best.estimates[key].value for key in tiles}
    return Tiles([(show(values[key]), label) for key, (show, label) in tiles.items() if isfinite(values[key])])


def _which_model(results: StudyResults) -> str:
    best = results.best
    chosen = "was chosen on training rows alone" if len(results.models) > 1 else "is the one judged here"
    variables = plural(best.fit.variables, "variable")
    return f"The model {best.name} ({best.fit.title}; {variables}) {chosen}. It gives {results.aim}."


def _how_good(results: StudyResults) -> str:
    best, auroc, is_case = results.best, results.best.estimates["auroc"], results.is_case
    non_case = "a non-case on the same day of stay" if results.validation.daily else "a non-case"
    text = (
        f"On {count(len(is_case))} stays that it had not seen, with {count(is_case.sum())} cases, it ranked a case "
        f"above {non_case} {percent(auroc.value, 0)} of the time. That is an AUROC of {interval(auroc)}, where 0.5 "
        "is chance."
    )
    if not auroc.low > 0.5:
        text += " It is not shown to be better than chance."
    others = {}
    if results.reference is not best:
        others[results.reference.name] = results.reference.estimates["auroc"]
    if results.validation.daily:
        others["its own first risk carried forward"] = best.carried_forward.auroc()
    for name, other in others.items():
        gain = auroc - other
        verdict = "better than" if gain.low > 0 else "worse than" if gain.high < 0 else "not clearly different from"
        text += f" It is {verdict} {name}, at {decimal(other.value)}."
    if results.ceiling:
        text += f" The simulator's true risks, which no model can know, reach {decimal(results.ceiling.auroc().value)}."
    return text


def _alerts(results: StudyResults) -> str:
    best, found = results.best, results.best.alerts

    def in_words(number: int) -> str:
        return f"{LARGEST_HIDDEN} or fewer" if is_hidden(number) else count(number)

    text = (
        f"It alerts at a risk of {short_percent(best.fit.threshold)} or more. It alerted on {in_words(found.alerts)} "
        f"stays, caught {in_words(found.tp)} of the cases and missed {in_words(found.fn)}."
    )
    if isfinite(ppv := best.estimates["ppv"].value):
        text += (
            f" Of the stays alerted, {percent(ppv)} went on to have the outcome, against "
            f"{share(found.tp + found.fn, found.rows)} of all stays."
        )
    return text if is_exact() else f"{text} Counts in this report are rounded to the nearest {ROUNDED_TO}."
