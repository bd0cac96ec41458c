"""Where parallel work runs: this machine's cores, or a Dask cluster. Results are the same either way."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from wardrisk.errors import InputError
from wardrisk.settings.settings import Workers


@contextmanager
def using(workers: Workers, *data: object) -> Iterator[None]:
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
