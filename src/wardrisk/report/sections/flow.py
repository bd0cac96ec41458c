"""The flow diagram, from all admissions to the training and validation stays."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.evaluation.masking import FEW, MASKED, count, few, parts
from wardrisk.features.sql import LOOK_BACK_DAYS
from wardrisk.report.blocks import Block, Bullets, Figure, Fold, Table
from wardrisk.report.charts import COLOURS
from wardrisk.report.diagrams import HIGHLIGHT, diagram, label, new_graph
from wardrisk.report.formats import listed, percent
from wardrisk.report.results import Results
from wardrisk.sources.span import extract_span

PARTS = {"train": "Training", "validation": "Validation"}


class Flow(NamedTuple):
    admissions: str
    excluded: list[str]
    cohort: str
    no_part: list[str]


def masked_flow(excluded: Sequence[int], no_part: Sequence[int], analysed: int) -> Flow:
    """Mask a flow whose last count is shown. A step that loses few stays takes the count before it with it."""
    cohort = analysed + sum(no_part)
    if not few([sum(excluded), sum(no_part)]).any():
        return Flow(count(cohort + sum(excluded)), parts(excluded), count(cohort), parts(no_part))
    lost = [*excluded, *no_part]
    admissions, shown = MASKED if few(sum(lost)) else count(analysed + sum(lost)), parts(lost)
    return Flow(admissions, shown[: len(excluded)], MASKED, shown[len(excluded) :])


def flow_of(results: Results) -> Flow:
    return masked_flow(results.attrition.removed[1:].tolist(), list(results.split.no_part.values()), len(results.stays))


def blocks(results: Results) -> list[Block]:
    flow = flow_of(results)
    excluded = dict(zip(results.attrition.rule[1:], flow.excluded, strict=True))
    no_part = dict(zip(results.split.no_part, flow.no_part, strict=True))
    by_part = results.stays.groupby("part").outcome.agg(["size", "sum"])
    cases = parts(by_part["sum"]) if results.enough_cases else [MASKED] * len(by_part)
    ends = {
        PARTS[part]: (stays, n) for part, stays, n in zip(by_part.index, parts(by_part["size"]), cases, strict=True)
    }
    left_out, cases_left_out = sum(results.split.no_part.values()), results.split.cases - by_part["sum"].sum()
    sound = (
        results.enough_cases and flow.cohort != MASKED and not few([cases_left_out, left_out - cases_left_out]).any()
    )
    cohort = (flow.cohort, count(results.split.cases) if sound else MASKED)
    rows = [
        ["All admissions", flow.admissions, ""],
        *([f"Excluded: {rule}", n, ""] for rule, n in excluded.items()),
        ["Cohort", *cohort],
        *([f"Given no part: {reason}", n, ""] for reason, n in no_part.items()),
        *([part, *counts] for part, counts in ends.items()),
    ]
    return [
        _diagram(flow.admissions, excluded, cohort, no_part, ends),
        Bullets([note for note in (results.split.in_words, _look_back(results), _coded_only(results)) if note]),
        Fold("The flow as a table", [Table("flow", "Stays at each step", ["Step", "Stays", "Cases"], rows)]),
    ]


def _diagram(
    admissions: str,
    excluded: dict[str, str],
    cohort: tuple[str, str],
    no_part: dict[str, str],
    ends: dict[str, tuple[str, str]],
) -> Figure:
    graph = new_graph(ranksep=0.16, nodesep=0.45)
    graph.node_attr.update(margin="0.22,0.09")
    main = {"fillcolor": HIGHLIGHT, "color": COLOURS[0], "width": 1.6}

    def counted(title: str, counts: tuple[str, str]) -> str:
        return label(title, f"Stays: {counts[0]}", f"Cases: {counts[1]}")

    graph.add_node("all", label=label("All admissions", admissions), group="main", **main)
    graph.add_node("cohort", label=counted("Cohort", cohort), group="main", **main)
    for source, title, lost in (("all", "Excluded", excluded), ("cohort", "Given no part", no_part)):
        fork, aside = f"{source}_fork", f"{source}_lost"
        graph.add_node(fork, shape="point", width=0.01, height=0.01, group="main")
        graph.add_edge(source, fork, arrowhead="none")
        if lost:
            lines = [f"• {reason}: {n}" for reason, n in lost.items()]
            graph.add_node(aside, label=label(title, *lines, width=56, flush_left=True))
            graph.add_edge(fork, aside, minlen=2)
            graph.add_subgraph([fork, aside], name=f"{source}_rank", rank="same")
    graph.add_edge("all_fork", "cohort")
    for part, counts in ends.items():
        graph.add_node(part, label=counted(part, counts), **(main | {"width": 1.3}))
        graph.add_edge("cohort_fork", part, minlen=2)
    note = (
        "Read downwards: a stay is counted under the first rule that removes it, and a rule marked hindsight rests on "
        "what was learned after the index time, so a ward list could not apply it."
    )
    return diagram("flow", "Who was studied", note, graph)


def _look_back(results: Results) -> str:
    if not results.true_dates:
        return f"Without true dates, there is no telling which rows have a full {LOOK_BACK_DAYS} days of history."
    short = results.rows.admit_time < extract_span(results.db)[0] + timedelta(days=LOOK_BACK_DAYS)
    shares = []
    for part, rows in short.groupby(results.rows.part):
        stays = rows.groupby(results.rows.admission_id).first()
        share = percent(rows.mean(), 0)
        share = "a few" if few(stays.sum()) else "nearly all" if few((~stays).sum()) else share
        shares.append(f"{share} of {PARTS[part].lower()} rows")
    return f"The extract holds less than {LOOK_BACK_DAYS} days of look-back for {listed(shares)}."


def _coded_only(results: Results) -> str:
    if not outcome_of(results.study).codes_are_a_cross_check:
        return ""
    stays = results.stays.coded_only.sum()
    return (
        f"{f'{FEW} or fewer' if few(stays) else count(stays)} of these stays have an ulcer code but no charted injury "
        "of the study's stages. A code has no date, so they count as non-cases."
    )
