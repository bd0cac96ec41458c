"""A fitted network as plain data. Loading one and predicting with it needs neither scikit-learn nor pgmpy."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

import numpy as np
import pandas as pd

from wardrisk.errors import InputError
from wardrisk.models.network import export
from wardrisk.models.network.elimination import Model
from wardrisk.models.network.encoding import State, encode_evidence
from wardrisk.models.network.inference import posterior
from wardrisk.models.network.limits import MAX_COLUMNS, MAX_PARENTS, MAX_STATES


class Network:
    """A discrete Bayesian network whose last variable is the outcome. It comes from a learner or from `from_dict`.

    >>> network = Network.from_dict({"target": "ulcer", "nodes": [
    ...     {"name": "sepsis", "states": [0, 1], "parents": [], "table": [0.9, 0.1]},
    ...     {"name": "ulcer", "states": [0, 1], "parents": ["sepsis"], "table": [[0.95, 0.05], [0.75, 0.25]]},
    ... ]})
    >>> network.predict_proba(pd.DataFrame({"sepsis": [0, 1, None]}))[:, 1].round(2).tolist()
    [0.05, 0.25, 0.07]
    """

    def __init__(
        self, names: Sequence[str], states: Sequence[Sequence[State]], structure: np.ndarray, probabilities: np.ndarray
    ) -> None:
        self.names = list(names)
        self.target = names[-1]
        self._states, self._structure, self._probabilities = states, structure, probabilities

    @cached_property
    def states(self) -> dict[str, list[State]]:
        """Each variable's states, in the order of its table. The outcome's are the columns of `predict_proba`."""
        return {name: list(states) for name, states in zip(self.names, self._states, strict=True)}

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        """Each variable's parents, in the order of its table's axes."""
        rows = zip(self.names, self._structure.tolist(), strict=True)
        return {name: [self.names[parent] for parent in row[1 : 1 + row[0]]] for name, row in rows}

    @cached_property
    def tables(self) -> dict[str, np.ndarray]:
        """Each variable's probabilities, with an axis for each parent and a last one for its own states."""
        flat = np.split(self._probabilities, self._model.starts[1:])
        return {
            name: table.reshape([len(self.states[member]) for member in (*self.parents[name], name)])
            for name, table in zip(self.names, flat, strict=True)
        }

    @property
    def arcs(self) -> list[tuple[str, str]]:
        """Every (parent, child) pair."""
        return [(parent, child) for child, parents in self.parents.items() for parent in parents]

    @property
    def markov_blanket(self) -> list[str]:
        """The outcome's parents, its children and their other parents, in column order."""
        families = [(child, *parents) for child, parents in self.parents.items()]
        members = {member for family in families if self.target in family for member in family}
        return [name for name in self.names[:-1] if name in members]

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Return (rows, classes) probabilities. Missing values and unseen states are summed out exactly."""
        return self.predict_encoded(self.encode(X))

    def encode(self, X: pd.DataFrame) -> np.ndarray:
        """Encode rows for `predict_encoded`, of this network or any other with the same names and states."""
        return encode_evidence(X, self.names, self._states)

    def predict_encoded(self, evidence: np.ndarray) -> np.ndarray:
        """Predict rows that `encode`, or the learner's `encode`, has prepared."""
        if evidence.dtype != np.int16 or evidence.shape[:-1] != (len(self.names),) or evidence.min(initial=0) < 0:
            raise InputError("These rows were not encoded for this network. Use its `encode`, or `predict_proba`.")
        return posterior(self._model, np.ascontiguousarray(evidence))

    def to_dict(self) -> dict[str, Any]:
        """Return the network as values that JSON keeps exactly."""
        nodes = [
            {"name": name, "states": [*self.states[name]], "parents": [*self.parents[name]], "table": table.tolist()}
            for name, table in self.tables.items()
        ]
        return {"target": self.target, "nodes": nodes}

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Self:
        """Rebuild a network from `to_dict`. It is checked in full, since the kernels trust their arrays."""
        try:
            nodes = sorted(content["nodes"], key=lambda node: node["name"] == content["target"])
            _check_nodes(nodes, content["target"])
        except (KeyError, TypeError, ValueError) as error:
            cause = "its arcs form a cycle" if isinstance(error, CycleError) else f"{type(error).__name__}: {error}"
            raise InputError(f"This is not a valid network ({cause}). Train or export it again.") from error
        position = {node["name"]: i for i, node in enumerate(nodes)}
        structure = np.zeros((len(nodes), MAX_PARENTS + 1), np.int64)
        for row, node in zip(structure, nodes, strict=True):
            row[: len(node["parents"]) + 1] = len(node["parents"]), *(position[parent] for parent in node["parents"])
        probabilities = np.concatenate([np.ravel(node["table"]) for node in nodes], dtype=float)
        return cls(list(position), [tuple(node["states"]) for node in nodes], structure, probabilities)

    def to_bif(self) -> str:
        """Return the network as BIF text, its names and states rewritten as identifiers."""
        return export.to_bif(self.states, self.parents, self.tables)

    def to_pgmpy(self) -> Any:
        """Return a pgmpy `DiscreteBayesianNetwork` with the same names and states, for what-if queries."""
        return export.to_pgmpy(self.states, self.parents, self.tables)

    @cached_property
    def _model(self) -> Model:
        n_states = np.array([len(states) for states in self._states])
        n_cells = table_sizes(self._structure, n_states)
        # With no smoothing a row can be impossible under every class. The floor keeps its risk defined.
        logs = np.log(np.maximum(self._probabilities, np.finfo(float).tiny))
        return Model(n_states, self._structure, n_cells.cumsum() - n_cells, logs)


def table_sizes(structure: np.ndarray, n_states: np.ndarray) -> np.ndarray:
    """Return the number of cells in each variable's table."""
    is_parent = np.arange(structure.shape[1] - 1) < structure[:, :1]
    return n_states * n_states[structure[:, 1:]].prod(axis=1, where=is_parent)


def _check_nodes(nodes: list[Mapping[str, Any]], target: str) -> None:
    n_states = {node["name"]: len(node["states"]) for node in nodes}
    if target not in n_states or not len(n_states) == len(nodes) <= MAX_COLUMNS + 1:
        raise ValueError(f"it needs the target and up to {MAX_COLUMNS:,} other nodes, each named once")
    for node in nodes:
        name, parents, table = node["name"], node["parents"], np.array(node["table"], float)
        if not len(set(parents)) == len(parents) <= MAX_PARENTS:
            raise ValueError(f"{name!r} needs at most {MAX_PARENTS} parents, each named once")
        if not len(set(node["states"])) == n_states[name] <= MAX_STATES:
            raise ValueError(f"{name!r} needs at most {MAX_STATES:,} states, each named once")
        if table.shape != tuple(n_states[member] for member in (*parents, name)):
            raise ValueError(f"the table of {name!r} does not fit its parents and states")
        if (table < 0).any() or not np.allclose(table.sum(axis=-1), 1, atol=1e-3):
            raise ValueError(f"the table of {name!r} does not hold probabilities that sum to 1")
    TopologicalSorter({node["name"]: node["parents"] for node in nodes}).prepare()
