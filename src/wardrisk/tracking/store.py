"""A study's MLflow experiment: finding runs, and logging each one whole or marking it as interrupted."""

import hashlib
import logging
import os
import platform
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import mlflow
import yaml
from dulwich.errors import NotGitRepository
from dulwich.repo import Repo
from mlflow.entities import Metric, Param, Run

from wardrisk.errors import InputError
from wardrisk.tracking.lineage import CONFIG, Lineage
from wardrisk.tracking.mlflow_database import tracking_uri

PARENT = "mlflow.parentRunId"


class Store:
    def __init__(self, folder: Path, study: str) -> None:
        logging.getLogger("mlflow").setLevel(logging.ERROR)
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")  # MLflow's own 7 take four minutes to give up
        self.uri, self._artifacts = tracking_uri(folder)
        self.study = study
        named = os.environ.get("MLFLOW_TRACKING_URI")
        mlflow.set_tracking_uri(self.uri)  # `runs:/` and `models:/` addresses are resolved through the global one
        if not named:  # that call exports it, and a notebook's next workspace would then log to this one
            os.environ.pop("MLFLOW_TRACKING_URI", None)
        self.client = mlflow.MlflowClient(self.uri)
        self._workspace = hashlib.sha256(f"{platform.node()}:{folder.resolve()}".encode()).hexdigest()[:12]

    @cached_property
    def experiment(self) -> str:
        found = self.client.get_experiment_by_name(self.study)
        if found is None:
            location = self._artifacts and f"{self._artifacts}/{self.study}"
            return self.client.create_experiment(
                self.study, location, {"mlflow.experimentKind": "custom_model_development"}
            )
        if found.lifecycle_stage != "active":
            raise InputError(
                f"The MLflow experiment {self.study} was deleted. Restore it with `mlflow experiments restore "
                f"--experiment-id {found.experiment_id}`, or choose another study.name."
            )
        return found.experiment_id

    def finished(self, kind: str, fingerprint: str) -> dict[str, Run]:
        """Return the finished runs of one kind that have this fingerprint, by name. Of two with one name, the older."""
        runs = self._search(f"tags.kind = '{kind}' AND tags.fingerprint = '{fingerprint}' AND status = 'FINISHED'")
        return {run.info.run_name: run for run in runs}

    def mark_interrupted_runs(self) -> None:
        """Mark this workspace's unfinished runs as killed. Call it holding the workspace, so that none is alive."""
        # Every run in the workspace's own store is its own, even if the workspace has been moved.
        mine = "LIKE '%'" if self._artifacts else f"= '{self._workspace}'"
        for run in self._search(f"tags.workspace {mine} AND status = 'RUNNING'"):
            self._abandon(run.info.run_id, "KILLED")

    @contextmanager
    def run(
        self,
        name: str,
        kind: str,
        lineage: Lineage,
        parameters: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float] | None = None,
        tags: Mapping[str, str] | None = None,
        parent: str | None = None,
    ) -> Iterator[str]:
        """Log a run and yield its ID for artifacts and children. It is finished only if the block ends well."""
        labels = {"kind": kind, "workspace": self._workspace, **self._origin, **lineage.tags, **(tags or {})}
        run = self.client.create_run(self.experiment, run_name=name, tags=labels | ({PARENT: parent} if parent else {}))
        run_id, now = run.info.run_id, int(time.time() * 1000)
        try:
            values = {**(parameters or {}), **({"seed": lineage.config["seed"]} if parent else lineage.parameters)}
            self.client.log_batch(
                run_id,
                metrics=[Metric(key, value, now, 0) for key, value in (metrics or {}).items()],
                params=[Param(re.sub(r"[^\w. /-]", "_", key), str(value)[:6000]) for key, value in values.items()],
            )
            self.client.log_text(run_id, yaml.safe_dump(lineage.config, allow_unicode=True, sort_keys=False), CONFIG)
            yield run_id
        except BaseException as error:
            self._abandon(run_id, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise
        self.client.set_terminated(run_id)

    @cached_property
    def _origin(self) -> dict[str, str]:
        """The git commit, and the name of the DVC experiment if this is one."""
        tags = {"mlflow.source.name": "wardrisk", "mlflow.source.type": "LOCAL"}
        if name := os.environ.get("DVC_EXP_NAME"):
            tags["dvc.experiment"] = name
        with suppress(NotGitRepository, KeyError), Repo.discover(".") as repository:  # a new one has no commit
            tags["mlflow.source.git.commit"] = repository.head().decode()
        return tags

    def _abandon(self, run_id: str, status: str) -> None:
        """End a run, and delete its finished children and its model, which its next attempt logs again."""
        for model in self.client.search_logged_models([self.experiment], f"source_run_id = '{run_id}'"):
            self.client.delete_logged_model(model.model_id)
        for child in self._search(f"tags.`{PARENT}` = '{run_id}' AND status = 'FINISHED'"):
            self.client.delete_run(child.info.run_id)
        self.client.set_terminated(run_id, status)

    def _search(self, condition: str) -> list[Run]:
        return self.client.search_runs([self.experiment], condition, max_results=20_000)
