"""The monitoring page. Like a report, it masks small counts and names no rare variable."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from wardrisk.evaluation.masking import FEW, HIDDEN_RATE, few, runs
from wardrisk.files import write_text
from wardrisk.report.blocks import Banner, Block, Bullets, Section, Table
from wardrisk.report.charts import GREY, chart
from wardrisk.report.formats import decimal, percent
from wardrisk.report.page import render_page
from wardrisk.vocabulary.words import describe
from wardrisk.ward.card import MEASURES
from wardrisk.ward.drift import MAX_SCORE_SHIFT, Drift
from wardrisk.ward.monitoring import NEARLY_ALL, Monitoring
from wardrisk.ward.stored import Facts

MOST_CHANGED = 10
PERFORMANCE = ("auroc", "calibration_intercept", "calibration_slope", "brier")


def write_monitor_page(path: Path, found: Monitoring, facts: Facts) -> None:
    banners = [Banner("Synthetic.", "These are simulated patients.")] if found.synthetic else []
    if found.breaches:
        banners.append(Banner("Breach.", "Find the cause before the ward relies on further scores."))
    else:
        banners.append(Banner("No breach.", "Every check that there is enough data for has passed.", "note"))
    origin = (
        f"{found.issued:,} risks are those that the ward was given. Any others are what the model would have given, "
        "from what was known at each index time."
    )
    sections = [
        Section("breaches", "Breaches", [Bullets(found.breaches)] if found.breaches else []),
        Section("performance", "Performance", [origin, *_performance(found, facts)]),
        Section("alerts", "Alerts and risks", _alerts(found, facts)),
        Section("variables", "Variables", [_variables(drift) for drift in found.drifts]),
    ]
    subtitle = f"Version {found.version} ({facts.name}), {len(found.weeks)} weeks up to {found.at:%Y-%m-%d %H:%M}"
    write_text(path, render_page(f"Monitoring: {facts.study.title}", subtitle, sections, banners))


def _performance(found: Monitoring, facts: Facts) -> list[Block]:
    settled = found.weeks[found.weeks.settled]
    rule = f"A week is settled once {NEARLY_ALL:.0%} of its stays have ended; {len(settled)} of {len(found.weeks)} are."
    if not found.performance:
        return [f"{rule} They hold too few outcomes to judge performance yet."]
    rows = [
        [MEASURES[key], _with_interval(found.performance, key), _with_interval(facts.metrics, key)]
        for key in PERFORMANCE
    ]
    pooled = _pooled(settled, settled.cases, settled.ended - settled.cases)

    def draw(axes: Axes) -> None:
        axes.errorbar(
            pooled.middle,
            100 * pooled.cases / pooled.ended,
            196 * np.sqrt(pooled.cases) / pooled.ended,
            fmt="o",
            label="observed",
        )
        axes.plot(pooled.middle, 100 * pooled.expected / pooled.ended, "s-", label="predicted")
        _by_date(axes, "Stays with the outcome (%)")

    note = "Observed rates, with 95% intervals, should straddle the predicted ones. Weeks with few cases are pooled."
    return [
        Table("performance", "In the settled weeks", ["Measure", "Now", "In validation"], rows, rule),
        chart("cases", "Observed and predicted, by week of admission", note, draw, size=(9, 3)),
    ]


def _alerts(found: Monitoring, facts: Facts) -> list[Block]:
    reference = facts.reference
    usual, pooled = (
        reference.alerts / reference.stays,
        _pooled(found.weeks, found.weeks.alerts, found.weeks.stays - found.weeks.alerts),
    )

    def draw(axes: Axes) -> None:
        axes.plot(pooled.middle, 100 * pooled.alerts / pooled.stays, "o-", label="now")
        axes.axhline(100 * usual, color=GREY, linestyle="--", label="in training")
        _by_date(axes, "Stays alerted (%)")

    rows = [
        [f"Last {drift.days} days", f"{drift.stays:,}" if drift.stays > FEW else HIDDEN_RATE, decimal(drift.score_shift)]
        for drift in found.drifts
    ]
    note = f"It compares the spread of risks with training's. Over {MAX_SCORE_SHIFT} is a breach, given enough stays."
    title, how = "Alert rate at the first prediction, by week of admission", "It should stay near the dashed line."
    return [
        *([chart("alerts", title, how, draw, size=(9, 3))] if len(pooled) else []),
        Table("risks", "Shift in the risks", ["Period", "Stays", "Stability index"], rows, note),
    ]


def _variables(drift: Drift) -> Table:
    nameable = drift.variables[drift.variables[["count", "before"]].max(axis=1) > FEW]
    rows = [
        [
            f"{describe(row['name'])} {row['level']}".strip(),
            "breach" if row["breach"] else "",
            HIDDEN_RATE if few(row["before"]) else percent(row["training"]),
            HIDDEN_RATE if few([row["count"], drift.stays - row["count"]]).any() else percent(row["now"]),
        ]
        for row in nameable.head(max(MOST_CHANGED, int(nameable.breach.sum()))).to_dict("records")
    ]
    title, note = f"Most changed in the last {drift.days} days", "Shares of stays. Some change by chance among so many."
    return Table(f"variables-{drift.days}", title, ["Variable", "", "In training", "Now"], rows, note, text_columns=2)


def _with_interval(metrics: dict[str, float], key: str) -> str:
    value, low, high = (decimal(metrics.get(key + end, np.nan)) for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})"


def _pooled(weeks: pd.DataFrame, *counts: pd.Series) -> pd.DataFrame:
    """Join neighbouring weeks until none of `counts` is small."""
    groups = [weeks.iloc[run] for run in runs(np.column_stack(counts))]
    middles = [group.start.mean() + pd.Timedelta(days=3.5) for group in groups]
    return pd.DataFrame([group.drop(columns=["start", "settled"]).sum() for group in groups]).assign(middle=middles)


def _by_date(axes: Axes, label: str) -> None:
    locator = AutoDateLocator()
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator, show_offset=False))
    axes.set(ylabel=label, ylim=(0, 1.25 * axes.get_ylim()[1]))
    axes.legend(loc="upper left", ncols=2)
