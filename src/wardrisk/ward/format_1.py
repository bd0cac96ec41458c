"""Reads the metadata of a model that was stored in format 1, and hides its rare names before it is stored again."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from wardrisk.evaluation.masking import FEW
from wardrisk.features.variables import Variable
from wardrisk.training.risk_model import RiskModel
from wardrisk.training.summary import FitSummary, Robustness

WITHHELD = "rare variable "  # how the name that stands in for a rare variable's begins


def upgraded_metadata(content: dict[str, Any], model: RiskModel) -> dict[str, Any]:
    """Format 1 listed queries by their wording. Each belonged to a group, and all the groups were at version 1."""
    content = deepcopy(content)
    groups: dict[str, dict[str, Any]] = {}
    for query in content["features"].pop("yields"):
        empty = {"id": query["group"], "version": 1, "checksum": None, "variables": 0, "left_out": None}
        group = groups.setdefault(query["group"], empty)
        group["variables"] += query["variables"]
        group["left_out"] = group["left_out"] or query["left_out"]
    content["features"]["groups"] = list(groups.values())

    fit = content["training"]["models"][content["name"]]
    patients = _by_variable(fit.pop("patients"), model)
    fit["rare_variables"] = [v.name for v, counts in zip(model.variables, patients, strict=True) if counts.max() <= FEW]
    return content | {"trained_format": 1}


def with_typical_values(model: RiskModel, content: dict[str, Any]) -> RiskModel:
    """Format 1 had no typical patient, but its counts of training stays show the bin that holds each median."""
    reference = content["training"]["models"][content["name"]]["reference"]
    variables = [
        replace(variable, typical=_median(variable, stays)) if stays.sum() > reference["stays"] / 2 else variable
        for variable, stays in zip(model.variables, _by_variable(reference["levels"], model), strict=True)
    ]
    return replace(model, variables=variables)


def without_rare_names(model: RiskModel, fit: FitSummary, common: Collection[str]) -> tuple[RiskModel, FitSummary]:
    """Give a number in place of its name to each rare variable that is not now `common`. No patient then has it."""
    rare = sorted(set(fit.rare_variables) - set(common))
    if not rare:
        return model, replace(fit, rare_variables=[])
    numbered = {name: f"{WITHHELD}{number}" for number, name in enumerate(rare, 1)}
    model = replace(
        model,
        variables=[replace(variable, name=_renamed(variable.name, numbered)) for variable in model.variables],
        predictor=model.predictor.from_dict(_renamed(model.predictor.to_dict(), numbered)),
    )
    robustness = fit.robustness and Robustness(**_renamed(asdict(fit.robustness), numbered))
    return model, replace(fit, robustness=robustness, rare_variables=list(numbered.values()))


def _renamed(content: Any, new_names: Mapping[str, str]) -> Any:
    if isinstance(content, dict):
        return {_renamed(key, new_names): _renamed(value, new_names) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return type(content)(_renamed(value, new_names) for value in content)
    return new_names.get(content, content)


def _by_variable(counts: list[int], model: RiskModel) -> list[np.ndarray]:
    ends = np.cumsum([len(variable.levels) for variable in model.variables], dtype=int)
    return np.split(np.array(counts), ends)[:-1]


def _median(variable: Variable, stays: np.ndarray) -> float:
    """Return the lowest value of the median's bin or, for the first bin, a value below its upper edge."""
    if not variable.edges:
        return 1.0
    level = int(stays.cumsum().searchsorted(stays.sum() / 2))
    return variable.edges[level - 1] if level else min(0.0, variable.edges[0] - 1)
