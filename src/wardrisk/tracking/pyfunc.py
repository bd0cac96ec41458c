"""A stored model as an MLflow pyfunc. Each row's `features` maps names to values, and the answer is its `risk`."""

from collections.abc import Mapping
from difflib import get_close_matches
from math import isfinite
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from wardrisk.features.groups import all_groups, group_of
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.files import read_json
from wardrisk.training.risk_model import RiskModel

MADE_UP_ROW = {"age:years": 81.0, "braden:total": 12.0, "curated:age_70": 1.0, "sex:female": 1.0}


class Predictor:
    """An absent feature counts as not recorded, so a row that cannot be read would get a low risk. It is refused."""

    def __init__(self, model: RiskModel, groups: list[str]) -> None:
        self.model = model
        self.groups = [group for group in all_groups().values() if group.id in groups]
        self.variables = {variable.name for variable in model.variables}

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        rows, known = list(model_input["features"]), set(self.variables)
        for number, row in enumerate(rows, 1):
            if mistake := self._mistake_in(row, known):
                raise MlflowException.invalid_parameter_value(f"Row {number} {mistake}")
        return pd.DataFrame({"risk": self.model.risk(FeatureMatrix.from_rows(rows))}, index=model_input.index)

    def _mistake_in(self, row: Any, known: set[str]) -> str | None:
        """Describe the first mistake in a row. Names that pass are added to `known`, so that each is checked once."""
        if not isinstance(row, Mapping) or not row:
            return 'is empty. Give the features that the patient has, as in {"age:years": 81}.'
        for name, value in row.items():
            if name not in known and not (isinstance(name, str) and group_of(name, self.groups)):
                guess = get_close_matches(str(name).lower(), self.variables, 1, cutoff=0.5)
                hint = f"Did you mean {guess[0]!r}?" if guess else "The study's features.parquet has their names."
                return f"has the name {name!r}, which none of the study's feature groups could produce. {hint}"
            known.add(name)
            if isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value):
                return (
                    f"has a value for {name!r} that is not a number. "
                    "Give 1 for an indicator that holds, and leave out whatever was not recorded."
                )
        return None


def _load_pyfunc(path: str) -> Predictor:
    """MLflow calls this by name."""
    return Predictor(RiskModel.read(Path(path, "model.json")), read_json(Path(path, "facts.json"))["study"]["features"])
