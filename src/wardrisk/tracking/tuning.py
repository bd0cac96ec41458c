"""Optuna's search for one parameter, in batches that are stored as they finish, so that a stopped search resumes."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import optuna
import sqlalchemy

from wardrisk.files import replacing
from wardrisk.settings.model import Range, Tuning
from wardrisk.terminal import progress
from wardrisk.training.summary import Trial

Objective = Callable[[list[dict[str, float]]], list[dict[str, float]]]


def open_storage(folder: Path) -> optuna.storages.RDBStorage:
    """Open the database that WARDRISK_OPTUNA_STORAGE names, or else one in `folder`."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    if url := os.environ.get("WARDRISK_OPTUNA_STORAGE"):
        return optuna.storages.RDBStorage(_in_own_schema(url))
    path = folder / "optuna.db"
    if not path.exists():
        with replacing(path) as scratch:
            optuna.storages.RDBStorage(f"sqlite:///{scratch}").engine.dispose()
    return optuna.storages.RDBStorage(f"sqlite:///{path}")


def search(
    storage: optuna.storages.BaseStorage, name: str, objective: Objective, space: Range, tuning: Tuning, seed: int
) -> list[Trial]:
    """Minimise cross-validated log loss. `name` must change whenever the objective's results would."""
    stored = optuna.create_study(storage=storage, study_name=name, load_if_exists=True)
    done = {trial.user_attrs["order"]: trial for trial in stored.get_trials(states=[optuna.trial.TrialState.COMPLETE])}
    distributions: dict = {space.parameter: optuna.distributions.FloatDistribution(space.low, space.high, log=True)}
    finished: list[optuna.trial.FrozenTrial] = []
    for batch in progress(range(tuning.batches), f"Tuning {space.parameter} for {name.split('/')[1]}"):
        # A batch's proposals depend on the seed and the earlier batches alone, never on where a search was stopped.
        sampler = optuna.samplers.TPESampler(seed=(seed + batch) % 2**32, n_startup_trials=1, constant_liar=True)
        study = optuna.create_study(sampler=sampler)
        study.add_trials(finished)
        if not batch:
            for value in np.geomspace(space.low, space.high, 2 * tuning.batch_size + 1)[1::2]:
                study.enqueue_trial({space.parameter: float(value.clip(space.low, space.high))})
        asked = [study.ask(distributions) for _ in range(tuning.batch_size)]
        if not all(trial.number in done for trial in asked):
            for trial, metrics in zip(asked, objective([trial.params for trial in asked]), strict=True):
                trial.set_user_attr("order", trial.number)
                trial.set_user_attr("metrics", metrics)
                told = study.tell(trial, metrics["cv_log_loss"])
                if done.setdefault(trial.number, told) is told:
                    stored.add_trial(told)
        finished += [done[trial.number] for trial in asked]
    return [Trial(dict(trial.params), trial.user_attrs["metrics"]) for trial in finished]


def _in_own_schema(url: str) -> str:
    """Keep Optuna's tables apart in PostgreSQL: it and MLflow each own a table named `alembic_version`."""
    address = sqlalchemy.make_url(url)
    if address.get_backend_name() != "postgresql":
        return url
    with sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.execute(sqlalchemy.text("CREATE SCHEMA IF NOT EXISTS optuna"))
    return address.update_query_dict({"options": "-csearch_path=optuna"}).render_as_string(hide_password=False)
