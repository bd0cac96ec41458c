"""Learning a network from weighted rows. The search counts whole rows, and the tables use the exact weights."""

import numpy as np

from wardrisk.models.network.encoding import Dataset
from wardrisk.models.network.network import Network

MOST_CELLS = 2**28  # of repeated rows times columns; heavier weights are scaled down for the search


def repeated_by_weight(data: Dataset, weights: np.ndarray) -> Dataset:
    """Repeat each row as often as its weight says. Fractions carry over from one row to the next."""
    n_variables, n_rows = data.codes.shape
    total = np.clip(weights.sum(), n_rows, max(n_rows, MOST_CELLS // n_variables))
    order = np.lexsort([weights, *data.codes])  # so that the result does not depend on the order of the rows
    repeats = np.diff(np.rint(weights[order].cumsum() * (total / weights.sum())), prepend=0).astype(int)
    return data._replace(codes=data.codes.take(np.repeat(order, repeats), axis=1))


def with_weighted_tables(network: Network, data: Dataset, weights: np.ndarray, smoothing: float) -> Network:
    """Return the same structure with tables that sum the weights of the rows in which a whole family is known."""
    content = network.to_dict()
    for node in content["nodes"]:
        family = [data.names.index(name) for name in (*node["parents"], node["name"])]
        codes, shape = data.codes[family], [len(data.states[member]) for member in family]
        known = (codes < np.array(shape)[:, None]).all(axis=0)
        cells = np.ravel_multi_index(tuple(codes[:, known]), shape)
        counts = np.bincount(cells, weights[known], np.prod(shape)).reshape(shape) + smoothing
        counts[counts.sum(axis=-1) == 0] = 1
        node["table"] = counts / counts.sum(axis=-1, keepdims=True)
    return Network.from_dict(content)
