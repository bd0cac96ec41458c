"""A sum of decision trees as plain arrays, with its predictions and their exact Shapley values."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numba
import numpy as np

from wardrisk.errors import InputError

LEAF = -1


class Trees(NamedTuple):
    """Every node of every tree. A row goes left if its value is below the node's; a leaf's value is its log odds."""

    roots: np.ndarray
    column: np.ndarray  # LEAF for a leaf
    value: np.ndarray  # in single precision, in which XGBoost compares
    left: np.ndarray
    right: np.ndarray
    missing: np.ndarray  # where a row without a value goes: to the left node or to the right one


def from_xgboost(booster: Any) -> Trees:
    """Read the trees from XGBoost's documented JSON format."""
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    sizes = [len(tree["left_children"]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    column, value, left, right, default_left = (
        np.concatenate([tree[key] for tree in trees])
        for key in ("split_indices", "split_conditions", "left_children", "right_children", "default_left")
    )
    is_leaf = left == -1
    left, right = (np.where(is_leaf, 0, child + np.repeat(roots, sizes)) for child in (left, right))
    column, missing = np.where(is_leaf, LEAF, column), np.where(default_left, left, right)
    return Trees(roots, column, value.astype("float32"), left, right, missing)


def to_dict(trees: Trees) -> dict[str, list]:
    return {name: array.tolist() for name, array in trees._asdict().items()}


def from_dict(content: Mapping[str, list], n_columns: int) -> Trees:
    """Rebuild the trees. They are checked in full, because the compiled functions trust their arrays."""
    trees = Trees(*(np.array(content[name], "float32" if name == "value" else "int64") for name in Trees._fields))
    n_nodes, splits = len(trees.column), np.flatnonzero(trees.column != LEAF)
    if not (
        all(array.shape == (n_nodes,) for array in trees[1:])
        and ((trees.roots >= 0) & (trees.roots < n_nodes)).all()
        and ((trees.column >= LEAF) & (trees.column < n_columns)).all()
        and all(((child[splits] > splits) & (child[splits] < n_nodes)).all() for child in trees[3:])
    ):
        raise InputError("The model's trees are damaged. Train it again.")
    return trees


@numba.njit(inline="always")
def _next_node(trees: Trees, node: int, row: np.ndarray) -> int:
    value = row[trees.column[node]]
    if np.isnan(value):
        return trees.missing[node]
    return trees.left[node] if value < trees.value[node] else trees.right[node]


@numba.njit(cache=True, nogil=True)
def predict(trees: Trees, rows: np.ndarray) -> np.ndarray:
    """Return the sum of each row's leaves."""
    sums = np.zeros(len(rows))
    for number in range(len(rows)):
        row = rows[number]
        for node in trees.roots:
            while trees.column[node] != LEAF:
                node = _next_node(trees, node, row)
            sums[number] += trees.value[node]
    return sums


@numba.njit(cache=True, nogil=True)
def shapley_values(trees: Trees, rows: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Share out each row's difference from the baseline row among the columns (Lundberg et al. 2020).

    Where the two rows part ways, the walk follows both, and notes whose value of that column each way needs.
    """
    parts, room = np.zeros(rows.shape), rows.shape[1] + 2
    columns, from_row = np.zeros(room, np.int64), np.zeros(room, np.bool_)  # the choices on the way to this node
    waiting = np.zeros((room, 3), np.int64)  # the baseline's ways not yet followed: node, choices so far, column
    for number in range(len(rows)):
        row, row_parts = rows[number], parts[number]
        for node in trees.roots:
            n_choices, n_waiting = 0, 0
            while True:
                column = trees.column[node]
                if column == LEAF:
                    _share_out(trees.value[node], columns, from_row, n_choices, row_parts)
                    if not n_waiting:
                        break
                    n_waiting -= 1
                    node, n_choices = waiting[n_waiting, 0], waiting[n_waiting, 1] + 1
                    columns[n_choices - 1], from_row[n_choices - 1] = waiting[n_waiting, 2], False
                    continue
                row_way, baseline_way = _next_node(trees, node, row), _next_node(trees, node, baseline)
                choice = 0
                while choice < n_choices and columns[choice] != column:
                    choice += 1
                if choice == n_choices and row_way != baseline_way:
                    waiting[n_waiting, 0], waiting[n_waiting, 1], waiting[n_waiting, 2] = (
                        baseline_way,
                        n_choices,
                        column,
                    )
                    columns[n_choices], from_row[n_choices] = column, True
                    n_waiting, n_choices = n_waiting + 1, n_choices + 1
                node = row_way if choice == n_choices or from_row[choice] else baseline_way
    return parts


@numba.njit(inline="always")
def _share_out(value: float, columns: np.ndarray, from_row: np.ndarray, n_choices: int, parts: np.ndarray) -> None:
    """Add one leaf's value to the Shapley values of the columns on the way to it.

    The leaf is reached when the columns marked `from_row` have the row's values, and the others the baseline's.
    """
    n_from_row, arrangements = 0, 1.0
    for choice in range(n_choices):
        n_from_row += from_row[choice]
    for taken in range(n_from_row):
        arrangements *= (n_choices - taken) / (taken + 1)
    for choice in range(n_choices):
        sharers = n_from_row if from_row[choice] else n_from_row - n_choices
        parts[columns[choice]] += value / arrangements / sharers
