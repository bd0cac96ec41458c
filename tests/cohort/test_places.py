import pandas as pd
import pytest

T = pd.Timestamp
INDEX_TIME = "2024-03-02 08:00"


def leaves_the_icu(hospital, stay, to, at, back):
    hospital.admit(stay, "2024-03-01 08:00")
    hospital.move(stay, "MICU", "2024-03-01 08:00", at)
    if to:
        hospital.move(stay, to, at, back)
    hospital.move(stay, "MICU", back, "2024-03-09 08:00")


def test_an_episode_runs_through_trips_and_short_absences(hospital):
    leaves_the_icu(hospital, "scan", "CT 2", "2024-03-01 12:00", "2024-03-01 12:40")
    leaves_the_icu(hospital, "long operation", "Main OR", "2024-03-01 12:00", "2024-03-02 01:00")
    leaves_the_icu(hospital, "gap", None, "2024-03-01 12:00", "2024-03-01 12:05")
    leaves_the_icu(hospital, "unknown place", "Zone 7", "2024-03-01 12:00", "2024-03-01 15:00")
    leaves_the_icu(hospital, "ward", "CT Surgery", "2024-03-01 12:00", "2024-03-02 01:00")

    cohort, removed = hospital.cohort("pressure_ulcer")

    assert cohort.episode_days.to_dict() == dict.fromkeys(["scan", "long operation", "gap", "unknown place"], 8)
    assert removed == {"left the ICU before the index time": 1}


@pytest.mark.parametrize(("place", "in_cohort"), [("Theatre", True), (None, True), ("Ward 4", False)])
def test_whether_a_patient_will_come_back_does_not_decide_the_row(hospital, place, in_cohort):
    leaves_the_icu(hospital, "returns", place, "2024-03-02 07:57", "2024-03-02 08:20")
    hospital.admit("moves on", "2024-03-01 08:00")
    hospital.move("moves on", "MICU", "2024-03-01 08:00", "2024-03-02 07:57")
    if place:
        hospital.move("moves on", place, "2024-03-02 07:57", "2024-03-02 08:20")
    hospital.move("moves on", "Ward 9", "2024-03-02 08:20")

    cohort, _ = hospital.cohort("pressure_ulcer")
    census = hospital.census(INDEX_TIME, "pressure_ulcer")

    assert cohort.unit.tolist() == ["MICU"] * 2 * in_cohort
    assert (census.status == "scored").tolist() == [in_cohort] * 2


def test_a_patient_keeps_their_unit_during_and_after_a_trip(hospital):
    hospital.admit("A1", "2024-03-01 08:00", until=None)
    hospital.move("A1", "Ward 4", "2024-03-01 08:00", "2024-03-01 20:00")
    hospital.move("A1", "MICU", "2024-03-01 20:00", "2024-03-09 08:00")
    hospital.move("A1", "Radiology", "2024-03-03 10:00", "2024-03-03 11:00")

    for at in ("2024-03-03 10:30", "2024-03-03 18:00"):
        patient = hospital.census(at).loc["A1"]
        assert (patient.unit, patient.unit_since, patient.in_icu) == ("MICU", T("2024-03-01 20:00"), True)


def test_a_patient_whose_last_bed_row_ended_long_ago_is_not_in_the_icu(hospital):
    hospital.admit("A1", "2024-03-01 08:00")
    hospital.move("A1", "MICU", "2024-03-01 08:00", "2024-03-02 06:00")

    assert hospital.cohort("pressure_ulcer")[1] == {"left the ICU before the index time": 1}
