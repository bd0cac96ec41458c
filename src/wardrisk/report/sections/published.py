"""The papers' figures, beside this study's."""

from pathlib import Path

import yaml

from wardrisk.report.blocks import Banner, Block, Table
from wardrisk.report.formats import UNDEFINED, interval
from wardrisk.report.results import Model, Results
from wardrisk.report.sections.alerts import confusion_row, paper_rules
from wardrisk.report.sections.discrimination import risk_periods

MEASURES = {
    "variables": "Variables",
    "auroc": "AUROC",
    "later": "AUROC, risk period over 48 h",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}


def blocks(results: Results) -> list[Block]:
    papers = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    paper = next((paper for paper in papers if results.study.outcome.name in paper["outcomes"]), None)
    if not paper:
        return []
    measures = [key for key in MEASURES if key in paper["models"][0]]
    rows = []
    for theirs in paper["models"]:
        rows += [[theirs["name"]], ["Published, another hospital", *(theirs[key] for key in measures)]]
        for model in results.models:
            if model.name == theirs["ours"]:
                ours = _ours(results, model)
                rows.append([f"Here ({model.name})", *(ours[key] for key in measures)])
    warning = f"The figures of {paper['paper']} come from other patients and records. They are context, not a target."
    columns = ["", *(MEASURES[key] for key in measures)]
    return [
        Banner("From another hospital.", warning, "note"),
        Table("published", f"{paper['paper']} and this study", columns, rows, f"Theirs: {paper['setting']}"),
    ]


def _ours(results: Results, model: Model) -> dict[str, str]:
    later = dict(risk_periods(results)).get(48)
    *_, (_, at_papers_rule) = paper_rules(results, model)
    *_, sensitivity, specificity, _ = confusion_row(at_papers_rule)
    return {
        "variables": f"{model.fit.variables:,}",
        "auroc": interval(model.estimates["auroc"]),
        "later": UNDEFINED if later is None else interval(model.judged.stays.subset(later).auroc()),
        "sensitivity": sensitivity,
        "specificity": specificity,
    }
