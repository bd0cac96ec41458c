"""The OMOP Common Data Model, versions 5.3 and 5.4, as one file a table.

The lists of concepts are model-labelled: a language model compiled them, and no clinician has checked them.
"""

from functools import partial

from wardrisk.settings.source import FileSource
from wardrisk.sources import charting
from wardrisk.sources.data_model import DataModel, first_match, number_or_bound, translated
from wardrisk.sources.inputs import Extract, Input
from wardrisk.sources.reading.folders import existing_folder, require
from wardrisk.sources.reading.opening import Opener
from wardrisk.sources.reading.parts import SourceFiles, find_parts
from wardrisk.sources.schema import DEATH

_EVENT = "person_id visit_occurrence_id"
# Where two names are given, the first is version 5.4's and the second 5.3's.
COLUMNS = {
    "cdm_source": "cdm_source_name",
    "concept": "concept_id concept_name vocabulary_id concept_code",
    "person": "person_id gender_concept_id year_of_birth month_of_birth? day_of_birth? "
    "race_concept_id race_source_value?",
    "care_site": "care_site_id care_site_name",
    "visit_occurrence": f"{_EVENT} visit_concept_id visit_type_concept_id? visit_start_date visit_start_datetime? "
    "visit_end_date visit_end_datetime? admitted_from_source_value|admitting_source_value? "
    "discharged_to_concept_id|discharge_to_concept_id?",
    "death": "person_id death_date death_datetime?",
    "visit_detail": f"{_EVENT} visit_detail_concept_id care_site_id? visit_detail_start_date "
    "visit_detail_start_datetime? visit_detail_end_date visit_detail_end_datetime?",
    "condition_occurrence": f"{_EVENT} condition_concept_id condition_type_concept_id condition_status_concept_id? "
    "condition_source_concept_id? condition_source_value? condition_start_date?",
    "procedure_occurrence": f"{_EVENT} procedure_concept_id procedure_type_concept_id procedure_date "
    "procedure_datetime? procedure_source_concept_id? procedure_source_value?",
    "drug_exposure": f"{_EVENT} drug_concept_id drug_exposure_start_date drug_exposure_start_datetime? "
    "drug_source_concept_id? drug_source_value? route_concept_id? route_source_value?",
    "measurement": f"{_EVENT} measurement_concept_id measurement_date measurement_datetime? value_as_number? "
    "value_as_concept_id? value_source_value? range_low? range_high? measurement_source_value? "
    "measurement_source_concept_id? operator_concept_id? unit_concept_id? unit_source_value?",
    "observation": f"{_EVENT} observation_concept_id observation_date observation_datetime? value_as_number? "
    "value_as_concept_id? value_as_string? observation_source_concept_id? observation_source_value? "
    "value_source_value?",
}
# These are not read. They are listed so that they are not taken for parts of the tables whose names they begin with.
OTHER_TABLES = ["observation_period", "2b_concept_relationship"]
OTHER_TABLES += [f"concept_{name}" for name in ("ancestor", "class", "relationship", "synonym", "recommended")]

INPATIENT = "'9201', '262', '8717', '32037', '581379', '581382', '581383', '581384', '38004515'"
# MIMIC's conversion files admissions by their way in: emergency, observation or surgery.
MIMIC_INPATIENT = "'8870', '581385', '8883'"
INTENSIVE_CARE = "'32037', '581379', '581382', '4148981', '40481392', '4305366', '4149943', '763903'"
STILL_A_PATIENT = "'32220'"
PATIENT_DIED = "'4216643'"
COMPARISONS = {"4171756": "<", "4171754": "<=", "4172704": ">", "4171755": ">="}
SEXES = {"8507": "male", "8532": "female"}
RANKS = {"32890": 0, "32901": 0, "32902": 1, "32903": 1}  # by status
RANKS_BY_TYPE = dict.fromkeys(("44786627", "38000183", "38000184", "38000199", "38000200"), 1)  # before 2020
CHARTED_TYPES = "'32817', '32833', '38000275'"  # the health record and its orders, as against bills and claims
VITAL_CONCEPTS = {  # a pressure by any method, by cuff, and by arterial line
    "heart rate": (3027018,),
    "respiratory rate": (3024171,),
    "spo2": (40762499,),
    "temperature": (3020891,),
    "systolic blood pressure": (3004249, 21492239, 21490853),
    "diastolic blood pressure": (3012888, 21492240, 21490851),
    "mean blood pressure": (3027598, 21492241, 21490852),
}
VITALS = {str(concept): name for name, concepts in VITAL_CONCEPTS.items() for concept in concepts}
C_DIFFICILE = r"difficile|\b(c|clostr\w*)[. _-]*dif|\bcd[ _-]?(tox|pcr)"
ITEMS = {  # by a pattern in the name
    C_DIFFICILE: "microbiology",
    r"braden (scale )?q\b": "",  # the children's scale
    **{f"braden.*{subscale}|{subscale}.*braden": subscale for subscale in charting.BRADEN},
    r"^((highest|worst|current) )?pressure (ulcer|injury|sore) stage( \[?np[ui]ap\]?)?$": "stage",
}
CULTURES = r"culture|\bcx\b|identified in|\bmrsa\b|\bvre\b|coccus"
ICU_NAMES = r"intensive (care|therapy)|critical care|coronary care|icu(\b|\d|_)|\b(ccu|itu|csru)(\b|\d|_)"
NOT_ICU_NAMES = r"step.?down|intermediate|progressive|outreach|follow.?up|(non|post).?icu"
RESULTS = {"9191": "positive", "45884084": "positive", "4126681": "detected", "45877985": "detected"}
RESULTS |= {"9189": "negative", "45878583": "negative", "9190": "not detected", "45880296": "not detected"}

NOTES = [
    "OMOP has no present-on-admission flag, service, bed or reporting time. A time of midnight counts as a date alone.",
    "Drugs and tests are named from the concept table, and keep the site's own code where it lacks them.",
]


def _time(column: str) -> str:
    """SQL for a time as text. OMOP writes midnight for an unknown time of day, so midnight becomes a date alone."""
    midnight = r"'(?i)[ T]00:00(:00[.0]*)? ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)?\s*$'"
    return f"regexp_replace(coalesce(nullif({column}_datetime, ''), {column}_date), {midnight}, '')"


CONCEPTS = f"""
    SELECT concept_id, concept_name AS name, lower(vocabulary_id) AS vocabulary, concept_code AS code,
        {first_match("concept_name", ITEMS)} AS item
    FROM src_concept WHERE concept_id != '0'"""
VISITS = f"""SELECT *, visit_concept_id IN ({INPATIENT}) OR visit_concept_id IN ({MIMIC_INPATIENT})
    AND EXISTS (FROM src_cdm_source WHERE cdm_source_name ILIKE '%mimic%') AS inpatient FROM src_visit_occurrence"""
VISIT_KINDS = "SELECT DISTINCT visit_occurrence_id, inpatient FROM src_visits"
# An event of another kind of visit, such as the emergency visit before an admission, is placed by its patient and time.
_STAY_AND_PATIENT = "if(inpatient, visit_occurrence_id, NULL) AS admission_id, person_id AS patient_id"
_NOT_INPATIENT = "'not of an inpatient visit'"  # why such a row is left out

ADMISSIONS = f"""
    SELECT visit_occurrence_id AS admission_id, person_id AS patient_id, {_time("visit_start")} AS admit_time,
        if(visit_type_concept_id = {STILL_A_PATIENT}, NULL, {_time("visit_end")}) AS discharge_time,
        try(make_date(year_of_birth::INTEGER, coalesce(month_of_birth::INTEGER, 1), coalesce(day_of_birth::INTEGER, 1)))
            AS birth_date,
        {translated("gender_concept_id", SEXES)} AS sex, coalesce(race.name, race_source_value) AS race,
        admitted_from_source_value AS admission_source,
        CASE WHEN NOT inpatient OR visit_occurrence_id ISNULL THEN {_NOT_INPATIENT} END AS left_out
    FROM src_visits LEFT JOIN src_person USING (person_id)
    LEFT JOIN src_concepts race ON race.concept_id = race_concept_id"""
# A visit that is itself intensive care, and has no details, is one spell there.
LOCATIONS = f"""
    SELECT visit_occurrence_id AS admission_id, {_time("visit_detail_start")} AS start_time,
        {_time("visit_detail_end")} AS end_time,
        visit_detail_concept_id IN ({INTENSIVE_CARE}) OR (regexp_matches(care_site_name, '{ICU_NAMES}', 'i')
            AND NOT regexp_matches(care_site_name, '{NOT_ICU_NAMES}', 'i')) IS TRUE AS icu,
        coalesce(care_site_name, if(icu, 'Intensive care', NULL)) AS unit,
        CASE WHEN NOT inpatient OR visit_occurrence_id ISNULL THEN {_NOT_INPATIENT}
            WHEN unit ISNULL THEN 'names no care site' END AS left_out
    FROM src_visit_detail
    LEFT JOIN ({VISIT_KINDS}) USING (visit_occurrence_id)
    LEFT JOIN src_care_site USING (care_site_id)
    UNION ALL
    SELECT visit_occurrence_id, {_time("visit_start")},
        if(visit_type_concept_id = {STILL_A_PATIENT}, NULL, {_time("visit_end")}), true, 'Intensive care', NULL
    FROM (FROM src_visits WHERE visit_concept_id IN ({INTENSIVE_CARE}))
    ANTI JOIN src_visit_detail USING (visit_occurrence_id)"""
# Without the concept table, a code's shape tells ICD-9 from ICD-10. Both have codes that begin with E or V, so those
# count as ICD-9 only if their concept's number lies in ICD-9-CM's block.
_ICD_BY_SHAPE = r"""CASE WHEN regexp_full_match(written, '\d{3}\.?\d{0,2}') THEN 'icd9'
    WHEN regexp_full_match(written, '(V\d\d|E\d{3})\.?\d{0,2}')
        AND condition_source_concept_id LIKE '448_____' THEN 'icd9'
    WHEN regexp_full_match(written, '[EV].*') AND coalesce(condition_source_concept_id, '0') = '0' THEN NULL
    WHEN regexp_full_match(written, '[A-Z]\d[0-9A-Z]\.?[0-9A-Z]{0,4}') THEN 'icd10' END"""
# The vocabulary sends some diagnosis codes, such as those for history, to other tables.
# A code without a visit is placed by its patient and date.
DIAGNOSES = f"""
    WITH conditions AS (
        SELECT *, upper(trim(condition_source_value)) AS written, {_ICD_BY_SHAPE} AS by_shape
        FROM src_condition_occurrence),
    elsewhere AS (
        SELECT person_id, visit_occurrence_id, observation_date AS day, observation_source_concept_id AS concept_id
        FROM src_observation
        UNION ALL
        SELECT person_id, visit_occurrence_id, procedure_date, procedure_source_concept_id
        FROM src_procedure_occurrence)
    SELECT {_STAY_AND_PATIENT}, if(inpatient, NULL, condition_start_date) AS coded_on,
        coalesce(own.vocabulary, by_shape, standard.vocabulary, 'other') AS system,
        coalesce(own.code, if(by_shape ISNULL, standard.code, NULL), written, condition_concept_id) AS code,
        coalesce({translated("condition_status_concept_id", RANKS)},
            {translated("condition_type_concept_id", RANKS_BY_TYPE)}) AS rank,
        CASE WHEN NOT inpatient THEN {_NOT_INPATIENT}
            WHEN own.vocabulary LIKE 'mimic%' THEN 'a charted finding, not a diagnosis'
            WHEN inpatient ISNULL AND condition_start_date ISNULL THEN 'has no visit and no date' END AS left_out
    FROM conditions
    LEFT JOIN ({VISIT_KINDS}) USING (visit_occurrence_id)
    LEFT JOIN src_concepts own ON own.concept_id = condition_source_concept_id
    LEFT JOIN src_concepts standard ON standard.concept_id = condition_concept_id
    UNION ALL
    SELECT {_STAY_AND_PATIENT}, if(inpatient, NULL, day), vocabulary, code, NULL,
        CASE WHEN NOT inpatient THEN {_NOT_INPATIENT} END
    FROM elsewhere JOIN src_concepts USING (concept_id)
    LEFT JOIN ({VISIT_KINDS}) USING (visit_occurrence_id)
    WHERE vocabulary IN ('icd9cm', 'icd10cm', 'icd10')"""
# A procedure goes by the source's own code where its system is known, and else by the standard concept's.
# A billing code counts as charted during care only if the health record gives it a clock time.
PROCEDURES = rf"""
    WITH procedures AS (
        SELECT *, trim(procedure_source_value) AS written, CASE
            WHEN regexp_full_match(written, '[0-9A-HJ-NP-Z]{{7}}') AND regexp_matches(written, '[A-Z]') THEN 'icd10'
            WHEN regexp_full_match(written, '\d\d\.?\d\d?') THEN 'icd9' END AS by_shape
        FROM src_procedure_occurrence)
    SELECT {_STAY_AND_PATIENT},
        if(own.vocabulary LIKE 'mimic%', 'charted', coalesce(own.vocabulary, by_shape, standard.vocabulary, 'local'))
            AS system,
        coalesce(if(own.vocabulary LIKE 'mimic%', own.name, own.code), if(by_shape ISNULL, standard.code, NULL),
            written, procedure_concept_id) AS code,
        procedure_type_concept_id IN ({CHARTED_TYPES})
            AND (contains({_time("procedure")}, ':') OR NOT regexp_matches(system, '^(icd|cpt|hcpcs)')) AS charted,
        if(charted, {_time("procedure")}, NULL) AS time, if(inpatient, NULL, procedure_date) AS coded_on,
        CASE WHEN charted THEN NULL WHEN NOT inpatient THEN {_NOT_INPATIENT} END AS left_out
    FROM procedures
    LEFT JOIN ({VISIT_KINDS}) USING (visit_occurrence_id)
    LEFT JOIN src_concepts own ON own.concept_id = procedure_source_concept_id
    LEFT JOIN src_concepts standard ON standard.concept_id = procedure_concept_id
    WHERE system NOT IN ('icd9cm', 'icd10cm')"""
MEDICATIONS = f"""
    SELECT {_STAY_AND_PATIENT}, {_time("drug_exposure_start")} AS time, coalesce(way.name, route_source_value) AS route,
        coalesce(standard.name, own.name, drug_source_value, drug_concept_id) AS name
    FROM src_drug_exposure
    LEFT JOIN ({VISIT_KINDS}) USING (visit_occurrence_id)
    LEFT JOIN src_concepts standard ON standard.concept_id = drug_concept_id
    LEFT JOIN src_concepts own ON own.concept_id = drug_source_concept_id
    LEFT JOIN src_concepts way ON way.concept_id = route_concept_id"""
# Measurements and observations, each with the table that it belongs to as `item`. A site may have left the concept
# as 0, or chosen one as vague as "Nucleic acid amplification", so the source's own concept and words count too.
FINDINGS = f"""
    WITH findings AS (
        SELECT person_id, visit_occurrence_id, measurement_concept_id AS concept, {_time("measurement")} AS time,
            measurement_source_concept_id AS own_concept, measurement_source_value AS written, true AS measured,
            value_as_number, value_as_concept_id, value_source_value AS words, range_low, range_high,
            operator_concept_id, unit_concept_id, unit_source_value
        FROM src_measurement
        UNION ALL BY NAME
        SELECT person_id, visit_occurrence_id, observation_concept_id AS concept, {_time("observation")} AS time,
            observation_source_concept_id AS own_concept, observation_source_value AS written, false AS measured,
            value_as_number, value_as_concept_id, coalesce(nullif(value_as_string, ''), value_source_value) AS words
        FROM src_observation),
    named AS (
        SELECT findings.*, inpatient, unit.code AS unit_code, answer.name AS answer,
            if(own.vocabulary LIKE 'icd%', NULL, own.item) AS own_item,
            if(test.item NOTNULL OR value_as_number NOTNULL AND test.name NOTNULL, NULL,
                if(own.vocabulary LIKE 'icd%', NULL, {first_match("written", ITEMS)})) AS written_item,
            coalesce({translated("concept", VITALS)}, test.item, own_item, written_item, CASE
                WHEN NOT measured THEN NULL
                WHEN answer.item = 'microbiology' THEN 'microbiology'
                WHEN value_as_number ISNULL AND (value_as_concept_id != '0' OR words != '')
                    AND regexp_matches(coalesce(test.name, own.name, written), '{CULTURES}', 'i') THEN 'microbiology'
                ELSE 'labs' END) AS kind,
            CASE WHEN test.item NOTNULL THEN test.name WHEN own_item NOTNULL THEN own.name
                WHEN written_item NOTNULL THEN written ELSE coalesce(test.name, own.name, written, concept) END AS label
        FROM findings
        LEFT JOIN ({VISIT_KINDS}) USING (visit_occurrence_id)
        LEFT JOIN src_concepts test ON test.concept_id = concept
        LEFT JOIN src_concepts own ON own.concept_id = own_concept
        LEFT JOIN src_concepts answer ON answer.concept_id = value_as_concept_id
        LEFT JOIN src_concepts unit ON unit.concept_id = unit_concept_id)
    SELECT {_STAY_AND_PATIENT}, time, NULL::VARCHAR AS result_time, NULL::VARCHAR AS left_out,
        kind AS item, label AS name,
        coalesce({translated("operator_concept_id", COMPARISONS)} || value_as_number,
            {number_or_bound("value_as_number", "words")}) AS number,
        coalesce(unit_code, unit_source_value) AS units, range_low, range_high,
        coalesce({translated("value_as_concept_id", RESULTS)}, answer, words) AS text
    FROM named WHERE kind NOTNULL"""
LABS = """
    SELECT admission_id, patient_id, time, name, number AS value, units, range_low AS ref_low, range_high AS ref_high,
        if(lower(text) IN ('high', 'low', 'abnormal', 'normal'), text, NULL) AS flag
    FROM src_findings WHERE item = 'labs'"""
# A culture or a panel gives the organism that it found as its answer.
MICROBIOLOGY = f"""
    SELECT admission_id, patient_id, time,
        regexp_full_match(text, 'clostridi[a-z]+ difficile', 'i') AND NOT regexp_matches(name, '{C_DIFFICILE}', 'i')
            AS found,
        if(found, text, name) AS test, if(found, 'positive', coalesce(text, number)) AS result
    FROM src_findings WHERE item = 'microbiology'"""
# A death goes to the stay in which it falls, so one after the patient was discharged alive goes to none.
DEATHS = f"""
    SELECT NULL AS admission_id, person_id AS patient_id, {_time("death")} AS time, '{DEATH}' AS name FROM src_death
    UNION ALL
    SELECT visit_occurrence_id, person_id, {_time("visit_end")}, '{DEATH}'
    FROM src_visits WHERE inpatient AND discharged_to_concept_id = {PATIENT_DIED}"""


def files(source: FileSource) -> SourceFiles:
    folder = existing_folder(source.path)
    found = find_parts([folder], [*COLUMNS, "2b_concept"], OTHER_TABLES)
    if "2b_concept" in found.parts:  # a site's own concepts, whose numbers are above two billion
        found.parts.setdefault("concept", []).extend(found.parts.pop("2b_concept"))
    require(found.parts, ["person", "visit_occurrence"], folder)
    return found


def read(opener: Opener, source: FileSource) -> Extract:
    model = DataModel(opener, source, files(source).parts, COLUMNS)
    model.keep("concepts", CONCEPTS, "concept")
    model.keep("visits", VISITS, "visit_occurrence", "cdm_source")
    findings = {table: query("src_findings") for table, query in charting.TABLES.items()}
    findings |= {"labs": LABS, "microbiology": MICROBIOLOGY}
    tables = {
        "admissions": model.later(ADMISSIONS, "visits", "person"),
        "locations": model.later(LOCATIONS, "visit_detail", "care_site"),
        "diagnoses": model.later(DIAGNOSES, "condition_occurrence", "observation", "procedure_occurrence"),
        "procedures": model.later(PROCEDURES, "procedure_occurrence"),
        "medications": model.later(MEDICATIONS, "drug_exposure"),
        "events": model.later(DEATHS, "visits", "death"),
    }
    tables |= {table: partial(_found, model, sql) for table, sql in findings.items()}
    return Extract(tables, notes=NOTES, derived=True)


def _found(model: DataModel, sql: str) -> Input:
    model.keep("findings", FINDINGS, "measurement", "observation")
    return model.input(sql, "findings")
