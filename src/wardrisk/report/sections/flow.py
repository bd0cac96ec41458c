"""The flow diagram, from all admissions to the training and validation stays."""

from datetime import timedelta

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.evaluation.masking import count
from wardrisk.features.group import LAST_VISIT_WITHIN
from wardrisk.report.blocks import Block, Bullets, Collapsible, Figure, Table
from wardrisk.report.charts import COLOURS
from wardrisk.report.diagrams import HIGHLIGHT, diagram, label, new_graph
from wardrisk.report.formats import listed
from wardrisk.report.results import StudyResults
from wardrisk.sources.span import extract_span

PARTS = {"train": "Training", "validation": "Validation"}
UNUSED = "Used for neither training nor validation"


def blocks(results: StudyResults) -> list[Block]:
    attrition, split = results.attrition, results.split
    admissions = count(attrition.left.iloc[0])
    excluded = {rule: count(removed) for rule, removed in zip(attrition.rule[1:], attrition.removed[1:], strict=True)}
    cohort = (count(attrition.left.iloc[-1]), count(split.cases))
    no_part = {reason: count(stays) for reason, stays in split.no_part.items()}
    ends = {
        PARTS[part]: (count(len(stays)), count(stays.sum())) for part, stays in results.stays.groupby("part").outcome
    }
    rows = [
        ["All admissions", admissions, ""],
        *([f"Excluded: {rule}", n, ""] for rule, n in excluded.items()),
        ["Cohort", *cohort],
        *([f"{UNUSED}: {reason}", n, ""] for reason, n in no_part.items()),
        *([part, *counts] for part, counts in ends.items()),
    ]
    return [
        _diagram(admissions, excluded, cohort, no_part, ends),
        Bullets([note for note in (results.split.in_words, _look_back(results), _coded_only(results)) if note]),
        Collapsible("The flow as a table", [Table("flow", "Stays at each step", ["Step", "Stays", "Cases"], rows)]),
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
    for source, title, lost in (("all", "Excluded", excluded), ("cohort", UNUSED, no_part)):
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
        "A stay is counted under the first rule that removes it. A rule that is marked hindsight rests on "
        "what was learned after the index time, so a ward list could not apply it."
    )
    return diagram("flow", "Who was studied", note, graph)


def _look_back(results: StudyResults) -> str:
    if not results.true_dates:
        return f"Without true dates, nothing shows which stays have a full {LAST_VISIT_WITHIN.days} days of history."
    stays = results.stays
    short = stays.admit_time < extract_span(results.db)[0] + timedelta(days=LAST_VISIT_WITHIN.days)
    shares = [
        f"{count(found.sum())} of {count(len(found))} {PARTS[part].lower()} stays"
        for part, found in short.groupby(stays.part)
    ]
    return f"The extract holds less than {LAST_VISIT_WITHIN.days} days of history before {listed(shares)}."


def _coded_only(results: StudyResults) -> str:
    if not outcome_of(results.study).codes_are_a_cross_check:
        return ""
    stays = results.stays.coded_only.sum()
    return (
        f"Of these stays, {count(stays)} have an ulcer code but no charted injury "
        "of the study's stages. A code has no date, so they count as non-cases."
    )
