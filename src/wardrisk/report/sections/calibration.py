"""Whether the risks can be taken at face value, and whether acting on them does more good than harm."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from wardrisk.evaluation.calibration import deciles
from wardrisk.evaluation.estimate import Estimate
from wardrisk.evaluation.masking import joined_bins, rate
from wardrisk.evaluation.thresholds import decision_curve
from wardrisk.report.blocks import Block, Collapsible, Figure, Table
from wardrisk.report.charts import GREY, as_percent, chart, plot_estimates
from wardrisk.report.formats import four_decimals, interval, percent, span, two_decimals
from wardrisk.report.results import JudgedModel, StudyResults
from wardrisk.training.validation import Judged

MEASURES = {
    "calibration_slope": ("Slope", two_decimals),
    "calibration_intercept": ("Intercept", two_decimals),
    "brier": ("Brier score", four_decimals),
    "log_loss": ("Log loss", four_decimals),
}


class RiskGroup(NamedTuple):
    deciles: str
    predicted: float
    observed: Estimate


def blocks(results: StudyResults) -> list[Block]:
    rows = [
        [model.name, *(interval(model.estimates[key], show) for key, (_, show) in MEASURES.items())]
        for model in results.models
    ]
    note = (
        "A slope of 1 and an intercept of 0 are perfect. A slope under 1 means that risks are too extreme, and an "
        "intercept over 0 that they are too low. For the Brier score and log loss, lower is better."
    )
    columns = ["Model", *(title for title, _ in MEASURES.values())]
    groups = {model.name: risk_groups(model.judged) for model in results.models}
    by_decile = [
        [name, group.deciles, percent(group.predicted), interval(group.observed, percent)]
        for name, found in groups.items()
        for group in found
    ]
    table = Table(
        "calibration_by_decile", "Calibration by decile", ["Model", "Deciles", "Predicted", "Observed"], by_decile
    )
    return [
        Table("calibration", "Risks against outcomes", columns, rows, note),
        _calibration_chart(results.models, groups),
        _decision_curves(results),
        Collapsible("The deciles as a table", [table]),
    ]


def risk_groups(judged: Judged) -> list[RiskGroup]:
    """Return the deciles of risk, each joined to its neighbours until it holds enough stays to be shown."""
    validation, decile = judged.validation, deciles(judged.risk)
    # A stay with many rows is still one patient, so it counts only in the decile of its last row.
    last = decile[np.append(validation.first_rows[1:], len(decile)) - 1]
    size, is_case = decile.max() + 1, validation.stay_is_case
    stays = np.column_stack([np.bincount(last[kind], minlength=size) for kind in (is_case, ~is_case)])
    groups = []
    for run in joined_bins(stays.clip(min=1)):  # a decile with no case is joined too, as it would have no interval
        among = (decile >= run.start) & (decile < run.stop)
        observed = validation.by_row.share(validation.row_is_case, among)
        groups.append(RiskGroup(span(run.start + 1, run.stop), judged.risk[among].mean(), observed))
    return groups


def _calibration_chart(models: list[JudgedModel], groups: dict[str, list[RiskGroup]]) -> Figure:
    def draw(ax: Axes) -> None:
        for model in models:
            predicted = [group.predicted for group in groups[model.name]]
            plot_estimates(ax, predicted, [group.observed for group in groups[model.name]], model.colour, model.name)
        top = max(ax.get_xlim()[1], ax.get_ylim()[1])
        ax.plot([0, top], [0, top], color=GREY, linewidth=0.8, linestyle=":")
        ax.set(xlabel="Mean predicted risk", ylabel="Observed share with the outcome", xlim=(0, top), ylim=(0, top))
        as_percent(ax.xaxis, ax.yaxis)
        ax.legend(loc="lower right")

    note = "Points on the dotted line are risks that came true. A decile with few cases is joined to its neighbour."
    return chart("calibration", "Calibration by decile of risk", note, draw)


def _decision_curves(results: StudyResults) -> Figure:
    is_case = results.validation.row_is_case
    prevalence = rate(is_case.sum(), len(is_case))
    top = min(0.9, max(6 * prevalence, 1.5 * results.best.fit.threshold))
    thresholds = np.linspace(0, top, 41)
    curves = [decision_curve(is_case, model.judged.risk, thresholds) for model in results.models]
    unit = "predictions" if results.validation.daily else "stays"

    def draw(ax: Axes) -> None:
        for model, curve in zip(results.models, curves, strict=True):
            # A hidden value is NaN, which breaks the line. The markers keep a value between two gaps visible.
            ax.plot(thresholds, 1000 * curve.model, "o-", markersize=1.7, color=model.colour, label=model.name)
        ax.plot(thresholds, 1000 * curves[0].everyone, "--", color=GREY, linewidth=1, label="alert on everyone")
        ax.axhline(0, color=GREY, linewidth=1, label="alert on nobody")
        ax.set(xlabel="Risk at which acting is worthwhile", ylabel=f"Net cases caught in 1,000 {unit}")
        lowest = np.nanmin([-0.12 * prevalence, *(value for curve in curves for value in curve.model)])
        ax.set(xlim=(0, top), ylim=(1100 * max(lowest, -prevalence), 1050 * prevalence))
        as_percent(ax.xaxis)
        ax.legend(loc="upper right")

    note = (
        "Pick the risk at which you would act. The highest line there does most good, net of false alerts, and a line "
        "below zero does harm. A line stops where its counts are hidden."
    )
    return chart("decision_curves", "Decision curves", note, draw)
