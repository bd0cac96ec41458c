"""Finds the MLflow database: the one that MLFLOW_TRACKING_URI names, or SQLite in the workspace.

This is the only module that goes beyond MLflow's public calls: it reads and updates the tables of the workspace's own
database. tests/tracking/test_registry.py fails if an upgrade of MLflow changes them.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlparse

from filelock import FileLock

from wardrisk.files import replacing

# MLflow stores absolute locations, so a moved or copied workspace would go on using the original's artifacts.
LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
# The study's own experiment, or else the one that was last logged to.
EXPERIMENT = """
    SELECT experiment_id FROM experiments JOIN runs USING (experiment_id) WHERE experiments.lifecycle_stage = 'active'
    ORDER BY experiments.name = ? DESC, runs.start_time DESC LIMIT 1
"""
RUNS = """
    SELECT runs.name, tags.value, runs.status
    FROM runs JOIN experiments USING (experiment_id) JOIN tags USING (run_uuid)
    WHERE experiments.name = ? AND tags.key = 'fingerprint' AND runs.lifecycle_stage = 'active'
"""
CHAMPION = """
    SELECT version, runs.run_uuid, runs.artifact_uri, logged_models.artifact_location
    FROM registered_model_aliases JOIN model_versions USING (name, version)
    JOIN runs ON runs.run_uuid = model_versions.run_id AND runs.status = 'FINISHED'
    JOIN tags ON tags.run_uuid = runs.run_uuid AND tags.key = 'stored' AND tags.value = 'true'
    JOIN logged_models ON logged_models.source_run_id = runs.run_uuid AND logged_models.lifecycle_stage = 'active'
    WHERE registered_model_aliases.name = ? AND alias = ?
"""


class ModelFiles(NamedTuple):
    version: int
    run_id: str
    run: Path  # the folder of the run's artifacts
    model: Path  # the folder of the logged model


def tracking_uri(folder: Path) -> tuple[str, str | None]:
    """Return the database's address and, if it is the workspace's own, that of its artifacts."""
    path, named = folder.resolve() / "mlflow.db", os.environ.get("MLFLOW_TRACKING_URI", "")
    if named and not (named.startswith("sqlite:///") and Path(named.removeprefix("sqlite:///")).resolve() == path):
        return named, None
    artifacts = (path.parent / "artifacts").as_uri()
    with FileLock(folder / "mlflow.lock"):
        if not path.exists():
            _create(path, artifacts)
        _relocate(path, artifacts)
    return _sqlite(path), artifacts


def holds_runs(folder: Path, study: str, runs: set[tuple[str, str]]) -> bool:
    """Whether the workspace's own database has finished runs with these names and fingerprints, and none unfinished."""
    found = _from_own_database(folder, RUNS, study)
    finished = {(name, fingerprint) for name, fingerprint, status in found if status == "FINISHED"}
    return runs <= finished and all(status != "RUNNING" for _, _, status in found)


def champion_files(folder: Path, study: str, alias: str) -> ModelFiles | None:
    """Find a sound champion in the workspace's own store. Any other case is for MLflow to find or explain."""
    for version, run_id, *addresses in _from_own_database(folder, CHAMPION, study, alias):
        run, model = (Path(unquote(urlparse(address).path)) for address in addresses)
        if run.is_dir() and model.is_dir():
            return ModelFiles(version, run_id, run, model)
    return None


def experiment_id(folder: Path, study: str) -> int | None:
    """Find a study's experiment in the workspace's own database, without the second that importing MLflow takes."""
    with closing(sqlite3.connect(folder / "mlflow.db", timeout=60)) as db:
        found = db.execute(EXPERIMENT, [study]).fetchone()
    return found[0] if found else None


@contextmanager
def flushing_once_if_new(path: Path) -> Iterator[None]:
    """Wait for the disk once, at the end, and not after each of hundreds of writes.

    That is safe against a kill but not a power cut, so it is only for a new database, which holds nothing to lose.
    """
    from sqlalchemy import Engine, event

    def skip_flushes(connection: object, _record: object) -> None:
        if isinstance(connection, sqlite3.Connection):
            file = connection.execute("PRAGMA database_list").fetchone()[2]
            if is_new and Path(file) == path.resolve():
                connection.execute("PRAGMA synchronous = OFF")

    is_new = not path.exists()
    event.listen(Engine, "connect", skip_flushes)
    try:
        yield
    finally:
        event.remove(Engine, "connect", skip_flushes)
        if is_new and path.exists():
            with path.open("rb") as made:
                os.fsync(made.fileno())


def _from_own_database(folder: Path, query: str, *parameters: str) -> list[tuple]:
    """Return a query's rows, or none if the workspace has no database of its own in use."""
    if not (folder / "mlflow.db").exists() or tracking_uri(folder)[1] is None:
        return []
    with closing(sqlite3.connect(folder / "mlflow.db", timeout=60)) as db:
        return db.execute(query, parameters).fetchall()


def _sqlite(path: Path) -> str:
    return f"sqlite:///{quote(str(path))}" if {"?", "%"} & set(str(path)) else f"sqlite:///{path}"


def _create(path: Path, artifacts: str) -> None:
    """Make the database elsewhere and rename it, since one killed half made cannot be opened."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore  # the public client would make ./mlruns

    with replacing(path) as scratch, flushing_once_if_new(scratch):
        SqlAlchemyStore(_sqlite(scratch), artifacts).engine.dispose()


def _relocate(path: Path, artifacts: str) -> None:
    with closing(sqlite3.connect(path, timeout=60)) as db, db:
        (default,) = db.execute("SELECT artifact_location FROM experiments WHERE experiment_id = 0").fetchone()
        if (old := default.removesuffix("/0")) != artifacts:
            for table, column in LOCATIONS:
                db.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old) + 1) = :old || '/'",
                    {"old": old, "new": artifacts},
                )
