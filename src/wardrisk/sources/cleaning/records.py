"""The cleaning of each table of dated or coded records, and the one place that says when a record became known."""

from wardrisk.settings.duration import duration
from wardrisk.settings.source import Delays
from wardrisk.sources.cleaning.placing import BY_PATIENT, NO_TIME, OUTSIDE, PLACED, unplaced, with_stay
from wardrisk.sources.cleaning.rules import MARGIN, YEAR_OFF, Cleaning, RowRule, routine
from wardrisk.sources.cleaning.vital_signs import NORMAL_FAHRENHEIT, normal_ranges
from wardrisk.sources.reading.units import CELSIUS, FAHRENHEIT
from wardrisk.sources.schema import BRADEN_SUBSCALES, DEATH

FLAG = "ENUM('abnormal', 'critical', 'high', 'low')"
BOUND = "ENUM('<', '>')"

_NO_NAME = RowRule("no name", "name ISNULL")
_NO_CODE = RowRule("no code or coding system", "code ISNULL OR system ISNULL")
_CORRECTED = [
    BY_PATIENT,
    routine("reported before it was collected: the usual delay applies", "result_time_end < time"),
    RowRule("reported about a year after it was collected, or later", f"result_time > time + {YEAR_OFF}"),
]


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


def diagnoses() -> Cleaning:
    """A code without an admission number belongs to a stay only if it is dated within it."""
    values = {
        "rank": "rank::VARCHAR::INTEGER",
        "present_on_admission": "CASE present_on_admission::VARCHAR WHEN 'yes' THEN true WHEN 'no' THEN false END",
        "undetermined_on_admission": "coalesce(present_on_admission = 'undetermined', false)",
    }
    rows = with_stay(time="coded_on", reached="coded_on_end")
    return Cleaning(rows, [_NO_CODE, *unplaced("coded_on")], values, [BY_PATIENT])


def procedures() -> Cleaning:
    dated = "coalesce(time, coded_on)"
    rows = with_stay(time=dated, reached=f"coalesce(time_end + {MARGIN}, coded_on_end)")
    return Cleaning(rows, [_NO_CODE, *unplaced(dated), PLACED[-1]], corrected=_CORRECTED)


def medications() -> Cleaning:
    return Cleaning(with_stay(), [_NO_NAME, NO_TIME, *PLACED], corrected=_CORRECTED)


def _measurements(rows: str, low: str, high: str) -> Cleaning:
    # A bound raises only a flag that it proves: "<0.10" is never high, and is low if normal begins at 0.10 or more.
    above = f"if(comparison ISNULL OR comparison = '>=', value > {high}, comparison = '>' AND value >= {high})"
    below = f"if(comparison ISNULL OR comparison = '<=', value < {low}, comparison = '<' AND value <= {low})"
    flag = f"""CASE WHEN flag = 'normal' THEN NULL WHEN flag != 'abnormal' THEN flag::{FLAG}
        WHEN {above} THEN 'high'::{FLAG} WHEN {below} THEN 'low'::{FLAG} ELSE flag::{FLAG} END"""
    in_words = routine("the value is not a number: only its flag counts", "value_in_words")
    censored = (
        f"CASE WHEN comparison ISNULL THEN NULL WHEN comparison IN ('<', '<=') THEN '<'::{BOUND} ELSE '>'::{BOUND} END"
    )
    values = {"flag": flag, "censored": censored}
    return Cleaning(rows, [_NO_NAME, NO_TIME, *PLACED], values, [*_CORRECTED, in_words])


def labs() -> Cleaning:
    return _measurements(with_stay(), "ref_low", "ref_high")


def vitals() -> Cleaning:
    """A temperature without a unit is taken to be in °F if it is over 50, and otherwise in °C."""
    rows = f"""
        SELECT * REPLACE (CASE WHEN units NOTNULL OR temperature IS NOT TRUE OR value ISNULL THEN units
            WHEN value > 50 THEN '{FAHRENHEIT}' ELSE '{CELSIUS}' END AS units)
        FROM ({with_stay()}) LEFT JOIN ({normal_ranges("SELECT DISTINCT name FROM meanings")}) USING (name)"""
    low, high = (
        f"""CASE WHEN ref_low NOTNULL OR ref_high NOTNULL THEN ref_{end}
            WHEN temperature AND value > 50 THEN {fahrenheit} WHEN units IN ('ratio', 'kPa') THEN NULL ELSE {end} END"""
        for end, fahrenheit in zip(("low", "high"), NORMAL_FAHRENHEIT, strict=True)
    )
    return _measurements(rows, low, high)


def braden() -> Cleaning:
    scales = (f"{name} NOT IN (1, 2, 3{'' if name == 'friction' else ', 4'})" for name in BRADEN_SUBSCALES)
    empty = routine("no score", f"coalesce({', '.join(BRADEN_SUBSCALES)}) ISNULL")
    impossible = RowRule("a score outside its scale", " OR ".join(scales))
    return Cleaning(with_stay(), [empty, impossible, NO_TIME, *PLACED], corrected=_CORRECTED)


def wounds() -> Cleaning:
    intact = routine("charted as no pressure injury", "stage = 'none'")
    unread = RowRule("its stage could not be read", "stage ISNULL", is_loss=False)
    return Cleaning(with_stay(), [intact, NO_TIME, *PLACED, unread], corrected=_CORRECTED)


def microbiology() -> Cleaning:
    """A known patient's test is kept even outside any stay, since an earlier positive is history."""
    rows = f"""
        SELECT *, stay ISNULL OR {OUTSIDE} AS outside,
            count(result) OVER (PARTITION BY patient, time, test, specimen_id) > 0 AS has_result
        FROM ({with_stay()})"""
    set_aside = [
        RowRule("no test name", "test ISNULL"),
        NO_TIME,
        routine("its stay was set aside", "NOT known_patient AND of_set_aside_stay"),
        routine("the patient has no stay", "NOT known_patient AND patient NOTNULL AND admission_id ISNULL"),
        RowRule("belongs to no known stay", "NOT known_patient"),
        routine("pending, and repeated with its result", "result ISNULL AND has_result"),
    ]
    values = {"admission_id": "if(outside, NULL, stay)", "patient_id": "patient"}
    misdated = f"time NOT BETWEEN first_time - {YEAR_OFF} AND coalesce(discharge_time, first_time) + {YEAR_OFF}"
    corrected = [
        *_CORRECTED,
        routine("outside any stay: kept as the patient's history", "outside"),
        RowRule("dated about a year or more from the stay that it names", f"outside AND {misdated}"),
    ]
    return Cleaning(rows, set_aside, values, corrected)


def events() -> Cleaning:
    """A death that has only a date, and falls on the day of discharge, is what ended the stay."""
    rows = f"""
        WITH placed AS (
            SELECT *, if(name = '{DEATH}' AND discharge_time BETWEEN time AND time_end, discharge_time, time)
                AS happened
            FROM ({with_stay()}))
        SELECT * FROM placed LEFT JOIN (
            SELECT stay, min((happened, time_end)) AS first_death FROM placed
            WHERE name = '{DEATH}' AND left_out ISNULL AND ({OUTSIDE}) IS FALSE GROUP BY stay
        ) USING (stay)"""
    again = routine("a second record of a death", f"name = '{DEATH}' AND (happened, time_end) > first_death")
    return Cleaning(rows, [_NO_NAME, NO_TIME, *PLACED, again], {"time": "happened"}, _CORRECTED)


CLEANINGS = {
    cleaning.__name__: cleaning
    for cleaning in (diagnoses, procedures, medications, labs, vitals, braden, wounds, microbiology, events)
}
