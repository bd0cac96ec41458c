"""How well the models rank: AUROC by risk period, ROC curves, and the differences between models."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wardrisk.evaluation.masking import is_hidden, rate, rounded
from wardrisk.evaluation.thresholds import grouped_nri
from wardrisk.report.blocks import Block, Figure, Table
from wardrisk.report.charts import GREY, as_percent, chart, plot_estimates
from wardrisk.report.formats import four_decimals, interval, percent
from wardrisk.report.results import JudgedModel, StudyResults
from wardrisk.report.sections.roc import TRUTH, roc_charts
from wardrisk.settings.duration import duration
from wardrisk.training.validation import Judged

SPECIFICITIES = np.array([0.8, 0.9, 0.95])
PERCENTILES = np.arange(50, 100, 5)
MOST_DAYS = 7
MOST_FOR_ALL_PAIRS = 4


class RiskPeriod(NamedTuple):
    """The validation stays whose outcome or discharge came more than so many hours after the study's anchor."""

    hours: float
    stays: np.ndarray


def blocks(results: StudyResults) -> list[Block]:
    periods = risk_periods(results)
    title = "ROC curves, by stay" if results.validation.daily else "ROC curves"
    found = [_auroc_table(results, periods[:2]), *roc_charts(results, "roc", title, periods[0].stays, len(periods) < 2)]
    if len(periods) > 1:
        title = f"ROC curves, risk period over {periods[1].hours:g} h"
        found += [*roc_charts(results, "roc_later", title, periods[1].stays, True), _period_chart(results, periods)]
    if len(results.models) > 1:
        found += [_reclassification_chart(results), _differences(results)]
    return [*found, _matched_specificity(results)]


def risk_periods(results: StudyResults) -> list[RiskPeriod]:
    """Return all stays, and then those left after each further day, for as long as there are enough cases."""
    stays, is_case, hour = results.validation.stays, results.is_case, pd.Timedelta(hours=1)
    first = duration(results.study.predict_at) / hour
    periods = [RiskPeriod(first, np.ones(len(stays), dtype=bool))]
    if results.validation.daily or not results.dated_outcomes:
        return periods
    after_index = ((stays.outcome_time.fillna(stays.discharge_time) - stays.index_time) / hour).to_numpy()
    for day in range(1, MOST_DAYS):
        later = after_index > 24 * day
        if (rounded([is_case[later].sum(), (~is_case[later]).sum()]) > 0).all():
            periods.append(RiskPeriod(first + 24 * day, later))
    return periods


def _auroc_table(results: StudyResults, periods: list[RiskPeriod]) -> Table:
    headings = [f"AUROC, risk period over {hours:g} h" for hours, _ in periods] if len(periods) > 1 else ["AUROC"]

    def row(name: str, variables: str, judged: Judged) -> list[str]:
        aurocs = [interval(judged.auroc(among=period.stays)) for period in periods]
        return [name, variables, *aurocs, interval(judged.rows.auprc())]

    rows = [row(model.name, f"{model.fit.variables:,}", model.judged) for model in results.models]
    rows += [row(TRUTH, "", results.ceiling)] if results.ceiling else []
    is_case = results.validation.row_is_case
    note = (
        "Brackets hold 95% intervals, from resampling patients. "
        f"By chance, AUROC would be 0.5 and AUPRC {rate(is_case.sum(), len(is_case)):.3f}."
    )
    if len(periods) > 1:
        start = "ICU admission" if results.study.anchor == "icu" else "admission"
        note += f" The risk period runs from {start} to the {results.event} or discharge."
    if results.validation.daily:
        note += " AUROC compares predictions made on the same day of stay, and AUPRC takes all predictions together."
    return Table("auroc", "Ranking in validation", ["Model", "Variables", *headings, "AUPRC"], rows, note)


def _period_chart(results: StudyResults, periods: list[RiskPeriod]) -> Figure:
    hours, models = np.array([period.hours for period in periods]), results.models

    def draw(ax: Axes) -> None:
        shifts = (np.arange(len(models)) - (len(models) - 1) / 2) * 9 / len(models)
        for model, shift in zip(models, shifts, strict=True):
            aurocs = [model.judged.auroc(among=period.stays) for period in periods]
            plot_estimates(ax, hours + shift, aurocs, model.colour, model.name)
        low, high = ax.get_ylim()
        ax.set(xlabel="Risk period longer than (hours)", ylabel="AUROC", xticks=hours)
        ax.set_ylim(low - 0.15 * (high - low), high)
        ax.legend(loc="lower left", ncols=3, columnspacing=0.8, handletextpad=0.4)

    note = (
        "Each point leaves out the stays whose outcome or discharge came sooner than that. A level line means that the "
        "model predicts late cases as well as early ones."
    )
    return chart("auroc_by_risk_period", "AUROC against risk period", note, draw)


def _reclassification_chart(results: StudyResults) -> Block:
    reference = results.reference
    curves = [
        (model, grouped_nri(results.is_case, model.judged.peak, reference.judged.peak, PERCENTILES).total)
        for model in results.models
        if model is not reference
    ]
    if all(np.isnan(values).all() for _, values in curves):
        return "Validation has too few cases to chart reclassification."

    def draw(ax: Axes) -> None:
        ax.axhline(0, color=GREY, linewidth=0.8)
        for model, values in curves:
            ax.plot(PERCENTILES, values, "o-", color=model.colour, label=model.name)
        ax.set(xlabel="Percentile of risk from which stays are alerted", ylabel="Net reclassification improvement")
        ax.set_xlim(48, 100)
        as_percent(ax.yaxis)
        ax.legend()

    note = (
        f"Above zero, a model sorts more stays correctly than {reference.name} when both alert on equally many. With "
        "few cases, the line moves in steps."
    )
    return chart("reclassification", f"Reclassification, against {reference.name}", note, draw)


def _differences(results: StudyResults) -> Table:
    ranked = sorted(results.models, key=lambda model: (model is not results.best, model.fit.cv_log_loss))
    pairs = [(a, b) for a, b in combinations(ranked, 2) if a is results.best or len(ranked) <= MOST_FOR_ALL_PAIRS]
    rows = []
    for a, b in pairs:
        auroc, auprc, loss = (a.estimates[key] - b.estimates[key] for key in ("auroc", "auprc", "log_loss"))
        verdict = a.name if auroc.low > 0 else b.name if auroc.high < 0 else "unclear"
        rows.append(
            [f"{a.name} minus {b.name}", verdict, interval(auroc), interval(auprc), interval(loss, four_decimals)]
        )
    note = "Both models are judged on the same resamples. If an interval includes zero, neither is shown to be better."
    columns = ["Difference", "Ranks better", "AUROC", "AUPRC", "Log loss (lower is better)"]
    return Table("paired_differences", "Paired differences", columns, rows, note, text_columns=2)


def _matched_specificity(results: StudyResults) -> Table:
    cases, non_cases = results.is_case.sum(), (~results.is_case).sum()

    def cells(model: JudgedModel) -> list[str]:
        curve = model.judged.stays.roc(1 - SPECIFICITIES)
        caught = np.round(cases * curve.value)
        shown = rate(caught, rounded(caught) + rounded(cases - caught))
        shown[is_hidden(np.round(non_cases * (1 - SPECIFICITIES)))] = np.nan
        return [interval(curve[level].moved_to(value), percent) for level, value in enumerate(shown)]

    rows = [[model.name, *cells(model)] for model in results.models]
    columns = ["Model", *(f"Specificity {level:.0%}" for level in SPECIFICITIES)]
    note = "This is the share of cases caught for equally many false alerts, which compares the models fairly."
    return Table("matched_specificity", "Sensitivity at matched specificity", columns, rows, note)
