"""What the pipeline commands print when they end."""

import csv

from rich import box
from rich.table import Table

from wardrisk.features.overview import FeatureSummary
from wardrisk.files import read_json, read_typed
from wardrisk.outputs import Outputs
from wardrisk.settings.settings import Settings
from wardrisk.sources.schema import read_provenance
from wardrisk.terminal import console


def show_cohort(outputs: Outputs, settings: Settings, rules: bool) -> None:
    study, provenance = settings.study, read_provenance(outputs.tables)
    attrition = list(csv.DictReader(outputs.attrition.read_text(encoding="utf-8").splitlines()))
    if rules:
        table = _table("rule", "removed", "left", text=1)
        for step in attrition:
            table.add_row(step["rule"], f"{int(step['removed']):,}", f"{int(step['left']):,}")
        console.print(table)
    split = read_json(outputs.split_summary)
    console.print(
        f"The cohort is {int(attrition[-1]['left']):,} stays with {split['cases']:,} cases. {split['in_words']}"
    )
    notices = [
        provenance.synthetic and "SYNTHETIC data: these figures say nothing about real patients.",
        study.unusable_because and f"This study cannot be promoted, as {study.unusable_because}.",
        study.caveat,
        *provenance.notes,
        *read_typed(outputs.feature_summary, FeatureSummary).notices,
    ]
    for notice in filter(None, notices):
        console.print(notice, style="yellow")


def show_results(studies: list[Outputs]) -> None:
    table = _table("study", "model", "AUROC (95% CI)", "sens.", "PPV", "CV loss", text=2)
    for outputs in studies:
        metrics = read_json(outputs.metrics)
        for name, found in metrics.items():
            interval = f" ({found['auroc_low']:.2f}–{found['auroc_high']:.2f})" if "auroc_low" in found else ""
            rates = (f"{found[key]:.1%}" if key in found else "–" for key in ("sensitivity", "ppv"))
            table.add_row(outputs.study, name, f"{found['auroc']:.3f}{interval}", *rates, f"{found['cv_log_loss']:.4f}")
        for name in read_typed(outputs.settings, Settings).study.models:
            if name not in metrics:
                console.print(f"Left out the model {name}: too few patients have its features.", style="yellow")
    console.print(table)


def _table(*headers: str, text: int) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for number, header in enumerate(headers):
        table.add_column(header, justify="left" if number < text else "right", overflow="fold")
    return table
