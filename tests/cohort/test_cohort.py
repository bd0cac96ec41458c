import pandas as pd
import pytest

from wardrisk.errors import InputError

T = pd.Timestamp


def test_children_short_stays_and_open_stays_are_counted_out(hospital):
    hospital.admit("adult", "2024-03-01 08:00", age=18)
    hospital.admit("a day exactly", "2024-03-01 08:00", until="2024-03-02 08:00")
    hospital.admit("child", "2024-03-01 08:00", age=17.9)
    hospital.admit("short", "2024-03-01 08:00", until="2024-03-02 07:59")
    hospital.admit("in bed", "2024-03-01 08:00", until=None)

    cohort, removed = hospital.cohort()

    assert set(cohort.index) == {"adult", "a day exactly"}
    assert list(removed.values()) == [1, 1, 1]
    assert cohort.index_time["adult"] == T("2024-03-02 08:00")


def test_a_case_is_dated_by_the_collection_of_its_first_positive(hospital):
    hospital.admit("A1", "2024-03-01 08:00")
    hospital.test("A1", "not detected", "2024-03-03 09:00")
    hospital.test("A1", "Detected", "2024-03-05 09:00", result_time="2024-03-06 11:00")
    hospital.test("A1", "POSITIVE", "2024-03-09 09:00")

    cohort, _ = hospital.cohort()

    assert (cohort.outcome["A1"], cohort.outcome_time["A1"]) == (1, T("2024-03-05 09:00"))


def test_a_screen_alone_or_a_cancelled_test_is_no_case(hospital):
    hospital.admit("A1", "2024-03-01 08:00")
    hospital.test("A1", "positive", "2024-03-05 09:00", test="C. difficile GDH antigen")
    hospital.test("A1", "cancelled", "2024-03-06 09:00")

    assert hospital.cohort()[0].outcome["A1"] == 0


def test_a_result_that_cannot_be_read_stops_the_run_and_is_not_quoted(hospital):
    hospital.admit("A1", "2024-03-01 08:00")
    hospital.test("A1", "see note 20240305123", "2024-03-05 09:00")

    with pytest.raises(InputError, match=r"will not guess at \(1 of kind .result.\)\.$"):
        hospital.cohort()


def test_early_positives_are_excluded_and_those_reported_late_are_counted_as_hindsight(hospital):
    for stay in ("known", "late", "emergency room"):
        hospital.admit(stay, "2024-03-01 08:00")
    hospital.test("known", "positive", "2024-03-01 10:00", result_time="2024-03-01 18:00")
    hospital.test("late", "positive", "2024-03-02 07:00", result_time="2024-03-02 15:00")
    hospital.test(None, "positive", "2024-03-01 03:00", patient="Pemergency room")

    cohort, removed = hospital.cohort()

    assert cohort.empty
    assert removed == {
        "positive test by the index time": 2,
        "positive test by the index time, reported after it (hindsight)": 1,
    }


def test_hospital_onset_begins_with_calendar_day_four(hospital):
    for stay, collected in {"day 3": "2024-03-03 23:30", "day 4": "2024-03-04"}.items():
        hospital.admit(stay, "2024-03-01 23:00")
        hospital.test(stay, "positive", collected)

    cohort, _ = hospital.cohort("cdiff_hospital_onset")

    assert cohort.outcome.to_dict() == {"day 4": 1}
    assert cohort.index_time["day 4"] == T("2024-03-04 00:00")


def test_the_prediction_can_move_to_72_hours(hospital):
    hospital.admit("A1", "2024-03-01 08:00")

    assert hospital.cohort("cdiff study.predict_at=72h")[0].index_time["A1"] == T("2024-03-04 08:00")


def test_stays_before_the_start_are_history_only(hospital):
    hospital.admit("earlier", "2024-02-01 08:00", until="2024-02-05 08:00", patient="P")
    hospital.admit("later", "2024-03-01 08:00", patient="P")

    assert list(hospital.cohort("cdiff study.start=2024-03-01")[0].index) == ["later"]


def test_clinicians_suspect_those_on_enteral_treatment_or_recently_positive(hospital):
    for stay in ("oral", "vein", "fidaxomicin", "later", "recent", "old"):
        hospital.admit(stay, "2024-03-01 08:00")
    hospital.give("oral", "Vancomycin", "2024-03-01 12:00", route="PO")
    hospital.give("vein", "Vancomycin", "2024-03-01 12:00", route="IV")
    hospital.give("fidaxomicin", "Dificid 200 mg", "2024-03-01 12:00")
    hospital.give("later", "Vancomycin", "2024-03-03 12:00", route="PO")
    hospital.test(None, "positive", "2024-01-20 09:00", patient="Precent")
    hospital.test(None, "positive", "2023-12-20 09:00", patient="Pold")

    cohort, _ = hospital.cohort()

    assert set(cohort.index[cohort.suspected]) == {"oral", "fidaxomicin", "recent"}


def in_icu(hospital, stay, at="2024-03-02 10:00", until="2024-03-10 10:00", **admission):
    hospital.admit(stay, **{"at": "2024-03-01 08:00"} | admission)
    hospital.move(stay, "MICU", at, until)


def test_a_move_between_icus_continues_the_episode_and_a_spell_on_the_ward_ends_it(hospital):
    in_icu(hospital, "moved", until="2024-03-02 20:00")
    hospital.move("moved", "SICU", "2024-03-02 20:01", "2024-03-05 10:00")
    in_icu(hospital, "returned", until="2024-03-02 20:00")
    hospital.move("returned", "Ward 4", "2024-03-02 20:00", "2024-03-03 06:00")
    hospital.move("returned", "MICU", "2024-03-03 06:00", "2024-03-09 10:00")

    cohort, removed = hospital.cohort("pressure_ulcer")

    assert cohort[["index_time", "unit"]].to_dict("index") == {
        "moved": {"index_time": T("2024-03-03 10:00"), "unit": "SICU"}
    }
    assert removed == {"left the ICU before the index time": 1}


def test_an_ulcer_is_a_later_charted_injury_past_stage_one(hospital):
    for stay, stage in {"two": "2", "deep": "deep tissue", "one": "1"}.items():
        in_icu(hospital, stay)
        hospital.wound(stay, stage, "2024-03-06 10:00")
    in_icu(hospital, "coded")
    hospital.code("coded", "L89.152", "icd10")

    cohort, _ = hospital.cohort("pressure_ulcer")

    assert cohort.outcome.to_dict() == {"coded": 0, "deep": 1, "one": 0, "two": 1}
    assert list(cohort.index[cohort.coded_only]) == ["coded"]
    assert hospital.cohort("pressure_ulcer study.outcome.by=codes")[0].outcome.to_dict() == {
        "coded": 1,
        "deep": 0,
        "one": 0,
        "two": 0,
    }


def test_an_ulcer_present_on_admission_excludes_the_stay_and_a_missing_flag_does_not(hospital):
    for stay in ("charted", "flagged", "principal", "admitting", "unknown"):
        in_icu(hospital, stay)
    hospital.wound("charted", "1", "2024-03-03 09:00")
    hospital.code("flagged", "707.03", present_on_admission="Y")
    hospital.code("principal", "707.03", rank=1)
    hospital.code("admitting", "707.03", rank=0)
    hospital.code("unknown", "707.03")

    assert hospital.cohort("pressure_ulcer_paper")[0].outcome.to_dict() == {"unknown": 1}


def test_the_paper_takes_each_patients_first_icu_stay_if_it_lasts_36_hours(hospital):
    in_icu(hospital, "first, short", until="2024-03-03 21:59", patient="P")
    hospital.admit("second", "2024-04-01 08:00", until="2024-04-20 08:00", patient="P")
    hospital.move("second", "MICU", "2024-04-01 08:00", "2024-04-10 08:00")
    in_icu(hospital, "long enough", until="2024-03-03 22:00")
    hospital.code("long enough", "707.12")

    assert hospital.cohort("pressure_ulcer_paper")[0].outcome.to_dict() == {"long enough": 0}


def test_diagnoses_in_a_system_for_which_the_outcome_has_no_codes_stop_the_run(hospital):
    hospital.admit("A1", "2024-03-01 08:00")
    hospital.code("A1", "399912005", "snomed")

    with pytest.raises(InputError, match=r"study\.outcome\.codes\.snomed"):
        hospital.cohort("pressure_ulcer_discharges")


def test_an_admission_with_a_date_alone_gets_no_early_index_time(hospital):
    hospital.admit("A1", "2024-03-01", until="2024-03-09")
    hospital.admit("A2", "2024-03-01", until="2024-03-09")
    hospital.test("A2", "positive", "2024-03-02 03:00")

    assert hospital.cohort()[0].index_time.to_dict() == {"A1": T("2024-03-02 23:59:59")}


def test_a_placeholder_discharge_date_is_an_open_stay(hospital):
    hospital.admit("A1", "2024-03-01 08:00", until="2099-12-31 00:00")

    assert hospital.cohort("cdiff_daily")[1] == {"still in hospital": 1}
