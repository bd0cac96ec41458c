"""A stored model as an MLflow pyfunc: rows whose `features` map names to values in, `risk` out."""

from pathlib import Path
from typing import Any

import pandas as pd

from wardrisk.features.matrix import FeatureMatrix
from wardrisk.training.risk_model import RiskModel

MADE_UP_ROW = {"age:years": 81.0, "braden:total": 12.0, "curated:age_70": 1.0, "sex:female": 1.0}


class Predictor:
    def __init__(self, model: RiskModel) -> None:
        self.model = model

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        risk = self.model.risk(FeatureMatrix.from_rows(model_input["features"]))
        return pd.DataFrame({"risk": risk}, index=model_input.index)


def _load_pyfunc(path: str) -> Predictor:
    """MLflow calls this by name."""
    return Predictor(RiskModel.read(Path(path, "model.json")))
