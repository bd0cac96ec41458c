"""The models, and what tuning chose for them."""

import numpy as np
from matplotlib.axes import Axes

from wardrisk.files import read_typed
from wardrisk.report.blocks import Block, Figure, Table
from wardrisk.report.charts import chart, chart_grid
from wardrisk.report.formats import decimal, four_decimals, significant
from wardrisk.report.results import JudgedModel, StudyResults
from wardrisk.settings.model import VARIABLES
from wardrisk.training.summary import Trial

MOST_IN_A_ROW = 4
PARAMETERS = {
    "C": "C (larger means less shrinkage)",
    "ess": "Equivalent sample size",
    "variables": "Number of variables",
    "max_parents": "Most parents of a variable",
    "max_depth": "Depth of a tree",
    "n_estimators": "Rounds of boosting",
    "min_child_weight": "Least weight in a leaf",
    "colsample_bylevel": "Share of variables tried",
}


def blocks(results: StudyResults) -> list[Block]:
    rows = [
        [
            model.name + " (chosen)" * (model is results.best and len(results.models) > 1),
            model.fit.title,
            ", ".join(f"{name}={significant(value)}" for name, value in model.fit.parameters.items()),
            four_decimals(model.fit.cv_log_loss),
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
    if any(results.settings.models[model.name].carry_forward for model in results.models):
        note += " A carried-forward model is judged here on first predictions alone, so its figures do not compare."
    columns = ["Model", "What it is", "Tuned to", "Log loss", "AUROC"]
    trials = read_typed(results.outputs.tuning, dict[str, list[Trial]])
    tuned = sorted((model for model in results.models if trials.get(model.name)), key=lambda m: len(m.fit.parameters))
    charts = [_trials_chart(model, trials[model.name]) for model in tuned]
    return [Table("models", "The models in training", columns, rows, note, text_columns=3), *charts]


def _trials_chart(model: JudgedModel, trials: list[Trial]) -> Figure:
    parameters = list(model.fit.parameters)

    def draw(*panels: Axes) -> None:
        for ax, parameter in zip(panels, parameters, strict=True):
            _draw_trials(ax, model, parameter, trials)
        panels[0].set_ylabel("Cross-validated log loss")

    note = "Each dot is a trial, and lower is better. The ring marks the one chosen."
    if VARIABLES in parameters:
        note += " It has the fewest variables among those that do about as well as any."
    name, title = f"tuning_{model.name}", f"Tuning of {model.name}"
    if len(parameters) > MOST_IN_A_ROW:
        return chart_grid(name, title, note, draw, len(parameters))
    size = (4.6 if len(parameters) == 1 else 9.4, 2.5)
    return chart(name, title, note, draw, size, len(parameters), margins=(0.85, 0.55))


def _draw_trials(ax: Axes, model: JudgedModel, parameter: str, trials: list[Trial]) -> None:
    trials = sorted(trials, key=lambda trial: trial.parameters[parameter])
    values = np.array([trial.parameters[parameter] for trial in trials])
    losses = np.array([trial.metrics["cv_log_loss"] for trial in trials])
    chosen = np.array([trial.parameters == model.fit.parameters for trial in trials])
    # Logarithms on a plain axis look the same as a log axis, and are drawn in half the time.
    places = np.log(values)
    ax.plot(places, losses, "o-" if len(model.fit.parameters) == 1 else "o", color=model.colour)
    ax.plot(places[chosen], losses[chosen], "o", color=model.colour, markersize=11, fillstyle="none")
    ticks = np.unique([float(significant(value, 2)) for value in np.geomspace(values[0], values[-1], 3)])
    ticks = np.unique(ticks.round()) if (values % 1 == 0).all() else ticks
    ax.set_xticks(np.log(ticks), [significant(tick) for tick in ticks])
    ax.set_xlabel(PARAMETERS.get(parameter, parameter))
    ax.locator_params(axis="y", nbins=4)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.margins(0.1, 0.15)
