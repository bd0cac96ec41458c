"""Processes on this machine, and a real Dask scheduler with two worker processes on loopback."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed
from threadpoolctl import threadpool_info

from wardrisk import BayesianNetworkClassifier
from wardrisk.errors import InputError, WardriskError
from wardrisk.grid.experiment import run_grid
from wardrisk.settings.settings import Workers
from wardrisk.training import cluster
from wardrisk.training.workers import each_finished, parallel_workers

pytestmark = pytest.mark.slow


@pytest.fixture
def dask(tmp_path):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, local_directory=str(tmp_path), **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


def test_two_processes_give_the_bytes_of_one(new_study, finished, grid_bytes):
    outputs, settings = new_study()
    run_grid(outputs, replace(settings, jobs=2))

    assert grid_bytes(outputs) == grid_bytes(finished[0])


def test_a_killed_process_loses_no_task_and_one_that_always_dies_is_reported(tmp_path):
    def square(number, deaths):
        if number == 3 and len(list(tmp_path.iterdir())) < deaths:
            (tmp_path / str(os.getpid())).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number**2

    with parallel_workers(Workers(2)):
        assert sorted(each_finished(square, {n: (n, 1) for n in range(6)})) == [(n, n**2) for n in range(6)]
        assert len(list(tmp_path.iterdir())) == 1
        with pytest.raises(WardriskError, match="jobs=1"):
            list(each_finished(square, {3: (3, 99)}))


@pytest.mark.parametrize("killed", [1, 2])
def test_dask_gives_the_same_bytes_though_workers_are_killed(dask, new_study, grid_bytes, killed):
    (serial, settings), (outputs, _) = new_study(splits=20), new_study(splits=20)
    run_grid(serial, settings)
    workers = list(dask.run(os.getpid).values())

    with ThreadPoolExecutor(1) as background:
        grid = background.submit(run_grid, outputs, replace(settings, scheduler=dask.scheduler.address))
        while len(done := list(outputs.scratch.glob("grid/*/*.npy"))) < 3 and not grid.done():
            time.sleep(0.02)
        for worker in workers[:killed]:
            os.kill(worker, signal.SIGKILL)
        grid.result(timeout=180)

    assert len(done) < 20
    assert grid_bytes(outputs) == grid_bytes(serial)


def test_each_worker_gets_the_data_once_and_runs_on_one_thread(dask):
    declared, made_later = np.arange(100_000), np.ones(100_000)

    with parallel_workers(Workers(scheduler=dask.scheduler.address), declared), dask.as_current():
        for arguments in ([declared], [declared], [made_later]):
            sums = Parallel()(delayed(np.sum)(*arguments) for _ in range(40))
            assert sums == [arguments[0].sum()] * 40
        pools = Parallel()(delayed(threadpool_info)() for _ in range(2))

    made = dask.run_on_scheduler(lambda dask_scheduler: dask_scheduler.task_prefixes["loads"].state_counts["memory"])
    moved = dask.run(lambda dask_worker: sum(item["total"] for item in dask_worker.transfer_incoming_log))
    assert made == 2
    # Two arrays move once each, not 120 times. Dask may drop an idle copy between calls, and then fetch it again.
    assert 0 < sum(moved.values()) < 5 * declared.nbytes
    assert {pool["num_threads"] for found in pools for pool in found} == {1}


def test_tuning_and_bootstrap_networks_are_the_same_on_dask(dask, trained):
    here, there = (
        trained("pressure_ulcer", "source.admissions=25000", where)[0]
        for where in ("jobs=1", f"scheduler={dask.scheduler.address}")
    )
    tasks = dask.run_on_scheduler(lambda dask_scheduler: dask_scheduler.task_prefixes["call"].state_counts["memory"])

    assert tasks > 20
    for name in ("tuning", "training", "predictions"):
        assert getattr(here, name).read_bytes() == getattr(there, name).read_bytes()
    assert (here.models / "network.json").read_bytes() == (there.models / "network.json").read_bytes()


def test_a_workers_refusal_reaches_the_user_as_it_is(dask):
    fit = delayed(BayesianNetworkClassifier(search="luck").fit)

    with parallel_workers(Workers(scheduler=dask.scheduler.address)), pytest.raises(InputError, match="search must be"):
        Parallel()([fit(pd.DataFrame({"a": [0, 1]}), [0, 1])])


def test_a_cluster_that_stops_ends_the_work_with_a_message(dask):
    with parallel_workers(Workers(scheduler=dask.scheduler.address)):
        finished = each_finished(time.sleep, dict.fromkeys(range(50), (0.2,)))
        next(finished)
        dask.cluster.close()
        with pytest.raises(WardriskError, match="Dask cluster"):
            list(finished)


def test_a_scheduler_without_workers_and_a_stopped_one_are_named(dask, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 1)
    workers = Workers(scheduler=dask.scheduler.address)
    dask.cluster.scale(0)
    while dask.nthreads():
        time.sleep(0.05)

    with pytest.raises(InputError, match="has no worker"), parallel_workers(workers):
        pass
    dask.cluster.close()
    with pytest.raises(InputError, match="No Dask scheduler answers"), parallel_workers(workers):
        pass
