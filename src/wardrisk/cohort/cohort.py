"""A study's cohort: one row a prediction, with its label and what the report describes it by."""

from datetime import datetime

import pandas as pd
import pyarrow as pa

from wardrisk.cohort.coverage.unwatched import gap_exclusions
from wardrisk.cohort.eligibility import add_index_rows, add_stays
from wardrisk.cohort.eligibility_rules import exclusions_of, judge_candidates, unmatched_names
from wardrisk.cohort.exclusion import Exclusion
from wardrisk.cohort.index_times import every_index_time
from wardrisk.cohort.labels import label, shuffled
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection, literal
from wardrisk.settings.study import Study

# The rows in which clinicians already suspect the infection: the patient is being treated for it, or tested positive in
# the last 56 days. Vancomycin treats it only when it is given by mouth, tube or rectum.
SUSPECTED = """
    SELECT r.row FROM index_rows r JOIN medications e USING (admission_id)
    JOIN drugs d ON d.name = e.name AND d.route IS NOT DISTINCT FROM e.route
    JOIN drug_lists USING (ingredient)
    WHERE list = $treatment AND e.known_at <= r.index_time
      AND (ingredient != 'vancomycin'
           OR d.enteral)
    UNION
    SELECT r.row FROM index_rows r JOIN positives p USING (patient_id)
    WHERE $treatment IS NOT NULL AND p.known_at <= r.index_time AND p.time >= r.index_time - INTERVAL 56 DAY
"""
COHORT = """
    SELECT admission_id, patient_id, index_time, ({label})::TINYINT AS outcome, outcome_time,
           admit_time, discharge_time, age, sex, race, admission_type, admission_source, service, unit, period,
           epoch(episode_end - anchor_time) / 86400 AS episode_days,
           coded AND NOT has_outcome AS coded_only, row IN ({suspected}) AS suspected
    FROM index_rows ORDER BY row
"""
# A stay leaves the study at the rule that removes the last of its rows.
STAYS_REMOVED = """
    SELECT last_rule, count(*)
    FROM (SELECT max(exclusion) AS last_rule FROM judged GROUP BY admission_id HAVING count(exclusion) = count(*))
    GROUP BY last_rule
"""


def select_cohort(
    db: Connection, study: Study, now: datetime | None = None, gaps: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the cohort, ordered by admission and index time, and its attrition.

    With `now`, open stays count too. The rows that any of the `gaps` touch are left out.
    """
    add_stays(db, study)
    exclusions = exclusions_of(study, now) + _label_in_doubt(db, study)
    exclusions += [] if gaps is None else gap_exclusions(db, study, gaps)
    judge_candidates(db, every_index_time(study, now), exclusions, now)
    add_index_rows(db, "SELECT admission_id, index_time FROM judged WHERE exclusion IS NULL")
    query = COHORT.format(label=label(study), suspected=SUSPECTED)
    # By way of Arrow, the text of millions of rows never becomes Python objects.
    rows = db.sql(query, params={"treatment": study.outcome.treatment}).to_arrow_table()
    cohort = rows.to_pandas(types_mapper={pa.int32(): pd.Int32Dtype()}.get)
    return shuffled(cohort, study.split.seed) if study.shuffle_outcomes else cohort, _attrition(db, study, exclusions)


def check_records(db: Connection, study: Study) -> list[str]:
    """Stop if the records cannot give the outcome, and return warnings about settings that match nothing in them."""
    unused_round = ["study.round has no effect without study.daily=true."] if study.round and not study.daily else []
    return outcome_of(study).check_records(db) + unmatched_names(db, study) + unused_round


def _label_in_doubt(db: Connection, study: Study) -> list[Exclusion]:
    """Exclude the stays with a record that could not be used in the outcome's table, since it may have been a case."""
    outcome = outcome_of(study)
    doubtful = f"""
        SELECT admission_id FROM record_problems
        WHERE table_name = {literal(outcome.table)} AND admission_id IS NOT NULL
    """
    # An outcome by codes is exempt, because a blank row among a stay's codes is only padding.
    if not outcome.dated or not db.sql(f"{doubtful} LIMIT 1").fetchall():
        return []
    rule = f"has a record in {outcome.table} that is impossible or misdated (hindsight)"
    return [Exclusion(rule, "", f"admission_id IN ({doubtful})", hindsight=True)]


def _attrition(db: Connection, study: Study, exclusions: list[Exclusion]) -> pd.DataFrame:
    """Count the stays that each rule removed and, for a daily study, the listed rows that hindsight removed."""
    stays = dict(db.sql(STAYS_REMOVED).fetchall())
    rules = [("all admissions", 0), *((each.rule, stays.get(number, 0)) for number, each in enumerate(exclusions))]
    attrition = pd.DataFrame(rules, columns=["rule", "removed"])
    attrition["left"] = len(db.table("stays")) - attrition.removed.cumsum()
    if study.daily:
        rows = dict(db.sql("SELECT exclusion, count(*) FROM judged GROUP BY exclusion").fetchall())
        listed = [rows.get(number, 0) if each.hindsight else 0 for number, each in enumerate(exclusions)]
        attrition["listed_rows_removed"] = [0, *listed]
    return attrition
