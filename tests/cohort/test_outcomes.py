import pandas as pd
import pytest

from tests.hospital import study_named
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.errors import InputError

T = pd.Timestamp


def in_icu(hospital, stay, at="2024-03-01 08:00", **admission):
    hospital.admit(stay, at, **admission)
    hospital.move(stay, "MICU", at)


def test_the_settings_of_another_kind_of_outcome_decide_nothing(hospital):
    for stay in ("mrsa", "wound", "early wound"):
        in_icu(hospital, stay)
    hospital.test("mrsa", "positive", "2024-03-05 09:00", test="MRSA screen")
    hospital.wound("wound", "3", "2024-03-05 09:00")
    hospital.wound("early wound", "3", "2024-03-01 09:00")

    cohort, _ = hospital.cohort("pressure_ulcer study.outcome.by=microbiology study.outcome.organism=[mrsa]")

    assert cohort.outcome.to_dict() == {"mrsa": 1, "wound": 0, "early wound": 0}


def test_an_event_outcome_is_the_first_of_its_events_up_to_the_stays_last_moment(hospital):
    for stay in ("twice", "at the end", "afterwards", "early", "another", "zero"):
        in_icu(hospital, stay, until="2024-03-10 12:00")
    hospital.event("twice", "Sepsis", "2024-03-06 10:00")
    hospital.event("twice", "shock", "2024-03-04 10:00")
    hospital.event("at the end", "sepsis", "2024-03-10 12:00")
    hospital.event("afterwards", "sepsis", "2024-03-10 12:01")
    hospital.event("early", "sepsis", "2024-03-02 08:00")
    hospital.event("another", "fall", "2024-03-04 10:00")
    hospital.event("zero", "sepsis", "2024-03-04 10:00", value=0)

    cohort, removed = hospital.cohort("sepsis study.outcome.events=[SEPSIS,shock]")

    assert cohort.outcome_time["twice"] == T("2024-03-04 10:00")
    assert set(cohort.index[cohort.outcome == 1]) == {"twice", "at the end"}
    assert removed == {"sepsis or shock recorded by the index time": 1}


def test_a_horizon_counts_its_last_moment_and_goes_on_after_the_icu(hospital):
    for stay, time in {"in time": "2024-03-04 08:00", "too late": "2024-03-04 08:01"}.items():
        hospital.admit(stay, "2024-03-01 08:00")
        hospital.move(stay, "MICU", "2024-03-01 08:00")
        hospital.move(stay, "Ward 4", "2024-03-03 08:00")
        hospital.event(stay, "sepsis", time)

    cohort, _ = hospital.cohort("sepsis study.horizon=48h")

    assert cohort.outcome.to_dict() == {"in time": 1, "too late": 0}
    assert cohort.outcome_time["too late"] == T("2024-03-04 08:01")


def test_a_stay_whose_positive_test_is_misdated_is_not_taken_for_a_non_case(hospital):
    for stay, time in {"sound": "2024-03-05 09:00", "wrong year": "2014-03-05 09:00"}.items():
        hospital.admit(stay, "2024-03-01 08:00")
        hospital.test(stay, "positive", time)

    cohort, removed = hospital.cohort()

    assert cohort.outcome.to_dict() == {"sound": 1}
    assert removed == {"has a record in microbiology that is impossible or misdated (hindsight)": 1}


def test_the_last_test_of_a_specimen_decides_for_hospital_onset(hospital):
    specimens = {  # the PCR's result and its hour, then the toxin's
        "overruled": ("positive", 12, "negative", 15),
        "confirmed": ("negative", 12, "positive", 15),
        "together": ("positive", 12, "negative", 12),
        "second test failed": ("positive", 12, "cancelled", 15),
    }
    for stay, (first, first_hour, second, second_hour) in specimens.items():
        hospital.admit(stay, "2024-03-01 08:00")
        hospital.test(stay, first, "2024-03-06 09:00", f"2024-03-06 {first_hour}:00")
        hospital.test(stay, second, "2024-03-06 09:00", f"2024-03-06 {second_hour}:00", test="C. difficile toxin")
    hospital.admit("two specimens", "2024-03-01 08:00")
    hospital.test("two specimens", "positive", "2024-03-06 09:00", "2024-03-06 12:00", specimen_id="1")
    hospital.test("two specimens", "negative", "2024-03-06 09:00", "2024-03-06 15:00", specimen_id="2")
    hospital.admit("reflex", "2024-03-01 08:00")
    hospital.test("reflex", "positive", "2024-03-06 09:00", "2024-03-06 12:00", specimen_id="3")
    hospital.test("reflex", "negative", "2024-03-06 12:10", "2024-03-06 15:00", specimen_id="3")

    cohort, _ = hospital.cohort("cdiff_hospital_onset")

    assert set(cohort.index[cohort.outcome == 0]) == {"overruled", "reflex"}
    assert hospital.cohort("cdiff")[0].outcome.all()


def test_a_specimens_result_is_known_when_its_last_test_is(hospital):
    hospital.admit("A1", "2024-03-01 08:00")
    hospital.test("A1", "positive", "2024-03-03 18:00", "2024-03-03 22:00")
    hospital.test("A1", "positive", "2024-03-03 18:00", "2024-03-04 06:00", test="C. difficile toxin")

    _, removed = hospital.cohort("cdiff_hospital_onset")

    assert removed == {"positive test by the index time, reported after it (hindsight)": 1}


def test_a_positive_in_the_previous_eight_weeks_excludes_a_stay_from_hospital_onset(hospital):
    for stay, time in {"56 days": "2024-01-08 09:00", "57 days": "2024-01-07 09:00"}.items():
        hospital.admit(stay, "2024-03-01 08:00")
        hospital.test(None, "positive", time, patient=f"P{stay}")

    assert hospital.cohort("cdiff_hospital_onset")[1] == {"positive test in the previous 56 days": 1}
    assert hospital.census("2024-03-05 07:00", "cdiff_hospital_onset").status.to_dict() == {
        "56 days": "Already known: positive test in the previous 56 days",
        "57 days": "scored",
    }


def test_an_early_deep_tissue_injury_or_a_flag_of_w_is_present_on_admission(hospital):
    for stay in ("72 h", "73 h", "stage 2", "W", "U"):
        in_icu(hospital, stay, until="2024-03-10 12:00")
    hospital.wound("72 h", "deep tissue", "2024-03-04 08:00")
    hospital.wound("73 h", "deep tissue", "2024-03-04 09:00")
    hospital.wound("stage 2", "2", "2024-03-03 08:00")
    for flag in "WU":
        hospital.code(flag, "707.03", present_on_admission=flag)

    assert hospital.cohort("pressure_ulcer")[0].outcome.to_dict() == {"73 h": 1, "stage 2": 1, "U": 0}
    assert set(hospital.cohort("pressure_ulcer study.outcome.by=codes")[0].index) == {"73 h", "stage 2", "U"}
    assert len(hospital.cohort("pressure_ulcer_paper")[0]) == 5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cdiff study.outcome.by=notes", "Choose from: codes, events, microbiology, wounds"),
        ("cdiff study.outcome.by=events", r"needs study\.outcome\.events"),
        ("cdiff study.outcome.by=codes study.horizon=7d", "needs a dated outcome"),
        ("cdiff study.horizon=0h", "is zero"),
        ("cdiff_daily study.round=25:00", "24-hour clock"),
        ("cdiff_daily study.round=1020", "in quotes"),
        ("pressure_ulcer study.outcome.stages=[5]", "holds '5'"),
    ],
)
def test_settings_that_cannot_work_are_refused(words, message):
    with pytest.raises(InputError, match=message):
        study_named(words)


def test_only_the_settings_that_an_outcome_reads_define_it():
    def defined(words):
        return outcome_of(study_named(words)).defining_settings

    assert defined("cdiff") == defined("cdiff study.outcome.treatment=null study.outcome.stages=[2]")
    assert defined("cdiff") != defined("cdiff_hospital_onset")
    assert defined("cdiff") != defined("cdiff study.outcome.by=codes")
