import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def sample():
    """Draw features and an outcome from a random network whose variables have up to two parents."""

    def draw(seed=0, n_rows=600, n_features=7, max_states=4):
        random = np.random.default_rng(seed)
        sizes = random.integers(2, max_states + 1, n_features + 1)
        values = np.zeros((n_features + 1, n_rows), int)
        order = random.permutation(n_features + 1)
        for done, child in enumerate(order):
            parents = random.choice(order[:done], min(done, 2), replace=False)
            table = random.dirichlet(np.full(sizes[child], 0.6), tuple(sizes[parents])).cumsum(axis=-1)
            values[child] = (random.random((n_rows, 1)) > table[tuple(values[parents])][..., :-1]).sum(axis=1)
        return pd.DataFrame(values[:-1].T).add_prefix("x"), pd.Series(values[-1], name="outcome")

    return draw


@pytest.fixture
def ward():
    """Eight patients, ten times over: sepsis raises the risk from 1 in 4 to 3 in 4."""
    X = pd.DataFrame({"sepsis": [0, 0, 0, 0, 1, 1, 1, 1] * 10})
    return X, pd.Series([0, 0, 0, 1, 0, 1, 1, 1] * 10, name="ulcer")
