import pytest

from wardrisk.errors import InputError
from wardrisk.settings.source import Delays


def test_each_impossible_admission_is_counted_under_its_rule(cleaned):
    read = cleaned(
        admissions="""admission_id,patient_id,admit_time,discharge_time,age
            sound,P1,2024-03-01 08:00,2024-03-10,70
            sound,P1,2024-03-01 08:00,2024-03-10,70
            inside,P1,2024-03-05 08:00,2024-03-06 08:00,70
            same day,P1,2024-03-10 20:00,,70
            backwards,P2,2024-03-05 08:00,2024-03-04 08:00,70
            twice,P3,2024-03-05 08:00,,70
            twice,P5,2024-03-06 08:00,,70
            old,P4,2024-03-05 08:00,,121
            nobody,,2024-03-05 08:00,,70""",
        diagnoses="admission_id,code,system\nold,A047,icd10\nunknown,A047,icd10\n",
    )

    assert read.column("SELECT admission_id FROM admissions") == ["same day", "sound"]
    assert read.provenance.tables["admissions"].set_aside == {
        "age under 0 or over 120": 1,
        "joined to an overlapping or repeated encounter of the patient": 1,
        "one admission number for different patients or separate stays": 2,
        "discharged before admission": 1,
        "exact duplicate": 1,
        "no admission or patient number": 1,
    }
    assert read.provenance.tables["diagnoses"].set_aside == {"its stay was set aside": 1, "belongs to no known stay": 1}


def test_age_is_in_completed_years_at_admission(cleaned):
    read = cleaned(
        admissions="""admission_id,patient_id,admit_time,discharge_time,birth_date,sex
            A1,P1,2024-03-01 08:00,,2006-03-01,F
            A2,P2,2024-03-01 08:00,,2006-03-02,Unknown"""
    )
    assert read.rows("SELECT age, sex FROM admissions") == [(18, "female"), (17, None)]


def test_a_result_is_known_when_reported_or_after_the_delay(cleaned):
    read = cleaned(
        labs="""admission_id,time,name,value,result_time
            A1,2024-03-02 07:00,reported,1,2024-03-02 07:30
            A1,2024-03-02 07:00,no reporting time,1,
            A1,2024-03-02 07:00,reported on a date,1,2024-03-02
            A1,2024-03-02 07:00,reported too early,1,2024-03-01 07:00
            A1,2024-03-02 07:00,pending,,
            A1,2024-03-02,taken on a date,1,""",
        settings={"delays": Delays(labs="3h")},
    )
    assert dict(read.rows("SELECT name, known_at FROM labs")) == {
        "reported": "2024-03-02 07:30:00",
        "no reporting time": "2024-03-02 10:00:00",
        "reported on a date": "2024-03-02 23:59:59",
        "reported too early": "2024-03-02 10:00:00",
        "pending": None,
        "taken on a date": "2024-03-03 02:59:59",
    }


def test_billing_codes_are_known_a_week_after_discharge(cleaned):
    read = cleaned(
        diagnoses="admission_id,code,system,present_on_admission\nA1,A047,icd10,Y\nA2,A047,icd10,U\n",
        procedures="admission_id,code,system,time\nA1,9604,icd9,\nA1,9671,icd9,2024-03-02 07:00\n",
    )
    assert read.rows("SELECT present_on_admission, known_at FROM diagnoses") == [
        (True, "2024-03-22 10:30:00"),
        (None, None),
    ]
    assert read.column("SELECT known_at FROM procedures ORDER BY 1") == ["2024-03-02 07:00:00", "2024-03-22 10:30:00"]


def test_a_test_without_an_admission_goes_to_the_stay_it_falls_in(cleaned):
    read = cleaned(
        admissions="""admission_id,patient_id,admit_time,discharge_time,age
            A1,P1,2024-03-01 08:00,2024-03-05 08:00,70
            A2,P1,2024-03-05 20:00,2024-03-09 08:00,70""",
        microbiology="""admission_id,patient_id,time,test,result
            ,P1,2024-02-29 07:59,clinic,positive
            ,P1,2024-02-29 08:00,emergency,positive
            ,P1,2024-03-05 07:00,last morning,positive
            E9,P1,2024-03-05 18:00,back again,
            A1,,2024-04-01 08:00,follow-up,positive
            ,P9,2024-03-02 08:00,stranger,positive""",
    )
    assert sorted(read.rows("SELECT test, admission_id, patient_id, known_at FROM microbiology")) == [
        ("back again", "A2", "P1", None),
        ("clinic", None, "P1", "2024-03-01 07:59:00"),
        ("emergency", "A1", "P1", "2024-03-01 08:00:00"),
        ("follow-up", None, "P1", "2024-04-02 08:00:00"),
        ("last morning", "A1", "P1", "2024-03-06 07:00:00"),
    ]


def test_a_flag_comes_from_the_chart_then_the_range_then_adult_norms(cleaned):
    cases = {
        "Pulse,120,,,": "high",
        "Pulse,120,N,,": None,
        "Pulse,120,,50,130": None,
        "Pulse,80,LL,,": "critical",
        "Pulse,80,abnormal,90,": "low",
        "Pulse,80,A,,": "abnormal",
        "Temp,37,,,": None,
        "Temp,98.6,,,": None,
        "Temperature (F),101.3,,,": "high",
        "Pulse pressure,40,,,": None,
    }
    rows = "".join(f"A1,2024-03-02 07:{minute:02},{case}\n" for minute, case in enumerate(cases))
    read = cleaned(vitals="admission_id,time,name,value,flag,ref_low,ref_high\n" + rows)

    assert read.column("SELECT flag FROM vitals") == list(cases.values())


def test_a_value_in_words_is_counted(cleaned):
    read = cleaned(labs="admission_id,time,name,value\nA1,2024-03-02 07:00,K,haemolysed\nA1,2024-03-02 08:00,K,NA\n")
    assert read.provenance.tables["labs"].corrected == {"the value is not a number: only its flag counts": 1}


def test_a_braden_score_outside_its_scale_voids_the_assessment(cleaned):
    read = cleaned(
        braden="""admission_id,time,sensory,moisture,activity,mobility,nutrition,friction
            A1,2024-03-02 07:00,4,4,4,4,4,3
            A1,2024-03-03 07:00,4,4,4,4,4,4
            A1,2024-03-04 07:00,0,4,4,4,4,3
            A1,2024-03-05 07:00,2.5,4,4,4,4,3
            A1,2024-03-06 07:00,2,,4,4,4,3"""
    )
    assert read.rows("SELECT sensory, moisture FROM braden") == [(4, 4), (2, None)]


def test_a_location_without_an_end_lasts_until_the_next(cleaned):
    read = cleaned(
        locations="""admission_id,unit,start_time,end_time,icu
            A1,MICU,2024-03-01 08:00,,Y
            A1,5 West,2024-03-04 08:00,,no
            A1,PACU,2024-03-03 08:00,2024-03-02 08:00,0
            A2,MICU,2024-03-02 14:00,,1"""
    )
    assert read.rows("SELECT unit, end_time, icu FROM locations ORDER BY admission_id, start_time") == [
        ("MICU", "2024-03-04 08:00:00", True),
        ("5 West", "2024-03-15 10:30:00", False),
        ("MICU", None, True),
    ]


def labs(**rows_of):
    rows = (f"{ids.replace('_', ',')},2024-03-02 07:00,K,{n}\n" for ids, count in rows_of.items() for n in range(count))
    return "admission_id,patient_id,time,name,value\n" + "".join(rows)


def test_a_table_that_loses_too_much_stops_the_run(cleaned):
    with pytest.raises(
        InputError, match=r"(?s)labs would lose 20 of its 100 rows.*20 belongs to no known stay.*max_loss"
    ):
        cleaned(labs=labs(A1_=80, A9_=20))

    assert cleaned(labs=labs(A1_=80, A9_=20), settings={"max_loss": 0.2}).provenance.tables["labs"].kept == 80


def test_outpatients_are_no_loss_unless_there_is_nobody_else(cleaned):
    assert cleaned(labs=labs(A1_=5, _P9=95)).provenance.tables["labs"].set_aside == {
        "the patient was not in hospital": 95
    }
    with pytest.raises(InputError, match="None of the 95 rows of labs"):
        cleaned(labs=labs(_P9=95))


def test_a_specimen_dated_on_the_day_of_discharge_belongs_to_the_stay(cleaned):
    read = cleaned(microbiology="patient_id,time,test,result\nP1,2024-03-15,pcr,positive\nP1,2024-03-16,pcr,positive\n")
    assert read.column("SELECT admission_id FROM microbiology") == ["A1", None]


def test_a_discharge_at_the_end_of_time_is_an_open_stay(cleaned):
    read = cleaned(admissions="admission_id,patient_id,admit_time,discharge_time,age\nA1,P1,2024-03-01,9999-12-31,70\n")
    assert read.column("SELECT discharge_time FROM admissions") == [None]


def test_a_bound_raises_only_the_flag_that_it_proves(cleaned):
    cases = {
        "<0.10,,0.04": (0.1, "<", None),
        ">60,90,": (60, ">", None),
        "<3.5,3.5,5": (3.5, "<", "low"),
        "<=3.5,3.5,5": (3.5, "<", None),
        "> 5,3.5,5": (5, ">", "high"),
        "Greater than 1.035,1,1.03": (1.035, ">", "high"),
        "0.10,,0.04": (0.1, None, "high"),
    }
    rows = "".join(f"A1,2024-03-02 07:{minute:02},test,{case}\n" for minute, case in enumerate(cases))
    read = cleaned(labs="admission_id,time,name,value,ref_low,ref_high\n" + rows)

    assert read.rows("SELECT value, censored, flag FROM labs") == list(cases.values())


def test_each_unit_has_one_spelling_wherever_it_is_written(cleaned):
    cases = {
        "glucose,90,MG/DL": (90, "mg/dL"),
        "glucose,90 mg/dl,": (90, "mg/dL"),
        "glucose,5mmol/L,mg/dL": (5, "mmol/L"),
        "glucose,3 L,": (3, None),
        "glucose,3 haemolysed,N/A": (3, None),
        "wbc,7,10³/µL": (7, "10^9/L"),
        "temp,98.6,": (98.6, "°F"),
        "temp,37,": (37, "°C"),
        "temp,37.5°C,": (37.5, "°C"),
    }
    rows = "".join(f"A1,2024-03-02 07:{minute:02},{case}\n" for minute, case in enumerate(cases))
    read = cleaned(vitals="admission_id,time,name,value,units\n" + rows)

    assert read.rows("SELECT value, units FROM vitals") == list(cases.values())


def test_an_event_is_known_after_its_delay_and_a_dated_death_ends_its_stay(cleaned):
    read = cleaned(
        events="admission_id,time,name,value\nA1,2024-03-02 07:00,SOFA,4\nA1,2024-03-15,Death,\n",
        settings={"delays": Delays(events="1h")},
    )
    assert read.rows("SELECT name, time, value, known_at FROM events") == [
        ("sofa", "2024-03-02 07:00:00", 4, "2024-03-02 08:00:00"),
        ("death", "2024-03-15 10:30:00", None, "2024-03-16 00:59:59"),
    ]


def test_a_specimen_keeps_its_number_and_the_flag_w_is_kept_apart(cleaned):
    read = cleaned(
        microbiology="admission_id,time,test,result,specimen_id\nA1,2024-03-02 07:00,pcr,positive, 0071\n",
        diagnoses="admission_id,code,system,present_on_admission\nA1,L89150,icd10,W\nA1,L89151,icd10,U\n",
    )
    assert read.column("SELECT specimen_id FROM microbiology") == ["0071"]
    assert read.rows("SELECT present_on_admission, undetermined_on_admission FROM diagnoses") == [
        (None, True),
        (None, False),
    ]


def test_an_events_value_is_a_number_or_yes_or_no(cleaned):
    events = "admission_id,time,name,value\nA1,2024-03-02 07:00,sepsis,No\nA1,2024-03-03 07:00,sepsis,TRUE\n"
    assert cleaned(events=events).column("SELECT value FROM events") == [0, 1]
    with pytest.raises(InputError, match="row 2, column value"):
        cleaned(events=events.replace("No", "not confirmed"))
