"""Finds the MLflow database: the one that MLFLOW_TRACKING_URI names, or SQLite in the workspace."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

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


def _sqlite(path: Path) -> str:
    return f"sqlite:///{quote(str(path))}" if {"?", "%"} & set(str(path)) else f"sqlite:///{path}"


def _create(path: Path, artifacts: str) -> None:
    """Make the database elsewhere and rename it, since one killed half made cannot be opened."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(path) as scratch:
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
