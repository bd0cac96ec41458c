"""The variables that move the chosen model's risks the most, in words."""

import numpy as np

from wardrisk.features.groups import describe
from wardrisk.features.long_form import read_features
from wardrisk.features.variables import States
from wardrisk.report.blocks import Block, Table
from wardrisk.report.formats import decimal
from wardrisk.report.results import StudyResults
from wardrisk.training.risk_model import RiskModel

RAISING, LOWERING = 10, 5
SAMPLE = 3000  # validation rows over which a network's effects are averaged


def blocks(results: StudyResults) -> list[Block]:
    best, model = results.best, results.best.stored
    if not model:
        return []
    effects, how = _mean_parts(results, model), "against a typical patient, averaged over stays"
    effects *= [v.name not in best.fit.rare_variables for v in model.variables for _ in v.levels]
    levels = [(v.name, "" if v.edges is None else f": {level}") for v in model.variables for level in v.levels]
    order = np.argsort(-effects, kind="stable")
    raising, lowering = order[effects[order] > 0][:RAISING], order[effects[order] < 0][::-1][:LOWERING]
    rows = []
    for heading, chosen in (("Raise the risk", raising), ("Lower the risk", lowering)):
        rows += [[heading]] if len(chosen) else []
        rows += [
            [describe(levels[n][0]) + levels[n][1], f"×\N{NO-BREAK SPACE}{decimal(np.exp(effects[n]), 2)}"]
            for n in chosen
        ]
    note = (
        f"Each multiplies the odds of the outcome by this much, {how}. Related variables share their weight, and none "
        "is shown to be a cause."
    )
    title = f"The strongest variables of {best.name}"
    return [Table("strongest_variables", title, ["Variable", "Odds"], rows, note)] if rows else []


def _mean_parts(results: StudyResults, model: RiskModel) -> np.ndarray:
    """For each level of each variable, the mean change in log odds among the rows that have it."""
    rows = results.validation.rows
    features = read_features(results.outputs.features, rows.iloc[:: -(-len(rows) // SAMPLE)])
    has = States.of(features, model.variables).indicators().toarray()
    variable = np.repeat(np.arange(len(model.variables)), [len(v.levels) for v in model.variables])
    return (model.parts(features).toarray()[:, variable] * has).sum(axis=0) / has.sum(axis=0).clip(min=1)
