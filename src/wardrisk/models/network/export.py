"""A network in other tools' terms."""

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from wardrisk.models.network.encoding import State

States = Mapping[str, list[State]]
Parents = Mapping[str, list[str]]
Tables = Mapping[str, np.ndarray]

_KEYWORDS = ("network", "variable", "probability", "property", "type", "discrete", "default", "table")


def identifiers(labels: Iterable[State], prefix: str) -> list[str]:
    """Rewrite labels as distinct words that any BIF reader takes.

    >>> identifiers(["braden:total", "braden total", 707, "table"], "v")
    ['braden_total', 'braden_total_2', 'v707', 'table_']
    """
    taken: dict[str, None] = {}
    for label in labels:
        stem = re.sub(r"[^A-Za-z0-9]", "_", str(label))
        stem = stem if stem[:1].isalpha() else prefix + stem
        stem += "_" * stem.endswith(_KEYWORDS)
        word, copies = stem, 1
        while word in taken:
            copies += 1
            word = f"{stem}_{copies}"
        taken[word] = None
    return list(taken)


def to_bif(states: States, parents: Parents, tables: Tables) -> str:
    """Write the Bayesian Interchange Format."""
    # pyAgrum refuses a variable with one state, so a constant gets a second that cannot occur.
    states = {name: labels if len(labels) > 1 else [*labels, "never"] for name, labels in states.items()}
    tables = {name: _widen_constants(table) for name, table in tables.items()}
    word = dict(zip(states, identifiers(states, "v"), strict=True))
    values = {name: identifiers(labels, "s") for name, labels in states.items()}
    lines = ["network wardrisk {", "}"]
    for name, labels in values.items():
        lines += [f"variable {word[name]} {{", f"  type discrete [ {len(labels)} ] {{ {', '.join(labels)} }};", "}"]
    for name, table in tables.items():
        given = " | " + ", ".join(word[parent] for parent in parents[name]) if parents[name] else ""
        lines.append(f"probability ( {word[name]}{given} ) {{")
        configurations = itertools.product(*(values[parent] for parent in parents[name]))
        for configuration, row in zip(configurations, table.reshape(-1, table.shape[-1]), strict=True):
            head = f"({', '.join(configuration)})" if configuration else "table"
            lines.append(f"  {head} {', '.join(np.format_float_positional(p, trim='0') for p in row)};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def _widen_constants(table: np.ndarray) -> np.ndarray:
    if table.shape[-1] == 1:
        table = table * [1, 0]
    return np.broadcast_to(table, [max(size, 2) for size in table.shape])


def to_pgmpy(states: States, parents: Parents, tables: Tables) -> Any:
    """Build a pgmpy `DiscreteBayesianNetwork`, isolated nodes included."""
    # pgmpy takes seconds to import, and prediction does not need it.
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(states)
    model.add_edges_from([(parent, child) for child in parents for parent in parents[child]])
    for name, table in tables.items():
        cpd = TabularCPD(
            name,
            table.shape[-1],
            table.reshape(-1, table.shape[-1]).T,
            evidence=list(parents[name]),
            evidence_card=list(table.shape[:-1]),
            state_names={member: list(states[member]) for member in (name, *parents[name])},
        )
        model.add_cpds(cpd)
    return model
