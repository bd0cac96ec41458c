"""Where parallel work runs: this machine's cores, or a Dask cluster. Results are the same either way."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from math import ceil
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits

from wardrisk.errors import InputError, WardriskError
from wardrisk.settings.settings import Workers

T = TypeVar("T")
ATTEMPTS = 3
SMALL_TASK_VALUES = 20_000_000  # a fold of this size needs under 1 GB


@contextmanager
def parallel_workers(workers: Workers, *data: object) -> Iterator[None]:
    """Send joblib's work to `workers`. A cluster gets each of `data` once, however many calls use it."""
    with threadpool_limits(1):
        if not workers.scheduler:
            with parallel_config(n_jobs=workers.jobs):
                yield
            return
        if not find_spec("distributed"):
            raise InputError("`scheduler` needs Dask. Install wardrisk with its `dask` extra.")
        from wardrisk.training.cluster import Cluster, connected

        with connected(workers.scheduler) as client, parallel_config(Cluster(client, data), n_jobs=-1):
            yield


def tasks_at_once(n_tasks: int, values_each: int) -> int:
    """Return how many of some equal tasks to run together, given how many values each holds in memory.

    If the tasks are small and the whole machine may be used, none is left to run alone at the end. So two cores take
    five tasks as three and then two.
    """
    jobs = effective_n_jobs(None)
    if jobs != cpu_count() or values_each > SMALL_TASK_VALUES:
        return jobs
    return ceil(n_tasks / max(n_tasks // jobs, 1))


def on_one_core() -> threadpool_limits:
    """Keep a fit from starting threads of its own. `parallel_workers` cannot limit OpenMP in other threads."""
    return threadpool_limits(1, user_api="openmp")


def each_finished(function: Callable[..., T], tasks: Mapping[int, tuple[Any, ...]]) -> Iterator[tuple[int, T]]:
    """Yield each task's number and result as it finishes, in processes or on the cluster. A lost task is run again."""
    pending = dict(tasks)
    for _ in range(ATTEMPTS):
        # With `max_nbytes`, joblib would write patients' rows to a temporary folder.
        parallel = Parallel(
            return_as="generator_unordered", batch_size=1, max_nbytes=None, initializer=_follow, initargs=(os.getpid(),)
        )
        jobs = [delayed(_numbered)(number, function, *arguments) for number, arguments in pending.items()]
        with suppress(BrokenProcessPool):
            for number, result in parallel(jobs):
                del pending[number]
                yield number, result
            return
    raise WardriskError("Worker processes keep being killed, probably for lack of memory. Try again with jobs=1.")


def _numbered(number: int, function: Callable[..., T], *arguments: Any) -> tuple[int, T]:
    return number, function(*arguments)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
