"""The grid's section of a study's report: the paper's Table 2 and Figures 2 and 3, and what each factor does."""

from itertools import product
from typing import Any

import pandas as pd

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.evaluation.masking import count
from wardrisk.features.groups import describe
from wardrisk.files import read_json
from wardrisk.grid.design import BRADEN_RULE, FACTORS, GROUPS, LOGISTIC, WORDS, Entry
from wardrisk.grid.saved import MEASURES, THRESHOLD, GridResults, grid_folder, network_file, read_results
from wardrisk.models.network.network import Network
from wardrisk.outputs import Outputs
from wardrisk.report.blocks import Banner, Block, Collapsible, Figure, Section, Table
from wardrisk.report.charts import COLOURS, GREY, INK, chart
from wardrisk.report.formats import UNDEFINED, decimal, listed, sentence_case
from wardrisk.report.network_drawings import Arc, Structure, whole_network
from wardrisk.settings.settings import Settings

# These are all the figures that the text of Kaewprag et al. 2017 gives for the feature sets and the baselines.
PUBLISHED_AUC = {"M": 0.619, "D": 0.810, "BD": 0.827, "BMD": 0.819}
PUBLISHED = {
    BRADEN_RULE: {"auroc": 0.647, "sensitivity": 0.670, "specificity": 0.623},
    LOGISTIC: {"auroc": 0.830, "sensitivity": 0.160, "specificity": 0.990},
    "network": {"auroc": 0.827, "sensitivity": 0.455, "specificity": 0.908},
}
PAPER = "Published, from another hospital (Kaewprag et al. 2017)"
PLOTTED = ("sensitivity", "specificity", "auroc", "matched_sensitivity")


def grid_section(outputs: Outputs, settings: Settings) -> Section:
    """Return the section, which is empty if the study has had no grid."""
    blocks: list[Block] = []
    if results := read_results(outputs, settings):
        blocks = _blocks(results, _best_network(results, outputs, settings))
    elif grid_folder(outputs).exists():
        text = f"The grid on disk came from other data, settings or code. Run `wardrisk grid study={outputs.study}`."
        blocks = [Banner("Not shown.", text, "note")]
    return Section("grid", "The grid", blocks)


def _blocks(results: GridResults, best_network: list[Block]) -> list[Block]:
    summary, design = results.summary, results.summary.design
    groups = listed([f"{letter} is {name}" for letter, name in GROUPS.items() if letter in design.feature_sets])
    return [
        f"The grid tries four searches, two scores and two starts on each feature set ({groups}). It splits the "
        f"patients of {count(summary.stays)} stays at random {summary.origin.splits} times. Each time, two thirds are "
        "used to screen, bin and learn, and a third to judge. Figures are means, with the SD over splits in brackets. "
        "The splits share their patients, so an SD is not a confidence interval. They also ignore time, which can "
        "flatter a model.",
        *(Banner("Left out.", notice, "note") for notice in design.notices),
        _best_by_feature_set(results),
        *best_network,
        _against_baselines(results),
        _box_plots(results),
        _factor_effects(results),
        *([_sample_sizes(results)] if design.with_role("ess") else []),
        Collapsible("Every configuration", [_every_configuration(results)]),
    ]


def _best_by_feature_set(results: GridResults) -> Table:
    design = results.summary.design
    best = [results.best(features) for features in design.feature_sets]
    typical = [_auc(results, design.with_role("configuration", features)).median() for features in design.feature_sets]
    rows = [
        *([label, *(_cell(results, entry, measure) for entry in best)] for measure, label in MEASURES.items()),
        ["AUC of the median configuration", *map(decimal, typical)],
        ["The best configuration"],
        *([sentence_case(WORDS[factor]), *(WORDS[entry.parameters[factor]] for entry in best)] for factor in FACTORS),
        ["Variables after screening", *(decimal(results.means.variables[entry.name], 0) for entry in best)],
        ["Of those, in the Markov blanket", *(decimal(results.means.blanket[entry.name], 0) for entry in best)],
        [PAPER],
        ["AUC", *(decimal(PUBLISHED_AUC.get(features, float("nan"))) for features in design.feature_sets)],
    ]
    note = (
        "As in the paper, each column is the best of 16 configurations by the same validation AUC that it shows, "
        f"which is optimistic. Sensitivity, specificity, PPV and NPV are at a risk of {THRESHOLD}. A star marks a "
        "mean that leaves out some splits, in which the measure is undefined, as PPV is when nobody is alerted."
    )
    title = "Networks by feature set (the paper's Table 2)"
    return Table("grid-feature-sets", title, ["", *design.feature_sets], rows, note)


def _best_network(results: GridResults, outputs: Outputs, settings: Settings) -> list[Block]:
    candidates = map(results.best, results.summary.design.feature_sets)
    entry = max(candidates, key=lambda entry: results.means.auroc[entry.name])
    network = Network.from_dict(read_json(network_file(outputs, entry)))
    words = {name: describe(name) for name in network.names[:-1]} | {network.target: outcome_of(settings.study).title}
    structure = Structure(words, network.target, [Arc(*arc) for arc in network.arcs], network.markov_blanket)
    note = f"It was learned on feature set {entry.features} ({entry.title}), in the split with the median AUC."
    title = "The network with the best AUC (the paper's Figure 2)"
    figure, *key = whole_network("grid-best-network", title, note, structure)
    return [figure, Collapsible("Key to the network", key)] if key else [figure]


def _compared(results: GridResults) -> dict[str, Entry]:
    """The baselines and the best network on their features, by label."""
    design = results.summary.design
    labels = {entry.title: entry for entry in design.with_role("baseline")}
    if len(labels) < len(design.with_role("baseline")):
        labels = {f"{entry.title} ({entry.name})": entry for entry in design.with_role("baseline")}
    return labels | {"Bayesian network, best of 16": results.best(design.compared_on)}


def _against_baselines(results: GridResults) -> Table:
    rows = [
        [label, entry.features, *(_cell(results, entry, measure) for measure in MEASURES)]
        for label, entry in _compared(results).items()
    ]
    rows.append([PAPER])
    labels = [("Braden total at 13", "B"), ("Logistic regression", "BD"), ("Bayesian network", "BD")]
    for label, figures in zip(labels, PUBLISHED.values(), strict=True):
        rows.append([*label, *(decimal(figures[key]) if key in figures else UNDEFINED for key in MEASURES)])
    note = (
        f"At a risk of {THRESHOLD}, an overconfident model gains sensitivity and loses specificity without ranking "
        "patients any better. The last column compares models at equal specificity."
    )
    return Table("grid-baselines", "Against the baselines", ["Model", "Features", *MEASURES.values()], rows, note, 2)


def _box_plots(results: GridResults) -> Figure:
    compared = _compared(results)

    def draw(*panels: Any) -> None:
        for axes, measure in zip(panels, PLOTTED, strict=True):
            values = [results.trials_of(entry)[measure].dropna() for entry in compared.values()]
            parts = axes.boxplot(
                values,
                orientation="horizontal",
                widths=0.55,
                patch_artist=True,
                medianprops={"color": INK},
                flierprops={"markersize": 2, "markeredgecolor": GREY},
            )
            for box, entry in zip(parts["boxes"], compared.values(), strict=True):
                box.set(facecolor="#e4e8ec" if entry.role == "baseline" else "#9cc7ea", edgecolor=GREY)
            axes.set_yticks(range(1, len(compared) + 1), list(compared) if axes is panels[0] else [])
            axes.set_title(MEASURES[measure].replace(" at ", "\nat "))
            axes.locator_params(axis="x", nbins=3)
            axes.invert_yaxis()

    note = "A box holds the middle half of the splits, and its line is their median. Each panel has its own scale."
    size = (9.4, 1.0 + 0.4 * len(compared))
    return chart(
        "grid-box-plots", "Spread over the splits (the paper's Figure 3)", note, draw, size, len(PLOTTED), None
    )


def _factor_effects(results: GridResults) -> Table:
    design, rows = results.summary.design, []
    for factor, levels in FACTORS.items():
        rows.append([sentence_case(WORDS[factor])])
        for level in levels:
            chosen = (
                [entry for entry in design.with_role("configuration", features) if entry.parameters[factor] == level]
                for features in design.feature_sets
            )
            rows.append([sentence_case(WORDS[level]), *(decimal(_auc(results, entries).mean()) for entries in chosen)])
    note = (
        "Each figure is the mean over the other two factors. A search seeks the best fit to all the variables "
        "together, so a better search need not predict the outcome better."
    )
    return Table("grid-factors", "AUC by search, score and start", ["", *design.feature_sets], rows, note)


def _sample_sizes(results: GridResults) -> Figure:
    entries = results.summary.design.with_role("ess")
    sizes, names = [entry.parameters["ess"] for entry in entries], [entry.name for entry in entries]
    titles = {"auroc": "AUC", "arcs": "Arcs", "blanket": "Variables in the Markov blanket"}

    def draw(*panels: Any) -> None:
        for axes, (measure, title) in zip(panels, titles.items(), strict=True):
            means, sds = results.means.loc[names, measure], results.sds.loc[names, measure]
            axes.errorbar(sizes, means, sds, marker="o", color=COLOURS[0], elinewidth=0.8)
            axes.set(xscale="log", title=title, xlabel="Equivalent sample size")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)

    note = f"Means, with a bar of one SD each way, on feature set {entries[0].features}: {entries[0].title}."
    return chart("grid-sample-size", "The effect of BDeu's equivalent sample size", note, draw, (9.4, 2.8), len(titles))


def _every_configuration(results: GridResults) -> Table:
    design = results.summary.design
    by_set = [design.with_role("configuration", features) for features in design.feature_sets]
    rows = [
        [*(sentence_case(WORDS[level]) for level in levels), *(_cell(results, entry, "auroc") for entry in entries)]
        for levels, *entries in zip(product(*FACTORS.values()), *by_set, strict=True)
    ]
    columns = [*(sentence_case(WORDS[factor]) for factor in FACTORS), *design.feature_sets]
    return Table("grid-configurations", "AUC of every configuration", columns, rows, text_columns=len(FACTORS))


def _auc(results: GridResults, entries: list[Entry]) -> pd.Series:
    return results.means.auroc[[entry.name for entry in entries]]


def _cell(results: GridResults, entry: Entry, measure: str) -> str:
    defined = results.trials_of(entry)[measure].notna()
    return results.in_words(entry, measure) + ("*" if defined.any() and not defined.all() else "")
