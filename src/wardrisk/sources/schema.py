"""The cleaned tables that every source produces, and their provenance: what was read, kept and set aside."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wardrisk.database import Connection, literal
from wardrisk.files import read_typed
from wardrisk.sources.wordings import open_wordings

SYNTHETIC_PREFIX = "SIM-"  # begins every simulated identifier, so that the label survives any copy or filter
DEATH = "death"  # the name of the event
Calendar = Literal["true", "shifted", "none"]  # shifted: each patient's dates were moved. none: they are made up

_MEASUREMENT = {
    "admission_id": "VARCHAR",
    "time": "TIMESTAMP",
    "name": "VARCHAR",
    "value": "DOUBLE",
    "flag": "VARCHAR",  # high, low, critical, abnormal (direction unknown), or null
    "units": "VARCHAR",  # one spelling for each unit, or null
    "censored": "VARCHAR",  # < or > where `value` is only a bound, or null
    "known_at": "TIMESTAMP",
}
BRADEN_SUBSCALES = ("sensory", "moisture", "activity", "mobility", "nutrition", "friction")

# Names and coded values are trimmed and in lower case; codes are in upper case without dots. Identifiers, units and
# beds keep their spelling. A date without a clock time has `time` at the start of its day and is known from its end.
COLUMNS: dict[str, dict[str, str]] = {
    "admissions": {
        "admission_id": "VARCHAR",
        "patient_id": "VARCHAR",
        "admit_time": "TIMESTAMP",
        "discharge_time": "TIMESTAMP",
        "age": "DOUBLE",
        "sex": "VARCHAR",
        "race": "VARCHAR",
        "admission_type": "VARCHAR",
        "admission_source": "VARCHAR",
        "service": "VARCHAR",
        "city": "VARCHAR",
        "period": "INTEGER",  # the order in time, where the dates are not true: a month or a year
    },
    "locations": {  # the rows of a stay never overlap
        "admission_id": "VARCHAR",
        "unit": "VARCHAR",
        "bed": "VARCHAR",
        "start_time": "TIMESTAMP",
        "end_time": "TIMESTAMP",
        "icu": "BOOLEAN",
    },
    "diagnoses": {
        "admission_id": "VARCHAR",
        "code": "VARCHAR",
        "system": "VARCHAR",
        "rank": "INTEGER",  # 1 is the principal diagnosis and 0 the admitting one
        "present_on_admission": "BOOLEAN",  # null where it is not known
        "undetermined_on_admission": "BOOLEAN",  # the flag W: the clinician could not tell whether it was present
        "known_at": "TIMESTAMP",  # null while the stay is open
    },
    "procedures": {
        "admission_id": "VARCHAR",
        "code": "VARCHAR",
        "system": "VARCHAR",
        "time": "TIMESTAMP",  # null for billing codes
        "known_at": "TIMESTAMP",
    },
    "medications": {
        "admission_id": "VARCHAR",
        "time": "TIMESTAMP",
        "name": "VARCHAR",
        "route": "VARCHAR",
        "known_at": "TIMESTAMP",
    },
    "labs": _MEASUREMENT,
    "vitals": _MEASUREMENT,
    "braden": {
        "admission_id": "VARCHAR",
        "time": "TIMESTAMP",
        **dict.fromkeys(BRADEN_SUBSCALES, "TINYINT"),
        "known_at": "TIMESTAMP",
    },
    "wounds": {
        "admission_id": "VARCHAR",
        "time": "TIMESTAMP",
        "stage": "VARCHAR",  # 1 to 4, unstageable, deep tissue, or unstaged (present, with no stage charted)
        "known_at": "TIMESTAMP",
    },
    "microbiology": {
        "admission_id": "VARCHAR",  # null for a known patient's test outside any stay, which is history
        "patient_id": "VARCHAR",
        "time": "TIMESTAMP",
        "test": "VARCHAR",
        "result": "VARCHAR",  # null while pending
        "specimen_id": "VARCHAR",  # shared by the tests of one specimen, or null
        "known_at": "TIMESTAMP",
    },
    "events": {
        "admission_id": "VARCHAR",
        "time": "TIMESTAMP",
        "name": "VARCHAR",
        "value": "DOUBLE",
        "known_at": "TIMESTAMP",
    },
}
# One row for each kind of fault in a stay's records. Routine corrections, such as dropping a duplicate, are not here.
RECORD_PROBLEMS = {
    "admission_id": "VARCHAR",  # null where only the patient is known
    "patient_id": "VARCHAR",
    "table_name": "VARCHAR",
    "problem": "VARCHAR",  # in fixed words, which quote nothing of the record
    "time": "TIMESTAMP",  # of the first such record; null where a record's time is itself in doubt
    "set_aside_stay": "BOOLEAN",  # the stay is missing from admissions. It lasted from `time` to `discharge_time`
    "discharge_time": "TIMESTAMP",  # of a stay that was set aside, as far as its records show
}


@dataclass
class TableQuality:
    read: int
    kept: int
    set_aside: dict[str, int] = field(default_factory=dict)  # rule, in words -> rows; these sum to read - kept
    corrected: dict[str, int] = field(default_factory=dict)  # rule, in words -> rows kept with a change


@dataclass
class Provenance:
    source: str
    synthetic: bool
    calendar: Calendar
    tables: dict[str, TableQuality]  # only those that the source has
    notes: list[str] = field(default_factory=list)  # what this source cannot give, in sentences for the report


def read_provenance(folder: Path) -> Provenance:
    return read_typed(folder / "provenance.json", Provenance)


def open_tables(db: Connection, folder: Path) -> Provenance:
    """Give `db` a view of each cleaned table in `folder`, empty where the source has no such table.

    A column that an earlier version did not store is null. `db` also gets `record_problems` and the site's `wordings`.
    """
    provenance = read_provenance(folder)
    for table, columns in (COLUMNS | {"record_problems": RECORD_PROBLEMS}).items():
        rows, stored, path = "LIMIT 0", [], folder / f"{table}.parquet"
        if table in provenance.tables or (table == "record_problems" and path.exists()):
            rows = f"FROM read_parquet({literal(path)})"
            stored = db.sql(rows).columns
        values = (f'"{name}"' if name in stored else f'NULL::{kind} AS "{name}"' for name, kind in columns.items())
        db.execute(f"CREATE OR REPLACE VIEW {table} AS SELECT {', '.join(values)} {rows}")
    open_wordings(db, folder)
    return provenance
