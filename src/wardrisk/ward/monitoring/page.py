"""The monitoring page. It opens with the answer. Like a report, it hides small counts and names no rare variable."""

from datetime import timedelta
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter

from wardrisk.cohort.outcomes import outcome_of
from wardrisk.evaluation.masking import FEW, LARGEST_HIDDEN, MASKING_RULE, count, joined_bins, rate, rounded, share
from wardrisk.features.groups import describe
from wardrisk.files import write_text
from wardrisk.report.blocks import Banner, Block, Bullets, Collapsible, Command, Heading, Section, Table, Tiles
from wardrisk.report.charts import COLOURS, GREY, chart
from wardrisk.report.formats import decimal, plural, sentence_case
from wardrisk.report.page import render_page
from wardrisk.ward.card import MEASURES
from wardrisk.ward.monitoring.drift import MAX_SCORE_SHIFT, Drift
from wardrisk.ward.monitoring.monitor import NEARLY_ALL, Monitoring
from wardrisk.ward.monitoring.outbreak import WEEK
from wardrisk.ward.stored import ModelMetadata

MOST_LISTED = 10
PERFORMANCE = ("auroc", "calibration_intercept", "calibration_slope", "brier")


def write_monitor_page(path: Path, found: Monitoring, facts: ModelMetadata) -> None:
    level = {"Working": "good", "Not working": "bad"}.get(found.verdict, "note")
    banners = [Banner(f"{found.verdict}.", explanation(found), level)]  # type: ignore[arg-type]
    if found.synthetic:
        banners.append(Banner("Synthetic.", "These are simulated patients."))
    variables = [
        Collapsible(f"Most changed in the last {drift.days} days", [_variables(drift)]) for drift in found.drifts
    ]
    sections = [
        Section("answer", "In numbers", _headline(found)),
        Section("breaches", "What is wrong, and what to do", _breaches(found, facts)),
        Section("cases", "Cases", _cases(found, facts)),
        Section("alerts", "Alerts and risks", _alerts(found, facts)),
        Section("variables", "Variables", [*variables, MASKING_RULE]),
    ]
    period = f"{plural(len(found.weeks), 'week')} up to {found.at:%d %b %Y, %H:%M}"
    subtitle = f"Version {found.version} ({facts.name}), {period}"
    write_text(path, render_page(f"Monitoring: {facts.study.title}", subtitle, sections, banners))


def explanation(found: Monitoring) -> str:
    """The sentence that follows the verdict."""
    if found.breaches:
        return f"Breach: {'; '.join(found.checkup.breaches)}. The ward list says so until a later check passes."
    if found.performance:
        return "No breach: the cases are in line with the risks, and the records look as they did in training."
    return f"No breach so far. Judging the risks takes over {LARGEST_HIDDEN} cases in weeks whose outcomes are known."


def _headline(found: Monitoring) -> list[Block]:
    settled, tiles = found.weeks[found.weeks.settled], []
    if len(settled):
        cases, expected = int(settled.cases.sum()), settled.expected.sum()
        weeks = plural(len(settled), "settled week")
        tiles.append((count(cases), f"cases seen, against {_average(expected)} expected, in {weeks}"))
        part = f" ({share(found.caught, cases, 0)})" if np.isfinite(rate(found.caught, cases)) else ""
        tiles.append((count(found.caught), f"of those cases were caught{part}: they were high risk in time"))
    for new in found.new_cases[:1]:
        label = f"new cases in the whole hospital in the last 7 days, against the usual {_average(new.usual)}"
        tiles.append((count(new.seen), label))
    return [Tiles(tiles)] if tiles else []


def _breaches(found: Monitoring, facts: ModelMetadata) -> list[Block]:
    blocks: list[Block] = []
    order = [breach.kind for breach in found.breaches]
    for kind, group in groupby(sorted(found.breaches, key=lambda b: order.index(b.kind)), lambda b: b.kind):
        findings = [breach.finding for breach in group]
        more = [f"There are {len(findings) - MOST_LISTED:,} more."] if len(findings) > MOST_LISTED else []
        blocks += [
            Heading(sentence_case(kind.name)),
            Bullets(findings[:MOST_LISTED] + more),
            f"Likely causes: {kind.causes[:1].lower()}{kind.causes[1:]}",
            kind.advice,
            Command(kind.command.format(study=facts.study.name)),
        ]
    return blocks


def _cases(found: Monitoring, facts: ModelMetadata) -> list[Block]:
    settled = found.weeks[found.weeks.settled]
    blocks: list[Block] = [
        f"A case is {outcome_of(facts.study).in_words}. A week is settled once the outcome of {NEARLY_ALL:.0%} of its "
        f"predictions is known: {len(settled)} of {len(found.weeks)} are. Of {count(found.weeks.predictions.sum())} "
        f"predictions, {count(found.issued)} have the risk that the ward was given. Any others have the risk that the "
        "model would have given, from what was known at the time."
    ]
    pooled = _pooled(settled, settled.cases)

    def draw_cases(axes: Axes) -> None:
        _bars(axes, pooled, rounded(pooled.cases) / pooled.weeks, "seen")
        axes.hlines(pooled.expected / pooled.weeks, pooled.start, pooled.end, COLOURS[1], lw=2.5, label="expected")
        _by_date(axes, pooled, "Cases a week")

    if len(pooled):
        note = "Expected cases are the sum of the risks. Weeks with few cases are shown together."
        blocks.append(chart("cases", "Cases seen and expected, in the settled weeks", note, draw_cases))

    weekly = found.weekly_cases.tail(26).rename("cases").rename_axis("start").reset_index()
    hospital = _pooled(weekly, weekly.cases, from_the_end=True)

    def draw_hospital(axes: Axes) -> None:
        _bars(axes, hospital, rounded(hospital.cases) / hospital.weeks, "new cases")
        axes.axhline(found.new_cases[0].usual, color=GREY, linestyle="--", label="usual")
        _by_date(axes, hospital, "Cases a week")

    if len(hospital) and found.new_cases:
        note = "Every patient counts, scored or not, as soon as the case is reported. An outbreak shows here first."
        blocks.append(chart("new-cases", "New cases in the whole hospital", note, draw_hospital))
    if found.performance:
        rows = [
            [MEASURES[key], _with_interval(found.performance, key), _with_interval(facts.metrics, key)]
            for key in PERFORMANCE
        ]
        blocks.append(
            Table("performance", "Performance in the settled weeks", ["Measure", "Now", "In validation"], rows)
        )
    return blocks


def _alerts(found: Monitoring, facts: ModelMetadata) -> list[Block]:
    pooled = _pooled(found.weeks, found.weeks.alerts)

    def draw(axes: Axes) -> None:
        _bars(axes, pooled, 100 * rate(pooled.alerts, pooled.predictions), "high risk")
        if planned := facts.metrics.get("row_alert_rate", facts.metrics.get("alert_rate")):
            axes.axhline(100 * planned, color=GREY, linestyle="--", label="in validation")
        _by_date(axes, pooled, "Predictions (%)")

    blocks: list[Block] = []
    if len(pooled):
        note = "Weeks with few alerts are shown together."
        blocks.append(chart("alerts", "Share of predictions that were high risk", note, draw))
    if found.drifts:
        rows = [[f"Last {drift.days} days", count(drift.stays), decimal(drift.score_shift)] for drift in found.drifts]
        note = (
            "The index compares the spread of new patients' first risks with training's. "
            f"Over {MAX_SCORE_SHIFT} is a breach, given enough stays."
        )
        blocks.append(Table("risks", "Shift in the risks", ["Period", "Stays", "Stability index"], rows, note))
    return blocks


def _variables(drift: Drift) -> Table:
    nameable = drift.variables[drift.variables[["count", "before"]].max(axis=1) > FEW]
    rows = [
        [
            describe(row["name"]) + row["level"],
            "breach" if row["breach"] else "",
            share(row["before"], drift.training_stays),
            share(row["count"], drift.stays),
        ]
        for row in nameable.head(max(MOST_LISTED, int(nameable.breach.sum()))).to_dict("records")
    ]
    title = f"Share of stays with each variable, last {drift.days} days"
    note = "Among so many variables, some change by chance."
    return Table(f"variables-{drift.days}", title, ["Variable", "", "In training", "Now"], rows, note, text_columns=2)


def _with_interval(metrics: dict[str, float], key: str) -> str:
    value, low, high = (decimal(metrics.get(key + end, np.nan)) for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})"


def _average(cases: float) -> str:
    return f"{cases:,.{int(cases < 10)}f}"


def _pooled(weeks: pd.DataFrame, counts: pd.Series, from_the_end: bool = False) -> pd.DataFrame:
    """Join neighbouring weeks until no count is hidden. Joining from the end keeps a bad last week by itself."""
    weeks, counts = (weeks[::-1], counts[::-1]) if from_the_end else (weeks, counts)
    groups = [weeks.iloc[run] for run in joined_bins(counts.to_numpy())]
    sums = [
        {
            **group.drop(columns="start").sum(),
            "start": group.start.min(),
            "end": group.start.max() + WEEK,
            "weeks": len(group),
        }
        for group in groups
    ]
    return pd.DataFrame(sums)


def _bars(axes: Axes, periods: pd.DataFrame, heights: np.ndarray, label: str) -> None:
    widths = (periods.end - periods.start) / timedelta(1)
    axes.bar(periods.start, heights, widths, align="edge", color="#a9cbe8", edgecolor="white", label=label)


def _by_date(axes: Axes, periods: pd.DataFrame, label: str) -> None:
    """Put the ticks at the starts of weeks, which also suits a chart of a single week."""
    starts = pd.date_range(periods.start.min(), periods.end.max(), freq="7D")
    axes.set_xticks(starts[:: -(-len(starts) // 6)])
    axes.xaxis.set_major_formatter(DateFormatter("%d %b"))
    axes.set(ylabel=label, ylim=(0, 1.25 * axes.get_ylim()[1]))
    axes.grid(axis="x", visible=False)
    axes.legend(loc="upper left", ncols=2)
