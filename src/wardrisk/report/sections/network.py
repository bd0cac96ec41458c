"""A Bayesian network: the outcome's Markov blanket, how often its parts recur, and the whole of it."""

import textwrap
from collections.abc import Mapping

from pygraphviz import AGraph

from wardrisk.features.groups import describe
from wardrisk.report.blocks import Block, Fold, Heading, Table
from wardrisk.report.charts import COLOURS, GREY
from wardrisk.report.diagrams import HIGHLIGHT, diagram, label, new_graph
from wardrisk.report.formats import percent
from wardrisk.report.results import JudgedModel, StudyResults
from wardrisk.training.kinds.network import Networks
from wardrisk.training.summary import Robustness

RARE = "A rare variable"
DOT = "\N{NO-BREAK SPACE}·\N{NO-BREAK SPACE}"
LONGEST_LABEL = 80
Arc = tuple[str, str, float]


def blocks(results: StudyResults) -> list[Block]:
    return [block for model in results.models for block in _network(model)]


def _network(model: JudgedModel) -> list[Block]:
    found = model.fit.robustness
    if not found or not model.stored or not isinstance(model.stored.predictor, Networks):
        return []
    outcome, blanket = model.stored.predictor.members[0].target, found.markov_blanket
    words = {v.name: RARE if v.name in model.fit.rare_variables else describe(v.name) for v in model.stored.variables}
    words[outcome] = "Outcome"
    weight = f"the heavier an arrow, the more of {found.samples} bootstrap networks have it"
    whole = diagram(
        f"network_{model.name}",
        "The whole network",
        f"Blue boxes are the Markov blanket, and {weight}; scroll sideways if it is wider than the page.",
        _whole(found, words, outcome),
        "neato",
    )
    near = diagram(
        f"blanket_{model.name}",
        "The outcome's Markov blanket",
        f"An arrow is a dependence and not a cause, and {weight}; "
        "other arrows between these boxes are in the whole network.",
        _blanket(found, words, outcome),
    )
    return [
        Heading(f"The structure of {model.name}"),
        f"The network learned on all training rows has {len(words) - 1:,} variables and {len(found.arcs):,} arcs. The "
        f"outcome's Markov blanket holds {len(blanket)} of the variables: once they are known, the rest tell that "
        "network nothing more. Each box gives the share of bootstrap networks whose blanket holds it.",
        near,
        Fold("The whole network", [whole]),
        Fold("Blanket recurrence as a table", [_recurrence(model.name, found, words)]),
    ]


def _blanket(found: Robustness, words: Mapping[str, str], outcome: str) -> AGraph:
    """The outcome between two columns of its neighbours. A co-parent stands beyond the child that it shares."""
    graph = new_graph(rankdir="LR", nodesep=0.06, ranksep=0.3, splines="line")
    graph.node_attr.update(width=2.4, margin="0.06,0.04")
    number = {name: f"n{n}" for n, name in enumerate(words)}
    members = sorted(found.markov_blanket, key=lambda name: -found.blanket_frequency.get(name, 0))
    graph.add_node(number[outcome], label=label(words[outcome]), **_style(outcome, outcome, found))
    for name in members:
        text = f"{_shortened(words[name])}{DOT}{percent(found.blanket_frequency.get(name, 0), 0)}"
        graph.add_node(number[name], label=label(text, width=30), **_style(name, outcome, found))

    direct = {arc[1] if arc[0] == outcome else arc[0]: arc for arc in found.arcs if outcome in arc[:2]}
    on_left = {name: n % 2 == 0 for n, name in enumerate(name for name in members if name in direct)}
    links = [(outcome, name, direct[name], on_left[name]) for name in on_left]
    for name in members:
        if name not in direct:
            shared = [arc for arc in found.arcs if arc[0] == name and arc[1] in direct and direct[arc[1]][0] == outcome]
            arc = max(shared, key=lambda arc: arc[2])
            links.append((arc[1], name, arc, on_left[arc[1]]))
    for inner, outer, (parent, _, share), left in links:
        tail, head = (outer, inner) if left else (inner, outer)
        ports = {"tailport": "c" if tail == outcome else "e", "headport": "c" if head == outcome else "w"}
        direction = "forward" if parent == tail else "back"
        graph.add_edge(number[tail], number[head], dir=direction, **ports, **_stroke(share, COLOURS[0]))
    return graph


def _whole(found: Robustness, words: Mapping[str, str], outcome: str) -> AGraph:
    graph = new_graph(overlap="vpsc", sep="+7", outputorder="edgesfirst", start=1, mode="sgd")
    graph.node_attr.update(fontsize=9, margin="0.07,0.03")
    graph.edge_attr.update(len=2.2)
    number = {name: f"n{n}" for n, name in enumerate(words)}
    for name, text in words.items():
        graph.add_node(number[name], label=label(_shortened(text), width=20), **_style(name, outcome, found))
    for parent, child, share in found.arcs:
        colour = COLOURS[0] if outcome in (parent, child) else GREY
        graph.add_edge(number[parent], number[child], **_stroke(share, colour))
    return graph


def _style(name: str, outcome: str, found: Robustness) -> dict[str, object]:
    if name == outcome:
        return {
            "fillcolor": COLOURS[0],
            "color": COLOURS[0],
            "fontcolor": "white",
            "fontsize": 13,
            "height": 0.5,
            "width": 1,
        }
    return {"fillcolor": HIGHLIGHT, "color": "#8db8dd"} if name in found.markov_blanket else {}


def _stroke(share: float, colour: str) -> dict[str, str]:
    return {"penwidth": f"{0.4 + 1.8 * share:.2f}", "color": f"{colour}{round(60 + 150 * share):02x}"}


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else textwrap.wrap(text, LONGEST_LABEL)[0] + "…"


def _recurrence(name: str, found: Robustness, words: Mapping[str, str]) -> Table:
    shares = dict.fromkeys(found.markov_blanket, 0.0) | found.blanket_frequency
    rows = [
        [words[variable], "yes" if variable in found.markov_blanket else "no", percent(share, 0)]
        for variable, share in sorted(shares.items(), key=lambda item: (-item[1], item[0]))
        if variable in found.markov_blanket or share >= 0.5
    ]
    note = "The blanket's members, and any other variable that at least half of the bootstrap networks put there."
    columns = ["Variable", "In this blanket", "In bootstrap blankets"]
    return Table(f"blanket_{name}", "How often each variable is in the blanket", columns, rows, note)
