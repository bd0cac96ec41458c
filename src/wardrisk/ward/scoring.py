"""Make the ward list: every patient in hospital at one time, from the records as they then stood."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pandas as pd

from wardrisk.cohort.census import SCORED, patients_in_hospital
from wardrisk.cohort.index_times import latest_round
from wardrisk.cohort.lookups import add_lookups
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection, another_connection
from wardrisk.errors import Refused
from wardrisk.sources.schema import Provenance
from wardrisk.sources.span import extract_span
from wardrisk.training.rows import Rows
from wardrisk.ward.checks.variables import lost_groups, new_names
from wardrisk.ward.extract_end import DAY, last_charted
from wardrisk.ward.history import History
from wardrisk.ward.reasons import reasons
from wardrisk.ward.records import rewind, rows_for
from wardrisk.ward.safeguards import CHECKED, Safeguards
from wardrisk.ward.stored import StoredModel
from wardrisk.ward.ward_list import WardList

UNUSABLE = "The admission record cannot be used"

# A patient whose only current admission could not be cleaned is still in a bed somewhere.
SET_ASIDE = """
    SELECT min(admission_id) AS admission_id, min(patient_id) AS patient_id, list(DISTINCT problem) AS warnings
    FROM record_problems
    WHERE set_aside_stay AND coalesce(time, $at) <= $at AND $at < coalesce(discharge_time, 'infinity')
      AND NOT EXISTS (SELECT 1 FROM admissions a WHERE a.patient_id = record_problems.patient_id
                      AND (a.discharge_time IS NULL OR a.admit_time > time))
    GROUP BY coalesce(patient_id, admission_id)
"""


def score_patients(
    db: Connection, provenance: Provenance, stored: StoredModel, history: History, at: datetime
) -> WardList:
    study, outcome = stored.facts.study, outcome_of(stored.facts.study)
    rewind(db, at)
    add_lookups(db, study.outcome, stored.vocabulary)
    _require_recent_admissions(db, provenance, at)
    census = patients_in_hospital(db, study, at)
    with another_connection(db) as for_checks, ThreadPoolExecutor(1) as background:
        checking = background.submit(Safeguards(for_checks, provenance, stored, census, at).check)
        try:
            rows = rows_for(db, provenance, stored, census[census.status == SCORED])
            risks = _risks_and_reasons(db, stored, rows)
        finally:  # a fault in the records is the cause of whatever else went wrong, so it is the one to report
            findings = checking.result()
            _refuse(db, findings.refusals, at)
    _refuse(db, lost_groups(stored, rows), at)

    patients = census.merge(risks, how="left")
    patients["warnings"] = [findings.warnings.get(admission, []) for admission in patients.admission_id]
    if len(set_aside := db.execute(SET_ASIDE, {"at": at}).df()):
        warnings = [sorted(problem.removesuffix(".") for problem in problems) for problems in set_aside.warnings]
        unusable = set_aside.assign(status=UNUSABLE, has_outcome=False, warnings=warnings)
        patients = pd.concat([patients, unusable], ignore_index=True).astype(patients.dtypes.drop("in_icu"))

    this_round = latest_round(study, at) or at
    previous, already_high = history.previous_list(before=this_round) or (None, set())
    is_high = patients.risk >= stored.model.threshold
    patients = patients.assign(
        high_risk=is_high.astype("boolean").where(patients.status == SCORED),
        model_version=history.version,
        new=is_high & ~patients.admission_id.isin(already_high),
        moved_in=patients.unit_since.fillna(patients.admit_time) > max(previous or at - DAY, at - 3 * DAY),
        test_pending=patients.admission_id.isin(outcome.awaiting_result(db, at)),
    ).sort_values(["unit", "risk", "admission_id"], ascending=[True, False, True], ignore_index=True)
    notices = [
        f"New since training, and so not counted in any risk: {kind} ({count:,})."
        for kind, count in new_names(stored, rows).items()
    ]
    return WardList(
        at, this_round, history.version, provenance.synthetic, patients, previous, _breach(history, at), notices
    )


def _risks_and_reasons(db: Connection, stored: StoredModel, rows: Rows) -> pd.DataFrame:
    return rows.cohort[["admission_id"]].assign(
        risk=stored.model.risk(rows.features),
        reasons=pd.array(["; ".join(phrases) for phrases in reasons(db, stored, rows)], dtype="str"),
    )


def _breach(history: History, at: datetime) -> str | None:
    checkup = history.checkup_for(at)
    if not checkup or not checkup.breaches:
        return None
    return f"Monitoring found a breach on {checkup.at:%d %b %Y}: {', '.join(checkup.breaches)}."


def _require_recent_admissions(db: Connection, provenance: Provenance, at: datetime) -> None:
    last = extract_span(db)[1]
    if provenance.calendar == "true" and (last is None or last < at - CHECKED / 2):
        _refuse(db, [f"No admission is near {at:%Y-%m-%d}"], at)


def _refuse(db: Connection, problems: list[str], at: datetime) -> None:
    if problems:
        end = last_charted(db, at)
        raise Refused(
            "Nobody was scored, because the list as a whole could not be trusted:"
            + "".join(f"\n  {problem}." for problem in problems)
            + "\nRestore the records, or choose another time with at=."
            + (f" The extract ends at {end[0]:%Y-%m-%d %H:%M}." if end else "")
        )
