"""Optuna's search for a model's parameters, in batches that are stored as they finish, so that it can resume."""

import os
import sqlite3
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import optuna
import sqlalchemy

from wardrisk.files import replacing
from wardrisk.settings.model import Range
from wardrisk.terminal import progress
from wardrisk.training.summary import Parameters, Trial

Objective = Callable[[list[Parameters]], list[Trial]]
GOLDEN_RATIO = (1 + 5**0.5) / 2


def open_storage(folder: Path) -> optuna.storages.RDBStorage:
    """Open the database that WARDRISK_OPTUNA_STORAGE names, or else one in `folder`."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    if url := os.environ.get("WARDRISK_OPTUNA_STORAGE"):
        return optuna.storages.RDBStorage(_in_own_schema(url))
    path = folder / "optuna.db"
    if not path.exists():
        with replacing(path) as scratch:
            _sqlite_storage(scratch).engine.dispose()
    return _sqlite_storage(path)


def search(
    storage: optuna.storages.BaseStorage,
    name: str,
    objective: Objective,
    ranges: list[Range],
    batches: int,
    batch_size: int,
    seed: int,
) -> list[Trial]:
    """Minimise cross-validated log loss. `name` must change whenever the objective's results would."""
    stored = optuna.create_study(storage=storage, study_name=name, load_if_exists=True)
    done = {trial.user_attrs["order"]: trial for trial in stored.get_trials(states=[optuna.trial.TrialState.COMPLETE])}
    distributions = {span.parameter: _distribution(span) for span in ranges}
    finished: list[optuna.trial.FrozenTrial] = []
    for batch in progress(range(batches), f"Tuning {name.split('/')[1]}"):
        # A batch's proposals depend on the seed and the earlier batches alone, never on where a search was stopped.
        sampler = optuna.samplers.TPESampler(seed=(seed + batch) % 2**32, n_startup_trials=1, constant_liar=True)
        study = optuna.create_study(sampler=sampler)
        study.add_trials(finished)
        for parameters in [] if batch else spread_evenly(ranges, batch_size):
            study.enqueue_trial(parameters)
        asked = [study.ask(distributions) for _ in range(batch_size)]
        if not all(trial.number in done for trial in asked):
            for trial, result in zip(asked, objective([trial.params for trial in asked]), strict=True):
                for key, value in {"order": trial.number, **asdict(result)}.items():
                    trial.set_user_attr(key, value)
                told = study.tell(trial, result.metrics["cv_log_loss"])
                if done.setdefault(trial.number, told) is told:
                    stored.add_trial(told)
        finished += [done[trial.number] for trial in asked]
    return [Trial(trial.user_attrs["parameters"], trial.user_attrs["metrics"]) for trial in finished]


def spread_evenly(ranges: list[Range], n_trials: int) -> list[Parameters]:
    """Cut each range into equal steps on the log scale, and try the middle of each step once: a Latin hypercube.

    >>> spread_evenly([Range("variables", 5, 25), Range("depth", 2, 7, whole=True)], 3)
    [{'variables': 6, 'depth': 2}, {'variables': 11, 'depth': 6}, {'variables': 19, 'depth': 3}]
    """
    trials: list[Parameters] = [{} for _ in range(n_trials)]
    for number, span in enumerate(ranges):
        margin = 0.5 if span.whole else 0  # so that the end values get their share
        middles = np.geomspace(span.low - margin, span.high + margin, 2 * n_trials + 1)[1::2].clip(span.low, span.high)
        # The first parameter rises with the trials. Each other one goes round at a pace of its own.
        order = np.argsort(np.argsort(np.arange(n_trials) * number * GOLDEN_RATIO % 1, kind="stable"))
        for trial, value in zip(trials, middles[order].tolist(), strict=True):
            trial[span.parameter] = round(value) if span.whole else value
    return trials


def _sqlite_storage(path: Path) -> optuna.storages.RDBStorage:
    """Waiting for the disk after each write would take as long as a small search. A killed process loses nothing."""

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, check_same_thread=False)
        connection.execute("PRAGMA synchronous = OFF")
        return connection

    return optuna.storages.RDBStorage(f"sqlite:///{path}", engine_kwargs={"creator": connect})


def _distribution(span: Range) -> optuna.distributions.BaseDistribution:
    if span.whole:
        return optuna.distributions.IntDistribution(int(span.low), int(span.high), log=True)
    return optuna.distributions.FloatDistribution(span.low, span.high, log=True)


def _in_own_schema(url: str) -> str:
    """Keep Optuna's tables apart in PostgreSQL: it and MLflow each own a table named `alembic_version`."""
    address = sqlalchemy.make_url(url)
    if address.get_backend_name() != "postgresql":
        return url
    with sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.execute(sqlalchemy.text("CREATE SCHEMA IF NOT EXISTS optuna"))
    return address.update_query_dict({"options": "-csearch_path=optuna"}).render_as_string(hide_password=False)
