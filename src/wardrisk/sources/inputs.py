"""What a source hands over: the input tables as queries, before any value is read or judged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from wardrisk.sources.reading.sheets import Sheet
from wardrisk.sources.schema import BRADEN_SUBSCALES

_EVENT = {"admission_id": "id", "time": "time"}
_RESULT = {"result_time": "time", "patient_id": "id"}
_RANGE = {"ref_low": "reading", "ref_high": "reading"}
_MEASUREMENT = {"value": "reading", "units": "units", "flag": "flag", **_RANGE, **_RESULT}

# Each column, with the kind of value that it holds.
REQUIRED: dict[str, dict[str, str]] = {
    "admissions": {"admission_id": "id", "patient_id": "id", "admit_time": "time", "discharge_time": "time"},
    "locations": {"admission_id": "id", "unit": "label", "start_time": "time", "end_time": "time", "icu": "yes_no"},
    "diagnoses": {"admission_id": "id", "code": "diagnosis", "system": "system"},
    "procedures": {"admission_id": "id", "code": "procedure", "system": "system"},
    "medications": {**_EVENT, "name": "name"},
    "labs": {**_EVENT, "name": "name"},
    "vitals": {**_EVENT, "name": "name"},
    "braden": {**_EVENT, **dict.fromkeys(BRADEN_SUBSCALES, "number")},
    "wounds": {**_EVENT, "stage": "stage"},
    "microbiology": {**_EVENT, "test": "name", "result": "word"},
    "events": {**_EVENT, "name": "name"},
}
OPTIONAL: dict[str, dict[str, str]] = {
    "admissions": {
        "age": "number",
        "birth_date": "time",
        "sex": "sex",
        **dict.fromkeys(("race", "admission_type", "admission_source", "service", "city"), "word"),
    },
    "locations": {"bed": "label"},
    "diagnoses": {"rank": "rank", "present_on_admission": "present_on_admission"},
    "procedures": {"time": "time", **_RESULT},
    "medications": {"route": "route", **_RESULT},
    "labs": _MEASUREMENT,
    "vitals": _MEASUREMENT,
    "braden": _RESULT,
    "wounds": _RESULT,
    "microbiology": {"specimen_id": "id", **_RESULT},
    "events": {"value": "reading", **_RESULT},
}
KINDS = {table: REQUIRED[table] | OPTIONAL[table] for table in REQUIRED}
OWN_PATIENT_ONLY = ("labs", "vitals", "medications", "braden", "procedures")  # never bear on another patient's risk
NUMBERS = ("number", "reading")  # the kinds that hold numbers. A reading may also be words, such as "clotted"


@dataclass
class Input:
    """A query with an input table's columns, as text or typed.

    It may add `left_out`: why a row is of no use, in words, so that the row is counted. Admissions may add `period`.
    """

    sql: str
    sheets: list[Sheet] = field(default_factory=list)  # where to look for a value that a message must point to
    headers: Mapping[str, str] = field(default_factory=dict)  # our column -> the file's header, where known


@dataclass
class Extract:
    tables: Mapping[str, Callable[[], Input]]  # a table's files are opened only if it is wanted
    calendar: Literal["true", "shifted", "none"] = "true"
    notes: list[str] = field(default_factory=list)
    derived: bool = False  # the tables are picked out of others, so one with no rows is one that the source lacks
