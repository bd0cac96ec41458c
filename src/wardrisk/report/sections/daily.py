"""A daily study as the lists that the ward would have had, beside each stay's first risk carried forward."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from wardrisk.evaluation.estimate import Estimate
from wardrisk.evaluation.masking import count, joined_bins
from wardrisk.evaluation.thresholds import alert_threshold, confusion_cells
from wardrisk.report.blocks import Block, Collapsible, Figure, Table
from wardrisk.report.charts import GREY, chart, plot_estimates
from wardrisk.report.formats import decimal, interval, percent, points, sentence_case, short_percent, span
from wardrisk.report.mornings import Mornings, days_of_warning
from wardrisk.report.results import StudyResults
from wardrisk.report.sections.timing import warning_in_words
from wardrisk.training.validation import Judged

COLUMNS = ["Fresh risk", "First risk carried forward", "Difference"]
LAST_DAY = 15  # later days of stay are shown together with this one


class AlertRule(NamedTuple):
    judged: Judged
    threshold: float

    @property
    def flagged(self) -> np.ndarray:
        return self.judged.risk >= self.threshold


class DaysOfStay(NamedTuple):
    label: str
    rows: int
    cases: int
    fresh: Estimate
    carried: Estimate


def blocks(results: StudyResults) -> list[Block]:
    if not results.validation.daily:
        return []
    best, carried = results.best, results.best.carried_forward
    fresh_rule = AlertRule(best.judged, best.fit.threshold)
    carried_rule = AlertRule(carried, alert_threshold(carried.risk, fresh_rule.flagged.mean()))
    days = _days_of_stay(results)
    return [
        "A daily model is worth its upkeep only if today's risk beats the one that the patient was first given. So "
        "each figure here stands beside the same model's first risk for that stay, carried forward unchanged. "
        "Both are judged on the same resamples of patients. Differences between shares are in percentage points.",
        _ranking(results),
        _day_chart(results, days),
        Collapsible("The days of stay as a table", [_day_table(results, days)]),
        _by_morning(results, results.mornings, fresh_rule, carried_rule)
        if results.mornings
        else "The lists are not judged by morning, because that needs true dates and at least a few days of them.",
        _by_stay(results, fresh_rule, carried_rule),
        _hindsight(results),
    ]


def _paired(fresh: Estimate, carried: Estimate, show: Callable[[float], str] = decimal) -> list[str]:
    return [
        interval(fresh, show),
        interval(carried, show),
        interval(fresh - carried, points if show is percent else show),
    ]


def _ranking(results: StudyResults) -> Table:
    mornings = results.mornings
    comparisons: dict[str, Callable[[Judged], Estimate]] = {"On the same day of stay": Judged.auroc}
    if mornings:
        comparisons["On the same morning"] = lambda judged: judged.rows.subset(mornings.rows).auroc_within(
            mornings.number
        )
    comparisons["Any two predictions"] = lambda judged: judged.rows.auroc()
    rows = []
    for title, auroc in comparisons.items():
        rows.append([title])
        rows += [[model.name, *_paired(auroc(model.judged), auroc(model.carried_forward))] for model in results.models]
    note = (
        "AUROC is the chance that a case ranks above a non-case, and each heading says which pairs are compared. The "
        "first is this report's headline, because it gives no credit for knowing how long a patient has been in "
        "hospital. The last can flatter a model, and does so greatly if records end soon after the outcome."
    )
    return Table("daily_ranking", "AUROC of the daily predictions", ["Model", *COLUMNS], rows, note)


def _days_of_stay(results: StudyResults) -> list[DaysOfStay]:
    validation, best = results.validation, results.best
    day, is_case = validation.day.clip(max=LAST_DAY), validation.row_is_case
    on_day = np.where(validation.day <= LAST_DAY, day, 0)  # so that a very long stay counts once on the last day
    counts = np.column_stack([np.bincount(on_day[kind], minlength=day.max() + 1)[1:] for kind in (is_case, ~is_case)])
    found = []
    for run in joined_bins(counts.clip(min=1)):  # a day with no case has no AUROC, so it is joined too
        among = (day > run.start) & (day <= run.stop)
        open_ended = validation.day[among].max() > LAST_DAY
        label = f"{run.start + 1}+" if open_ended else span(run.start + 1, run.stop)
        fresh, carried = (
            judged.rows.subset(among).auroc_within(validation.day) for judged in (best.judged, best.carried_forward)
        )
        found.append(DaysOfStay(label, among.sum(), is_case[among].sum(), fresh, carried))
    return found


def _day_chart(results: StudyResults, days: list[DaysOfStay]) -> Figure:
    best, places = results.best, np.arange(len(days))

    def draw(ax: Axes) -> None:
        plot_estimates(ax, places - 0.06, [day.fresh for day in days], best.colour, "fresh risk")
        plot_estimates(ax, places + 0.06, [day.carried for day in days], GREY, "first risk carried forward")
        ax.set_xticks(places, [day.label for day in days])
        ax.set(xlabel="Day of stay, counted from the first prediction", ylabel="AUROC")
        ax.legend(loc="lower left", ncols=2)
        ax.margins(y=0.2)

    note = "The two are the same on day 1. The gap on later days is what predicting again is worth."
    return chart("auroc_by_day", f"{best.name} within each day of stay", note, draw, size=(9.4, 3))


def _day_table(results: StudyResults, days: list[DaysOfStay]) -> Table:
    rows = [[day.label, count(day.rows), count(day.cases), *_paired(day.fresh, day.carried)] for day in days]
    note = (
        f"Predictions are made as of {results.study.index_in_words}, and day 1 is a stay's first. Days with few cases "
        "share a row, but a case is still compared only with non-cases on its own day."
    )
    title = f"AUROC of {results.best.name} within each day of stay"
    return Table("auroc_by_day", title, ["Day of stay", "Predictions", "Cases", *COLUMNS], rows, note)


def _by_morning(results: StudyResults, mornings: Mornings, *rules: AlertRule) -> Table:
    validation = results.validation
    fresh, carried = (
        validation.by_row.alert_rates(confusion_cells(validation.row_is_case, rule.flagged), mornings.rows)
        for rule in rules
    )
    rows = [
        ["Threshold", *(short_percent(rule.threshold) for rule in rules), ""],
        ["Patients on alert each morning", *(mornings.a_day(rule.flagged) for rule in rules), ""],
        ["Of those, new that morning", *(mornings.new_a_day(rule.flagged) for rule in rules), ""],
        ["Coming cases that were on alert", *_paired(fresh["sensitivity"], carried["sensitivity"], percent)],
        ["Patients on alert who became cases", *_paired(fresh["ppv"], carried["ppv"], percent)],
    ]
    note = (
        f"These are the {mornings.days:,} mornings from {mornings.first:%-d %B %Y}, when the validation stays had "
        f"filled the wards, to {mornings.last:%-d %B %Y}. A list held {mornings.a_day(mornings.rows)} scored patients "
        "on average. The carried risk gets the threshold that raises equally many alerts."
    )
    if results.split.by == "patient":
        note += " The lists hold only the patients held out for validation."
    return Table("daily_by_morning", f"{results.best.name}, by morning", ["", *COLUMNS], rows, note)


def _by_stay(results: StudyResults, *rules: AlertRule) -> Table:
    found = [rule.judged.alerts(rule.threshold) for rule in rules]
    fresh, carried = (rule.judged.alert_rates(rule.threshold) for rule in rules)
    rows = [
        ["Cases alerted in time", *(count(alerts.tp) for alerts in found), ""],
        ["Cases alerted only too early", *(count(alerts.too_early) for alerts in found), ""],
        ["Cases never alerted", *(count(alerts.fn - alerts.too_early) for alerts in found), ""],
        ["Non-cases ever alerted", *(count(alerts.fp) for alerts in found), ""],
        ["Share of cases alerted in time", *_paired(fresh["sensitivity"], carried["sensitivity"], percent)],
        ["Share of stays ever alerted", *_paired(fresh["alert_rate"], carried["alert_rate"], percent)],
        ["Days of warning, median (IQR)", *(warning_in_words(days_of_warning(*rule)) for rule in rules), ""],
    ]
    note = (
        f"{results.in_time_means} Both risks raise equally many alerts, but a fresh risk may spread them over more "
        "stays, so read the cases caught together with the stays alerted."
    )
    return Table("daily_by_stay", f"{results.best.name}, by stay", ["", *COLUMNS], rows, note)


def _hindsight(results: StudyResults) -> Table:
    attrition = results.attrition
    removed = attrition[attrition.listed_rows_removed > 0]
    rows = [[sentence_case(step.rule), count(step.listed_rows_removed)] for step in removed.itertuples()]
    rows.append(["All rules together", count(removed.listed_rows_removed.sum())])
    note = (
        "The ward would have had these rows on its lists, because the reason to exclude them became known only later. "
        f"They are left out of training and of every figure here. For comparison, {count(len(results.rows))} rows are "
        "used for training or validation."
    )
    return Table("daily_hindsight", "Rows excluded with hindsight", ["Rule", "Rows"], rows, note)
