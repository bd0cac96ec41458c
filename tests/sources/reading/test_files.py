import gzip
import io
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource
from wardrisk.sources.load import source_files
from wardrisk.sources.reading import staging

HEADER = ["admission_id", "time", "name", "value", "flag"]
ROWS = [
    ["A1", datetime(2024, 3, 2), "Hémoglobine", 8.5, "low"],
    ["A1", datetime(2024, 3, 14, 19, 5), "Na", 1250.0, None],
    ["A2", datetime(2024, 3, 3, 8), "WBC", None, "high"],
]
LABS = """admission_id,time,name,value,flag
A1,2024-03-02 00:00,Hémoglobine,8.5,low
A1,2024-03-14 19:05,Na,1250,
A2,2024-03-03 08:00,WBC,,high
"""


def workbook(*sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def parquet():
    pq.write_table(pa.Table.from_pylist([dict(zip(HEADER, row, strict=True)) for row in ROWS]), saved := io.BytesIO())
    return saved.getvalue()


SAVED_AS = {
    "semicolons and decimal commas": {
        "labs.csv": LABS.replace(",", ";").replace("8.5", "8,5").replace("1250", "1.250")
    },
    "tabs": {"labs.tsv": LABS.replace(",", "\t")},
    "bars, gzipped": {"labs.csv.gz": gzip.compress(LABS.replace(",", "|").encode())},
    "Windows": {"LABS.CSV": "\ufeff" + LABS.replace("\n", "\r\n")},
    "mixed line ends": {"labs.csv": LABS.replace("\n", "\r\n", 2)},
    "padding and capitals": {" Labs .csv": LABS.upper().replace(",", " , ").replace("ADMISSION_ID", "Admission ID")},
    "a title and empty rows": {"labs.csv": "Lab export, by name\n\n" + LABS.replace("\nA2", "\n,,,,\n  \n\nA2")},
    "an abbreviated flag": {"labs.csv": LABS.replace("high", "Hi.")},
    "NULL and NA": {"labs.csv": LABS.replace("1250,", "1250,NULL").replace("WBC,", "WBC,NA")},
    "thousands": {"labs.csv": LABS.replace("1250", '"1,250"')},
    "another order, another column": {
        "labs.csv": "".join(f"x,{row}\n" for row in LABS.split("\n")[:1] + LABS.split("\n")[3:0:-1])
    },
    "a workbook with a title": {"labs.xlsx": workbook([["Labs"], [], HEADER, *ROWS])},
    "Parquet": {"labs.parquet": parquet()},
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_bytes_of_the_clean_one(cleaned, form):
    assert cleaned(SAVED_AS[form]).bytes() == cleaned(labs=LABS).bytes()


def test_the_clean_file_is_read_as_written(cleaned):
    assert cleaned(labs=LABS).rows("SELECT admission_id, time, name, value, flag FROM labs") == [
        ("A1", "2024-03-02 00:00:00", "hémoglobine", 8.5, "low"),
        ("A1", "2024-03-14 19:05:00", "na", 1250, None),
        ("A2", "2024-03-03 08:00:00", "wbc", None, "high"),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_its_setting(cleaned, encoding):
    admissions = "admission_id,patient_id,admit_time,discharge_time,age,city\nA1,P1,2024-03-01,,70,Orléans\n"
    with pytest.raises(InputError, match=r"admissions\.csv is not utf-8 text.*source\.encoding"):
        cleaned(admissions=admissions.encode(encoding))

    read = cleaned(admissions=admissions.encode(encoding), settings={"encoding": encoding})
    assert read.column("SELECT city FROM admissions") == ["orléans"]


def test_a_sites_own_headers_are_mapped(cleaned):
    columns = {"labs": {"admission_id": "CSN", "name": "Test name"}}
    own = LABS.replace("admission_id", "csn").replace("name", "TEST_NAME")
    assert cleaned(labs=own, settings={"columns": columns}).bytes() == cleaned(labs=LABS).bytes()


def test_identifiers_and_codes_stay_text(cleaned):
    read = cleaned(
        admissions="admission_id,patient_id,admit_time,discharge_time,age\n007,01,2024-03-01,,70\n7,1,2024-03-01,,70\n",
        diagnoses="admission_id,code,system\n007,038.9,ICD-9-CM\n7.0,l89.153,10\n",
    )
    assert read.rows("SELECT admission_id, code, system FROM diagnoses") == [
        ("007", "0389", "icd9"),
        ("7", "L89153", "icd10"),
    ]


def test_a_name_that_looks_like_sql_stays_text(cleaned):
    name = "x'); drop table stays; --\\"
    read = cleaned(medications=f"admission_id,time,name\nA1,2024-03-02 08:00,{name}\n")
    assert read.column("SELECT name FROM medications") == [name]


LATE = LABS + "A1,2024-03-02 00:00,WBC,1,\n" * 2000
MISTAKES = [
    ({"labs.csv": "Title\n" + LABS.replace("2024-03-14 19:05", "A1")}, r"labs\.csv, row 4, column time: .* 2024-03-31"),
    ({"labs.csv": LABS.replace("high", "A1")}, "1 of kind 'flag'"),
    ({"labs.csv": LABS.replace("Na", '"Na').replace("WBC", 'WBC 2"')}, r"labs\.csv, row 3: a quoted value"),
    ({"labs_2.csv": LABS.replace("admission_id", "stay")}, r"labs_2\.csv has no column admission_id"),
    ({"labs.csv": LABS, "labs_2025.xls": LABS}, r"labs_2025\.xls is not in a readable format"),
    ({"labs.csv": LABS.replace("8.5", '"8,500"')}, r"row 2, column value: .*source\.decimal"),
    ({"labs.csv": LABS.replace("8.5", "8,5")}, r"labs\.csv, row 2: 6 values under a header of 5"),
    ({"labs.csv": LABS + "A1,2024-03-0"}, r"labs\.csv, row 5: 2 values"),
    ({"labs.csv": LABS.replace("Na", '"Na')}, r"labs\.csv, row 3: a quoted value"),
    ({"labs.csv": LATE.encode() + b"A1,2024-03-02,\xe9,1,\n"}, r"source\.encoding"),
    ({"labs.csv": LABS.replace("name", "test")}, r"labs\.csv has no column name.*source\.columns\.labs\.name"),
    ({"labs.csv": LABS.replace("flag", "Name")}, "2 columns named name"),
    ({"labs.csv": ""}, "no header"),
    ({"labs.csv.gz": gzip.compress(LABS.encode())[:-20]}, "cut short"),
    ({"labs.parquet": parquet()[:-20]}, "damaged"),
    ({"labs.xlsx": LABS}, "not a workbook"),
    ({"labs.xlsx": workbook([HEADER, ROWS[0]], [HEADER, ROWS[1]])}, "2 sheets"),
    ({"labs.xls": LABS}, "not in a readable format"),
    ({"labs.csv": LABS, "labs.tsv": LABS}, "Remove one"),
    ({"admissions.csv": "admission_id,patient_id,admit_time,discharge_time\n"}, "age or birth_date"),
    (
        {"admissions.csv": "admission_id,patient_id,admit_time,discharge_time,age\n1.23457E+11,P1,2024-03-01,,70\n"},
        r"row 2, column admission_id: .*spreadsheet",
    ),
]


@pytest.mark.parametrize(("files", "message"), MISTAKES, ids=[message for _, message in MISTAKES])
def test_a_mistake_is_named_without_quoting_a_patient(cleaned, files, message):
    with pytest.raises(InputError, match=message) as raised:
        cleaned(files)
    assert "A1" not in str(raised.value)
    assert raised.value.__cause__ is None


def test_a_table_past_the_limit_is_refused(cleaned, monkeypatch):
    monkeypatch.setattr(staging, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="labs has over 2 rows"):
        cleaned(labs=LABS)


def test_the_files_of_a_source_are_its_tables_alone(tmp_path):
    source = FileSource(name="tables", path=str(tmp_path))
    with pytest.raises(InputError, match="has no admissions table"):
        source_files(source)
    for name in ("labs.csv", "Admissions.xlsx", "~$Admissions.xlsx", "notes.csv"):
        (tmp_path / name).touch()

    assert [path.name for path in source_files(source)] == ["Admissions.xlsx", "labs.csv"]
    with pytest.raises(InputError, match="does not exist"):
        source_files(FileSource(name="tables", path=str(tmp_path / "gone")))


@pytest.mark.parametrize("key", ["date_order", "decimal", "encoding", "timezone"])
def test_a_setting_that_means_nothing_is_named(key):
    with pytest.raises(InputError, match=f"source.{key}"):
        FileSource(name="tables", path=".", **{key: "nonsense"})
