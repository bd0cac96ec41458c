"""Which patients had a record set aside, repaired or unread, so that the ward list can mark them and carry on."""

from pathlib import Path

from wardrisk.database import Connection, literal
from wardrisk.sources.cleaning.rules import MARGIN, YEAR_OFF, Cleaning

PRESUMED_GONE = "INTERVAL 7 DAY"  # after the last record of a stay whose own dates cannot be believed
RECORD_OF = {
    "admissions": "An admission record",
    "locations": "A bed record",
    "diagnoses": "A diagnosis",
    "procedures": "A procedure",
    "medications": "A drug record",
    "labs": "A lab result",
    "vitals": "A vital sign",
    "braden": "A Braden assessment",
    "wounds": "A wound record",
    "microbiology": "A microbiology test",
    "events": "An event",
}

# A fault's time is left null where the record's own time is in doubt. A stay that was set aside has a row of its own.
# If its dates cannot be believed, its other records show when the patient was in hospital.
PROBLEMS = f"""
    WITH placed AS (
        SELECT coalesce(stays.admission_id, named_stay) AS admission_id,
            coalesce(stays.patient_id, named_patient) AS patient_id, table_name, problem,
            if(time BETWEEN first_credible AND last_credible, time, NULL) AS time
        FROM faults LEFT JOIN stays USING (stay) WHERE stay NOTNULL OR named_patient NOTNULL),
    set_aside AS (
        SELECT *, dates_in_doubt AND last_record NOTNULL AS by_records
        FROM set_aside_stays LEFT JOIN (
            SELECT named_stay AS admission_id, min(first_record) AS first_record, max(last_record) AS last_record
            FROM records_of_set_aside_stays GROUP BY ALL
        ) USING (admission_id) WHERE is_fault)
    SELECT admission_id, patient_id, table_name, problem, if(count(time) = count(*), min(time), NULL) AS time,
        false AS set_aside_stay, NULL::TIMESTAMP AS discharge_time
    FROM placed GROUP BY admission_id, patient_id, table_name, problem
    UNION ALL
    SELECT admission_id, patient_id, 'admissions', '{RECORD_OF["admissions"]} was set aside (' || reason || ')',
        if(by_records AND admit_time < first_record - {YEAR_OFF}, first_record, least(admit_time, first_record)),
        true, CASE
            WHEN NOT by_records THEN coalesce(discharge_time, next_stay)
            WHEN discharge_time BETWEEN last_record - {MARGIN} AND last_record + {PRESUMED_GONE} THEN discharge_time
            WHEN next_stay BETWEEN last_record - {MARGIN} AND last_record + {PRESUMED_GONE} THEN next_stay
            ELSE last_record + {PRESUMED_GONE} END
    FROM set_aside"""


def begin_problems(db: Connection) -> None:
    db.execute("""
        CREATE TABLE faults (stay INTEGER, named_stay VARCHAR, named_patient VARCHAR, time TIMESTAMP,
            table_name VARCHAR, problem VARCHAR);
        CREATE TABLE records_of_set_aside_stays (named_stay VARCHAR, first_record TIMESTAMP, last_record TIMESTAMP)""")


def note_problems(db: Connection, table: str, cleaning: Cleaning, applied: set[str]) -> None:
    """Note the faults in the table `remarked`. `applied` holds the words of the rules that held for any of its rows."""
    record = RECORD_OF[table]
    faults = [rule.words for rule in cleaning.set_aside if rule.is_fault and rule.words in applied]
    found = {f"{record} was set aside ({words})": f"verdict = {literal(words)}" for words in faults}
    not_yet_noted = f"({' OR '.join(['false', *found.values()])}) IS NOT TRUE"
    found |= {
        f"{record} is in doubt ({rule.words})": f"change_{number} AND {not_yet_noted}"
        for number, rule in enumerate(cleaning.corrected)
        if rule.is_fault and rule.words in applied
    }
    rows = "remarked"
    time = {"admissions": "clean_admit_time", "locations": "clean_start_time", "diagnoses": "NULL"}.get(
        table, "clean_time"
    )
    if table == "admissions":  # a stay that is wholly set aside has its own row
        rows = """(
            SELECT *, clean_patient_id AS named_patient, NULL AS named_stay
            FROM remarked LEFT JOIN stay_numbers ON admission_id = clean_admission_id
            WHERE stay NOTNULL OR clean_admission_id ISNULL)"""
    elif table != "diagnoses" and db.sql("FROM set_aside_stays WHERE is_fault LIMIT 1").fetchall():
        last = "coalesce(clean_end_time, clean_start_time)" if table == "locations" else time
        db.execute(f"""INSERT INTO records_of_set_aside_stays
            SELECT named_stay, min({time}), max({last}) FROM {rows} WHERE named_stay NOTNULL GROUP BY ALL""")
    for problem, condition in found.items():
        db.execute(f"""INSERT INTO faults
            SELECT stay, named_stay, named_patient, {time}, '{table}', {literal(problem)}
            FROM {rows} WHERE {condition}""")


def write_problems(db: Connection, path: Path) -> None:
    """Write the problems that were noted, if there are any."""
    from wardrisk.sources.cleaning.parquet import sorted_rows, write_distinct  # PyArrow is slow to import

    if not write_distinct(sorted_rows(db, PROBLEMS), path):
        path.unlink()
