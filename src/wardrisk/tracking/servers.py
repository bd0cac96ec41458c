"""MLflow's own servers, on loopback. Each takes the place of this process."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from wardrisk.tracking.mlflow_database import experiment_id, tracking_uri

HOST = "127.0.0.1"


def address_of_runs(store: Path, study: str, port: int) -> str:
    """Return the address of the study's runs. Without `workflowType`, MLflow opens its pages for language models."""
    experiment = experiment_id(store, study) if tracking_uri(store)[1] else None
    page = "experiments" if experiment is None else f"experiments/{experiment}/runs"
    return f"http://{HOST}:{port}/#/{page}?workflowType=machine_learning"


def start_ui(store: Path, port: int) -> NoReturn:
    uri, artifacts = tracking_uri(store)
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # its job runner takes 2 GB and most of the start-up
    os.environ["MLFLOW_ENABLE_AI_GATEWAY"] = "false"
    root = ["--default-artifact-root", artifacts, "--no-serve-artifacts"] if artifacts else []
    _mlflow("server", "--backend-store-uri", uri, *root, "--workers", "1", port=port)


def serve_model(uri: str, name: str, version: str, port: int) -> NoReturn:
    os.environ["MLFLOW_TRACKING_URI"] = uri
    _mlflow("models", "serve", "--model-uri", f"models:/{name}/{version}", "--env-manager", "local", port=port)


def _mlflow(*words: str, port: int) -> NoReturn:
    sys.stdout.flush()
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", *words, "--host", HOST, "--port", str(port)])
