"""Whether the risks can be taken at face value, and whether acting on them does more good than harm."""

import numpy as np
from matplotlib.axes import Axes

from wardrisk.evaluation.calibration import deciles
from wardrisk.evaluation.masking import runs
from wardrisk.evaluation.thresholds import confusions, decision_curve
from wardrisk.report.blocks import Block, Figure, Fold, Table
from wardrisk.report.charts import GREY, as_percent, chart
from wardrisk.report.formats import coarse, fine, interval, percent
from wardrisk.report.results import Model, Results

MEASURES = {
    "calibration_slope": ("Slope", coarse),
    "calibration_intercept": ("Intercept", coarse),
    "brier": ("Brier score", fine),
    "log_loss": ("Log loss", fine),
}


def blocks(results: Results) -> list[Block]:
    rows = [
        [model.name, *(interval(model.estimates[key], show) for key, (_, show) in MEASURES.items())]
        for model in results.models
    ]
    note = (
        "A slope of 1 and an intercept of 0 are perfect. A slope under 1 means that risks are too extreme, and an "
        "intercept over 0 that they are too low. For the Brier score and log loss, lower is better."
    )
    columns = ["Model", *(title for title, _ in MEASURES.values())]
    return [
        Table("calibration", "Risks against outcomes", columns, rows, note),
        *_by_decile(results),
    ]


def decile_runs(results: Results, model: Model) -> list[tuple[slice, np.ndarray]]:
    """Runs of neighbouring deciles with no small count, each with its rows."""
    rows, decile = results.validation.rows, deciles(model.risk)
    y, last = rows.outcome.to_numpy(dtype=bool), ~rows.admission_id.duplicated(keep="last").to_numpy()

    def stays(kind: np.ndarray) -> np.ndarray:
        """A stay with many rows is still one patient, so it counts in the decile of its last alone."""
        size = decile.max() + 1
        return np.maximum(np.bincount(decile[kind & last], minlength=size), np.isin(range(size), decile[kind]))

    counts = [stays(y), stays(~y)]
    return [(run, (decile >= run.start) & (decile < run.stop)) for run in runs(np.column_stack(counts))]


def _by_decile(results: Results) -> list[Block]:
    points = {
        model.name: [
            (run, model.risk[rows].mean(), model.judged.rows.subset(rows).at_threshold(-1)["ppv"])
            for run, rows in decile_runs(results, model)
        ]
        for model in results.models
    }

    def draw(ax: Axes) -> None:
        for model in results.models:
            _, predicted, observed = zip(*points[model.name], strict=True)
            low, high = [e.low for e in observed], [e.high for e in observed]
            ax.vlines(predicted, low, high, color=model.colour, alpha=0.45, linewidth=1.2)
            ax.plot(predicted, [e.value for e in observed], "o-", color=model.colour, label=model.name, linewidth=1.2)
        top = max(ax.get_xlim()[1], ax.get_ylim()[1])
        ax.plot([0, top], [0, top], color=GREY, linewidth=0.8, linestyle=":")
        ax.set(xlabel="Mean predicted risk", ylabel="Observed share with the outcome", xlim=(0, top), ylim=(0, top))
        as_percent(ax.xaxis, ax.yaxis)
        ax.legend(loc="lower right")

    rows = [
        [name, f"{run.start + 1}" + f" to {run.stop}" * (run.stop > run.start + 1), percent(risk), interval(e, percent)]
        for name, found in points.items()
        for run, risk, e in found
    ]
    note = "Points on the dotted line are risks that came true; a decile with few cases is joined to its neighbour."
    table = Table("calibration_by_decile", "Calibration by decile", ["Model", "Deciles", "Predicted", "Observed"], rows)
    return [
        chart("calibration", "Calibration by decile of risk", note, draw),
        _decision_curves(results),
        Fold("The deciles as a table", [table]),
    ]


def spaced_thresholds(y: np.ndarray, risk: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Those of the rising thresholds that leave no small count below, between or above them."""
    at = confusions(y, risk, [*thresholds, np.inf])
    return thresholds[[run.stop - 1 for run in runs(np.diff([at.tn, at.fn], prepend=0).T)[:-1]]]


def _decision_curves(results: Results) -> Figure:
    y = results.y
    top = min(0.9, max(6 * y.mean(), 1.5 * results.best.fit.threshold))
    grid = np.linspace(0, top, 41)

    def draw(ax: Axes) -> None:
        for model in results.models:
            curve = decision_curve(y, model.judged.peak, spaced_thresholds(y, model.judged.peak, grid))
            ax.plot(curve.thresholds, 1000 * curve.model, color=model.colour, label=model.name)
        everyone = decision_curve(y, results.best.judged.peak, grid).everyone
        ax.plot(grid, 1000 * everyone, color=GREY, linewidth=1, linestyle="--", label="alert on everyone")
        ax.axhline(0, color=GREY, linewidth=1, label="alert on nobody")
        ax.set(xlabel="Risk at which acting is worthwhile", ylabel="Net cases caught in 1,000 stays")
        ax.set(xlim=(0, top), ylim=(-120 * y.mean(), 1050 * y.mean()))
        as_percent(ax.xaxis)
        ax.legend(loc="upper right")

    note = (
        "Pick the risk at which you would act: the highest line there does most good, net of false "
        "alerts; a line ends where cases run short."
    )
    return chart("decision_curves", "Decision curves", note, draw)
