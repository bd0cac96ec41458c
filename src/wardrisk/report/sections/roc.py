"""ROC curves through rounded counts: of all stays, of those with a longer risk period, and the paper's close-up."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from wardrisk.evaluation.masking import ROUNDED_TO, is_exact
from wardrisk.evaluation.thresholds import confusions
from wardrisk.report.blocks import Block
from wardrisk.report.charts import GREY, INK, as_percent, chart
from wardrisk.report.results import StudyResults
from wardrisk.training.validation import Judged

TRUTH = "true risks (ceiling)"
MOST_POINTS = 80
CLOSE_UP = (0.05, 0.25)  # the false-positive rates in Figure 3A(iii) of Wiens et al. (2014)


class Curve(NamedTuple):
    """The points of a ROC curve and of its 95% band. A point that rests on a hidden count is NaN."""

    false_rates: np.ndarray
    true_rates: np.ndarray
    low: np.ndarray
    high: np.ndarray


def roc_curve(judged: Judged, among: np.ndarray) -> Curve:
    """Compute a point at every fifth case's risk, where rounding moves the curve least.

    A model with only a few different risks, such as the Braden total, gets a point at each of them.
    """
    is_case, risk = judged.validation.stay_is_case[among], judged.peak[among]
    thresholds = np.unique(risk)
    if len(thresholds) > MOST_POINTS:
        fewest = 1 if is_exact() else ROUNDED_TO
        step = fewest * -(-is_case.sum() // (fewest * MOST_POINTS))
        # The last case is left out, because the point at which all are caught would show that one patient's rank.
        thresholds = np.unique(np.sort(risk[is_case])[:0:-1][step - 1 :: step])
    at = confusions(is_case, risk, thresholds[::-1])
    shown = at.rounded_rates()
    band = judged.stays.subset(among).roc(1 - at.specificity).moved_to(shown["sensitivity"])
    return Curve(1 - shown["specificity"], shown["sensitivity"], band.low, band.high)


def roc_charts(results: StudyResults, name: str, title: str, among: np.ndarray, close_up: bool) -> list[Block]:
    curves = [roc_curve(model.judged, among) for model in results.models]
    if all(np.isnan(curve.false_rates + curve.true_rates).all() for curve in curves):
        return [f"{title}: there are too few cases to draw them."]
    truth = roc_curve(results.ceiling, among) if results.ceiling else None

    def draw_whole(ax: Axes) -> None:
        ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":", label="chance")
        for model, curve in zip(results.models, curves, strict=True):
            ax.fill_between(curve.false_rates, curve.low, curve.high, color=model.colour, alpha=0.13, linewidth=0)
            ax.plot(curve.false_rates, curve.true_rates, "o-", markersize=2.2, color=model.colour, label=model.name)
        if truth:
            ax.plot(truth.false_rates, truth.true_rates, "--", color=INK, linewidth=1, label=TRUTH)
        ax.set(xlabel="Non-cases alerted (1 − specificity)", ylabel="Cases caught (sensitivity)")
        ax.set(xlim=(0, 1), ylim=(0, 1.01))
        as_percent(ax.xaxis, ax.yaxis)
        ax.legend(loc="lower right")

    def draw_close_up(ax: Axes) -> None:
        draw_whole(ax)
        ax.set_xlim(*CLOSE_UP)
        ax.legend(loc="lower right", ncols=2, columnspacing=0.8, fontsize=8.5)

    note = (
        "The nearer a curve is to the top left, the better. Bands are 95% intervals. A curve leaves out its ends, "
        "where counts are hidden."
    )
    if results.validation.daily:
        note += " A case counts as caught if it was alerted in time, and a non-case as alerted if it ever was."
    charts: list[Block] = [chart(name, title, note, draw_whole)]
    if close_up:
        note = "This is the part of the same curves where 5% to 25% of non-cases are alerted, as a ward might choose."
        charts.append(chart("roc_zoomed", f"{title}: close-up", note, draw_close_up))
    return charts
