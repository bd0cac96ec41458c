"""What the full databases hold and their demos do not."""

import io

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


def test_mimic_iv_has_tests_for_c_difficile_among_its_labs(cleaned):
    taken = "1,9,2150-03-04 08:00:00,2150-03-04 10:00:00"
    read = cleaned(
        name="mimic",
        admissions="""hadm_id,subject_id,admittime,dischtime,deathtime,admission_type,admission_location,race
1,9,2150-03-01 08:00:00,2150-03-09 00:00:00,2150-03-09 21:00:00,URGENT,ER,WHITE""",
        patients="subject_id,gender,anchor_age,anchor_year,anchor_year_group\n9,F,70,2150,2020 - 2022",
        d_labitems="""itemid,label,fluid
51933,C. diff PCR,Stool
51934,C Diff Toxin Antigen Assay,Stool
7,Troponin T,Blood""",
        labevents=f"""hadm_id,subject_id,charttime,storetime,specimen_id,itemid,value,valuenum,valueuom,flag,comments
{taken},5,51933,POS,,,abnormal,
{taken},5,51934,NEG,,,,
{taken},6,7,,,ng/mL,,<0.01.  Above 0.10 suggests infarction.""",
        chartevents=f"""hadm_id,subject_id,charttime,storetime,itemid,value,valuenum,valueuom
{taken},442,85,85,mmHg
{taken},223761,101,101,?F
{taken},551,Part. Thickness,,""",
    )

    assert read.rows("SELECT test, result, specimen_id FROM microbiology") == [
        ("c diff toxin antigen assay", "neg", "lab 5"),
        ("c. diff pcr", "pos", "lab 5"),
    ]
    assert read.rows("SELECT name, value, censored, units FROM labs") == [("troponin t", 0.01, "<", "ng/mL")]
    assert read.rows("SELECT name, units, flag FROM vitals") == [
        ("systolic blood pressure", "mmHg", "low"),
        ("temperature", "°F", "high"),
    ]
    assert read.column("SELECT stage FROM wounds") == ["2"]
    assert read.rows("SELECT name, time FROM events") == [("death", "2150-03-09 00:00:00")]


def test_omop_as_sites_really_fill_it(cleaned):
    measurement = """person_id,visit_occurrence_id,measurement_concept_id,measurement_date,measurement_datetime,\
value_as_number,value_as_concept_id,measurement_source_value,measurement_source_concept_id,operator_concept_id,\
unit_source_value\n"""
    taken = "1,11,{},2024-03-04,2024-03-04 03:00:00,".format
    read = cleaned(
        name="omop",
        concept="""concept_id,concept_name,vocabulary_id,concept_code
1,Bacteria identified in Stool by Culture,LOINC,625-4
2,Clostridioides difficile,SNOMED,5933001
3,C. difficile assay,local,77
4,Highest pressure ulcer stage NPUAP,LOINC,76505-7
5,Emergency endotracheal intubation,CPT4,31500""",
        concept_ancestor="ancestor_concept_id,descendant_concept_id\n1,2",
        person="person_id,gender_concept_id,year_of_birth,race_concept_id\n1,8532,1950,0\n2,8532,1950,0",
        visit_occurrence="""visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_end_date,visit_end_datetime
11,1,38004515,2024-03-01,2024-03-09,2024-03-09 15:00:00
12,2,581382,2024-03-01,2024-03-09,2024-03-09 15:00:00""",
        death="person_id,death_date\n1,2024-03-09\n2,2024-03-10",
        care_site="care_site_id,care_site_name\n1,CCU\n2,ICU Stepdown",
        visit_detail="""person_id,visit_occurrence_id,visit_detail_concept_id,care_site_id,visit_detail_start_date,\
visit_detail_end_date\n1,11,0,1,2024-03-01,2024-03-04\n1,11,0,2,2024-03-04,2024-03-09""",
        condition_occurrence="""person_id,visit_occurrence_id,condition_concept_id,condition_type_concept_id,\
condition_start_date,condition_source_value\n1,,0,32817,2024-03-05,A04.72\n1,,0,32817,2024-02-29,L89.152""",
        procedure_occurrence="""person_id,visit_occurrence_id,procedure_concept_id,procedure_type_concept_id,\
procedure_date,procedure_datetime
1,11,5,32817,2024-03-02,2024-03-02 04:00:00
2,12,5,32821,2024-03-02,2024-03-02 04:00""",
        measurement=f"{measurement}{taken(0)},9191,CDTOX,0,,\n{taken(1)},2,,,,\n{taken(0)}1,,77,3,,",
        measurement_2=f"""{measurement}{taken(21492239)}80,,,,,mm[Hg]
1,11,0,2024-03-05,2024-03-05 00:00:00 UTC,60,,eGFR,,4172704,mL/min""",
        observation="""person_id,visit_occurrence_id,observation_concept_id,observation_date,value_source_value
1,11,4,2024-03-05,Category 3""",
    )

    assert read.rows("SELECT admission_id, unit, icu FROM locations ORDER BY ALL") == [
        ("11", "CCU", True),
        ("11", "ICU Stepdown", False),
        ("12", "Intensive care", True),
    ]
    assert read.rows("SELECT admission_id, code FROM diagnoses") == [("11", "A0472")]
    assert read.rows("SELECT code, system, time FROM procedures") == [
        ("31500", "cpt4", "2024-03-02 04:00:00"),
        ("31500", "cpt4", None),
    ]
    assert read.rows("SELECT test, result FROM microbiology") == [
        ("c. difficile assay", "1"),
        ("cdtox", "positive"),
        ("clostridioides difficile", "positive"),
    ]
    assert read.rows("SELECT name, censored, units, known_at FROM labs") == [
        ("egfr", ">", "mL/min", "2024-03-06 01:59:59")
    ]
    assert read.rows("SELECT name, units, flag FROM vitals") == [("systolic blood pressure", "mmHg", "low")]
    assert read.column("SELECT stage FROM wounds") == ["3"]
    assert read.rows("SELECT admission_id, name, time FROM events") == [("11", "death", "2024-03-09 15:00:00")]


def test_meds_as_its_later_conversions_write_it(cleaned):
    events = [
        ("01T08:00", "HOSPITAL_ADMISSION//URGENT//ER", None, None),
        ("01T08:00", "RACE//WHITE", None, None),
        ("01T09:00", "LAB//SPECIMEN_COLLECTED//50912//STAT", None, None),
        ("01T11:00", "LAB//RESULT//50912//mg/dl", 1.2, "1.2"),
        ("02T09:00", "ICU_CHART//220045//bpm", 130, None),
        ("02T09:00", "ICU_CHART//224631//UNK", None, "Stage II"),
        ("02T10:00", "MEDICATION//START//Heparin//633", None, None),
        ("03T10:00", "MEDICATION//END//Heparin//633", None, None),
        ("03T11:00", "CPT4/31500", None, None),
        ("05T00:00", "MEDS_DEATH", None, None),
        ("05T08:00", "HOSPITAL_DISCHARGE//DIED", None, None),
    ]
    times, codes, numbers, texts = zip(*events, strict=True)
    shard = {
        "subject_id": [7] * len(events),
        "time": pa.array(f"2024-03-{time}" for time in times).cast("timestamp[us]"),
    }
    shard |= {"code": codes, "numeric_value": pa.array(numbers, pa.float32()), "text_value": texts}
    pq.write_table(pa.table(shard), saved := io.BytesIO())
    read = cleaned({"data/0.parquet": saved.getvalue()}, name="meds")

    assert read.column("SELECT race FROM admissions") == ["white"]
    assert read.rows("SELECT name, value, units, known_at FROM labs") == [
        ("50912", 1.2, "mg/dL", "2024-03-01 11:00:00")
    ]
    assert read.rows("SELECT name, units, flag FROM vitals") == [("heart rate", "/min", "high")]
    assert read.column("SELECT stage FROM wounds") == ["2"]
    assert read.column("SELECT name FROM medications") == ["heparin"]
    assert read.rows("SELECT code, time FROM procedures") == [("31500", "2024-03-03 11:00:00")]
    assert read.rows("SELECT name, time FROM events") == [("death", "2024-03-05 08:00:00")]
