"""Random values and table rows for many stays at once. Times are whole minutes from the hospital's opening."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]
Random = np.random.Generator

HOUR = 60
DAY = 24 * HOUR


def chance(rng: Random, size: int, probability: Array | float) -> Array:
    return rng.random(size, np.float32) < probability


def pick(rng: Random, size: int, weights: Array | Sequence[float]) -> Array:
    """Draw positions in `weights`, each in proportion to its weight."""
    return rng.choice(len(weights), size, p=np.divide(weights, np.sum(weights))).astype(np.int32)


def between(rng: Random, start: Array, end: Array) -> Array:
    """Draw a minute from each `start` up to, but not including, its `end`."""
    return (start + (rng.random(len(start)) * (end - start)).astype(np.int32)).astype(np.int32)


def lognormal(rng: Random, size: int, median: Array | float, spread: Array | float) -> Array:
    return (median * np.exp(spread * rng.standard_normal(size, np.float32))).astype(np.int32)


def expand(counts: Array) -> tuple[Array, Array]:
    """Make `counts[i]` rows for each i: whose each row is, and its number among them.

    >>> [part.tolist() for part in expand(np.array([2, 0, 1]))]
    [[0, 0, 2], [0, 1, 0]]
    """
    owner = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    return owner, np.arange(len(owner), dtype=np.int32) - (np.cumsum(counts) - counts).astype(np.int32)[owner]


def records(**columns: Array) -> np.recarray:
    return np.rec.fromarrays(list(columns.values()), [(name, values.dtype) for name, values in columns.items()])


def sample(rng: Random, population: np.recarray, probability: Array) -> np.recarray:
    return population[chance(rng, len(population), probability)].view(np.recarray)


def stack(parts: Sequence[np.recarray]) -> np.recarray:
    return np.concatenate(parts).view(np.recarray)


def words(vocabulary: Sequence[str | None], positions: Array) -> pa.DictionaryArray:
    """Return the word at each position, as a column that stores each distinct word once."""
    return looked_up(pa.array(vocabulary, pa.string()), positions)


def looked_up(values: pa.Array, positions: Array) -> pa.DictionaryArray:
    """Return the value at each position, in two bytes a row. A large hospital's labs would otherwise fill memory."""
    return values.dictionary_encode().cast(pa.dictionary(pa.int16(), values.type)).take(positions)


def repeated(text: str, size: int) -> pa.DictionaryArray:
    return words([text], np.zeros(size, np.int8))


def choose(rng: Random, size: int, shares: Mapping[str, float]) -> pa.DictionaryArray:
    return words(list(shares), pick(rng, size, list(shares.values())))


def rows(stay: Array, **columns: Any) -> pa.Table:
    """Rows of an input table, with stays as positions and times as minutes until the extract is pulled."""
    times = {name: np.asarray(values, np.int32) for name, values in columns.items() if name.endswith("time")}
    return pa.table({"stay": stay.astype(np.int32, copy=False), **columns, **times})
