"""Turns the rows of admissions, which are encounters, into stays. A patient has at most one stay at a time."""

from wardrisk.database import Connection, literal
from wardrisk.sources.cleaning.rules import (
    LONGEST_VISIT,
    MARGIN,
    YEAR,
    Cleaning,
    RowRule,
    first_that_holds,
    routine,
)
from wardrisk.sources.schema import Calendar
from wardrisk.sources.span import SPAN

_NO_NUMBER = RowRule("no admission or patient number", "admission_id ISNULL OR patient_id ISNULL")
_NO_TIME = RowRule("no admission time", "admit_time ISNULL")
_BACKWARDS = RowRule("discharged before admission", "admit_time > discharge_time_end")
_TOO_LONG = RowRule("lasts a year or more, so a year is probably mistyped", "too_long")
_TOO_LATE = RowRule("admitted long after everyone else, so a date is mistyped", "too_late")
_IMPOSSIBLE_AGE = RowRule("age under 0 or over 120", "age NOT BETWEEN 0 AND 120")
_NEVER_CLOSED = RowRule("has no discharge, though the patient was admitted again", "next_stay NOTNULL")
_CONFLICTING = RowRule("one admission number for different patients or separate stays", "conflicting")
_IMPOSSIBLE_ALONE = [_NO_NUMBER, _NO_TIME, _BACKWARDS, _TOO_LONG, _TOO_LATE, _IMPOSSIBLE_AGE]
_DATES_IN_DOUBT = [_NO_TIME, _BACKWARDS, _TOO_LONG, _TOO_LATE, _NEVER_CLOSED]
_DETAILS = "age, sex, race, admission_type, admission_source, service, city, period"

# One row for each different row of the file. Warehouses write a date far in the future for "not yet discharged".
# An open stay has lasted until the extract's end. In a small extract, one mistyped year could pass for that end.
ENCOUNTERS = f"""
    CREATE TABLE encounters AS
    WITH aged AS (
        SELECT * EXCLUDE (birth_date, birth_date_end) REPLACE (
            coalesce(age, year(admit_time) - year(birth_date) - (
                (month(admit_time), day(admit_time)) < (month(birth_date), day(birth_date)))::INTEGER) AS age,
            if(placeholder, NULL, discharge_time) AS discharge_time,
            if(placeholder, NULL, discharge_time_end) AS discharge_time_end)
        FROM (SELECT *, discharge_time > admit_time + INTERVAL 20 YEAR AS placeholder FROM typed)),
    versions AS (SELECT *, count(*) AS copies FROM aged GROUP BY ALL),
    extract_end AS (
        {SPAN.format(admissions="FROM versions WHERE $true_dates AND left_out ISNULL")}),
    tenth_last AS (SELECT max(admit_time, 10)[10] AS tenth_last FROM versions WHERE $true_dates AND left_out ISNULL),
    measured AS (
        SELECT versions.*,
            $real_lengths AND coalesce(discharge_time, if(tenth_last NOTNULL, least(last_admission, tenth_last), NULL))
                >= admit_time + {YEAR} AS too_long,
            admit_time > last_admission
                AND patient_id IN (SELECT patient_id FROM versions WHERE discharge_time ISNULL) AS too_late
        FROM versions, extract_end, tenth_last)
    SELECT *, row_number() OVER () AS encounter,
        coalesce(left_out, {first_that_holds(_IMPOSSIBLE_ALONE)}) ISNULL AS possible
    FROM measured"""

# An export made during a stay shows it open. Beside a later export of the same stay, the discharge holds.
CLOSE_EARLIER_EXPORTS = """
    UPDATE encounters SET discharge_time = closed.discharge_time, discharge_time_end = closed.discharge_time_end
    FROM (
        SELECT admission_id, patient_id, admit_time, max(discharge_time) AS discharge_time,
            max(discharge_time_end) AS discharge_time_end
        FROM encounters
        WHERE possible AND admission_id IN (SELECT admission_id FROM encounters WHERE discharge_time ISNULL)
        GROUP BY ALL
    ) closed
    WHERE encounters.discharge_time ISNULL AND encounters.admission_id = closed.admission_id
        AND encounters.patient_id = closed.patient_id AND encounters.admit_time = closed.admit_time"""

# A short visit may fall within an open stay. Another stay shows that the open one has ended, but not when.
NEVER_CLOSED = f"""
    CREATE TABLE never_closed AS
    SELECT earlier.encounter, min(later.admit_time) AS next_stay
    FROM encounters later JOIN (FROM encounters WHERE possible AND discharge_time ISNULL) earlier USING (patient_id)
    WHERE later.possible AND later.admission_id != earlier.admission_id AND if(
        later.discharge_time ISNULL,
        later.admit_time > earlier.admit_time + {LONGEST_VISIT},
        later.admit_time >= earlier.admit_time AND later.discharge_time >= later.admit_time + {LONGEST_VISIT})
    GROUP BY ALL"""

# Encounters that overlap are one stay, and so are rows with one number that follow each other. The stay takes the
# number, admission time and details of the longest. Only the patients who have such rows need the costly steps.
JOINED = f"""
    CREATE TABLE joined AS
    WITH usable AS NOT MATERIALIZED (
        SELECT *, coalesce(discharge_time, 'infinity') AS ends, coalesce(discharge_time_end, 'infinity') AS last_moment
        FROM encounters ANTI JOIN never_closed USING (encounter) WHERE possible),
    tangled_patients AS (
        SELECT patient_id FROM usable
        QUALIFY admit_time <= lag(last_moment) OVER (PARTITION BY patient_id ORDER BY admit_time, last_moment)
        UNION
        SELECT patient_id FROM usable
        WHERE admission_id IN (SELECT admission_id FROM usable GROUP BY ALL HAVING count(*) > 1)),
    compared AS (
        SELECT *, max(ends) OVER earlier AS earlier_end,
            max(last_moment) OVER earlier_of_number AS earlier_end_of_number,
            min(admit_time) OVER number AS number_start, max(last_moment) OVER number AS number_end,
            count(DISTINCT ({_DETAILS})) OVER (PARTITION BY admission_id, admit_time) > 1 AS details_differ
        FROM usable SEMI JOIN tangled_patients USING (patient_id)
        WINDOW number AS (PARTITION BY admission_id, patient_id),
            earlier AS (PARTITION BY patient_id ORDER BY admit_time, ends DESC, admission_id
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
            earlier_of_number AS (PARTITION BY admission_id, patient_id ORDER BY admit_time, ends DESC
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)),
    numbered AS (
        SELECT *, count_if(
            (admit_time_end < earlier_end OR admit_time - INTERVAL 1 HOUR <= earlier_end_of_number) IS NOT TRUE
        ) OVER (PARTITION BY patient_id ORDER BY admit_time, ends DESC, admission_id) AS stay_of_patient
        FROM compared),
    checked AS (
        SELECT *, count(DISTINCT (patient_id, stay_of_patient)) OVER (PARTITION BY admission_id) > 1 AS conflicting
        FROM numbered),
    stays AS (
        SELECT encounter, patient_id, conflicting, stay_of_patient,
            row_number() OVER longest_first > 1 AS is_part, first(admission_id) OVER longest_first AS joined_to,
            min(admit_time) OVER stay AS stay_start, min(admit_time_end) OVER stay AS surely_begun,
            max(last_moment) OVER stay AS stay_end,
            bool_or(details_differ) OVER stay AS rows_disagree, bool_or(unread) OVER stay AS stay_unread,
            bool_or(earlier_end_of_number ISNULL AND least(ends, earlier_end) > admit_time_end + {LONGEST_VISIT}
                AND earlier_end NOTNULL) OVER stay AS long_overlap
        FROM checked
        WINDOW stay AS (PARTITION BY patient_id, conflicting, stay_of_patient),
            longest_first AS (PARTITION BY patient_id, conflicting, stay_of_patient ORDER BY
                if(isfinite(number_end), epoch(number_end) - epoch(number_start), 'infinity'::DOUBLE) DESC,
                number_start, admission_id, admit_time, {_DETAILS}, admit_time_end, last_moment, placeholder))
    SELECT * EXCLUDE (patient_id, stay_of_patient), lead(surely_begun) OVER (
        PARTITION BY patient_id, conflicting, is_part ORDER BY stay_of_patient) AS next_start
    FROM stays"""

# `stays` numbers the kept stays. Records without an admission number are assigned by patient and time: a stay
# takes those from the end of the patient's previous stay until its own end.
# A record of a stay can be believed from `first_credible` to `last_credible`.
# `stay_numbers` also has the admission numbers of the encounters that were joined to a stay.
INDEX = f"""
    CREATE TABLE stays AS
    WITH numbered AS (
        SELECT row_number() OVER (ORDER BY clean_admission_id)::INTEGER AS stay, *,
            coalesce(clean_discharge_time + INTERVAL 1 SECOND, 'infinity') AS takes_until
        FROM (SELECT DISTINCT clean_admission_id, clean_patient_id, clean_admit_time, clean_discharge_time, first_time
            FROM judged_admissions WHERE verdict ISNULL))
    SELECT stay, clean_admission_id AS admission_id, clean_patient_id AS patient_id, first_time,
        clean_discharge_time AS discharge_time, takes_until, first_time - {MARGIN} AS first_credible,
        coalesce(clean_discharge_time + {MARGIN}, first_time + {YEAR}) AS last_credible,
        coalesce(lag(takes_until) OVER patient, '-infinity') AS takes_from,
        max(coalesce(clean_discharge_time, 'infinity'))
            OVER (patient ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS last_in_hospital
    FROM numbered WINDOW patient AS (PARTITION BY clean_patient_id ORDER BY takes_until, stay);

    CREATE TABLE stay_numbers AS
    SELECT admission_id, stay, last_in_hospital FROM stays
    UNION ALL
    SELECT part.admission_id, stay, last_in_hospital FROM stays JOIN (
        SELECT DISTINCT clean_admission_id AS admission_id, joined_to FROM judged_admissions
        WHERE joined_to != clean_admission_id AND NOT conflicting
    ) part ON part.joined_to = stays.admission_id;

    CREATE TABLE set_aside_stays AS
    SELECT clean_admission_id AS admission_id, min(verdict) AS reason,
        if(min(clean_patient_id) = max(clean_patient_id), min(clean_patient_id), NULL) AS patient_id,
        min(admit_time) AS admit_time,
        nullif(max(coalesce(discharge_time_end, 'infinity')), 'infinity') AS discharge_time,
        min(next_stay) AS next_stay, bool_or(verdict IN ({{dates_in_doubt}})) AS dates_in_doubt,
        bool_or(left_out ISNULL) AS is_fault
    FROM (FROM judged_admissions WHERE verdict NOTNULL AND clean_admission_id NOTNULL) set_aside
    ANTI JOIN stay_numbers ON stay_numbers.admission_id = clean_admission_id
    GROUP BY clean_admission_id;

    DROP TABLE encounters; DROP TABLE never_closed; DROP TABLE joined"""


def admissions(db: Connection, calendar: Calendar) -> Cleaning:
    """Compare each patient's encounters, and describe the cleaning that follows from that."""
    db.execute(ENCOUNTERS, {"true_dates": calendar == "true", "real_lengths": calendar != "none"})
    for step in (CLOSE_EARLIER_EXPORTS, NEVER_CLOSED, JOINED):
        db.execute(step)
    rows = """
        SELECT * REPLACE (coalesce(stay_unread, unread) AS unread), coalesce(stay_start, admit_time) AS first_time,
            nullif(coalesce(stay_end, discharge_time_end), 'infinity') AS last_moment, unnest(range(copies))
        FROM encounters LEFT JOIN never_closed USING (encounter) LEFT JOIN joined USING (encounter)"""
    joined = routine("joined to an overlapping or repeated encounter of the patient", "is_part")
    corrected = [
        routine("discharged over 20 years later: read as still open", "placeholder"),
        RowRule("repeated with other details: one set was kept", "rows_disagree"),
        RowRule("overlaps another admission by over a day: they were joined", "long_overlap"),
    ]
    # A date alone counts from the end of its day, so that no index time comes early. A readmission that day ends it.
    discharge = "if(next_start < last_moment AND next_start > admit_time_end, next_start, last_moment)"
    values = {"admit_time": "least(admit_time_end, last_moment)", "discharge_time": discharge}
    carried = "admit_time", "discharge_time_end", "first_time", "next_stay", "joined_to", "conflicting", "left_out"
    set_aside = [*_IMPOSSIBLE_ALONE, _NEVER_CLOSED, _CONFLICTING, joined]
    return Cleaning(rows, set_aside, values, corrected, carried, is_slow=True)


def index_stays(db: Connection) -> None:
    """Make the tables by which the other records find their stay, from `judged_admissions`."""
    db.execute(INDEX.format(dates_in_doubt=", ".join(literal(rule.words) for rule in _DATES_IN_DOUBT)))
