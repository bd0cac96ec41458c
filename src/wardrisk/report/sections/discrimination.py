"""How well the models rank: AUROC by risk period, ROC curves, and the differences between models."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import ndtr, ndtri

from wardrisk.evaluation.masking import FEW, MASKED, few, runs
from wardrisk.evaluation.thresholds import confusions, grouped_nri
from wardrisk.report.blocks import Block, Figure, Table
from wardrisk.report.charts import GREY, INK, as_percent, chart
from wardrisk.report.formats import fine, interval, percent
from wardrisk.report.results import Model, Results, cells
from wardrisk.settings.duration import duration
from wardrisk.training.validation import Judged

SPECIFICITIES = (0.8, 0.9, 0.95)
FALSE_RATES = np.linspace(0, 1, 121) ** 2
MOST_DAYS = 7
MOST_FOR_ALL_PAIRS = 4
TRUTH = "true risks (ceiling)"


def blocks(results: Results) -> list[Block]:
    everyone = np.ones(len(results.y), dtype=bool)
    found: list[Block] = [_auroc_table(results), _roc_chart(results, "roc", "ROC curves", everyone)]
    if periods := risk_periods(results)[1:]:
        hours, later = periods[0]
        found.append(_roc_chart(results, "roc_later", f"ROC curves, risk period over {hours:g} h", later))
        found.append(_risk_period_chart(results))
    if len(results.models) > 1:
        found += [_reclassification_chart(results), _differences(results)]
    return [*found, _matched_specificity(results)]


def risk_periods(results: Results) -> list[tuple[float, np.ndarray]]:
    """Hours from the anchor, a day apart, each with the stays whose outcome or discharge came later."""
    stays, hour = results.validation.stays, pd.Timedelta(hours=1)
    first = duration(results.study.predict_at) / hour
    after_index = ((stays.outcome_time.fillna(stays.discharge_time) - stays.index_time) / hour).to_numpy()
    periods = [(first, np.ones(len(stays), dtype=bool))]
    for day in range(1, MOST_DAYS if results.dated_outcomes else 0):
        later = after_index > 24 * day
        if min(results.y[later].sum(), (~results.y[later]).sum()) > FEW:
            periods.append((first + 24 * day, later))
    return periods


def roc_points(y: np.ndarray, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positives inside the ROC curve, at thresholds so far apart that no step is a small count."""
    thresholds = np.unique(np.quantile(risk, 1 - np.linspace(0, 1, 101) ** 2, method="lower"))[::-1]
    at = confusions(y, risk, thresholds)
    ends = [run.stop - 1 for run in runs(np.diff([at.fp, at.tp], prepend=0).T)]
    inside = [end for end in ends if min(at.fp[end], at.tp[end], at.fn[end], at.tn[end]) > 0]
    return at.fp[inside], at.tp[inside]


def smoothed(false_rates: np.ndarray, true_rates: np.ndarray) -> np.ndarray:
    """A curve through ROC points, at `FALSE_RATES`. It is straight on normal scales: chords would understate it."""
    x, y = ndtri(false_rates), ndtri(np.clip(true_rates, 1e-4, 1 - 1e-4))
    grid = ndtri(FALSE_RATES)
    return ndtr(grid + np.interp(grid, x, y - x))


def _auroc_table(results: Results) -> Table:
    periods = risk_periods(results)[:2]
    headings = [f"AUROC, risk period over {hours:g} h" for hours, _ in periods] if len(periods) > 1 else ["AUROC"]

    def row(name: str, variables: str, judged: Judged) -> list[str]:
        aurocs = [interval(judged.stays.subset(stays).auroc()) for _, stays in periods]
        return [name, variables, *aurocs, interval(judged.stays.auprc())]

    rows = [row(model.name, f"{model.fit.variables:,}", model.judged) for model in results.models]
    rows += [row(TRUTH, "", results.ceiling)] if results.ceiling else []
    note = (
        "Brackets hold 95% intervals, from resampling patients. "
        f"By chance, AUROC would be 0.5 and AUPRC {results.y.mean():.3f}."
    )
    if len(periods) > 1:
        start = "ICU admission" if results.study.anchor == "icu" else "admission"
        note += f" The risk period runs from {start} to the {results.event} or discharge."
    if results.study.daily:
        note += " Each stay counts once, at its highest risk, so a long stay has more chances to rank high."
    return Table("auroc", "Ranking of validation stays", ["Model", "Variables", *headings, "AUPRC"], rows, note)


def _roc_chart(results: Results, name: str, title: str, stays: np.ndarray) -> Block:
    y = results.y[stays]

    def rates(judged: Judged) -> tuple[np.ndarray, np.ndarray]:
        fp, tp = roc_points(y, judged.peak[stays])
        return fp / (~y).sum(), tp / y.sum()

    curves = [(model, *rates(model.judged)) for model in results.models]
    if not any(len(false) for _, false, _ in curves):
        return f"{title}: too few cases to draw."

    def draw(ax: Axes) -> None:
        ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":", label="chance")
        for model, false, true in curves:
            if len(false):
                band = model.judged.stays.subset(stays).roc(false)
                low, high = smoothed(false, band.low), smoothed(false, band.high)
                ax.fill_between(FALSE_RATES, low, high, color=model.colour, alpha=0.13, linewidth=0)
                ax.plot(FALSE_RATES, smoothed(false, true), color=model.colour, label=model.name)
        if results.ceiling and len((truth := rates(results.ceiling))[0]):
            ax.plot(FALSE_RATES, smoothed(*truth), color=INK, linewidth=1, linestyle="--", label=TRUTH)
        ax.set(xlabel="Non-cases alerted (1 − specificity)", ylabel="Cases caught (sensitivity)")
        ax.set(xlim=(0, 1), ylim=(0, 1.01))
        as_percent(ax.xaxis, ax.yaxis)
        ax.legend(loc="lower right")

    note = (
        "The nearer the top left, the better; bands are 95% intervals, and curves are smoothed between "
        f"points over {FEW} cases apart."
    )
    return chart(name, title, note, draw)


def _risk_period_chart(results: Results) -> Figure:
    hours, subsets = zip(*risk_periods(results), strict=True)

    def draw(ax: Axes) -> None:
        shifts = (np.arange(len(results.models)) - (len(results.models) - 1) / 2) * 9 / len(results.models)
        for model, shift in zip(results.models, shifts, strict=True):
            found = [model.judged.stays.subset(stays).auroc() for stays in subsets]
            x = np.array(hours) + shift
            ax.vlines(x, [e.low for e in found], [e.high for e in found], color=model.colour, alpha=0.45, linewidth=1.2)
            ax.plot(x, [e.value for e in found], "o-", color=model.colour, label=model.name)
        low, high = ax.get_ylim()
        ax.set(xlabel="Risk period longer than (hours)", ylabel="AUROC", xticks=hours)
        ax.set_ylim(low - 0.15 * (high - low), high)
        ax.legend(loc="lower left", ncols=3, columnspacing=0.8, handletextpad=0.4)

    note = (
        "Further right, only stays that ran longer without the outcome are left: a level line means the "
        "model sees far ahead."
    )
    return chart("auroc_by_risk_period", "AUROC against risk period", note, draw)


def _reclassification_chart(results: Results) -> Block:
    reference, y = results.reference, results.y
    percentiles = np.arange(50, 100)

    def can_draw(model: Model) -> np.ndarray:
        at = confusions(y, model.judged.peak, np.percentile(model.judged.peak, percentiles))
        return np.asarray(~few(cells(at)).any(axis=0))

    def curve(model: Model) -> np.ndarray:
        """Means over five percentiles, since from one to the next it moves by a case or two."""
        nri = grouped_nri(y, model.judged.peak, reference.judged.peak, percentiles)
        return np.where(can_draw(model) & can_draw(reference), nri.total, np.nan).reshape(-1, 5).mean(axis=1)

    curves = [(model, curve(model)) for model in results.models if model is not reference]
    if all(np.isnan(values).all() for _, values in curves):
        return "Validation has too few cases to chart reclassification."

    def draw(ax: Axes) -> None:
        ax.axhline(0, color=GREY, linewidth=0.8)
        for model, values in curves:
            ax.plot(percentiles[2::5], values, "o-", color=model.colour, label=model.name)
        ax.set(xlabel="Percentile of risk from which stays are alerted", ylabel="Net reclassification improvement")
        ax.set_xlim(50, 100)
        as_percent(ax.yaxis)
        ax.legend()

    note = (
        f"Above zero, a model sorts more stays correctly than {reference.name} when both alert on equally many; each "
        "point is the mean of five percentiles."
    )
    return chart("reclassification", f"Reclassification, against {reference.name}", note, draw)


def _differences(results: Results) -> Table:
    ranked = sorted(results.models, key=lambda model: (model is not results.best, model.fit.cv_log_loss))
    pairs = [(a, b) for a, b in combinations(ranked, 2) if a is results.best or len(ranked) <= MOST_FOR_ALL_PAIRS]
    rows = []
    for a, b in pairs:
        auroc, auprc, loss = (a.estimates[key] - b.estimates[key] for key in ("auroc", "auprc", "log_loss"))
        verdict = a.name if auroc.low > 0 else b.name if auroc.high < 0 else "unclear"
        rows.append([f"{a.name} minus {b.name}", verdict, interval(auroc), interval(auprc), interval(loss, fine)])
    note = "Both models are judged on the same resamples. An interval that holds zero leaves the difference open."
    columns = ["Difference", "Ranks better", "AUROC", "AUPRC", "Log loss (lower is better)"]
    return Table("paired_differences", "Paired differences", columns, rows, note, text_columns=2)


def _matched_specificity(results: Results) -> Table:
    cases, non_cases = results.y.sum(), (~results.y).sum()

    def cell(model: Model, specificity: float) -> str:
        found = model.judged.stays.sensitivity_at_specificity(specificity)
        counts = np.round([cases * found.value, cases * (1 - found.value), non_cases * (1 - specificity)])
        return MASKED if few(counts).any() else interval(found, percent)

    rows = [[model.name, *(cell(model, level) for level in SPECIFICITIES)] for model in results.models]
    columns = ["Model", *(f"Specificity {level:.0%}" for level in SPECIFICITIES)]
    note = "The share of cases caught for equally many false alerts: a fair comparison, which a fixed threshold is not."
    return Table("matched_specificity", "Sensitivity at matched specificity", columns, rows, note)
