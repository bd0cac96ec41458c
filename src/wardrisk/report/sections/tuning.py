"""The models, and what tuning chose for them."""

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, StrMethodFormatter

from wardrisk.files import read_typed
from wardrisk.report.blocks import Block, Figure, Table
from wardrisk.report.charts import chart
from wardrisk.report.formats import decimal, fine
from wardrisk.report.results import JudgedModel, StudyResults
from wardrisk.training.summary import Trial

PARAMETERS = {"C": "C (larger means less shrinkage)", "ess": "Equivalent sample size"}


def blocks(results: StudyResults) -> list[Block]:
    rows = [
        [
            model.name + " (chosen)" * (model is results.best and len(results.models) > 1),
            model.fit.title,
            ", ".join(f"{name} = {value:.3g}" for name, value in model.fit.parameters.items()),
            fine(model.fit.cv_log_loss),
            decimal(model.fit.cv_auroc),
        ]
        for model in results.models
    ]
    where = "the rows that it was trained on" if results.external else "training rows"
    note = f"Cross-validated on {where}. The lowest log loss is chosen, among the models that can be stored as data."
    columns = ["Model", "What it is", "Tuned to", "Log loss", "AUROC"]
    trials = read_typed(results.outputs.tuning, dict[str, list[Trial]])
    curves = [
        _curve(model, trials[model.name])
        for model in results.models
        if trials.get(model.name) and len(model.fit.parameters) == 1
    ]
    return [Table("models", "The models in training", columns, rows, note, text_columns=3), *curves]


def _curve(model: JudgedModel, trials: list[Trial]) -> Figure:
    ((parameter, chosen),) = model.fit.parameters.items()
    losses = dict(sorted((trial.parameters[parameter], trial.metrics["cv_log_loss"]) for trial in trials))

    def draw(ax: Axes) -> None:
        ax.plot(list(losses), list(losses.values()), "o-", color=model.colour)
        ax.plot(chosen, losses[chosen], "o", color=model.colour, markersize=11, fillstyle="none")
        ax.set(xscale="log", xlabel=PARAMETERS.get(parameter, parameter), ylabel="Cross-validated log loss")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_locator(NullLocator())
        ax.ticklabel_format(axis="y", useOffset=False)
        ax.margins(y=0.12)

    at_edge = len(losses) > 1 and chosen in (min(losses), max(losses))
    note = "Lower is better, and the ring marks the value chosen"
    note += ": it ends the range tried, so a wider one might do better." if at_edge else "."
    title = "Effect of the equivalent sample size on" if parameter == "ess" else "Tuning of"
    return chart(f"tuning_{model.name}", f"{title} {model.name}", note, draw, (4.6, 2.6), margins=(0.85, 0.55))
