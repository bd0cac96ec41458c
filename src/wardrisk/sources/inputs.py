"""The input tables and their columns. A source gives each table as a query, before any value is read or checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from wardrisk.errors import InputError
from wardrisk.sources.reading.sheets import Sheet
from wardrisk.sources.schema import BRADEN_SUBSCALES, Calendar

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
    "diagnoses": {
        "rank": "rank",
        "present_on_admission": "present_on_admission",
        "coded_on": "time",
        "patient_id": "id",
    },
    "procedures": {"time": "time", "coded_on": "time", **_RESULT},
    "medications": {"route": "route", **_RESULT},
    "labs": _MEASUREMENT,
    "vitals": _MEASUREMENT,
    "braden": _RESULT,
    "wounds": _RESULT,
    "microbiology": {"specimen_id": "id", **_RESULT},
    "events": {"value": "answer", **_RESULT},
}
KINDS = {table: REQUIRED[table] | OPTIONAL[table] for table in REQUIRED}
OWN_PATIENT_ONLY = ("labs", "vitals", "medications", "braden", "procedures")  # never bear on another patient's risk
# The kinds that hold numbers. A reading may also be any words, such as "clotted", and an answer may be yes or no.
NUMBERS = ("number", "reading", "answer")


@dataclass
class Input:
    """A query with an input table's columns, as text or typed.

    It may add `left_out`: why a row is of no use, in words, so that the row is counted, and `part`: the number
    of the row's file. Admissions may add `period`.
    """

    sql: str
    sheets: list[Sheet] = field(default_factory=list)  # where to look for a value that a message must point to
    headers: Mapping[str, str] = field(default_factory=dict)  # our column -> the file's header, where known

    def unreadable(self, column: str | None, text: str, advice: str) -> InputError:
        """Point to a value without quoting it: in a row that has slipped, any cell may hold an identifier."""
        header = self.headers.get(column or "")
        places = (sheet.find(text, header) for sheet in self.sheets)
        where = next(filter(None, places), f"Column {column or 'of dates'}")
        return InputError(f"{where}: the value cannot be read. {advice}")


@dataclass
class Extract:
    tables: Mapping[str, Callable[[], Input | None]]  # opens a table's files; None if they turn out not to hold it
    calendar: Calendar = "true"
    notes: list[str] = field(default_factory=list)
    derived: bool = False  # the tables are picked out of other tables, so an empty one counts as absent
