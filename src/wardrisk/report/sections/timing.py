"""How early the alerts come, and how many a ward gets in a day."""

import numpy as np
from matplotlib.axes import Axes

from wardrisk.evaluation.masking import HIDDEN_RATE, is_hidden, joined_bins, rounded
from wardrisk.report.blocks import Block, Figure, Table
from wardrisk.report.charts import COLOURS, PALE, chart
from wardrisk.report.formats import UNDEFINED, median_and_quartiles
from wardrisk.report.mornings import days_of_warning, days_to_outcome
from wardrisk.report.results import StudyResults

BIN_HOURS = np.array([2, 6, 12, 24, 48, 168, 720])
MOST_BINS = 14


def blocks(results: StudyResults) -> list[Block]:
    if not results.dated_outcomes:
        return []
    best = results.best
    if results.validation.daily:
        title, label = f"Days of warning from {best.name}", f"Days from the first alert in time to the {results.event}"
        histogram = _histogram("warning", title, label, {"caught": days_of_warning(best.judged, best.fit.threshold)})
    else:
        days, is_case = days_to_outcome(results.validation), results.is_case
        caught, label = best.judged.peak >= best.fit.threshold, f"Days from the prediction to the {results.event}"
        series = {"caught": days[is_case & caught], "missed": days[is_case & ~caught]}
        histogram = _histogram("lead_time", f"When cases occur, and which {best.name} caught", label, series)
        histogram = histogram or _histogram("lead_time", "When cases occur", label, {"all cases": days[is_case]})
    return [_ward_table(results), *histogram]


def warning_in_words(days: np.ndarray) -> str:
    return HIDDEN_RATE if is_hidden(len(days)) else median_and_quartiles(days) if len(days) else UNDEFINED


def binned(*series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the edges of bins, in days, and each series' rounded count in them. Thin bins are joined.

    The bins reach past nine values in ten, so that one very late case neither stretches the chart nor shows in it.
    """
    reach = 24 * np.percentile(np.concatenate(series), 90)
    hours = BIN_HOURS[min(np.searchsorted(BIN_HOURS * MOST_BINS, reach), len(BIN_HOURS) - 1)]
    edges = np.arange(np.ceil(reach / hours) + 1) * hours / 24
    counts = np.column_stack([np.histogram(days, edges)[0] for days in series])
    bins = joined_bins(counts)
    return edges[[0, *(run.stop for run in bins)]], rounded([counts[run].sum(axis=0) for run in bins])


def _histogram(name: str, title: str, label: str, series: dict[str, np.ndarray]) -> list[Figure]:
    """Return no chart if the cases are too few to fill two bins."""
    days = np.concatenate(list(series.values()))
    if not len(days):
        return []
    edges, counts = binned(*series.values())
    if len(counts) < 2:
        return []
    widths = np.diff(edges)
    heights = counts / widths[:, None]

    def draw(ax: Axes) -> None:
        for number, (kind, colour) in enumerate(zip(series, (COLOURS[0], PALE), strict=False)):
            below = heights[:, :number].sum(axis=1)
            ax.bar(edges[:-1], heights[:, number], widths, below, align="edge", color=colour, ec="white", label=kind)
        ax.set(xlabel=label, ylabel="Cases a day")
        ax.set(xlim=(0, edges[-1]), ylim=(0, 1.2 * heights.sum(axis=1).max()))
        ax.xaxis.grid(False)
        ax.legend(loc="upper right", ncols=2)

    note = "A bar's area is its number of cases. Bins with few cases are joined into wider bars."
    if (days > edges[-1]).any():
        note += " The longest times, under a tenth of them all, lie beyond the chart."
    return [chart(name, title, note, draw)]


def _ward_table(results: StudyResults) -> Table:
    mornings = results.mornings
    columns, rows = ["Model", "Days of warning, median (IQR)"], []
    columns += ["New alerts a day"] if mornings else []
    columns += ["Patients on alert a day"] if mornings and results.validation.daily else []
    for model in results.models:
        row = [model.name, warning_in_words(days_of_warning(model.judged, model.fit.threshold))]
        if mornings:
            flagged = model.judged.risk >= model.fit.threshold
            row += [mornings.new_a_day(flagged), mornings.a_day(flagged)]
        rows.append(row[: len(columns)])
    first_alert = "first alert in time" if results.validation.daily else "alert"
    note = f"Warning is the time from a stay's {first_alert} to its {results.event}, among the cases caught."
    if mornings and results.split.by == "patient":
        note += " Alerts a day count only the patients held out for validation."
    return Table("ward", "As a ward would see it", columns, rows, note)
