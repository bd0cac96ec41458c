"""What the full databases hold and their demos do not."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource

MIMIC_III = {
    "ADMISSIONS": """HADM_ID,SUBJECT_ID,ADMITTIME,DISCHTIME,ADMISSION_TYPE,ADMISSION_LOCATION,ETHNICITY
1,9,2150-03-01 08:00:00,2150-03-09 08:00:00,EMERGENCY,CLINIC,WHITE""",
    "PATIENTS": "SUBJECT_ID,GENDER,DOB\n9,F,2080-01-01 00:00:00",
}


def test_carevues_words_become_scores_and_stages(cleaned):
    chart = {88: "Sl. Limited", 85: "Moist", 82: "Bedfast", 84: "No Limitations", 86: "Prob. Inadequate", 83: "Problem"}
    chart |= {551: "Through Fascia", 552: "To Bone", 553: "Deep Tiss Injury"}
    rows = "".join(
        f"1,9,{item},2150-03-02 08:00:00,2150-03-02 09:{item % 60}:00,{text},,\n" for item, text in chart.items()
    )
    void = "1,9,224631,2150-03-02 08:00:00,,Red; unbroken,1,1\n"
    header = "HADM_ID,SUBJECT_ID,ITEMID,CHARTTIME,STORETIME,VALUE,VALUENUM,ERROR\n"
    read = cleaned(name="mimic", CHARTEVENTS=header + rows + void, **MIMIC_III)

    assert read.rows("SELECT * EXCLUDE (admission_id, time) FROM braden") == [(3, 2, 1, 4, 2, 1, "2150-03-02 09:28:00")]
    assert read.column("SELECT stage FROM wounds") == ["3", "4", "deep tissue"]
    assert read.provenance.tables["wounds"].set_aside == {"entered in error": 1}


def test_a_wrong_file_or_value_is_named_in_the_sources_own_terms(cleaned):
    with pytest.raises(InputError, match="has no patients table"):
        cleaned(name="mimic", ADMISSIONS=MIMIC_III["ADMISSIONS"])
    with pytest.raises(InputError, match=r"ADMISSIONS\.csv, row 2, column DISCHTIME"):
        cleaned(name="mimic", **MIMIC_III | {"ADMISSIONS": MIMIC_III["ADMISSIONS"].replace("03-09", "13-09")})


def test_omop_with_its_vocabulary_gives_every_table(cleaned):
    concepts = """concept_id|concept_name|vocabulary_id|concept_code
1|Pressure ulcer of sacral region|ICD10CM|L89.15
2|Long-term use of antibiotics|ICD10CM|Z79.2
3|Clostridioides difficile toxin genes [Presence] in Stool|LOINC|54067-4
4|Friction and shear Braden scale|LOINC|38226-7
5|Pressure ulcer stage NPUAP|LOINC|72527-5
6|Stage III|LOINC|LA6384-7
7|"Vancocin" 125 MG Oral Capsule|RxNorm|1
8|Leukocytes|LOINC|6690-2
9|Oral|SNOMED|26643006"""
    read = cleaned(
        name="omop",
        CONCEPT=concepts.replace("|", "\t"),
        person="person_id,gender_concept_id,year_of_birth,race_concept_id\n1,8532,1950,0",
        visit_occurrence="""visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_start_datetime,visit_end_date
10,1,9203,2024-03-01,2024-03-01 02:00:00,2024-03-01
11,1,9201,2024-03-01,2024-03-01 08:00:00,2024-03-09""",
        condition_occurrence="""person_id,visit_occurrence_id,condition_concept_id,condition_type_concept_id,\
condition_status_concept_id,condition_source_concept_id\n1,11.0,0,32817,32902,1""",
        drug_exposure="""person_id,visit_occurrence_id,drug_concept_id,drug_exposure_start_date,\
drug_exposure_start_datetime,route_concept_id\n1,11,7,2024-03-02,2024-03-02 00:00:00,9""",
        measurement="""person_id,visit_occurrence_id,measurement_concept_id,measurement_date,measurement_datetime,\
value_as_number,value_as_concept_id,range_high
1,10,8,2024-03-01,2024-03-01 03:00:00,15,,11
1,11,3,2024-03-04,2024-03-04 03:00:00,,9190,
1,11,3027018,2024-03-04,2024-03-04 03:00:00,130,,""",
        observation="""person_id,visit_occurrence_id,observation_concept_id,observation_date,value_as_number,\
value_as_concept_id,observation_source_concept_id
1,11,0,2024-03-02,,,2
1,11,4,2024-03-02,2,,
1,11,5,2024-03-05,,6,""",
    )

    assert read.rows("SELECT admission_id, discharge_time, age FROM admissions") == [("11", "2024-03-09 23:59:59", 74)]
    assert read.rows("SELECT code, system, rank FROM diagnoses") == [("L8915", "icd10", 1), ("Z792", "icd10", None)]
    assert read.rows("SELECT name, route, known_at FROM medications") == [
        ('"vancocin" 125 mg oral capsule', "oral", "2024-03-02 23:59:59")
    ]
    assert read.rows("SELECT admission_id, name, flag FROM labs") == [("11", "leukocytes", "high")]
    assert read.rows("SELECT name, flag FROM vitals") == [("heart rate", "high")]
    assert read.column("SELECT result FROM microbiology") == ["not detected"]
    assert read.column("SELECT friction FROM braden") == [2]
    assert read.column("SELECT stage FROM wounds") == ["3"]


def test_meds_without_admission_numbers_is_paired_by_time(cleaned_source, tmp_path):
    events = {
        "1950-01-01T00:00": "MEDS_BIRTH",
        "2024-03-01T08:00": "HOSPITAL_ADMISSION",
        "2024-03-04T08:00": "ICD10CM/L89.15",
        "2024-03-05T08:00": "HOSPITAL_DISCHARGE//HOME",
        "2024-03-20T08:00": "ICD10CM/A04.7",
        "2024-04-01T08:00": "HOSPITAL_ADMISSION",
    }
    (tmp_path / "data").mkdir()
    shard = {
        "subject_id": [7] * len(events),
        "time": pa.array(events).cast("timestamp[us]"),
        "code": [*events.values()],
    }
    pq.write_table(pa.table(shard), tmp_path / "data" / "0.parquet")
    read = cleaned_source(FileSource(name="meds", path=str(tmp_path)))

    assert read.rows("SELECT admission_id, discharge_time, age FROM admissions") == [
        ("7-202403010800", "2024-03-05 08:00:00", 74),
        ("7-202404010800", None, 74),
    ]
    assert read.rows("SELECT admission_id, code FROM diagnoses") == [("7-202403010800", "L8915")]
