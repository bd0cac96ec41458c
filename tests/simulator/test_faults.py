"""The injected faults do what they say, since a fault that changes nothing would pass every test of the safeguards."""

import pytest

from tests import faults


@pytest.fixture(scope="module")
def clean():
    return faults.simulated_extract("2024-11-20 07:30", admissions=2500, days=330)


def patients_whose_rows_differ(clean, faulty):
    stays = set()
    for name, rows in faulty.tables.items():
        if rows is not clean.tables[name]:
            both = rows.merge(clean.tables[name], how="outer", indicator=True)
            stays |= set(both.admission_id[both._merge != "both"])
    admissions = faulty.tables["admissions"]
    return set(admissions.patient_id[admissions.admission_id.isin(stays)])


@pytest.mark.parametrize("fault", faults.EVERY_FAULT)
def test_a_fault_says_which_patients_it_touches(clean, fault):
    faulty = clean.with_fault(fault, seed=1)

    assert faulty.touched or faulty.writers
    assert faulty.touched == patients_whose_rows_differ(clean, faulty)
    if fault in faults.IN_ONE_PATIENT:
        assert len(faulty.touched) == len(faulty.touched & set(clean.in_hospital.patient_id)) == 1


def test_faults_of_the_files_are_written_as_described(clean, tmp_path):
    faulty = clean.with_fault(faults.stray_quote).with_fault(faults.part_repeated, table="labs", layout="labs_{n}.csv")

    faulty.write(tmp_path)

    assert (tmp_path / "medications.csv").read_text().count('"') == 2
    assert (tmp_path / "labs_2.csv").read_bytes() == (tmp_path / "labs_3.csv").read_bytes()
    assert not (tmp_path / "labs.parquet").exists()
