"""Every patient in hospital at one time, with their index time or the reason why they have none."""

from datetime import datetime

import pandas as pd

from wardrisk.cohort.eligibility import add_stays
from wardrisk.cohort.eligibility_rules import exclusions_of, judge_candidates
from wardrisk.cohort.exclusion import Exclusion
from wardrisk.cohort.index_times import current_index_time
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.cohort.places import placed
from wardrisk.database import Connection, literal
from wardrisk.settings.study import Study

SCORED = "scored"
NO_AGE = "No age is recorded"
HAS_SIGN = "outcome_time IS NOT NULL OR early_sign OR sign_on_admission"

CENSUS = """
    SELECT admission_id, patient_id, admit_time, age, now.unit, now.bed, now.in_icu,
           if(exclusion IS NULL, judged.index_time, NULL) AS index_time, first_index, exclusion, outcome_time, (
               SELECT min(start_time) FROM spells here
               WHERE here.admission_id = now.admission_id AND here.unit = now.unit AND NOT EXISTS (
                   SELECT 1 FROM spells other WHERE other.admission_id = here.admission_id
                   AND other.unit != here.unit AND NOT other.trip AND other.start_time >= here.until)
           ) AS unit_since
    FROM judged JOIN stays USING (admission_id) JOIN ({placed}) now USING (admission_id) ORDER BY admission_id
"""


def patients_in_hospital(db: Connection, study: Study, at: datetime) -> pd.DataFrame:
    """List the open stays, in order of admission number. `db` must hold only what was known at `at`, and its look-ups.

    `status` is `SCORED`, or says for a nurse why the patient is not. `index_time` is null unless they are scored.
    `unit`, `bed`, `unit_since` and `in_icu` are as of `at`. `has_outcome` marks those known to have the condition.
    """
    add_stays(db, study)
    outcome = outcome_of(study)
    known = [Exclusion("", outcome.known_status, HAS_SIGN), *outcome.exclusions]
    exclusions = [*known, Exclusion("", NO_AGE, "age IS NULL"), *exclusions_of(study, at)]
    judge_candidates(db, current_index_time(study, at), exclusions, at)
    now = f"SELECT admission_id, {literal(at)}::TIMESTAMP AS index_time FROM judged"
    patients = db.sql(CENSUS.format(placed=placed(now))).df()
    numbers = patients.pop("exclusion").fillna(len(exclusions)).astype(int)
    statuses = [*(exclusion.status for exclusion in exclusions), SCORED]
    patients["status"] = pd.array([statuses[number] for number in numbers], dtype="str")
    patients["has_outcome"] = numbers < len(known)
    return patients.astype(dict.fromkeys(["admission_id", "patient_id", "unit", "bed"], "str"))
