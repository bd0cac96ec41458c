"""What the models learned: their strongest variables, and the risk against each strong measurement."""

import textwrap
from math import exp

import numpy as np
from matplotlib.axes import Axes

from wardrisk.features.groups import describe
from wardrisk.report.blocks import Block, Collapsible, Figure, Table
from wardrisk.report.charts import as_percent, chart_grid
from wardrisk.report.effects import Effect
from wardrisk.report.formats import times
from wardrisk.report.results import StudyResults

MOST_VARIABLES = 15
MOST_MEASUREMENTS = 6


def blocks(results: StudyResults) -> list[Block]:
    strongest = {name: effects.strongest(MOST_VARIABLES) for name, effects in results.effects.items()}
    if not (chosen := strongest.pop(results.best.name, [])):
        return []
    others = [_table(f"strongest_variables_{name}", name, found) for name, found in strongest.items() if found]
    return [
        _table("strongest_variables", results.best.name, chosen),
        *_risk_curves(results),
        *([Collapsible("The strongest variables of the other models", others)] if others else []),
    ]


def _table(name: str, model: str, effects: list[Effect]) -> Table:
    rows = [[describe(effect.variable), effect.comparison, times(exp(effect.log_odds))] for effect in effects]
    note = (
        "The variables that move the most patients' risks the furthest come first. The last column says how the "
        "model's odds differ between the two groups through that variable alone, counting all summaries of one "
        "measurement together. Related variables share their weight, and none is shown to be a cause."
    )
    return Table(name, f"The strongest variables of {model}", ["Variable", "Comparison", "Odds"], rows, note, 2)


def _risk_curves(results: StudyResults) -> list[Figure]:
    sample, chosen = results.sample, results.effects[results.best.name]
    numbers = chosen.strongest_numbers(among=2 * MOST_VARIABLES)[: 2 * MOST_MEASUREMENTS]
    bands = {name: found for name in numbers if len(found := sample.bands(name)) > 2}
    shown = list(bands)[:MOST_MEASUREMENTS]
    if not shown:
        return []
    models = [model for model in results.models if model.name in results.effects]

    def draw(*panels: Axes) -> None:
        lines, highest = {}, 0.0
        for ax, name in zip(panels, shown, strict=True):
            values = sample.values(name)
            middles = [np.median(values[band]) for band in bands[name]]
            for model in models:
                if results.effects[model.name].uses(name):
                    risks = results.effects[model.name].risks(name, bands[name])
                    highest = max(highest, risks.max()) if model is results.best else highest
                    width = 2.2 if model is results.best else 1.1
                    (lines[model.name],) = ax.plot(middles, risks, "o-", color=model.colour, lw=width, ms=width + 1.5)
            if sample.is_enough(unrecorded := np.isnan(values)):
                (risk,) = chosen.risks(name, [unrecorded])
                lines["if not recorded"] = ax.axhline(risk, color=results.best.colour, linewidth=1, linestyle=":")
            ax.set_xlabel(textwrap.fill(describe(name), 38, max_lines=2, placeholder="…"))
            ax.locator_params(axis="x", nbins=5, integer=all(middle % 1 == 0 for middle in middles))
        for ax in panels:  # they share the chosen model's scale, unless another model needs more room
            ax.set_ylim(0, 1.05 * max(highest, ax.get_ylim()[1]))
            as_percent(ax.yaxis)
        panels[0].set_ylabel("Risk")
        panels[0].figure.legend(list(lines.values()), list(lines), loc="upper center", ncols=len(lines))

    note = (
        "Each line is a typical patient's risk, moved by what this measurement adds among the patients with such a "
        "value. Each point stands for a band of patients, at their median value. A model that does not use a "
        "measurement has no line there."
    )
    return [chart_grid("risk_against_measurements", "Risk against each strong measurement", note, draw, len(shown))]
