"""How a model has been doing in the weeks up to a time: drift at once, and performance as outcomes arrive."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import pdtr, pdtrc

from wardrisk.cohort.cohort import select_cohort
from wardrisk.cohort.labels import one_row_per_stay
from wardrisk.cohort.lookups import add_lookups
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.evaluation.masking import FEW
from wardrisk.features.matrix import KEY
from wardrisk.sources.schema import Provenance
from wardrisk.training.validation import Validation
from wardrisk.vocabulary.words import describe
from wardrisk.ward.drift import FALSE_ALARM, Drift, measure_drift
from wardrisk.ward.records import rewind, rows_for
from wardrisk.ward.safeguards import stopped_feeds
from wardrisk.ward.stored import StoredModel

WEEK = timedelta(weeks=1)
DRIFT_DAYS = (7, 28)  # the shorter catches a sudden change sooner, the longer a change in something rarer
NEARLY_ALL = 0.98  # of a week's stays have ended
RECENT_WEEKS = 4
LONG_AGO = timedelta(weeks=9)
CASES_FACTOR = 1.5
AUROC_DROP = 0.05
LEAST_CASES = 11
MAX_REVISED = 0.1  # of past scores


@dataclass
class Monitoring:
    at: datetime
    version: int
    synthetic: bool
    weeks: pd.DataFrame  # start, stays, ended, alerts, settled; of its ended stays: cases, expected
    drifts: list[Drift]
    performance: dict[str, float]  # over the settled weeks; empty while they hold too few cases
    issued: int  # rows whose risk is the one that `score` gave at the time
    breaches: list[str] = field(default_factory=list)


def monitor_model(
    db: Connection, provenance: Provenance, stored: StoredModel, version: int, at: datetime, weeks: int, history: Path
) -> Monitoring:
    """Rows that `score` never listed get the risk that it would have given, from what was known at their index time."""
    facts = stored.facts
    rewind(db, at)
    add_lookups(db, facts.study.outcome, stored.vocabulary)
    breaches = [f"A feed has stopped. {problem}." for problem in stopped_feeds(db, stored, at)]
    cohort, _ = select_cohort(db, facts.study, at)
    cohort = cohort[(cohort.admit_time >= at - weeks * WEEK) & facts.unseen(cohort)]
    if cohort.empty:
        raise InputError(
            f"No eligible stay began in the {weeks} weeks up to {at:%Y-%m-%d} and after the model's training data "
            f"ended ({facts.training.ended[:10]}). Give a newer extract, or another time with at=."
        )
    rows = rows_for(db, provenance, stored, cohort)
    cohort, replayed = rows.cohort, stored.model.risk(rows.features)
    issued = _issued(cohort, history, version)
    cohort["risk"] = issued.fillna(pd.Series(replayed))
    cohort["week"] = at - ((at - cohort.admit_time - timedelta.resolution) // WEEK + 1) * WEEK
    cohort["ended"] = cohort.discharge_time <= at - outcome_of(facts.study).wait(facts.delays)

    firsts = ~cohort.admission_id.duplicated()
    windows = {days: np.flatnonzero(firsts & (cohort.index_time > at - timedelta(days))) for days in DRIFT_DAYS}
    drifts = [measure_drift(stored, rows[window], days) for days, window in windows.items() if len(window)]
    table = _by_week(one_row_per_stay(cohort), stored.model.threshold)
    judged = cohort[cohort.ended & cohort.week.isin(table.start[table.settled])]
    performance = _performance(judged, stored.model.threshold)

    breaches += _drift_breaches(drifts, facts.reference.alerts / facts.reference.stays)
    breaches += _case_breaches(table[table.settled])
    old = table[table.start < at - LONG_AGO].drop(columns="start").sum()
    if old.stays - old.ended > max(FEW, (1 - NEARLY_ALL) * old.stays):
        breaches.append(
            f"{1 - old.ended / old.stays:.0%} of the stays begun over {LONG_AGO.days} days ago are still open, so "
            "outcomes cannot be judged. Are discharges reaching the extract?"
        )
    if performance.get("auroc_high", 1) < facts.metrics["auroc"] - AUROC_DROP:
        breaches.append(
            f"AUROC has fallen to {performance['auroc']:.3f}, from {facts.metrics['auroc']:.3f} in validation."
        )
    revised = ((issued - replayed).abs() > 0.1 * replayed).sum()
    if revised > FEW and revised > MAX_REVISED * issued.count():
        breaches.append(
            f"{revised / issued.count():.0%} of past scores differ from what today's records give for the same index "
            "time. Records arrive later than source.delays says, or are changed afterwards."
        )
    return Monitoring(at, version, provenance.synthetic, table, drifts, performance, int(issued.count()), breaches)


def _issued(cohort: pd.DataFrame, history: Path, version: int) -> pd.Series:
    """The risk first given to each row by this version, where one was."""
    earliest = f"{cohort.index_time.min():%Y-%m-%d}"
    files = [path for path in sorted(history.glob(f"*-v{version}.parquet")) if path.name >= earliest]
    if not files:
        return pd.Series(np.nan, index=cohort.index)
    past = pd.concat(pd.read_parquet(path, columns=[*KEY, "risk"]) for path in files).drop_duplicates(KEY)
    return cohort[KEY].merge(past, on=KEY, how="left").risk


def _by_week(stays: pd.DataFrame, threshold: float) -> pd.DataFrame:
    counted = {
        "stays": 1,
        "ended": stays.ended,
        "alerts": stays.risk >= threshold,
        "cases": stays.outcome.astype(int) * stays.ended,
        "expected": stays.risk * stays.ended,
    }
    weeks = pd.DataFrame(counted).groupby(stays.week.rename("start")).sum().reset_index()
    return weeks.assign(settled=weeks.ended >= NEARLY_ALL * weeks.stays)


def _performance(rows: pd.DataFrame, threshold: float) -> dict[str, float]:
    outcomes = one_row_per_stay(rows).outcome
    if min((outcomes == 1).sum(), (outcomes == 0).sum()) < LEAST_CASES:
        return {}
    return Validation(rows, seed=0).judge(rows.risk).metrics(threshold)


def _drift_breaches(drifts: list[Drift], usual_alerts: float) -> list[str]:
    found: dict[str, str] = {}
    for drift in drifts:
        period = f"in the last {drift.days} days"
        for variable in drift.variables[drift.variables.breach].to_dict("records"):
            named = max(variable["count"], variable["before"]) > FEW
            words = f"{describe(variable['name'])} {variable['level']}".strip() if named else "A rare variable"
            change = (
                "has gone"
                if not variable["count"]
                else "is much rarer"
                if variable["now"] < variable["training"]
                else "is much commoner"
            )
            found.setdefault(words, f"{words} {change} {period}. Has a name, a code or a practice changed?")
        if drift.alerts_breach:
            side = "above" if drift.alerts > usual_alerts * drift.stays else "below"
            found.setdefault("alerts", f"The alert rate {period} is far {side} training's {usual_alerts:.1%}.")
        if drift.score_breach:
            found.setdefault("scores", f"The risks {period} have shifted (stability index {drift.score_shift:.2f}).")
    return list(found.values())


def _case_breaches(settled: pd.DataFrame) -> list[str]:
    """Compare cases with the sum of the risks, by Poisson's test, over all settled weeks and over the latest."""
    for weeks in (settled, settled.tail(RECENT_WEEKS)):
        cases, expected = int(weeks.cases.sum()), weeks.expected.sum()
        too_many = cases > CASES_FACTOR * expected and pdtrc(cases - 1, expected) < FALSE_ALARM
        too_few = cases * CASES_FACTOR < expected and pdtr(cases, expected) < FALSE_ALARM
        if too_many or too_few:
            ratio = f"{cases / expected:.1f} times" if cases > FEW else "far from"
            return [
                f"Calibration has been lost: the cases of {len(weeks)} settled weeks are {ratio} the number predicted."
            ]
    return []
