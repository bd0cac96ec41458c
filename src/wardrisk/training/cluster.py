"""A joblib backend for a Dask cluster, which carries on when a worker is lost.

joblib's own Dask backend scatters data, which is lost with the workers that hold it, and does not limit thread pools.
Here a large argument is a task's result: each worker fetches it once, and the scheduler can always make it again.
"""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from distributed import Client, Future, KilledWorker
from joblib import ParallelBackendBase, parallel_config
from threadpoolctl import threadpool_limits

from wardrisk.errors import InputError, WardriskError

PATIENCE = 10  # seconds to wait for the scheduler, and then for a worker
LARGE = 2**15  # bytes


@contextmanager
def connected(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Start it, or set scheduler=null.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
            versions = set(client.run(version, "wardrisk").values())
        except TimeoutError:
            raise InputError(f"The Dask scheduler has no worker. Start one with `dask worker {address}`.") from None
        except ImportError:
            versions = set()
        if versions != {version("wardrisk")}:
            raise InputError(f"Every Dask worker needs wardrisk {version('wardrisk')}. Install it, and restart them.")
        yield client


class Cluster(ParallelBackendBase):
    supports_retrieve_callback = True

    def __init__(self, client: Client, data: Sequence[object]) -> None:
        super().__init__(nesting_level=0)
        self._client = client
        self._lasting = {id(value): (value, self._place(pickle.dumps(value))) for value in data}
        self._placed = dict(self._lasting)  # holding each value keeps its id from being reused
        self._tasks: set[Future] = set()

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        # Given 1, joblib would do the work here and not on the cluster.
        return max(2, sum(self._client.nthreads().values()))

    def submit(self, func: Any, callback: Callable[[Future], None]) -> Future:
        function, arguments, keywords = only_call(func)
        placed = {place: self._share(value) for place, value in enumerate(arguments)}
        large = {place: future for place, future in placed.items() if future is not None}
        small = [None if place in large else value for place, value in enumerate(arguments)]
        # Inside `partial`, Dask does not search the arguments for keys of its own.
        job = partial(_work, function, small, keywords, list(large))
        task = self._client.submit(_call, pickle.dumps(job), *large.values(), pure=False)
        self._tasks.add(task)
        task.add_done_callback(callback)
        return task

    def retrieve_result_callback(self, task: Future) -> Any:
        self._tasks.discard(task)
        try:
            return [task.result()]
        except (CancelledError, KilledWorker) as error:
            raise WardriskError(
                "The Dask cluster dropped a task: its scheduler stopped, or the task killed several workers. "
                "Check their logs and memory. The same command then finishes the job."
            ) from error

    def stop_call(self) -> None:
        self._placed, self._tasks = dict(self._lasting), set()

    def _share(self, value: object) -> Future | None:
        if id(value) not in self._placed:
            pickled = pickle.dumps(value)
            if len(pickled) < LARGE:
                return None
            self._placed[id(value)] = value, self._place(pickled)
        return self._placed[id(value)][1]

    def _place(self, pickled: bytes) -> Future:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(pickle.loads, pickled, pure=False)


def only_call(batch: Any) -> tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]:
    """Take apart a batch of one call. This is the only use of joblib's internals, and test_libraries.py checks it."""
    (call,) = batch.items
    return call


def _call(job: bytes, *shared: Any) -> Any:
    return pickle.loads(job)(*shared)


def _work(function: Callable[..., Any], arguments: list[Any], keywords: Any, places: list[int], *shared: Any) -> Any:
    for place, value in zip(places, shared, strict=True):
        arguments[place] = value
    threadpool_limits(1)  # never lifted, as other tasks may be running in this process
    with parallel_config("sequential", n_jobs=1):
        return function(*arguments, **keywords)
