"""What the chosen model catches at each workload, and the command that sets that workload."""

from decimal import ROUND_DOWN, Context
from math import isfinite
from typing import NamedTuple

import numpy as np

from wardrisk.evaluation.masking import HIDDEN_RATE, count
from wardrisk.evaluation.thresholds import Confusion
from wardrisk.report.blocks import Block, Choice, Chooser, Collapsible, Table, Tiles
from wardrisk.report.formats import percent, short_percent
from wardrisk.report.results import StudyResults
from wardrisk.report.sections.alerts import rate_of

ALERTS_A_DAY = (0.1, 0.2, 0.3, 0.5, 0.7, *range(1, 11), 12, 15, 20, 25, 30, 40, 50, 70, 100, 150, 200, 300, 500, 1000)
SHARES = (0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)  # where days cannot be counted
SMALLEST_SHARE, LARGEST_SHARE = 0.001, 0.6


class Workload(NamedTuple):
    label: str
    share: float  # of predictions that are alerts
    threshold: float
    setting: str  # for `wardrisk threshold`


def blocks(results: StudyResults) -> list[Block]:
    workloads = _workloads(results)
    if not workloads:
        return []
    alerts = [results.best.judged.alerts(workload.threshold) for workload in workloads]
    choices = [_choice(results, *pair) for pair in zip(workloads, alerts, strict=True)]
    start = int(np.argmin([abs(workload.share - results.study.alert_rate) for workload in workloads]))
    return [
        f"More alerts catch more cases, and cost more false alerts. Each threshold of {results.best.name} was set on "
        "out-of-fold training risks, and what it catches is counted on the validation stays.",
        Chooser("workload", "Workload:", choices, start),
        Collapsible("Every workload as a table", [_table(results, workloads, alerts)]),
    ]


def _workloads(results: StudyResults) -> list[Workload]:
    fit, rows_a_day = results.best.fit, results.training.rows_a_day
    if not fit.risk_quantiles:  # a model of format 1 was stored without them
        return []
    if rows_a_day and not results.external:  # another hospital's days would hold another number of patients
        shares = {number: number / rows_a_day for number in ALERTS_A_DAY}
        return [
            Workload(f"{n:g} alert{'s' * (n != 1)} a day", share, fit.threshold_for(share), f"alerts_a_day={n:g}")
            for n, share in shares.items()
            if SMALLEST_SHARE <= share <= LARGEST_SHARE
        ]
    risks = {share: _typable(fit.threshold_for(share)) for share in SHARES}
    return [
        Workload(f"{short_percent(share)} of predictions", share, float(risk), f"risk={risk}")
        for share, risk in risks.items()
    ]


def _typable(threshold: float) -> str:
    """Round a threshold down to four significant digits, so that the risks that equal it are still alerted.

    >>> _typable(0.0512399)
    '0.05123'
    """
    return f"{Context(prec=4, rounding=ROUND_DOWN).create_decimal(repr(float(threshold))):f}"


def _command(results: StudyResults) -> str:
    """The command without its setting, or nothing if this model can never serve a ward."""
    usable = results.best.fit.stored and not results.study.unusable_because
    return f"wardrisk threshold study={results.study.name}" if usable else ""


def _alerts_a_day(results: StudyResults, threshold: float) -> str | None:
    """Return the alerts on an average morning, or None where validation does not hold whole mornings' lists."""
    if not results.mornings or results.split.by == "patient":
        return None
    return results.mornings.a_day(results.best.judged.risk >= threshold)


def _choice(results: StudyResults, workload: Workload, alerts: Confusion[int]) -> Choice:
    sensitivity, a_day = alerts.rounded_rates()["sensitivity"], _alerts_a_day(results, workload.threshold)
    caught = "cases caught" + " in time" * results.validation.daily
    tiles = [
        (short_percent(workload.threshold), "threshold of risk"),
        (count(alerts.tp), f"{caught} ({percent(sensitivity, 0)})" if isfinite(sensitivity) else caught),
        (count(alerts.fn), "cases missed"),
        (count(alerts.false_alerts), "stays with a false alert"),
    ]
    text = f"It alerted on {count(alerts.alerts)} of the {count(alerts.rows)} validation stays"
    # With one prediction for each stay, an alert is counted on the day that it is raised, though it stays on the list.
    counted = "patients on alert" if results.validation.daily else "new alerts"
    text += f", with {a_day} {counted} on an average day." if a_day and a_day != HIDDEN_RATE else "."
    if command := _command(results):
        text += f" Once {results.best.name} is the champion, this command gives it that threshold, as a new version:"
    return Choice(workload.label, Tiles(tiles), text, command and f"{command} {workload.setting}")


def _table(results: StudyResults, workloads: list[Workload], alerts: list[Confusion[int]]) -> Table:
    cells = [
        {
            "Workload": workload.label,
            "Setting": workload.setting if _command(results) else None,
            "Threshold": short_percent(workload.threshold),
            "Alerts a day in validation": _alerts_a_day(results, workload.threshold),
            "Cases caught": count(found.tp),
            "Cases missed": count(found.fn),
            "False alerts": count(found.false_alerts),
            "Sensitivity": rate_of(found, "sensitivity", 0),
            "PPV": rate_of(found, "ppv"),
        }
        for workload, found in zip(workloads, alerts, strict=True)
    ]
    columns = [column for column, cell in cells[0].items() if cell is not None]
    note = "Cases and false alerts are counted in stays."
    if results.validation.daily:
        note += f" An alert is a patient at high risk on one morning's list. {results.in_time_means}"
    if command := _command(results):
        note += f" To give the champion a threshold, run “{command}” followed by the setting."
    rows = [[str(row[column]) for column in columns] for row in cells]
    return Table("workload", f"{results.best.name} at each workload", columns, rows, note, 2 if command else 1)
