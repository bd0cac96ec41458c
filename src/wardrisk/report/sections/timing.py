"""How early the alerts come, and how many a ward gets in a day."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wardrisk.evaluation.masking import MASKED, runs
from wardrisk.evaluation.repeated import alerts_by_day, by_stay
from wardrisk.report.blocks import Block, Figure, Table
from wardrisk.report.charts import COLOURS, PALE, chart
from wardrisk.report.formats import UNDEFINED, decimal
from wardrisk.report.results import Model, Results, can_show

DAYS = np.array([0, 1, 2, 3, 4, 5, 7, 10, 14, 21])  # where the bins begin


def blocks(results: Results) -> list[Block]:
    if not results.dated_outcomes:
        return []
    found: list[Block] = [_ward_table(results), *_lead_time(results)]
    if results.study.daily:
        note = "The further right the bars, the more time a ward had to act; thin bins are joined."
        label = f"Days from the first alert to the {results.event}"
        found += _histogram("warning", "Days of warning", note, label, {"caught": _warning(results, results.best)})
    return found


def _lead_time(results: Results) -> list[Figure]:
    stays, y, best = results.validation.stays, results.y, results.best
    days = ((stays.outcome_time - stays.index_time) / pd.Timedelta(days=1)).to_numpy()
    note = f"Each bar holds the cases whose {results.event} came that many days later; thin bins are joined."
    label = f"Days from the first prediction to the {results.event}"
    series = {"caught": days[y & best.alerted], "missed": days[y & ~best.alerted]}
    split = _histogram("lead_time", f"When cases occur, and which {best.name} caught", note, label, series)
    return split or _histogram("lead_time", "When cases occur", note, label, {"all cases": days[y]})


def binned(*series: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Label bins of days that hold no small count, and count each series in them."""
    counts = np.column_stack([np.histogram(days, [*DAYS, np.inf])[0] for days in series])
    bins = runs(counts)
    labels = [f"{DAYS[run.start]}–{DAYS[run.stop]}" if run.stop < len(DAYS) else f"{DAYS[run.start]}+" for run in bins]
    return labels, np.array([counts[run].sum(axis=0) for run in bins])


def _histogram(name: str, title: str, note: str, label: str, series: dict[str, np.ndarray]) -> list[Figure]:
    """No chart, if the cases are too few to fill two bins."""
    labels, counts = binned(*series.values())
    if np.count_nonzero(counts.sum(axis=-1)) < 2:
        return []

    def draw(ax: Axes) -> None:
        for number, (kind, colour) in enumerate(zip(series, (COLOURS[0], PALE), strict=False)):
            ax.bar(labels, counts[:, number], 0.75, counts[:, :number].sum(axis=1), color=colour, label=kind)
        ax.set(xlabel=label, ylabel="Cases", ylim=(0, 1.2 * counts.sum(axis=1).max()))
        ax.xaxis.grid(False)
        ax.locator_params(axis="y", integer=True)
        ax.legend(loc="upper right", ncols=2)

    return [chart(name, title, note, draw)]


def _arguments(results: Results, model: Model) -> tuple:
    rows = results.validation.rows
    return rows.admission_id, rows.index_time, model.risk, rows.outcome, rows.outcome_time, model.fit.threshold


def _warning(results: Results, model: Model) -> np.ndarray:
    """Days from the first alert to the outcome, for each case caught."""
    return by_stay(*_arguments(results, model)).lead_hours.dropna().to_numpy() / 24


def _ward_table(results: Results) -> Table:
    columns = ["Model", "Days of warning, median (IQR)"]
    columns += ["New alerts a day"] * results.true_dates
    columns += ["Patients on alert a day"] * (results.true_dates and results.study.daily)
    rows = []
    for model in results.models:
        days = _warning(results, model)
        quartiles = [decimal(value, 1) for value in np.percentile(days, [50, 25, 75])] if len(days) else []
        row = ["{} ({} to {})".format(*quartiles) if quartiles else UNDEFINED]
        if results.true_dates:
            # After the last stay's first prediction, the validation part only empties.
            daily = alerts_by_day(*_arguments(results, model))[: results.validation.stays.index_time.max()]
            row += [decimal(daily.new.mean(), 1), decimal(daily.alerts.mean(), 1)]
        rows.append([model.name, *(row if can_show(model.alerts) else [MASKED] * 3)][: len(columns)])
    note = f"Warning runs from a stay's first alert to its {results.event}, among the cases caught."
    if results.true_dates and results.split.by == "patient":
        note += " Alerts a day count only the patients held out for validation."
    return Table("ward", "As a ward would see it", columns, rows, note)
