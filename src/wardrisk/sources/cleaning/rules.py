"""One rule for each kind of record that cannot be true or placed, and the one place where known-at is computed.

A rule looks only at the row and at what came before it, so a later extract never changes an earlier row.
"""

from dataclasses import dataclass, field

from wardrisk.settings.duration import duration
from wardrisk.settings.source import Delays
from wardrisk.sources.cleaning.vital_signs import NORMAL_FAHRENHEIT, normal_ranges
from wardrisk.sources.reading.units import CELSIUS, FAHRENHEIT
from wardrisk.sources.schema import BRADEN_SUBSCALES, DEATH

MARGIN = "INTERVAL 24 HOUR"  # before admission (the emergency department) and after discharge (late charting)
FLAG = "ENUM('abnormal', 'critical', 'high', 'low')"


@dataclass(frozen=True)
class RowRule:
    words: str
    when: str
    expected: bool = False  # true of sound extracts too, so it does not count towards source.max_loss


@dataclass
class Cleaning:
    rows: str  # a query
    set_aside: list[RowRule]  # the first that holds takes the row
    values: dict[str, str] = field(default_factory=dict)  # the cleaned columns that `rows` does not have as they are
    corrected: list[RowRule] = field(default_factory=list)


_STAY_SET_ASIDE = RowRule("its stay was set aside", "stay ISNULL AND of_set_aside_stay", expected=True)
_NO_STAY = RowRule("of no known stay", "stay ISNULL")
_OUTSIDE = f"time_end < admit_time - {MARGIN} OR time > discharge_time + {MARGIN}"
_NOT_IN_HOSPITAL = "stay ISNULL AND patient NOTNULL AND (admission_id ISNULL OR known_patient)"
_NO_TIME = RowRule("no time", "time ISNULL")
_PLACED = [
    _STAY_SET_ASIDE,
    RowRule("the patient was not in hospital", f"time NOTNULL AND {_NOT_IN_HOSPITAL}", expected=True),
    _NO_STAY,
    RowRule("over 24 h outside its stay", _OUTSIDE),
]
_NO_NAME = RowRule("no name", "name ISNULL")
_NO_CODE = RowRule("no code or coding system", "code ISNULL OR system ISNULL")
_EARLY_RESULT = RowRule("reported before it was collected: the usual delay applies", "result_time_end < time")
_BY_PATIENT = RowRule("given its stay by patient and time", "by_patient AND stay NOTNULL")
_CORRECTED = [_BY_PATIENT, _EARLY_RESULT]

_STAY = "stays.stay, admit_time, discharge_time"
_MATCHED = f"""
    SELECT typed.* EXCLUDE (stay), {_STAY}, false AS of_set_aside_stay, false AS by_patient,
        stays.patient_id AS patient, true AS known_patient
    FROM typed JOIN stays USING (stay)"""
_STRAY = """(SELECT * EXCLUDE (stay), admission_id IN (FROM set_aside_stays) AS of_set_aside_stay
    FROM typed WHERE stay ISNULL) stray"""
_WITH_STAY = f"{_MATCHED} UNION ALL BY NAME FROM {_STRAY}"
# The stay that an event falls in comes before one that begins within the margin.
_WITH_STAY_OR_PATIENT = f"""{_MATCHED} UNION ALL BY NAME
    SELECT stray.*, {_STAY}, true AS by_patient, stray.patient_id AS patient,
        coalesce(stray.patient_id IN (SELECT patient_id FROM stays), false) AS known_patient
    FROM {_STRAY}
    LEFT JOIN stays ON stray.patient_id = stays.patient_id
        AND time >= claims_from AND time < claims_until AND time_end >= admit_time - {MARGIN}"""


def _delay(delays: Delays, table: str) -> str:
    return f"INTERVAL {duration(getattr(delays, table)).total_seconds():.0f} SECOND"


def known_at(delays: Delays, table: str) -> str:
    """SQL for when a row of `table` became known: null for a pending result, and for an open stay's codes."""
    coded = f"discharge_time + {_delay(delays, 'coding')}"
    if table == "diagnoses":
        return coded
    reported = f"if(result_time_end >= time, result_time_end, time_end + {_delay(delays, table)})"
    if table == "procedures":
        return f"if(time ISNULL, {coded}, {reported})"
    if table == "microbiology":
        return f"if(result ISNULL, NULL, {reported})"
    if table in ("labs", "vitals"):
        return f"if(value ISNULL AND flag ISNULL AND result_time ISNULL, NULL, {reported})"
    return reported


def admissions() -> Cleaning:
    rows = """
        WITH aged AS (
            SELECT * EXCLUDE (birth_date, birth_date_end) REPLACE (
                    coalesce(age, year(admit_time) - year(birth_date)
                        - (strftime(admit_time, '%m%d') < strftime(birth_date, '%m%d'))::INTEGER) AS age,
                    if(placeholder, NULL, discharge_time) AS discharge_time,
                    if(placeholder, NULL, discharge_time_end) AS discharge_time_end)
            FROM (SELECT *, discharge_time > admit_time + INTERVAL 20 YEAR AS placeholder FROM typed)),
        versions AS (SELECT *, count(*) AS copies FROM aged GROUP BY ALL),
        checked AS (
            SELECT *, count(*) OVER (PARTITION BY admission_id) > 1 AS conflicting,
                admit_time <= coalesce(discharge_time_end, 'infinity') AND left_out ISNULL AS possible
            FROM versions),
        ordered AS (
            SELECT *, max(coalesce(discharge_time, 'infinity')) FILTER (possible AND NOT conflicting) OVER (
                PARTITION BY patient_id ORDER BY admit_time, admission_id
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS in_hospital_until
            FROM checked)
        SELECT *, unnest(range(copies)) FROM ordered"""
    set_aside = [
        RowRule("no admission or patient number", "admission_id ISNULL OR patient_id ISNULL"),
        RowRule("no admission time", "admit_time ISNULL"),
        RowRule("conflicting rows for one admission", "conflicting"),
        RowRule("discharged before admission", "NOT possible"),
        RowRule("age under 0 or over 120", "age NOT BETWEEN 0 AND 120"),
        RowRule("began during an earlier stay of the patient", "admit_time_end < in_hospital_until"),
    ]
    # A date alone counts from the end of its day, so that no index time comes early.
    values = {"admit_time": "least(admit_time_end, discharge_time_end)", "discharge_time": "discharge_time_end"}
    return Cleaning(rows, set_aside, values, [RowRule("a discharge over 20 years on: the stay is open", "placeholder")])


def locations() -> Cleaning:
    # A move has no known-at of its own, so one that has only a date counts from the end of that day.
    rows = f"""
        SELECT *, min(start_time_end) FILTER (coalesce(end_time_end >= start_time, true) AND left_out ISNULL) OVER (
            PARTITION BY stay ORDER BY start_time_end GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS next_move
        FROM ({_WITH_STAY})"""
    set_aside = [
        RowRule("no unit or start time", "unit ISNULL OR start_time ISNULL"),
        _STAY_SET_ASIDE,
        _NO_STAY,
        RowRule("ended before it began", "end_time_end < start_time"),
        RowRule("over 24 h outside its stay", f"start_time > discharge_time + {MARGIN}"),
    ]
    end = "coalesce(end_time_end, next_move, discharge_time)"
    values = {
        "start_time": "start_time_end",
        "end_time": f"if({end} < start_time_end, start_time_end, {end})",
        "icu": "coalesce(icu = 'yes', false)",
    }
    closed = RowRule("no end time: it ends at the next move or at discharge", f"end_time ISNULL AND {end} NOTNULL")
    return Cleaning(rows, set_aside, values, [closed])


def diagnoses() -> Cleaning:
    values = {
        "rank": "rank::VARCHAR::INTEGER",
        "present_on_admission": "CASE present_on_admission::VARCHAR WHEN 'yes' THEN true WHEN 'no' THEN false END",
        "undetermined_on_admission": "coalesce(present_on_admission = 'undetermined', false)",
    }
    return Cleaning(_WITH_STAY, [_NO_CODE, _STAY_SET_ASIDE, _NO_STAY], values)


def procedures() -> Cleaning:
    return Cleaning(_WITH_STAY_OR_PATIENT, [_NO_CODE, *_PLACED], corrected=_CORRECTED)


def medications() -> Cleaning:
    return Cleaning(_WITH_STAY_OR_PATIENT, [_NO_NAME, _NO_TIME, *_PLACED], corrected=_CORRECTED)


def _measurements(rows: str, low: str, high: str) -> Cleaning:
    # A bound raises only a flag that it proves: "<0.10" is never high, and is low if normal begins at 0.10 or more.
    above = f"CASE coalesce(comparison, '>=') WHEN '>=' THEN value > {high} WHEN '>' THEN value >= {high} END"
    below = f"CASE coalesce(comparison, '<=') WHEN '<=' THEN value < {low} WHEN '<' THEN value <= {low} END"
    flag = f"""CASE WHEN flag = 'normal' THEN NULL WHEN flag != 'abnormal' THEN flag::VARCHAR::{FLAG}
        WHEN {above} THEN 'high'::{FLAG} WHEN {below} THEN 'low'::{FLAG} ELSE flag::VARCHAR::{FLAG} END"""
    in_words = RowRule("the value is not a number: only its flag counts", "value_in_words")
    values = {"flag": flag, "censored": "comparison[1]::ENUM('<', '>')"}
    return Cleaning(rows, [_NO_NAME, _NO_TIME, *_PLACED], values, [*_CORRECTED, in_words])


def labs() -> Cleaning:
    return _measurements(_WITH_STAY_OR_PATIENT, "ref_low", "ref_high")


def vitals() -> Cleaning:
    ranges = normal_ranges("SELECT DISTINCT name FROM typed")
    # A temperature without a unit shows its scale by its size.
    rows = f"""
        SELECT * REPLACE (CASE WHEN units NOTNULL OR temperature IS NOT TRUE OR value ISNULL THEN units
            WHEN value > 50 THEN '{FAHRENHEIT}' ELSE '{CELSIUS}' END AS units)
        FROM ({_WITH_STAY_OR_PATIENT}) LEFT JOIN ({ranges}) USING (name)"""
    low, high = (
        f"CASE WHEN ref_low NOTNULL OR ref_high NOTNULL THEN ref_{end} "
        f"WHEN temperature AND value > 50 THEN {fahrenheit} WHEN units IN ('ratio', 'kPa') THEN NULL ELSE {end} END"
        for end, fahrenheit in zip(("low", "high"), NORMAL_FAHRENHEIT, strict=True)
    )
    return _measurements(rows, low, high)


def braden() -> Cleaning:
    scales = (f"{name} NOT IN (1, 2, 3{'' if name == 'friction' else ', 4'})" for name in BRADEN_SUBSCALES)
    empty = RowRule("no score", f"coalesce({', '.join(BRADEN_SUBSCALES)}) ISNULL", expected=True)
    impossible = RowRule("a score outside its scale", " OR ".join(scales))
    return Cleaning(_WITH_STAY_OR_PATIENT, [empty, impossible, _NO_TIME, *_PLACED], corrected=_CORRECTED)


def wounds() -> Cleaning:
    intact = RowRule("charted as no pressure injury", "stage = 'none'", expected=True)
    return Cleaning(_WITH_STAY_OR_PATIENT, [intact, _NO_TIME, *_PLACED], corrected=_CORRECTED)


def microbiology() -> Cleaning:
    """A known patient's test is kept even outside any stay, since an earlier positive is history."""
    rows = f"SELECT *, stay ISNULL OR {_OUTSIDE} AS outside FROM ({_WITH_STAY_OR_PATIENT})"
    set_aside = [
        RowRule("no test name", "test ISNULL"),
        _NO_TIME,
        RowRule("its stay was set aside", "NOT known_patient AND of_set_aside_stay", expected=True),
        RowRule(
            "of a patient with no stay", "NOT known_patient AND patient NOTNULL AND admission_id ISNULL", expected=True
        ),
        RowRule("of no known stay", "NOT known_patient"),
    ]
    values = {"admission_id": "if(outside, NULL, stay)", "patient_id": "patient"}
    history = RowRule("outside any stay: kept as the patient's history", "outside")
    return Cleaning(rows, set_aside, values, [*_CORRECTED, history])


def events() -> Cleaning:
    """A death that has only a date, and falls on the day of discharge, is what ended the stay."""
    ended_stay = f"name = '{DEATH}' AND discharge_time BETWEEN time AND time_end"
    values = {"time": f"if({ended_stay}, discharge_time, time)"}
    return Cleaning(_WITH_STAY_OR_PATIENT, [_NO_NAME, _NO_TIME, *_PLACED], values, _CORRECTED)


CLEANINGS = {
    cleaning.__name__: cleaning
    for cleaning in (
        admissions,
        locations,
        diagnoses,
        procedures,
        medications,
        labs,
        vitals,
        braden,
        wounds,
        microbiology,
        events,
    )
}
