"""MIMIC-III and MIMIC-IV, as downloaded from PhysioNet."""

from collections.abc import Callable
from functools import partial

from wardrisk.settings.source import FileSource
from wardrisk.sources import charting
from wardrisk.sources.data_model import DataModel, number_or_bound
from wardrisk.sources.inputs import Extract, Input
from wardrisk.sources.reading.folders import entries, existing_folder, require
from wardrisk.sources.reading.opening import Opener
from wardrisk.sources.reading.parts import SourceFiles, find_parts
from wardrisk.sources.schema import DEATH

# Where two names are given, the first is MIMIC-IV's and the second MIMIC-III's.
COLUMNS = {
    "admissions": "hadm_id subject_id admittime dischtime admission_type admission_location race|ethnicity "
    "deathtime? hospital_expire_flag?",
    "patients": "subject_id gender anchor_age? anchor_year? anchor_year_group? dob?",
    "services": "hadm_id transfertime curr_service",
    "icustays": "hadm_id first_careunit intime outtime",
    "transfers": "hadm_id eventtype careunit|curr_careunit curr_wardid? intime outtime",
    "diagnoses_icd": "hadm_id seq_num icd_code|icd9_code icd_version?",
    "procedures_icd": "hadm_id icd_code|icd9_code icd_version?",
    "procedureevents": "hadm_id itemid starttime storetime? statusdescription?",
    "d_items": "itemid label",
    "prescriptions": "hadm_id starttime? stoptime? startdate? enddate? drug_type drug route",
    "labevents": "hadm_id subject_id itemid charttime storetime? value? valuenum valueuom? flag "
    "ref_range_lower? ref_range_upper? specimen_id? comments?",
    "d_labitems": "itemid label fluid",
    "chartevents": "hadm_id subject_id itemid charttime storetime? value valuenum valueuom? error?",
    "microbiologyevents": "hadm_id subject_id chartdate charttime storedate? storetime? spec_type_desc test_name? "
    "org_name comments? micro_specimen_id?",
}
MODULES = ("hosp", "icu", "core")  # MIMIC-IV's folders; core is from before version 2

# MIMIC-III moves the birth of anyone over 89 back by 300 years. MIMIC-IV calls them 91.
ADMISSIONS = """
    SELECT hadm_id AS admission_id, subject_id AS patient_id, admittime AS admit_time, dischtime AS discharge_time,
        year(try_cast(admittime AS TIMESTAMP)) - try_cast(anchor_year AS INTEGER) AS since_anchor,
        date_sub('year', try_cast(dob AS TIMESTAMP), try_cast(admittime AS TIMESTAMP)) AS since_birth,
        coalesce(try_cast(anchor_age AS INTEGER) + since_anchor, if(since_birth > 200, 91, since_birth)) AS age,
        try_cast(anchor_year_group[:4] AS INTEGER) + 1 + since_anchor AS period,
        gender AS sex, race, admission_type, admission_location AS admission_source, service
    FROM src_admissions LEFT JOIN src_patients USING (subject_id) LEFT JOIN (
        SELECT hadm_id, first(curr_service ORDER BY transfertime, curr_service) AS service FROM src_services GROUP BY 1
    ) USING (hadm_id)"""
LOCATIONS = """
    SELECT hadm_id AS admission_id, first_careunit AS unit, intime AS start_time, outtime AS end_time, true AS icu,
        NULL AS left_out
    FROM src_icustays
    UNION ALL
    SELECT hadm_id, coalesce(careunit, 'Ward ' || curr_wardid), intime, outtime, false, CASE
        WHEN eventtype = 'discharge' THEN 'marks a discharge' WHEN hadm_id ISNULL THEN 'the patient was not admitted'
        WHEN EXISTS (FROM src_icustays stay WHERE stay.hadm_id = move.hadm_id
            AND move.intime >= stay.intime AND move.intime < stay.outtime) THEN 'part of a listed ICU stay' END
    FROM src_transfers move"""
_CODE = "hadm_id AS admission_id, icd_code AS code, coalesce(icd_version, '9') AS system"
DIAGNOSES = f"SELECT {_CODE}, seq_num AS rank FROM src_diagnoses_icd"
PROCEDURES = f"""
    SELECT {_CODE} FROM src_procedures_icd
    UNION ALL BY NAME
    SELECT hadm_id AS admission_id, coalesce(label, itemid) AS code, 'charted' AS system, starttime AS time,
        storetime AS result_time, if(statusdescription = 'Rewritten', 'entered in error', NULL) AS left_out
    FROM src_procedureevents LEFT JOIN src_d_items USING (itemid)"""
MEDICATIONS = """
    SELECT hadm_id AS admission_id, coalesce(starttime, startdate[:10]) AS time, drug AS name, route, CASE
        WHEN drug_type = 'BASE' THEN 'the fluid that carries a drug'
        WHEN stoptime < starttime OR enddate < startdate THEN 'stopped before it was to start' END AS left_out
    FROM src_prescriptions"""
# MIMIC-IV has some tests for C. difficile and MRSA among the labs. Left there, they would be predictors and not cases.
LAB_ITEMS = r"""
    SELECT itemid, label, if(fluid ILIKE 'blood', label, label || ' (' || fluid || ')') AS name,
        regexp_matches(label, '^c\.? ?diff|^mrsa\b', 'i') AS is_microbiology
    FROM src_d_labitems"""
# MIMIC-IV puts most results such as "<0.01" at the start of the comments.
_RESULT_TEXT = r"""coalesce(nullif(value, '___'),
    if(valuenum ISNULL, regexp_extract(comments, '^(?:[<>]=?|LESS THAN|GREATER THAN) ?\d*\.?\d+(?:,\d{3})*'), NULL))"""
LABS = f"""
    SELECT hadm_id AS admission_id, subject_id AS patient_id, charttime AS time, storetime AS result_time,
        coalesce(name, itemid) AS name, {number_or_bound("valuenum", _RESULT_TEXT)} AS value, valueuom AS units,
        nullif(flag, 'delta') AS flag, ref_range_lower AS ref_low, ref_range_upper AS ref_high
    FROM src_labevents LEFT JOIN src_lab_items USING (itemid) WHERE is_microbiology IS NOT TRUE"""
MICROBIOLOGY_AMONG_LABS = """
    SELECT hadm_id AS admission_id, subject_id AS patient_id, charttime AS time, storetime AS result_time,
        'lab ' || specimen_id AS specimen_id, label AS test,
        coalesce(nullif(value, '___'), if(flag = 'abnormal', 'positive', NULL), comments) AS result
    FROM src_labevents JOIN (FROM src_lab_items WHERE is_microbiology) USING (itemid)"""
CHART = f"""
    SELECT hadm_id AS admission_id, subject_id AS patient_id, charttime AS time, storetime AS result_time, item,
        if(item IN {tuple(charting.VITALS)}, NULL, value) AS text, valuenum AS number, valueuom AS units,
        if(error IN ('1', '1.0'), 'entered in error', NULL) AS left_out
    FROM src_chartevents JOIN {charting.ITEMS_SQL} USING (itemid)"""
# MIMIC-III names no test, so its only sign of a C. difficile test is a positive's organism.
MICROBIOLOGY = """
    SELECT hadm_id AS admission_id, subject_id AS patient_id, coalesce(charttime, chartdate[:10]) AS time,
        coalesce(storetime, storedate[:10]) AS result_time, micro_specimen_id AS specimen_id,
        coalesce(test_name, if(org_name ILIKE '%difficile%', 'C. difficile toxin', spec_type_desc)) AS test,
        CASE WHEN org_name ILIKE 'cancel%' THEN 'cancelled'
            WHEN org_name ISNULL THEN if(comments ILIKE '%indeterminate%', 'indeterminate', 'negative')
            WHEN test ILIKE '%difficile%' AND regexp_matches(org_name, 'difficile|^positive', 'i') THEN 'positive'
            ELSE org_name END AS result
    FROM src_microbiologyevents"""
# Some deaths are timed after the discharge that they caused, which has only a date.
DEATHS = f"""
    SELECT hadm_id AS admission_id, least(deathtime, dischtime) AS time, '{DEATH}' AS name
    FROM src_admissions WHERE deathtime NOTNULL OR hospital_expire_flag IN ('1', '1.0')"""

NOTES = [
    "No diagnosis has a present-on-admission flag, and there are no beds or home cities.",
    "Vital signs, Braden scores and wounds were charted in intensive care only.",
    "Medications are prescriptions, which were not all given.",
]
NOTES_III = [
    "MIMIC-III has no order in time between patients, so validation cannot be temporal.",
    "MIMIC-III's prescriptions have dates only, its results have no reporting time, and its labs no reference range.",
    "MIMIC-III does not name microbiology tests, so negative C. difficile tests cannot be told from other stool tests.",
]
NOTES_IV = ["The year of a stay is known to within a year either way, so training and validation years may overlap."]


def files(source: FileSource) -> SourceFiles:
    folder = existing_folder(source.path)
    modules = [path for path in entries(folder) if path.name.lower() in MODULES and path.is_dir()]
    found = find_parts([folder, *modules], COLUMNS)  # MIMIC-III's PROCEDUREEVENTS_MV is found as a part
    require(found.parts, ["admissions", "patients"], folder)
    require(found.parts, ["d_labitems"] if "labevents" in found.parts else [], folder)
    require(found.parts, ["icustays"] if "transfers" in found.parts else [], folder)
    return found


def read(opener: Opener, source: FileSource) -> Extract:
    model = DataModel(opener, source, files(source).parts, COLUMNS)
    model.keep("lab_items", LAB_ITEMS, "d_labitems")
    tables: dict[str, Callable[[], Input]] = {
        "admissions": model.later(ADMISSIONS, "admissions", "patients", "services"),
        "locations": model.later(LOCATIONS, "icustays", "transfers"),
        "diagnoses": model.later(DIAGNOSES, "diagnoses_icd"),
        "procedures": model.later(PROCEDURES, "procedures_icd", "procedureevents", "d_items"),
        "medications": model.later(MEDICATIONS, "prescriptions"),
        "labs": model.later(LABS, "labevents", "lab_items"),
        "microbiology": partial(_microbiology, model),
        "events": model.later(DEATHS, "admissions"),
    }
    tables |= {table: partial(_charted, model, query) for table, query in charting.TABLES.items()}
    notes = NOTES + (NOTES_III if model.has_column("patients", "dob") else NOTES_IV)
    return Extract(tables, "shifted", notes, derived=True)


def _microbiology(model: DataModel) -> Input:
    if not model.opener.db.sql("FROM src_lab_items WHERE is_microbiology").fetchall():
        return model.input(MICROBIOLOGY, "microbiologyevents")
    both = f"{MICROBIOLOGY} UNION ALL BY NAME {MICROBIOLOGY_AMONG_LABS}"
    return model.input(both, "microbiologyevents", "labevents")


def _charted(model: DataModel, query: Callable[[str], str]) -> Input:
    model.keep("chart", CHART, "chartevents")
    return model.input(query("src_chart"), "chart")
