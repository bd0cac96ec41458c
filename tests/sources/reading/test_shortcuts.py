"""The short cuts for large files give the tables that the long way gives."""

from datetime import datetime
from string import ascii_lowercase

import pytest

from wardrisk.errors import Refused
from wardrisk.sources.reading import staging

ADMISSIONS = """admission_id,patient_id,admit_time,discharge_time,age
A1,gone,2023-03-01 08:00,2023-03-15 10:30,70
A11,here,2023-05-01 08:00,2023-05-09 10:30,55
A2,here,2024-03-02 13:15,,55
"""
LABS = [
    ["admission_id", "patient_id", "time", "name", "value", "ref_low", "ref_high"],
    ["A1", "gone", "2023-03-02 06:00", "Urea", "5", "2", "7"],
    ["A11", "here", "2023-05-02 06:00", "Urea", "9", "2", "7"],
    [" A1", "gone", "2023-03-03 06:00", "Urea", "6", "2", "7"],
    ["A2", "here", "2024-03-03 06:00", "Urea", "<1", "2", "7"],
    ["A2 ", "", "2024-03-04", "Urea", "1.5", "1.25", ""],
    ["", "here", "2024-03-05 06:00", "Sodium", "clotted", "", ""],
    ["A1", "gone", "2023-03-04 06:00", "Urea", "4", "2", "7"],
]
KEPT = [
    ("A11", "urea", 9, "high"),
    ("A2", "urea", 1, "low"),
    ("A2", "urea", 1.5, None),
    ("A2", "sodium", None, None),
]
FOR_THE_WARD = {"live": True, "patients_since": datetime(2024, 2, 1)}
RESULTS = "SELECT admission_id, name, value, flag FROM labs ORDER BY time"


def as_text(rows, place=0, delimiter=",", line_end="\n"):
    """Write rows with their first cell moved to `place`."""
    return "".join(delimiter.join([*row[1 : place + 1], row[0], *row[place + 1 :]]) + line_end for row in rows)


@pytest.mark.parametrize(
    ("place", "delimiter", "line_end"),
    [(0, ",", "\n"), (1, ";", "\r\n"), (2, "\t", "\n\n"), (0, "|", "|\n"), (6, ",", "\n")],
)
def test_the_ward_gets_its_patients_rows_however_the_file_is_laid_out(cleaned, place, delimiter, line_end):
    read = cleaned(admissions=ADMISSIONS, labs=as_text(LABS, place, delimiter, line_end), options=FOR_THE_WARD)
    assert read.rows(RESULTS) == KEPT


@pytest.mark.parametrize("cells", [["2024-03-06 06:00", "Urea"], ["2024-03-06 06:00", "Urea", "1", "5", "2", "7"]])
def test_a_row_that_does_not_fit_the_header_marks_a_patient_in_hospital(cleaned, cells):
    labs = as_text([*LABS[:3], ["A2", "here", *cells], *LABS[3:]])
    read = cleaned(admissions=ADMISSIONS, labs=labs, options=FOR_THE_WARD)
    assert read.rows(RESULTS) == KEPT
    assert read.rows("SELECT admission_id, table_name FROM record_problems") == [("A2", "labs")]


def test_a_file_that_is_cut_short_in_a_long_gone_patients_row_is_refused(cleaned):
    with pytest.raises(Refused, match=r"labs\.csv, row 8"):
        cleaned(admissions=ADMISSIONS, labs=as_text(LABS)[:-9], options=FOR_THE_WARD)


@pytest.mark.parametrize("sampled_rows", [1, 3, 100])
def test_the_tables_do_not_depend_on_which_spellings_were_sampled(cleaned, monkeypatch, sampled_rows):
    unsampled = cleaned(admissions=ADMISSIONS, labs=as_text(LABS))
    monkeypatch.setattr(staging, "SMALL_BYTES", 0)
    monkeypatch.setattr(staging, "SAMPLED_ROWS", sampled_rows)
    assert cleaned(admissions=ADMISSIONS, labs=as_text(LABS)).bytes() == unsampled.bytes()


@pytest.mark.parametrize("small_bytes", [0, 10**6])
def test_names_that_duckdb_hashes_alike_stay_apart(cleaned, monkeypatch, small_bytes):
    monkeypatch.setattr(staging, "SMALL_BYTES", small_bytes)
    monkeypatch.setattr(staging, "SAMPLED_ROWS", 100)
    names = [f"aaaaaaa{eighth}bbbbbbb{sixteenth}" for eighth in ascii_lowercase for sixteenth in ascii_lowercase]
    rows = [["admission_id", "time", "name"], *(["A2", "2024-03-03 06:00", name] for name in names)]

    read = cleaned(admissions=ADMISSIONS, medications=as_text(rows))

    assert read.column("SELECT name FROM medications ORDER BY name") == names
