"""Seeded data sets for the network benchmarks. Each is a table of small integers whose last column is the outcome."""

import gzip
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyagrum as gum
from scipy.special import expit

TRAINING_ROWS, VALIDATION_ROWS = 5_170, 2_547
_SUBSCALES = {"sensory": 4, "moisture": 4, "activity": 4, "mobility": 4, "nutrition": 4, "friction": 3}


def paper_like(n_rows=TRAINING_ROWS, seed=0):
    """Return the paper's shape: 7 Braden columns, 18 medications, 61 diagnoses and an outcome in about 8%."""
    random = np.random.default_rng(seed)
    frailty, illnesses = random.normal(size=n_rows), random.normal(size=(8, n_rows))
    columns = {}
    for name, top in _SUBSCALES.items():
        level = (top + 1) / 2 - 0.5 * frailty + random.normal(0, 0.7, n_rows)
        columns[f"braden:{name}"] = level.round().clip(1, top)
    columns["braden:total"] = sum(columns.values())
    for group, size, log_odds in (("medication", 18, (-3.5, 0)), ("diagnosis", 61, (-5.5, -1.5))):
        for i in range(size):
            illness = random.uniform(0.3, 1.3) * illnesses[i % len(illnesses)]
            columns[f"{group}:{i}"] = random.random(n_rows) < expit(random.uniform(*log_odds) + 0.4 * frailty + illness)
    columns["outcome"] = random.random(n_rows) < expit(-3.3 + 1.2 * frailty + 0.5 * illnesses[:4].sum(axis=0))
    return pd.DataFrame(columns).astype(np.int8)


def random_network_sample(n_rows, n_columns, max_states, seed=0):
    """Sample a random network whose variables have 2 to `max_states` states and up to two parents."""
    random = np.random.default_rng(seed)
    sizes = random.integers(2, max_states + 1, n_columns)
    sizes[::2] = max_states
    values = np.empty((n_columns, n_rows), np.int8)
    for child, size in enumerate(sizes):
        parents = random.choice(child, min(child, random.integers(3)), replace=False)
        table = random.dirichlet(np.ones(size), sizes[parents].prod()).cumsum(axis=1)
        configuration = np.ravel_multi_index(values[parents], sizes[parents]) if len(parents) else 0
        draws = random.random(n_rows)
        values[child] = sum(draws > table[configuration, state] for state in range(size - 1))
    return _shuffled(pd.DataFrame(values.T).add_prefix("v"), random)


def published_network_sample(name, n_rows, seed=0):
    """Sample asia, alarm, hepar2 or andes, from the folder that WARDRISK_TEST_DATA names."""
    packed = Path(os.environ["WARDRISK_TEST_DATA"], "networks", f"{name}.bif.gz")
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "network.bif")
        plain.write_bytes(gzip.decompress(packed.read_bytes()))
        network = gum.loadBN(str(plain))
    random, columns = np.random.default_rng(seed), {}
    for node in network.topologicalOrder():
        table = network.cpt(node)
        child, *parents = table.names
        rows = table.toarray().cumsum(axis=-1)[tuple(columns[parent] for parent in reversed(parents))]
        columns[child] = (random.random((n_rows, 1)) > rows[..., :-1]).sum(axis=1)
    return _shuffled(pd.DataFrame(columns).sort_index(axis=1).astype(np.int8), random)


def split_outcome(frame):
    """Return the features and the outcome."""
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def _shuffled(frame, random):
    # Ties go by column order, which must not give away the true order of the variables.
    return frame.iloc[:, random.permutation(frame.shape[1])].copy()
