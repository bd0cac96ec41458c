"""How a model has done in the weeks up to a time. Drift and outbreaks show at once, performance as outcomes arrive."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from wardrisk.cohort.census import patients_in_hospital
from wardrisk.cohort.cohort import select_cohort
from wardrisk.cohort.coverage.gaps import no_gaps
from wardrisk.cohort.coverage.unwatched import study_gaps
from wardrisk.cohort.labels import label_is_final, one_row_per_stay
from wardrisk.cohort.lookups import add_lookups
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.evaluation.masking import FEW, LARGEST_HIDDEN, count, is_hidden, rate
from wardrisk.features.groups import describe
from wardrisk.features.matrix import KEY
from wardrisk.settings.duration import duration
from wardrisk.settings.study import Study
from wardrisk.sources.schema import Provenance
from wardrisk.sources.span import extract_span
from wardrisk.training.validation import Validation
from wardrisk.ward.history import Checkup, History
from wardrisk.ward.monitoring import breaches
from wardrisk.ward.monitoring.breaches import FALSE_ALARM, Breach
from wardrisk.ward.monitoring.drift import Drift, measure_drift
from wardrisk.ward.monitoring.outbreak import (
    WEEK,
    NewCases,
    chance_of_at_least,
    dispersion,
    recent_cases,
    weekly_cases,
)
from wardrisk.ward.records import rewind, rows_for
from wardrisk.ward.safeguards import Safeguards
from wardrisk.ward.stored import StoredModel

DRIFT_DAYS = (7, 28)  # the shorter catches a sudden change sooner, the longer a change in something rarer
NEARLY_ALL = 0.98  # of a week's predictions have their outcome
RECENT_WEEKS = 4
LONG_AGO = timedelta(weeks=9)
CASES_FACTOR = 1.5
AUROC_DROP = 0.05
MAX_REVISED = 0.1  # of past scores
MAX_MARKED = 0.1  # of the patients in hospital, by one fault


@dataclass(frozen=True)
class Monitoring:
    at: datetime
    version: int
    synthetic: bool
    # By week of the index time: `start`, `predictions`, `alerts`, `settled`, and the `cases` and `expected` among the
    # predictions whose outcome is known.
    weeks: pd.DataFrame
    stays: int
    caught: int  # of the settled weeks' cases: those with an alert in time
    weekly_cases: pd.Series  # in the whole hospital, scored or not
    new_cases: list[NewCases]
    drifts: list[Drift]
    performance: dict[str, float]  # over the settled weeks; empty while they hold too few cases
    issued: int  # predictions whose risk is the one that `score` gave at the time
    breaches: list[Breach]

    @property
    def verdict(self) -> str:
        return "Not working" if self.breaches else "Working" if self.performance else "Too early to tell"

    @property
    def checkup(self) -> Checkup:
        return Checkup(self.at, list(dict.fromkeys(breach.kind.name for breach in self.breaches)))


def monitor_model(
    db: Connection, provenance: Provenance, stored: StoredModel, history: History, at: datetime, weeks: int
) -> Monitoring:
    """Check the model over the weeks up to `at`.

    A prediction that `score` never listed gets the risk that the model would have given, from what was known then.
    """
    facts, since = stored.facts, at - weeks * WEEK
    rewind(db, at)
    add_lookups(db, facts.study.outcome, stored.vocabulary)
    first_admission, last_admission = extract_span(db)
    if last_admission is None or last_admission < since or at <= pd.Timestamp(facts.training.ended):
        raise InputError(
            f"No stay began in the {weeks} weeks up to {at:%Y-%m-%d} and after the model's training data ended "
            f"({facts.training.ended[:10]}). Give a newer extract, or another time with at=."
        )
    faults = list(_record_breaches(db, provenance, stored, at))
    # The first weeks of an extract hold too few patients to show the usual number of cases.
    weekly = _weekly_cases(db, provenance, facts.study, first_admission + 4 * WEEK, at)
    new_cases = recent_cases(weekly)

    rows = rows_for(db, provenance, stored, _predictions_to_judge(db, provenance, stored, since, at))
    cohort, replayed = rows.cohort, stored.model.risk(rows.features)
    given = cohort[KEY].astype({"admission_id": "str"}).merge(history.risks_given(since, at), how="left")
    cohort["risk"] = given.risk.fillna(pd.Series(replayed))
    cohort["alert"] = given.high_risk.fillna(cohort.risk >= stored.model.threshold).astype(bool)
    cohort["week"] = at - ((at - cohort.index_time) // WEEK + 1) * WEEK
    cohort["final"] = label_is_final(cohort, facts.study, facts.delays, at)

    recent = {days: np.flatnonzero(cohort.is_first & (cohort.index_time > at - timedelta(days))) for days in DRIFT_DAYS}
    drifts = [measure_drift(stored, rows[chosen], days) for days, chosen in recent.items() if len(chosen)]
    counted = cohort.final & _each_outcome_once(cohort, facts.study)
    table = _by_week(cohort, counted)
    settled = cohort.week.isin(table.start[table.settled])
    cases = cohort.admission_id[counted & settled & (cohort.outcome == 1)]
    caught = cases.isin(cohort.admission_id[cohort.alert & (cohort.outcome == 1)])
    performance = _performance(cohort[cohort.final & settled], stored.model.threshold)
    found = [
        *_outbreak_breaches(new_cases),
        *faults,
        *_open_stay_breaches(cohort, at),
        *_late_record_breaches(given.risk, replayed),
        *_drift_breaches(drifts),
        *_case_breaches(table[table.settled], weekly, facts.training.cases),
        *_ranking_breaches(performance, facts.metrics),
    ]
    return Monitoring(
        at=at,
        version=history.version,
        synthetic=provenance.synthetic,
        weeks=table,
        stays=cohort.admission_id.nunique(),
        caught=int(caught.sum()),
        weekly_cases=weekly,
        new_cases=new_cases,
        drifts=drifts,
        performance=performance,
        issued=int(given.risk.count()),
        breaches=found,
    )


def _predictions_to_judge(
    db: Connection, provenance: Provenance, stored: StoredModel, since: datetime, at: datetime
) -> pd.DataFrame:
    """Return the period's rows, without the stays that the model learned from or whose label cannot be trusted."""
    study = stored.facts.study
    gaps = study_gaps(db, study, provenance, [], at) if provenance.calendar == "true" else no_gaps()
    cohort, _ = select_cohort(db, study, at, gaps)
    cohort["is_first"] = ~cohort.admission_id.duplicated()
    unread = db.sql("SELECT admission_id FROM unread_results WHERE admission_id IS NOT NULL").df().admission_id
    return cohort[(cohort.index_time > since) & stored.facts.unseen(cohort) & ~cohort.admission_id.isin(unread)]


def _each_outcome_once(cohort: pd.DataFrame, study: Study) -> pd.Series:
    """Choose each stay's rows whose times at risk do not overlap, so that their risks add up to its expected cases."""
    day = ((cohort.index_time - cohort.groupby("admission_id").index_time.transform("min")) / timedelta(1)).round()
    return day % np.ceil(duration(study.horizon) / timedelta(1)) == 0 if study.horizon else day == 0


def _by_week(cohort: pd.DataFrame, counted: pd.Series) -> pd.DataFrame:
    counts = {
        "predictions": 1,
        "final": cohort.final,
        "alerts": cohort.alert,
        "cases": cohort.outcome.astype(int) * counted,
        "expected": cohort.risk * counted,
    }
    weeks = pd.DataFrame(counts).groupby(cohort.week.rename("start")).sum().reset_index()
    return weeks.assign(settled=weeks.pop("final") >= NEARLY_ALL * weeks.predictions)


def _performance(rows: pd.DataFrame, threshold: float) -> dict[str, float]:
    outcomes = one_row_per_stay(rows).outcome
    if min((outcomes == 1).sum(), (outcomes == 0).sum()) <= LARGEST_HIDDEN:
        return {}
    return Validation(rows, seed=0).judge(rows.risk).metrics(threshold)


def _weekly_cases(db: Connection, provenance: Provenance, study: Study, since: datetime, at: datetime) -> pd.Series:
    """Count each week's new cases, from when the outcome was first recorded. Shifted dates give no weeks."""
    signs = db.sql(f"SELECT patient_id, known_at FROM ({outcome_of(study).signs}) WHERE is_case").df().dropna()
    first = db.sql(f"SELECT min(known_at) FROM ({outcome_of(study).testing})").fetchall()[0][0]
    return weekly_cases(signs, min(max(since, first), at) if first and provenance.calendar == "true" else at, at)


def _outbreak_breaches(new_cases: list[NewCases]) -> Iterator[Breach]:
    for found in [found for found in new_cases if found.is_outbreak][:1]:
        period = "7 days" if found.weeks == 1 else f"{found.weeks} weeks"
        yield Breach(
            breaches.OUTBREAK,
            f"Possible outbreak: {count(found.seen)} new cases in the last {period}, against the usual "
            f"{found.usual:,.{int(found.usual < 10)}f}.",
        )


def _record_breaches(db: Connection, provenance: Provenance, stored: StoredModel, at: datetime) -> Iterator[Breach]:
    """Report what would stop today's list, and what would mark many of its patients."""
    census = patients_in_hospital(db, stored.facts.study, at)
    findings = Safeguards(db, provenance, stored, census, at).check()
    marks = Counter(words for warnings in findings.warnings.values() for words in warnings)
    many = max(FEW, MAX_MARKED * census.index_time.count())
    for words in dict.fromkeys([*findings.refusals, *sorted(words for words in marks if marks[words] > many)]):
        yield Breach(breaches.RECORDS, f"{words}.")


def _open_stay_breaches(cohort: pd.DataFrame, at: datetime) -> Iterator[Breach]:
    old = one_row_per_stay(cohort[cohort.admit_time.between(cohort.index_time.min(), at - LONG_AGO)])
    if (still_open := old.discharge_time.isna().sum()) > max(LARGEST_HIDDEN, (1 - NEARLY_ALL) * len(old)):
        yield Breach(
            breaches.OPEN_STAYS,
            f"{rate(still_open, len(old)):.0%} of the stays that began over {LONG_AGO.days} days ago are still open.",
        )


def _late_record_breaches(given: pd.Series, replayed: np.ndarray) -> Iterator[Breach]:
    revised = ((given - replayed).abs() > 0.1 * replayed).sum()
    if revised > max(LARGEST_HIDDEN, MAX_REVISED * given.count()):
        yield Breach(
            breaches.LATE_RECORDS,
            f"{rate(revised, given.count()):.0%} of past scores differ from what today's records give for the same "
            "index time.",
        )


def _drift_breaches(drifts: list[Drift]) -> list[Breach]:
    """Report each change once, for the shortest period in which it shows."""
    found: dict[str, Breach] = {}
    for drift in drifts:
        period = f"in the last {drift.days} days"
        for variable in drift.variables[drift.variables.breach].to_dict("records"):
            is_named = max(variable["count"], variable["before"]) > FEW
            words = describe(variable["name"]) + variable["level"] if is_named else "A rare variable"
            is_rarer = variable["now"] < variable["training"]
            change = "has gone" if not variable["count"] else "is much rarer" if is_rarer else "is much commoner"
            found.setdefault(words, Breach(breaches.VARIABLES, f"{words} {change} {period}."))
        if drift.alerts_breach:
            side = "more" if drift.more_alerts else "fewer"
            finding = f"Far {side} new patients were high risk {period} than in training."
            found.setdefault("alerts", Breach(breaches.RISKS, finding))
        if drift.score_breach:
            finding = f"The risks {period} have shifted (stability index {drift.score_shift:.2f})."
            found.setdefault("scores", Breach(breaches.RISKS, finding))
    return list(found.values())


def _case_breaches(settled: pd.DataFrame, weekly: pd.Series, training_cases: int) -> Iterator[Breach]:
    """Compare the cases with the sum of the risks, over all the settled weeks and over the latest."""
    for weeks in (settled, settled.tail(RECENT_WEEKS)):
        cases, expected = int(weeks.cases.sum()), weeks.expected.sum()
        if not expected:
            return
        # The level of the risks was itself learned from a limited number of cases.
        spread = dispersion(weekly.iloc[: -len(weeks)], len(weeks)) * (1 + expected / training_cases)
        too_many = cases > CASES_FACTOR * expected and chance_of_at_least(cases, expected, spread) < FALSE_ALARM
        too_few = cases * CASES_FACTOR < expected and 1 - chance_of_at_least(cases + 1, expected, spread) < FALSE_ALARM
        if too_many or too_few:
            seen = "far from that many" if is_hidden(cases) else count(cases)
            yield Breach(
                breaches.CALIBRATION,
                f"Calibration has been lost: the risks of {len(weeks)} settled weeks add up to {expected:,.0f} cases, "
                f"and there were {seen}.",
            )
            return


def _ranking_breaches(now: dict[str, float], validation: dict[str, float]) -> Iterator[Breach]:
    if now.get("auroc_high", 1) < validation["auroc"] - AUROC_DROP:
        finding = f"AUROC has fallen to {now['auroc']:.3f}, from {validation['auroc']:.3f} in validation."
        yield Breach(breaches.RANKING, finding)
