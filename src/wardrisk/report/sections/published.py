"""The papers' figures, beside this study's."""

import re
from pathlib import Path
from typing import Any

import yaml

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.report.blocks import Banner, Block, Table
from wardrisk.report.formats import UNDEFINED, interval
from wardrisk.report.results import JudgedModel, StudyResults
from wardrisk.report.sections.alerts import paper_rules, rate_of
from wardrisk.report.sections.discrimination import risk_periods
from wardrisk.settings.study import Study

MEASURES = {
    "variables": "Variables",
    "auroc": "AUROC",
    "later": "AUROC, risk period over 48 h",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}


def blocks(results: StudyResults) -> list[Block]:
    paper = paper_on(results.study)
    if not paper or results.study.daily:  # both papers predict once, so a daily model has no counterpart
        return []
    measures = [key for key in MEASURES if key in paper["models"][0]]
    rows = []
    for theirs in paper["models"]:
        rows += [[theirs["name"]], ["Published, another hospital", *(theirs[key] for key in measures)]]
        for model in results.models:
            if model.name in theirs["ours"]:
                ours = _ours(results, model)
                rows.append([f"Here ({model.name})", *(ours[key] for key in measures)])
    warning = f"The figures of {paper['paper']} come from other patients and records. They are context, not a target."
    columns = ["", *(MEASURES[key] for key in measures)]
    return [
        Banner("From another hospital.", warning, "note"),
        Table("published", f"{paper['paper']} and this study", columns, rows, f"The paper had {paper['setting']}"),
    ]


def paper_on(study: Study) -> dict[str, Any] | None:
    """Return the paper on a study's outcome. A variant may keep the outcome's name and predict another condition."""
    condition = outcome_of(study).condition(study.outcome)
    for paper in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()):
        if study.outcome.name in paper["outcomes"] and (not condition or re.search(paper["condition"], condition)):
            return paper
    return None


def _ours(results: StudyResults, model: JudgedModel) -> dict[str, str]:
    later = dict(risk_periods(results)).get(48)
    *_, (_, at_papers_rule) = paper_rules(results, model)
    return {
        "variables": f"{model.fit.variables:,}",
        "auroc": interval(model.estimates["auroc"]),
        "later": UNDEFINED if later is None else interval(model.judged.auroc(among=later)),
        "sensitivity": rate_of(at_papers_rule, "sensitivity"),
        "specificity": rate_of(at_papers_rule, "specificity"),
    }
