"""A Bayesian network: the outcome's Markov blanket with each variable's effect, and the whole network."""

from collections.abc import Mapping
from math import exp

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.features.groups import describe
from wardrisk.report.blocks import Block, Collapsible, Heading, Table
from wardrisk.report.effects import Effect
from wardrisk.report.formats import UNDEFINED, percent, plural, sentence_case, times
from wardrisk.report.network_drawings import Arc, Structure, blanket, whole_network
from wardrisk.report.results import JudgedModel, StudyResults
from wardrisk.training.summary import Robustness

RARE = "A rare variable"


def blocks(results: StudyResults) -> list[Block]:
    return [block for model in results.models for block in _network(results, model)]


def _network(results: StudyResults, model: JudgedModel) -> list[Block]:
    found = model.fit.robustness
    if not found or not model.stored:
        return []
    words = {v.name: RARE if v.name in model.fit.rare_variables else describe(v.name) for v in model.stored.variables}
    outcome = next((name for arc in found.arcs for name in arc[:2] if name not in words), "outcome")
    title = sentence_case(outcome_of(results.study).title)
    network = Structure(words | {outcome: title}, outcome, [Arc(*arc) for arc in found.arcs], found.markov_blanket)
    effects = {name: effect for name in network.blanket if (effect := results.effects[model.name].of_variable(name))}
    weight = f"The heavier an arrow is, the more of {found.samples} bootstrap networks have it."
    return [
        Heading(f"The structure of {model.name}"),
        f"The network learned on all training rows has {plural(len(words), 'variable')} and "
        f"{plural(len(found.arcs), 'arc')}. The outcome's Markov blanket holds {len(network.blanket)} of the "
        "variables. Once those are known, the rest tell the network nothing more.",
        blanket(f"blanket_{model.name}", network, effects),
        Collapsible("The blanket as a table", [_blanket_table(model.name, found, words, effects)]),
        Collapsible("The whole network", whole_network(f"network_{model.name}", "The whole network", weight, network)),
    ]


def _blanket_table(model: str, found: Robustness, words: Mapping[str, str], effects: Mapping[str, Effect]) -> Table:
    def row(name: str) -> list[str]:
        effect = effects.get(name)
        cells = [effect.comparison, times(exp(effect.log_odds))] if effect else ["", UNDEFINED]
        return [words[name], *cells, percent(found.blanket_frequency.get(name, 0), 0)]

    members = sorted(found.markov_blanket, key=lambda name: -abs(effects[name].log_odds) if name in effects else 0)
    rows = [row(name) for name in members]
    if others := [name for name, share in found.blanket_frequency.items() if share >= 0.5 and name not in members]:
        rows += [["Outside this blanket, but in at least half of the bootstrap blankets"], *map(row, sorted(others))]
    note = "The last column is the share of networks, learned on resamples, that have the variable in their blanket."
    columns = ["Variable", "Comparison", "Odds", "In bootstrap blankets"]
    return Table(f"blanket_{model}", f"The Markov blanket of {model}", columns, rows, note, text_columns=2)
