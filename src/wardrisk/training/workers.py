"""Where parallel work runs: this machine's cores, or a Dask cluster. Results are the same either way."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from wardrisk.errors import InputError
from wardrisk.settings.settings import Workers


@contextmanager
def using(workers: Workers, *data: object) -> Iterator[None]:
    """Send joblib's work to `workers`. A cluster gets each of `data` once, however many tasks use it."""
    with threadpool_limits(1):
        if not workers.scheduler:
            with parallel_config(n_jobs=workers.jobs):
                yield
            return
        try:
            from distributed import Client
        except ImportError:
            raise InputError("`scheduler` needs Dask. Install wardrisk with its `dask` extra.") from None
        try:
            client = Client(workers.scheduler, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {workers.scheduler}. Start it, or set scheduler=null."
            ) from error
        with client, parallel_config(backend="dask", n_jobs=-1, scatter=list(data) or None):
            yield
