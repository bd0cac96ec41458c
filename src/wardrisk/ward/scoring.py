"""The risk of every eligible patient in hospital at one time, from the records as they then stood."""

from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from wardrisk.cohort.census import SCORED, patients_in_hospital
from wardrisk.cohort.lookups import add_lookups
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.database import Connection
from wardrisk.errors import Refused
from wardrisk.sources.schema import Provenance
from wardrisk.sources.span import extract_span
from wardrisk.training.reference import checksum
from wardrisk.ward.reasons import reasons
from wardrisk.ward.records import rewind, rows_for
from wardrisk.ward.safeguards import DAY, SPARSE_WINDOW, lost_history, lost_variables, stopped_feeds
from wardrisk.ward.stored import StoredModel

COLUMNS = ["admission_id", "patient_id", "unit", "bed", "index_time", "risk", "high_risk", "reasons", "model_version"]
NAMED = {
    "medication": "drug names",
    "lab": "lab results",
    "procedure": "procedure codes",
    "previous_diagnosis": "diagnoses",
}


@dataclass(frozen=True)
class Scores:
    at: datetime
    version: int
    synthetic: bool
    patients: pd.DataFrame  # COLUMNS and `test_pending`, by unit and then by falling risk
    not_scored: dict[str, int]  # reason -> patients in hospital
    set_aside: dict[str, int]  # rule -> rows of admissions that cannot be true, whose patients may be in hospital
    new_names: dict[str, int]  # kind -> distinct names that training never saw


def score_patients(db: Connection, provenance: Provenance, stored: StoredModel, version: int, at: datetime) -> Scores:
    study = stored.facts.study
    start, end = extract_span(db)
    rewind(db, at)
    add_lookups(db, study.outcome, stored.vocabulary)
    _refuse(stopped_feeds(db, stored, at), end)
    if provenance.calendar == "true" and not start <= at <= end + SPARSE_WINDOW:
        _refuse([f"no admission is near {at:%Y-%m-%d}: the first is on {start:%Y-%m-%d}"], end)
    census = patients_in_hospital(db, study, at)
    not_scored = census.status[census.status != SCORED].value_counts().to_dict()

    scored = census.loc[census.status == SCORED, [*COLUMNS[:5], "first_index"]]
    rows = rows_for(db, provenance, stored, scored)
    lost = lost_variables(stored, rows.features, rows.cohort.first_index > at - 2 * DAY)
    _refuse(lost_history(stored, start, at, len(rows.cohort)) + lost, end)
    risk = stored.model.risk(rows.features)
    patients = rows.cohort.astype(dict.fromkeys(COLUMNS[:4], "str")).assign(
        risk=risk,
        high_risk=risk >= stored.model.threshold,
        reasons=pd.array(["; ".join(phrases) for phrases in reasons(stored.model, rows.features)], dtype="str"),
        model_version=version,
        test_pending=rows.cohort.admission_id.isin(outcome_of(study).awaiting_result(db, at)),
    )
    seen = set(stored.facts.reference.checksums)
    new = [NAMED.get(name.split(":")[0]) for name in rows.features.names if checksum(name) not in seen]
    return Scores(
        at,
        version,
        provenance.synthetic,
        patients.sort_values(["unit", "risk", "admission_id"], ascending=[True, False, True], ignore_index=True),
        {reason: count for reason, count in not_scored.items() if count},
        {rule: rows for rule, rows in provenance.tables["admissions"].set_aside.items() if "duplicate" not in rule},
        {kind: new.count(kind) for kind in NAMED.values() if kind in new},
    )


def _refuse(problems: list[str], last_admission: datetime) -> None:
    if problems:
        raise Refused(
            "Nobody was scored, since missing records would make every risk look lower than it is:"
            + "".join(f"\n  {problem}" for problem in problems)
            + f"\nRestore them, or choose another time with at=. The extract ends at {last_admission:%Y-%m-%d %H:%M}."
        )
