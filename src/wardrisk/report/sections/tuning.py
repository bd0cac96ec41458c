"""The models, and what tuning chose for them."""

import numpy as np
from matplotlib.axes import Axes

from wardrisk.files import read_typed
from wardrisk.report.blocks import Block, Figure, Table
from wardrisk.report.charts import chart_grid
from wardrisk.report.formats import decimal, fine, significant
from wardrisk.report.results import JudgedModel, StudyResults
from wardrisk.training.summary import Trial

PARAMETERS = {
    "C": "C (larger means less shrinkage)",
    "ess": "Equivalent sample size",
    "variables": "Number of variables",
    "max_parents": "Most parents of a variable",
    "max_depth": "Depth of a tree",
    "n_estimators": "Rounds of boosting",
    "min_child_weight": "Least weight in a leaf",
    "colsample_bylevel": "Share of variables tried at a split",
}


def blocks(results: StudyResults) -> list[Block]:
    rows = [
        [
            model.name + " (chosen)" * (model is results.best and len(results.models) > 1),
            model.fit.title,
            ", ".join(f"{name}={significant(value)}" for name, value in model.fit.parameters.items()),
            fine(model.fit.cv_log_loss),
            decimal(model.fit.cv_auroc),
        ]
        for model in results.models
    ]
    where = "the rows that it was trained on" if results.external else "training rows"
    note = (
        f"These figures are cross-validated on {where}. The model with the lowest log loss is chosen, among those that "
        "can be stored as data."
    )
    if results.validation.daily:
        note += " This AUROC takes all rows together, so it is not comparable with the headline."
    columns = ["Model", "What it is", "Tuned to", "Log loss", "AUROC"]
    return [Table("models", "The models in training", columns, rows, note, text_columns=3), *_trials_chart(results)]


def _trials_chart(results: StudyResults) -> list[Figure]:
    trials = read_typed(results.outputs.tuning, dict[str, list[Trial]])
    tuned = [(model, name) for model in results.models if trials.get(model.name) for name in model.fit.parameters]

    def draw(*panels: Axes) -> None:
        for ax, (model, parameter) in zip(panels, tuned, strict=True):
            _draw_trials(ax, model, parameter, trials[model.name])
        panels[0].set_ylabel("Cross-validated log loss")

    note = (
        "Each dot is a trial, and lower is better. The ring marks the trial that was chosen. If it lies at the end of "
        "a range, a wider range might do better. Where the number of variables is tuned, the fewest that do as well "
        "as any are chosen."
    )
    return [chart_grid("tuning", "What tuning tried", note, draw, len(tuned))] if tuned else []


def _draw_trials(ax: Axes, model: JudgedModel, parameter: str, trials: list[Trial]) -> None:
    trials = sorted(trials, key=lambda trial: trial.parameters[parameter])
    values = np.array([trial.parameters[parameter] for trial in trials])
    losses = np.array([trial.metrics["cv_log_loss"] for trial in trials])
    chosen = np.array([trial.parameters == model.fit.parameters for trial in trials])
    # Logarithms on a plain axis look the same as a log axis, and are drawn in half the time.
    places = np.log(values)
    ax.plot(places, losses, "o-" if len(model.fit.parameters) == 1 else "o", color=model.colour)
    ax.plot(places[chosen], losses[chosen], "o", color=model.colour, markersize=11, fillstyle="none")
    ticks = np.unique([float(significant(value, 2)) for value in np.geomspace(values[0], values[-1], 4)])
    ticks = np.unique(ticks.round()) if (values % 1 == 0).all() else ticks
    ax.set_xticks(np.log(ticks), [significant(tick) for tick in ticks])
    ax.set(title=model.name, xlabel=PARAMETERS.get(parameter, parameter))
    ax.locator_params(axis="y", nbins=4)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.margins(0.1, 0.15)
