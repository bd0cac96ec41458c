import io

import pyarrow.parquet as pq
import pytest
from pyarrow import csv

HEADER = "admission_id,time,name,value\n"
FIRST, SECOND = "A1,2024-03-02 07:00,K,4.1\n", "A2,2024-03-03 07:00,Na,140\n"


def parquet(text):
    pq.write_table(csv.read_csv(io.BytesIO(text.encode())), saved := io.BytesIO())
    return saved.getvalue()


LAYOUTS = {
    "years": {"labs.csv": HEADER + FIRST, "labs_2025.csv": HEADER + SECOND},
    "words": {"Labs-east.csv": HEADER + FIRST, "labs (west).tsv": (HEADER + SECOND).replace(",", "\t")},
    "a folder": {
        "labs/a.csv": HEADER + FIRST,
        "labs/year=2024/b.parquet": parquet(HEADER + SECOND),
        "labs/_SUCCESS": "",
    },
    "a folder named as a file": {"labs.parquet/part-0.parquet": parquet(HEADER + FIRST + SECOND)},
    "other columns": {
        "labs_1.csv": HEADER + FIRST,
        "labs_2.csv": "value,name,flag,time,admission_id\n140,Na,,2024-03-03 07:00,A2",
    },
    "a copy": {"labs.csv": HEADER + FIRST + SECOND, "labs - Copy.csv": HEADER + FIRST + SECOND},
    "an overlap": {"labs_1.csv": HEADER + FIRST, "labs_2.csv": HEADER + FIRST + SECOND},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_in_parts_is_read_whole_and_once(cleaned, layout):
    whole = cleaned(labs=HEADER + FIRST + SECOND)
    assert cleaned(LAYOUTS[layout]).bytes()["labs.parquet"] == whole.bytes()["labs.parquet"]


def test_each_file_that_is_not_read_is_named(cleaned, capsys):
    files = {"labs_dictionary.csv": "name,meaning\nk,potassium\n", "lab results.csv": HEADER + SECOND, "README.md": ""}
    read = cleaned(files, labs=HEADER + FIRST)

    said = capsys.readouterr().err
    assert read.column("SELECT name FROM labs") == ["k"]
    assert [name in said for name in files] == [True, True, False]


def test_a_test_that_an_earlier_part_had_as_pending_is_no_longer_pending(cleaned):
    test = "admission_id,time,test,result\nA1,2024-03-02 07:00,pcr,"
    assert cleaned(microbiology_1=test, microbiology_2=test + "negative").column("SELECT result FROM microbiology") == [
        "negative"
    ]


def test_a_quoted_note_may_span_lines(cleaned):
    note = '"first, second, third,\nfourth, fifth"'
    read = cleaned(labs=f"{HEADER.strip()},note\n{FIRST.strip()},{note}\n{SECOND.strip()},\n")
    assert read.column("SELECT name FROM labs") == ["k", "na"]
