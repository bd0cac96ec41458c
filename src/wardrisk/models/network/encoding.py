"""Columns of labels become rows of small integers.

A variable with r states is coded 0 to r − 1, and r stands for a value that is missing or was never seen in training.
"""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wardrisk.errors import InputError
from wardrisk.models.network.compiled import kernel
from wardrisk.models.network.limits import MAX_COLUMNS, MAX_STATES, require_at_most

State = bool | int | float | str
MOST_NUMERIC_STATES = 24  # a column with more is continuous, unless they are whole numbers that recur as codes do
LEAST_ROWS_A_STATE = 10
_NARROW = 256  # whole numbers below this are their own codes, which spares hashing them


class Dataset(NamedTuple):
    """Training rows, coded. The outcome is the last variable."""

    names: tuple[str, ...]
    states: tuple[tuple[State, ...], ...]
    codes: np.ndarray  # (variables, rows)


def encode_training(X: pd.DataFrame, y: pd.Series) -> Dataset:
    """Code the features and the outcome. A variable's states are the values that occur in it.

    >>> data = encode_training(pd.DataFrame({"friction": [3, 1, None]}), pd.Series([0, 1, 0], name="ulcer"))
    >>> data.names, data.states, data.codes.tolist()
    (('friction', 'ulcer'), ((1, 3), (0, 1)), [[1, 0, 2], [0, 1, 0]])
    """
    require_at_most(MAX_COLUMNS, X.shape[1], "columns", "Screen the features first.")
    if len(X) != len(y) or not len(y):
        raise InputError(f"Expected one outcome a row and at least one row, got {len(y)} outcomes for {len(X)} rows.")
    if y.hasnans:
        raise InputError("The outcome has missing values. Drop those rows.")
    features = _column_names(X)
    names = (*features, _outcome_name(y, features))
    codes = np.empty((len(names), len(y)), np.int16)
    states = []
    for name, column, out in zip(names, [*_columns(X), y.array], codes, strict=True):
        positions, labels = _factorize(column)
        seen = np.zeros(len(labels) + 1, np.int16)
        _mark(positions, seen)
        kept = [position for position, occurs in enumerate(seen.tolist()[1:]) if occurs]
        _refuse_continuous(name, [labels[position] for position in kept], len(y))
        require_at_most(MAX_STATES, len(kept), f"states in the column {name!r}", "Bin or group its values.")
        # A column that is missing throughout still needs a state, to be a node.
        states.append(tuple(_plain(labels[position], name) for position in kept) or ("unobserved",))
        seen[:] = len(kept)
        for code, position in enumerate(kept):
            seen[position + 1] = code
        _translate(positions, seen, out)
    return Dataset(names, tuple(states), codes)


def encode_evidence(X: pd.DataFrame, names: Sequence[str], states: Sequence[Sequence[State]]) -> np.ndarray:
    """Code rows to predict, finding the features by name. The last variable, the outcome, is left unobserved."""
    columns = dict(zip(_column_names(X), _columns(X), strict=True))
    if absent := [name for name in names[:-1] if name not in columns]:
        raise InputError(f"Columns of the network are absent: {absent[:5]}. Add them, empty where not known.")
    codes = np.empty((len(names), len(X)), np.int16)
    codes[-1] = len(states[-1])
    for name, known, out in zip(names[:-1], states, codes, strict=False):
        positions, labels = _factorize(columns[name])
        # A number that has become text on its way through a file, or the reverse, is still the same state.
        code_of = {key: code for spell in (str, lambda state: state) for code, key in enumerate(map(spell, known))}
        lookup = [code_of.get(label, code_of.get(str(label), len(known))) for label in labels]
        _translate(positions, np.array([len(known), *lookup], np.int16), out)
    return codes


def _refuse_continuous(name: str, states: list[Any], n_rows: int) -> None:
    """With a state for nearly every row, a network can learn nothing from a column, and would predict a constant."""
    if len(states) > MOST_NUMERIC_STATES and isinstance(states[0], Real):
        whole = all(isinstance(state, Integral) for state in states)
        if not whole or len(states) > n_rows / LEAST_ROWS_A_STATE:
            raise InputError(
                f"The column {name!r} holds continuous values ({len(states):,} different numbers), and a network needs "
                "a few states. Bin it first, with pandas.qcut or scikit-learn's KBinsDiscretizer."
            )


def _column_names(X: pd.DataFrame) -> list[str]:
    names = [str(name) for name in X.columns.tolist()]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"More than one column is named {repeated!r}. Give each its own name.")
    return names


def _outcome_name(y: pd.Series, features: list[str]) -> str:
    if isinstance(y.name, str) and y.name in features:
        raise InputError(f"The outcome {y.name!r} is also a column of X. Drop that column.")
    name = y.name if isinstance(y.name, str) else "outcome"
    while name in features:
        name += "_"
    return name


def _columns(X: pd.DataFrame) -> list[Any]:
    """Return each column's array. This is the only use of pandas' internals, and test_libraries.py checks it.

    The public `X.items()` builds a Series for each column, which would add a fifth to the time of a whole fit.
    """
    return list(X._iter_column_arrays())


def _factorize(column: Any) -> tuple[np.ndarray, Sequence[Any]]:
    """Return each value's position among some ordered labels, or −1 where it is missing, and those labels."""
    if isinstance(column, pd.Categorical):
        return _as_positions(column.codes), [_whole(label) for label in column.categories.tolist()]
    if isinstance(column, pd.arrays.NumpyExtensionArray):
        column = np.asarray(column)
    if isinstance(column, np.ndarray) and len(column):
        if column.dtype.kind == "b":
            return _as_positions(column), (False, True)
        if column.dtype.kind in "iu":
            bound = int(np.bitwise_or.reduce(column))  # negative if any value is, else no less than the greatest
            if 0 <= bound < _NARROW:
                return _as_positions(column), range(bound + 1)
    try:
        positions, labels = pd.factorize(column, sort=True)
    except TypeError as error:
        raise TypeError(f"Each argument must be a string, a number or a boolean: {error}") from error
    return _as_positions(positions), [_whole(label) for label in labels.tolist()]


def _as_positions(values: np.ndarray) -> np.ndarray:
    # One type and layout, so that each kernel is compiled once.
    return values.astype(np.int32)


def _whole(label: Any) -> Any:
    # pandas turns a column of integers into floats as soon as one is missing.
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _plain(label: Any, name: str) -> State:
    """Return a label as a value that JSON keeps exactly. Intervals, dates and the like become their text."""
    if type(label) in (int, bool, str):
        return label
    if isinstance(label, np.number | np.bool_):
        label = label.item()
    if isinstance(label, float) and not np.isfinite(label):
        raise InputError(f"The column {name!r} holds an infinite value. Make it missing, or bin the column.")
    return label if isinstance(label, int | float) else str(label)


@kernel
def _mark(positions: np.ndarray, seen: np.ndarray) -> None:
    for row in range(len(positions)):
        seen[np.uint64(positions[row] + 1)] = 1


@kernel
def _translate(positions: np.ndarray, lookup: np.ndarray, out: np.ndarray) -> None:
    """Look up each position, in a table that starts with the entry for −1."""
    for row in range(len(positions)):
        out[row] = lookup[np.uint64(positions[row] + 1)]
