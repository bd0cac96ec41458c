"""Networks learned on bootstrap samples, and how often their parts recur."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed

from wardrisk.models.network.encoding import Dataset
from wardrisk.models.network.learner import Configuration, Learner
from wardrisk.models.network.network import Network

Part = TypeVar("Part", bound=Hashable)


def bootstrap_networks(
    data: Dataset, configuration: Configuration, n_samples: int, n_jobs: int | None = None
) -> list[Network]:
    """Learn a network on each of `n_samples` resamples of the rows. All keep the states of the whole data."""
    # Sorted rows and a seed for each sample make the result independent of row order and of the workers.
    data = data._replace(codes=data.codes.take(np.lexsort(data.codes), axis=1))
    seeds = np.random.SeedSequence(configuration.random_state).generate_state(n_samples).tolist()
    jobs = (delayed(_learn_resample)(data, replace(configuration, random_state=seed)) for seed in seeds)
    # The kernels release the interpreter lock, and a fit is over sooner than a process could start.
    return Parallel(n_jobs=n_jobs, prefer="threads")(jobs)


def frequencies(samples: Sequence[Iterable[Part]]) -> dict[Part, float]:
    """Return the share of samples that hold each part, commonest first.

    >>> frequencies([["age"], ["sepsis", "age"]])
    {'age': 1.0, 'sepsis': 0.5}
    """
    counts = Counter(part for sample in samples for part in sample)
    return {part: n / len(samples) for part, n in counts.most_common()}


def _learn_resample(data: Dataset, configuration: Configuration) -> Network:
    n_rows = data.codes.shape[1]
    rows = np.sort(np.random.default_rng([configuration.random_state, 1]).integers(n_rows, size=n_rows))
    return Learner(data._replace(codes=np.asarray(data.codes).take(rows, axis=1))).learn(configuration).network
