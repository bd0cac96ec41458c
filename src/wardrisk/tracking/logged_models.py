"""A stored model as one of MLflow's logged models, with its metrics, its data sets and the code that serves it."""

import hashlib
import json
import re
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.pyfunc
import pandas as pd
from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModelOutput, Metric
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, DataType, Map, Schema

from wardrisk.imports import PACKAGE, installed_as, reached_from
from wardrisk.tracking import pyfunc
from wardrisk.tracking.store import Store
from wardrisk.ward.card import model_card
from wardrisk.ward.stored import StoredModel

# A map of doubles would refuse the 1 that JSON writers give for 1.0, so `Predictor` checks the values itself.
SIGNATURE = ModelSignature(Schema([ColSpec(Map(AnyType()), "features")]), Schema([ColSpec(DataType.double, "risk")]))
NOT_FOR_PREDICTION = {"matplotlib", "pgmpy", "pygraphviz"}  # imported only by functions that draw or export a network


def log_model(store: Store, run_id: str, stored: StoredModel) -> None:
    """Log the model as an output of its run, with the run's parameters, tags and metrics."""
    run, card = store.client.get_run(run_id), model_card(stored.facts)
    tags = {key: value for key, value in run.data.tags.items() if not key.startswith("mlflow.")}
    model = store.client.create_logged_model(
        store.experiment,
        re.sub(r"[/:.%\"']", "_", run.info.run_name),
        run_id,
        tags | {"mlflow.note.content": card[:5000]},
        run.data.params,
        "classifier",
    )
    with TemporaryDirectory() as scratch:
        store.client.log_model_artifacts(model.model_id, str(_saved(stored, Path(scratch), run_id, model.model_id)))
    store.client.log_text(run_id, card, "model_card.md")
    store.client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])

    training, validation = log_datasets(store, run_id, stored.facts.hashes)
    now, metrics = int(time.time() * 1000), []
    for key, value in run.data.metrics.items():
        rows = training if key.startswith("cv_") else validation
        metrics.append(Metric(key, value, now, 0, model.model_id, rows.name, rows.digest))
    store.client.log_batch(run_id, metrics)
    store.client.finalize_logged_model(model.model_id, "READY")


def log_datasets(store: Store, run_id: str, hashes: dict[str, str]) -> list[Dataset]:
    """Name a run's training and validation rows by DVC's hashes. Nothing of the rows themselves is logged."""
    digest = hashlib.sha256(json.dumps([hashes.get(name) for name in ("cohort", "split", "features")]).encode())
    source = json.dumps({"uri": f"data/{store.study}/features.parquet"})
    datasets = {
        part: Dataset(f"{store.study} {part}", digest.hexdigest()[:8], "local", source)
        for part in ("training", "validation")
    }
    inputs = [DatasetInput(dataset, [InputTag("mlflow.data.context", part)]) for part, dataset in datasets.items()]
    store.client.log_inputs(run_id, inputs)
    return list(datasets.values())


def _saved(stored: StoredModel, scratch: Path, run_id: str, model_id: str) -> Path:
    """Save the model with the files of wardrisk that it needs, since no package index holds wardrisk."""
    data, code, model = scratch / "wardrisk", scratch / "code" / "wardrisk", scratch / "model"
    stored.write(data)
    files, libraries = reached_from(pyfunc.__name__)
    for path in files:
        copy = code / path.relative_to(PACKAGE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    requirements = filter(None, map(installed_as, sorted({"mlflow", "pyarrow", *libraries} - NOT_FOR_PREDICTION)))
    mlflow.pyfunc.save_model(
        str(model),
        loader_module=pyfunc.__name__,
        data_path=str(data),
        code_paths=[str(code)],
        mlflow_model=Model(run_id=run_id, model_id=model_id),
        signature=SIGNATURE,
        input_example=pd.DataFrame({"features": [_made_up_row(stored)]}),
        pip_requirements=[f"{name}=={version}" for name, version in requirements],
    )
    return model


def _made_up_row(stored: StoredModel) -> dict[str, float]:
    names = [variable.name for variable in stored.model.variables]
    return {name: value for name, value in pyfunc.MADE_UP_ROW.items() if name in names} or {names[0]: 1.0}
