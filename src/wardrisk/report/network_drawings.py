"""A Bayesian network drawn whole, and the outcome's Markov blanket drawn with each variable's effect."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import NamedTuple

from pygraphviz import AGraph

from wardrisk.report.blocks import Block, Figure, Table
from wardrisk.report.charts import COLOURS, GREY
from wardrisk.report.diagrams import HIGHLIGHT, diagram, label, new_graph
from wardrisk.report.effects import Effect
from wardrisk.report.formats import times

LONGEST_LABEL = 70
MOST_IN_BLANKET = 24  # boxes that fit on one page
MOST_LABELLED = 45  # a larger network is never legible with its names in the boxes
# In points. A drawing of this size shrinks onto an A4 page with its text at 6.5 points or more.
PAGE_WIDTH, PAGE_HEIGHT = 740, 920
RAISES, LOWERS = ("#fbe3d5", "#c8551b"), ("#d9efe8", "#14866d")  # a fill and a line


class Arc(NamedTuple):
    parent: str
    child: str
    share: float = 0.6  # of bootstrap networks that have it, which sets how heavily it is drawn


@dataclass(frozen=True)
class Structure:
    words: Mapping[str, str]  # for every variable, and for the outcome
    outcome: str
    arcs: Sequence[Arc]
    blanket: Sequence[str]

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Number the variables from 1, the blanket first. The outcome is 0."""
        others = sorted(set(self.words) - {self.outcome}, key=lambda v: (v not in self.blanket, self.words[v], v))
        return {name: number for number, name in enumerate([self.outcome, *others])}


def whole_network(name: str, title: str, note: str, network: Structure) -> list[Block]:
    """Draw the network with its names if they would be legible on one page, and otherwise with numbers and a key."""
    note = f"Blue variables form the outcome's Markov blanket. An arrow is a dependence, not a cause. {note}"
    for program in ("neato", "dot") if len(network.words) <= MOST_LABELLED else ():
        figure = diagram(name, title, note, _labelled(network), program)
        if figure.size[0] <= PAGE_WIDTH and figure.size[1] <= PAGE_HEIGHT:
            return [figure]
    note += " The key below names each number. Variables with no arc are only in the key."
    return [diagram(name, title, note, _numbered(network), "neato"), _key(f"{name}_key", network)]


def blanket(name: str, network: Structure, found: Mapping[str, Effect]) -> Figure:
    """Draw what lowers the risk to the outcome's left, and what raises it to the right."""
    graph = new_graph(rankdir="LR", nodesep=0.07, ranksep=0.75, splines="line")
    graph.node_attr.update(width=3.3, margin="0.06,0.02", fontsize=9.5)
    outcome, numbers = network.outcome, network.numbers
    effects = {variable: effect.log_odds for variable, effect in found.items()}
    graph.add_node(0, label=label(network.words[outcome], width=14), **_style(outcome, network))
    shown = sorted(network.blanket, key=lambda v: (-abs(effects.get(v, 0)), numbers[v]))[:MOST_IN_BLANKET]
    strongest = max((abs(effects.get(variable, 0)) for variable in shown), default=0) or 1
    arcs = {arc[:2] for arc in network.arcs}
    for variable in shown:
        effect = effects.get(variable, 0)
        fill, line = RAISES if effect > 0 else LOWERS if effect < 0 else (HIGHLIGHT, GREY)
        strength = (
            f"odds {times(exp(effect))} {found[variable].condition}" if variable in found else "too rare to measure"
        )
        text = label(_shortened(network.words[variable]), strength, width=48)
        graph.add_node(numbers[variable], label=text, fillcolor=fill, color=line)
        tail, head = (outcome, variable) if effect > 0 else (variable, outcome)
        direction = "forward" if (tail, head) in arcs else "back" if (head, tail) in arcs else "none"
        graph.add_edge(
            numbers[tail],
            numbers[head],
            dir=direction,
            style="dashed" if direction == "none" else "solid",
            color=f"{line}b0",
            penwidth=f"{0.6 + 2.6 * abs(effect) / strongest:.2f}",
            **({"headport": "w"} if effect > 0 else {"tailport": "e"}),
        )
    note = (
        "Orange variables raise the risk and green ones lower it, and a heavier line is a stronger effect. The table "
        "says which values are compared. An arrow is a dependence, not a cause. A dashed line marks a variable that "
        "matters only through a child that it shares with the outcome."
    )
    if len(shown) < len(network.blanket):
        note += f" These are the {len(shown)} strongest of {len(network.blanket)}, and the table lists them all."
    return diagram(name, f"The Markov blanket of the outcome: {network.words[outcome]}", note, graph)


def _labelled(network: Structure) -> AGraph:
    in_columns = {"rankdir": "LR", "nodesep": 0.08, "ranksep": 0.35}  # for the program dot
    # These are for the program neato.
    by_forces = {"overlap": "vpsc", "sep": "+12", "esep": "+3", "start": 1, "mode": "sgd", "packmode": "graph"}
    graph = new_graph(splines="true", **in_columns, **by_forces)
    graph.edge_attr.update(len=1.8)
    graph.node_attr.update(fontsize=9.5, margin="0.07,0.03")
    for name, number in network.numbers.items():
        graph.add_node(number, label=label(_shortened(network.words[name]), width=18), **_style(name, network))
    return _with_arcs(graph, network)


def _numbered(network: Structure) -> AGraph:
    graph = new_graph(overlap="vpsc", sep="+5", outputorder="edgesfirst", start=1, mode="sgd", packmode="graph")
    graph.node_attr.update(shape="circle", style="filled", fixedsize="true", width=0.33, height=0.33, fontsize=10)
    graph.edge_attr.update(len=1.15, arrowsize=0.5)
    outcome = network.outcome
    box = {"shape": "box", "style": "rounded,filled", "fixedsize": "false"}
    graph.add_node(0, label=label(network.words[outcome], width=14), **box, **_style(outcome, network))
    joined = {name for arc in network.arcs for name in arc[:2]} - {outcome}
    for name, number in network.numbers.items():
        if name in joined:
            graph.add_node(number, label=str(number), **_style(name, network))
    return _with_arcs(graph, network)


def _with_arcs(graph: AGraph, network: Structure) -> AGraph:
    for parent, child, share in network.arcs:
        colour = COLOURS[0] if network.outcome in (parent, child) else GREY
        stroke = {"penwidth": f"{0.4 + 1.2 * share:.2f}", "color": f"{colour}{round(70 + 130 * share):02x}"}
        graph.add_edge(network.numbers[parent], network.numbers[child], **stroke)
    return graph


def _key(name: str, network: Structure) -> Table:
    def tag(variable: str) -> str:
        return "outcome" if variable == network.outcome else f"#{network.numbers[variable]}"

    rows = []
    for variable in network.numbers:
        parents = sorted((arc.parent for arc in network.arcs if arc.child == variable), key=network.numbers.__getitem__)
        in_blanket = "yes" * (variable in network.blanket)
        rows.append([tag(variable), network.words[variable], ", ".join(map(tag, parents)), in_blanket])
    return Table(name, "Key to the network", ["Number", "Variable", "Parents", "In the blanket"], rows, text_columns=4)


def _style(name: str, network: Structure) -> dict[str, object]:
    if name == network.outcome:
        solid = {"fillcolor": COLOURS[0], "color": COLOURS[0], "fontcolor": "white"}
        return solid | {"fontsize": 12, "height": 0.5, "width": 1}
    return {"fillcolor": HIGHLIGHT, "color": "#5b9bd0"} if name in network.blanket else {}


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else textwrap.wrap(text, LONGEST_LABEL)[0] + "…"
