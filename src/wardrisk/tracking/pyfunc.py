"""A stored model as an MLflow pyfunc: rows whose `features` map names to values in, `risk` out."""

import shutil
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pandas as pd

from wardrisk.features.matrix import FeatureMatrix
from wardrisk.training.risk_model import RiskModel

if TYPE_CHECKING:
    from wardrisk.tracking.store import Store
    from wardrisk.ward.stored import StoredModel

PACKAGE = Path(__file__).parents[1]
DATA = "model/data/wardrisk"  # within a run's artifacts
REQUIREMENTS = ("mlflow", "numba", "numpy", "pandas", "pyarrow", "pydantic", "scipy")
BUNDLED = ("__init__.py", "errors.py", "files.py", "evaluation", "features", "models", "tracking", "training")
MADE_UP_ROW = {"features": {"age:years": 81.0, "braden:total": 12.0, "curated:age_70": 1.0, "sex:female": 1.0}}


class Predictor:
    def __init__(self, model: RiskModel) -> None:
        self.model = model

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        risk = self.model.risk(FeatureMatrix.from_rows(model_input["features"]))
        return pd.DataFrame({"risk": risk}, index=model_input.index)


def _load_pyfunc(path: str) -> Predictor:
    """MLflow calls this by name."""
    return Predictor(RiskModel.read(Path(path, "model.json")))


def log_model(store: "Store", run_id: str, stored: "StoredModel") -> None:
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, DataType, Map, Schema

    from wardrisk.ward.card import model_card

    with TemporaryDirectory() as scratch:
        data, code, model = Path(scratch, "wardrisk"), Path(scratch, "code", "wardrisk"), Path(scratch, "model")
        stored.write(data)
        code.mkdir(parents=True)
        for name in BUNDLED:
            if name.endswith(".py"):
                shutil.copy(PACKAGE / name, code)
            else:
                shutil.copytree(PACKAGE / name, code / name, ignore=shutil.ignore_patterns("__pycache__"))
        mlflow.pyfunc.save_model(
            str(model),
            loader_module=__name__,
            data_path=str(data),
            code_paths=[str(code)],
            # A map of doubles would refuse the 1 that JSON writers give for 1.0, and is checked a value at a time.
            signature=ModelSignature(
                Schema([ColSpec(Map(AnyType()), "features")]), Schema([ColSpec(DataType.double, "risk")])
            ),
            input_example=pd.DataFrame([MADE_UP_ROW]),
            pip_requirements=[f"{name}=={version(name)}" for name in REQUIREMENTS],
        )
        store.client.log_artifacts(run_id, str(model), "model")
    store.client.log_text(run_id, model_card(stored.facts), "model_card.md")
