"""The Medical Event Data Standard. It fixes few codes, so the rest are read as MIMIC's ETL writes them."""

from functools import partial
from pathlib import Path

from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource
from wardrisk.sources import charting
from wardrisk.sources.data_model import number_or_bound, refuse_column_names
from wardrisk.sources.inputs import Extract, Input
from wardrisk.sources.reading.folders import existing_folder
from wardrisk.sources.reading.opening import Opener
from wardrisk.sources.reading.parts import SourceFiles
from wardrisk.sources.reading.sheets import exact_path, readable
from wardrisk.sources.schema import DEATH

OPTIONAL = ("numeric_value", "text_value", "hadm_id", "race", "route", "unit")

# Without admission numbers, a stay runs from an admission to the patient's next discharge.
STAYS = """
    CREATE TABLE meds_stays AS
    WITH moves AS MATERIALIZED (FROM meds WHERE code LIKE 'HOSPITAL_ADMISSION%' OR code LIKE 'HOSPITAL_DISCHARGE%'),
    admitted AS (FROM moves WHERE kind = 'HOSPITAL_ADMISSION'),
    discharged AS (FROM moves WHERE kind = 'HOSPITAL_DISCHARGE')
    SELECT coalesce(admission_id, patient_id || strftime(time, '-%Y%m%d%H%M')) AS admission_id, patient_id,
        time AS admit_time, race, nullif(part2, 'UNK') AS admission_type, nullif(part3, 'UNK') AS admission_source,
        (SELECT min(d.time) FROM discharged d WHERE d.patient_id = admitted.patient_id AND
            if(admitted.admission_id ISNULL, d.time > admitted.time, d.admission_id = admitted.admission_id)
        ) AS discharge_time
    FROM admitted"""
ADMISSIONS = """
    SELECT * EXCLUDE (race, race_event), coalesce(race, race_event) AS race
    FROM meds_stays LEFT JOIN (
        SELECT patient_id, min(time) FILTER (kind = 'MEDS_BIRTH') AS birth_date,
            min(part2) FILTER (kind != 'MEDS_BIRTH') AS sex
        FROM meds WHERE code = 'MEDS_BIRTH' OR code LIKE 'GENDER//%' OR code LIKE 'SEX//%' GROUP BY 1
    ) USING (patient_id) LEFT JOIN (
        SELECT patient_id, time AS admit_time, min(code[7:]) AS race_event
        FROM meds WHERE code LIKE 'RACE//%' GROUP BY ALL
    ) USING (patient_id, admit_time)"""


def _of_a_stay(*prefixes: str) -> str:
    """SQL for the events with these codes, each with the stay that it names or, failing that, falls in."""
    wanted = " OR ".join(f"code LIKE '{prefix}%'" for prefix in prefixes)
    return f"""(
        SELECT event.* EXCLUDE (admission_id), coalesce(event.admission_id, stay.admission_id) AS admission_id,
            if(event.admission_id ISNULL AND stay.admission_id ISNULL, 'the patient was not in hospital', NULL)
                AS left_out
        FROM (FROM meds WHERE {wanted}) event LEFT JOIN meds_stays stay
        ON event.admission_id ISNULL AND event.patient_id = stay.patient_id
            AND time BETWEEN admit_time AND coalesce(discharge_time, 'infinity'))"""


LOCATIONS = f"""
    WITH moves AS MATERIALIZED (FROM {_of_a_stay("TRANSFER_TO//", "ICU_ADMISSION", "ICU_DISCHARGE")}),
    icu AS (
        SELECT admission_id, coalesce(part2, 'ICU') AS unit, time AS start_time, left_out, true AS icu,
            (SELECT min(m.time) FROM moves m WHERE m.kind = 'ICU_DISCHARGE' AND m.admission_id = moves.admission_id
                AND m.time > moves.time) AS end_time
        FROM moves WHERE kind = 'ICU_ADMISSION')
    FROM icu UNION ALL BY NAME
    SELECT admission_id, coalesce(part3, part2) AS unit, time AS start_time, false AS icu,
        lead(time) OVER (PARTITION BY admission_id ORDER BY time, code) AS end_time,
        CASE WHEN part2 = 'discharge' THEN 'marks a discharge' WHEN EXISTS (
            FROM icu WHERE icu.admission_id = moves.admission_id AND time >= icu.start_time AND time < icu.end_time
        ) THEN 'part of a listed ICU stay' ELSE left_out END AS left_out
    FROM moves WHERE kind = 'TRANSFER_TO'"""
# DIAGNOSIS//ICD//10//A047, or the vocabulary and its code: ICD10CM/A04.7
_ICD = r"""regexp_extract(code, 'ICD/*(9|10)', 1) AS system, regexp_extract(code, '[^/]*$') AS code"""
DIAGNOSES = f"SELECT admission_id, left_out, {_ICD} FROM {_of_a_stay('DIAGNOSIS//ICD', 'ICD9CM/', 'ICD10CM/')}"
PROCEDURES = f"""
    SELECT admission_id, left_out, {_ICD} FROM {_of_a_stay("PROCEDURE//ICD", "ICD9Proc/", "ICD10PCS/")}
    UNION ALL BY NAME
    SELECT admission_id, patient_id, time, coalesce(description, part3) AS code, 'charted' AS system
    FROM meds LEFT JOIN meds_codes USING (code) WHERE code LIKE 'PROCEDURE//START//%'
    UNION ALL BY NAME
    SELECT admission_id, patient_id, split_part(code, '/', 1) AS system, split_part(code, '/', 2) AS code,
        if(time::TIME = '00:00', NULL, time) AS time, time::DATE AS coded_on
    FROM meds WHERE regexp_matches(code, '^(CPT4|HCPCS)/[^/]')"""
# An order is MEDICATION//START//name, and an entry in the administration record MEDICATION//name//what was done.
MEDICATIONS = """
    SELECT admission_id, patient_id, time, route, if(part2 = 'START', part3, part2) AS name, CASE
        WHEN name = 'UNK' THEN 'names no drug'
        WHEN part2 != 'START' AND regexp_matches(part3, 'Not |Hold|Stopped|Removed$|Delayed $') THEN 'not given'
        END AS left_out
    FROM meds WHERE code LIKE 'MEDICATION//%' AND part2 NOT IN ('STOP', 'END')"""
# A result is LAB//item//unit or, in later conversions, LAB//RESULT//item//unit at the time when it was reported.
# The early conversions also write ICU charting as LAB//, with item numbers from 200000.
LABS = rf"""
    SELECT admission_id, patient_id, time, if(part2 = 'RESULT', time, NULL) AS result_time,
        coalesce(description, if(part2 = 'RESULT', part3, part2)) AS name,
        {number_or_bound("numeric_value", "text_value")} AS value,
        coalesce(unit, if(part2 = 'RESULT', part4, part3)) AS units
    FROM meds LEFT JOIN meds_codes USING (code)
    WHERE code LIKE 'LAB//%' AND NOT regexp_matches(code, '^LAB//(2\d{{5}}|SPECIMEN_COLLECTED|ORDERED)\b')"""
CHART = f"""(
    SELECT admission_id, patient_id, time, NULL::TIMESTAMP AS result_time, item, text_value AS text,
        numeric_value AS number, coalesce(unit, part3) AS units, NULL::VARCHAR AS left_out
    FROM meds JOIN {charting.ITEMS_SQL} ON itemid = part2 WHERE code LIKE 'LAB//2%' OR code LIKE 'ICU_CHART//%')"""

# A death at midnight has only a date. A death after a patient was discharged alive is no event of the stay.
DEATHS = f"""
    WITH deaths AS (SELECT patient_id, min(time) AS died FROM meds WHERE code = 'MEDS_DEATH' GROUP BY 1),
    discharged_dead AS (
        SELECT patient_id, time AS discharge_time FROM meds
        WHERE code LIKE 'HOSPITAL_DISCHARGE//%' AND upper(part2) IN ('DIED', 'DEAD/EXPIRED', 'EXPIRED'))
    SELECT admission_id, '{DEATH}' AS name, CASE
        WHEN died = died::DATE AND died::DATE = discharge_time::DATE THEN discharge_time
        WHEN died BETWEEN admit_time AND coalesce(discharge_time, 'infinity') THEN died
        WHEN (patient_id, discharge_time) IN (FROM discharged_dead) THEN discharge_time END AS time
    FROM meds_stays LEFT JOIN deaths USING (patient_id) WHERE time NOTNULL"""

NOTES = [
    "MEDS has no microbiology, so it cannot support a study whose outcome is a test result.",
    "Diagnoses have no rank and no present-on-admission flag, and stays have no service.",
    "Labs have no flag or reference range, so none counts as high or low.",
]


def files(source: FileSource) -> SourceFiles:
    folder = existing_folder(source.path)
    shards = sorted(folder.glob("data/**/[!.]*.parquet"))
    if not shards:
        raise InputError(f"{folder} has no Parquet files under data/. Give the folder that holds data/ and metadata/.")
    codes = folder / "metadata" / "codes.parquet"
    unread = [path for path in folder.glob("data/**/[!._]*") if path.is_file() and path.suffix != ".parquet"]
    return SourceFiles({"data": shards, "codes": [codes] if codes.exists() else []}, unread)


def read(opener: Opener, source: FileSource) -> Extract:
    refuse_column_names(source)
    db, parts = opener.db, files(source).parts
    _view_codes(db, next(iter(parts["codes"]), None))
    _view_events(db, parts["data"])
    with readable(Path(source.path)):
        db.execute(STAYS)
    if not db.sql("FROM meds_stays LIMIT 1").fetchall():
        raise InputError(
            f"No code in {source.path} begins with HOSPITAL_ADMISSION, so its stays cannot be found. "
            "Give admissions and discharges the codes HOSPITAL_ADMISSION and HOSPITAL_DISCHARGE, or use source=tables."
        )
    queries = {
        "admissions": ADMISSIONS,
        "locations": LOCATIONS,
        "diagnoses": DIAGNOSES,
        "procedures": PROCEDURES,
        "medications": MEDICATIONS,
        "labs": LABS,
        "events": DEATHS,
        **{table: query(CHART) for table, query in charting.TABLES.items()},
    }
    return Extract({table: partial(Input, sql) for table, sql in queries.items()}, notes=NOTES, derived=True)


def _view_events(db: Connection, shards: list[Path]) -> None:
    present: set[str] = set()
    for shard in shards:
        with readable(shard):
            columns = db.sql(f"FROM read_parquet({exact_path(shard)})").columns
        if missing := {"subject_id", "time", "code"}.difference(columns):
            raise InputError(f"{shard} has no column {min(missing)}. Convert the data to MEDS 0.3.3 or later.")
        present.update(columns)
    optional = ", ".join(column if column in present else f"NULL::VARCHAR AS {column}" for column in OPTIONAL)
    paths = ", ".join(map(exact_path, shards))
    parts = ", ".join(f"nullif(split_part(code, '//', {place}), '') AS part{place}" for place in (2, 3, 4))
    db.execute(f"""
        CREATE VIEW meds AS SELECT *, hadm_id::VARCHAR AS admission_id FROM (
            SELECT subject_id::VARCHAR AS patient_id, time, code, split_part(code, '//', 1) AS kind, {parts}, {optional}
            FROM read_parquet([{paths}], union_by_name = true, hive_partitioning = false))""")


def _view_codes(db: Connection, codes: Path | None) -> None:
    db.execute("CREATE TABLE meds_codes (code VARCHAR, description VARCHAR)")
    if codes:
        with readable(codes):
            rows = f"read_parquet({exact_path(codes)})"
            if {"code", "description"} <= set(db.sql(f"FROM {rows}").columns):
                db.execute(f"INSERT INTO meds_codes SELECT code, min(description) FROM {rows} GROUP BY code")
