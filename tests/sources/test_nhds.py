import gzip

import pytest

from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource

RECORD = "102178211093  121442  87220" + "486--70703".ljust(75) + "9604".ljust(32) + "02  177" + "104" + "78605"


def test_a_record_is_read_field_by_field(cleaned):
    read = cleaned({"NHDS10.PU.txt.gz": gzip.compress(f"{RECORD}\r\n".encode())}, name="nhds")

    columns = "admission_id, age, sex, race, period, day(discharge_time - admit_time), admission_type, admission_source"
    assert read.rows(f"SELECT {columns} FROM admissions") == [
        ("000001", 78, "female", "white", 9, 12, "emergency", "transfer from a skilled nursing facility")
    ]
    assert read.rows("SELECT rank, code FROM diagnoses ORDER BY rank") == [(0, "78605"), (1, "486"), (2, "70703")]
    assert read.column("SELECT code FROM procedures") == ["9604"]
    assert read.provenance.calendar == "none"


def test_another_years_layout_is_refused(cleaned):
    with pytest.raises(InputError, match="row 2: not a record of the 2010 survey"):
        cleaned({"NHDS10.PU.txt": f"{RECORD}\n09{RECORD[2:88]}\n"}, name="nhds")


@pytest.mark.slow
def test_the_survey_holds_the_ulcer_studys_cohort(cleaned_source, test_data):
    read = cleaned_source(FileSource(name="nhds", path=str(test_data / "nhds-2010")))

    ulcers = "SELECT admission_id FROM diagnoses WHERE code[:4] IN ('7070', '7072')"
    assert read.rows(f"""
        SELECT count(*), count_if(admission_id IN ({ulcers})) FROM admissions
        WHERE age >= 18 AND discharge_time - admit_time >= INTERVAL 2 DAY
            AND admission_id NOT IN ({ulcers} AND rank <= 1)""") == [(107_687, 1_962)]


def test_a_patient_discharged_dead_dies_at_the_stays_last_moment(cleaned):
    read = cleaned({"NHDS10.PU.txt": f"{RECORD}\n{RECORD[:11]}6{RECORD[12:]}\n"}, name="nhds")
    assert read.rows(
        "SELECT admission_id, name, time = discharge_time FROM events JOIN admissions USING (admission_id)"
    ) == [("000002", "death", True)]
