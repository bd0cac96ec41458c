"""A study's cohort: one row a prediction, with its outcome and what the report describes it by."""

from datetime import datetime

import numpy as np
import pandas as pd

from wardrisk.cohort.eligibility import add_index_rows, add_stays, apply_rules, happened_by, rules
from wardrisk.database import Connection, literal
from wardrisk.settings.study import Evidence, Study
from wardrisk.sources.schema import SAME_ORDER

# Clinicians already suspect the infection: it is being treated by the gut, or would count as a recurrence.
SUSPECTED = f"""
    SELECT r.row FROM index_rows r JOIN medications e USING (admission_id)
    JOIN drugs {SAME_ORDER} JOIN drug_lists USING (ingredient)
    WHERE list = $treatment AND e.known_at <= r.index_time
      AND (ingredient != 'vancomycin'
           OR regexp_matches(coalesce(e.route, e.name), '\\b(oral|po|enteral|rectal|capsule)'))
    UNION
    SELECT r.row FROM index_rows r JOIN positives p USING (patient_id)
    WHERE $treatment IS NOT NULL AND p.known_at <= r.index_time AND p.time >= r.index_time - INTERVAL 56 DAY
"""
COHORT = """
    SELECT admission_id, patient_id, index_time, ({outcome})::TINYINT AS outcome, {time}::TIMESTAMP AS outcome_time,
           admit_time, discharge_time, age, sex, race, admission_type, admission_source, service, unit, period,
           epoch(episode_end - anchor_time) / 86400 AS episode_days,
           coded AND NOT ({outcome}) AS coded_only, row IN ({suspected}) AS suspected
    FROM index_rows ORDER BY row
"""


def select_cohort(db: Connection, study: Study, now: datetime | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the cohort, ordered by admission and index time, and its attrition. With `now`, open stays count."""
    add_stays(db, study)
    removed = apply_rules(db, rules(study, now))
    add_index_rows(db, index_times(study, now))
    by_codes = study.outcome.by == Evidence.codes
    outcome, time = ("coded", "NULL") if by_codes else ("outcome_time IS NOT NULL", "outcome_time")
    query = COHORT.format(outcome=outcome, time=time, suspected=SUSPECTED)
    cohort = db.execute(query, {"treatment": study.outcome.treatment}).df()

    attrition = pd.DataFrame({"rule": ["all admissions", *removed], "removed": [0, *removed.values()]})
    attrition["left"] = len(db.table("stays")) - attrition.removed.cumsum()
    return _shuffled(cohort, study.split.seed) if study.shuffle_outcomes else cohort, attrition


def index_times(study: Study, now: datetime | None) -> str:
    """SQL for the times at which each eligible stay gets a prediction."""
    if not study.daily:
        return "SELECT admission_id, first_index AS index_time FROM eligible"
    last = f"coalesce(episode_end, {literal(now)})" if now else "episode_end"
    return f"""
        SELECT admission_id, index_time
        FROM (SELECT *, unnest(generate_series(first_index, {last}, INTERVAL 1 DAY)) AS index_time FROM eligible)
        WHERE ({happened_by(study, "outcome_time", "index_time")}) IS NOT TRUE
    """


def _shuffled(cohort: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Deal the stays' outcomes out again at random. A shuffled outcome has no date."""
    stays = cohort.groupby("admission_id").outcome.first()
    outcomes = pd.Series(np.random.default_rng(seed).permutation(stays), index=stays.index)
    undated = pd.Series(pd.NaT, index=cohort.index, dtype=cohort.outcome_time.dtype)
    return cohort.assign(outcome=cohort.admission_id.map(outcomes), outcome_time=undated)
