import random
from datetime import datetime, timedelta

import pytest

HEADER = "admission_id,patient_id,admit_time,discharge_time,age,service\n"
PRESENT = "now,P1,2024-03-01 08:00,,70,medicine\n"
START = datetime(2024, 3, 1)
OTHERS = "".join(  # so that the extract has an end, on 5 March 2024
    f"other {n},Q{n},{START + timedelta(hours=100 - 3 * n)},{START + timedelta(hours=102 - 3 * n)},50,surgery\n"
    for n in range(120)
)
STAYS = "SELECT admission_id, admit_time, discharge_time FROM admissions WHERE patient_id = 'P1' ORDER BY admit_time"
SET_ASIDE = "SELECT admission_id, time, discharge_time FROM record_problems WHERE set_aside_stay"


@pytest.mark.parametrize(
    "dates",
    [
        "2023-11-01 08:00,",
        "2023-11-01 08:00,2033-11-05 08:00",
        "2023-11-01 08:00,2024-11-05 08:00",
        "2013-11-01 08:00,2023-11-05 08:00",
        "2024-03-25 08:00,",
        "2025-03-25 08:00,2025-03-29 08:00",
    ],
)
def test_another_stay_with_faulty_dates_does_not_hide_the_present_one(cleaned, dates):
    read = cleaned(
        admissions=f"{HEADER}{OTHERS}{PRESENT}old,P1,{dates},70,medicine\n",
        microbiology="admission_id,time,test,result\nold,2023-11-03 08:00,pcr,positive\n",
    )

    assert read.rows(STAYS) == [("now", "2024-03-01 08:00:00", None)]
    assert read.rows("SELECT admission_id, patient_id FROM microbiology") == [(None, "P1")]
    assert read.rows("SELECT admission_id, patient_id, discharge_time < '2023-11-11' FROM record_problems") == [
        ("old", "P1", True)
    ]


@pytest.mark.parametrize("admitted", ["2014-03-01 08:00", "2034-03-01 08:00", ""])
def test_the_records_of_a_misdated_stay_show_that_its_patient_is_in_hospital(cleaned, admitted):
    read = cleaned(
        admissions=f"{HEADER}{OTHERS}now,P1,{admitted},,70,medicine\n",
        labs="admission_id,time,name,value\nnow,2024-03-01 09:00,K,4\nnow,2024-03-05 06:00,K,4\n",
        options={"live": True, "patients_since": START},
    )
    assert read.column(
        f"SELECT admission_id FROM ({SET_ASIDE}) WHERE '2024-03-05 07:00' BETWEEN time AND discharge_time"
    ) == ["now"]


def test_an_overlapping_emergency_encounter_joins_the_stay_with_its_records(cleaned):
    read = cleaned(
        admissions=f"{HEADER}{PRESENT}ed,P1,2024-02-29 01:00,2024-03-01 08:10,70,emergency\n",
        labs="admission_id,time,name,value\ned,2024-02-29 02:00,K,4\n",
        locations="admission_id,unit,start_time,end_time,icu\ned,ED,2024-02-29 01:00,2024-03-01 08:10,no\n"
        "now,MICU,2024-03-01 08:00,,yes\n",
    )

    assert read.rows(STAYS) == [("now", "2024-03-01 08:00:00", None)]
    assert read.column("SELECT admission_id FROM labs") == ["now"]
    assert read.rows("SELECT admission_id, unit, end_time FROM locations") == [
        ("now", "ED", "2024-03-01 08:00:00"),
        ("now", "MICU", None),
    ]
    assert not read.rows("FROM record_problems")


@pytest.mark.parametrize(
    ("rows", "stays", "marked"),
    [
        (PRESENT + PRESENT.replace("medicine", "surgery"), [("now", "2024-03-01 08:00:00", None)], True),
        (
            PRESENT + "dialysis,P1,2024-03-04 10:00,2024-03-04 14:00,70,renal\n",
            [("now", "2024-03-01 08:00:00", None)],
            False,
        ),
        (
            PRESENT + PRESENT.replace(",,", ",2024-03-09 10:00,"),
            [("now", "2024-03-01 08:00:00", "2024-03-09 10:00:00")],
            False,
        ),
        (
            PRESENT.replace(",,", ",2024-03-02 10:00,") + "now,P1,2024-03-02 10:00,,70,surgery\n",
            [("now", "2024-03-01 08:00:00", None)],
            False,
        ),
        (
            "old,P1,2024-02-20 08:00,2024-03-01,70,medicine\n" + PRESENT,
            [("old", "2024-02-20 08:00:00", "2024-03-01 08:00:00"), ("now", "2024-03-01 08:00:00", None)],
            False,
        ),
        (
            "old,P1,2024-01-20 08:00,2024-04-25 08:00,70,medicine\n" + PRESENT,
            [("now", "2024-03-01 08:00:00", None)],
            True,
        ),
    ],
    ids=["another service", "a visit within", "two exports", "a row a service", "back that day", "a mistyped month"],
)
def test_rows_of_one_stay_are_joined(cleaned, rows, stays, marked):
    read = cleaned(admissions=HEADER + rows)

    assert read.rows(STAYS) == stays
    assert read.column("SELECT patient_id FROM record_problems") == ["P1"] * marked


def beds(cleaned, *rows):
    read = cleaned(locations="admission_id,unit,start_time,end_time,icu\n" + "\n".join(rows))
    return read.rows("SELECT unit, (start_time::TEXT)[9:16], (end_time::TEXT)[9:16], icu FROM locations ORDER BY 2")


def test_a_finished_spell_inside_an_open_one_is_a_trip(cleaned):
    assert beds(cleaned, "A2,MICU,2024-03-02 14:00,,yes", "A2,Radiology,2024-03-04 10:00,2024-03-04 11:00,no") == [
        ("MICU", "02 14:00", "04 10:00", True),
        ("Radiology", "04 10:00", "04 11:00", False),
        ("MICU", "04 11:00", None, True),
    ]


def test_a_spell_that_was_never_closed_ends_when_the_patient_settles_elsewhere(cleaned):
    assert beds(cleaned, "A1,MICU,2024-03-01 08:00,,yes", "A1,5 West,2024-03-04 10:00,2024-03-15 09:00,no") == [
        ("MICU", "01 08:00", "04 10:00", True),
        ("5 West", "04 10:00", "15 09:00", False),
    ]


def test_a_spell_with_a_mistyped_year_is_cut_to_its_stay_and_an_empty_flag_follows_the_unit(cleaned):
    assert beds(
        cleaned,
        "A1,MICU,2023-03-01 08:00,2024-03-03 08:00,yes",
        "A1,5 West,2024-03-03 08:00,2024-03-05 08:00,no",
        "A1,MICU,2024-03-05 08:00,2025-03-15 10:30,",
    ) == [
        ("MICU", "01 08:00", "03 08:00", True),
        ("5 West", "03 08:00", "05 08:00", False),
        ("MICU", "05 08:00", "15 10:30", True),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_patient_is_in_one_stay_and_in_the_spell_that_began_last(cleaned, seed):
    rng = random.Random(seed)

    def at(hour):
        return START + timedelta(hours=hour, minutes=30)

    def periods(count):
        return [(start, start + rng.randint(1, 60)) for start in rng.sample(range(200), count)]

    encounters, spells = periods(12), periods(12)
    read = cleaned(
        admissions=f"{HEADER}long,P2,{at(0)},{at(300)},70,\n"
        + "".join(f"E{start},P1,{at(start)},{at(end)},70,\n" for start, end in encounters),
        locations="admission_id,unit,start_time,end_time,icu\n"
        + "".join(f"long,U{start},{at(start)},{at(end)},no\n" for start, end in spells),
    )

    stays, cleaned_spells = read.rows(STAYS), read.rows("SELECT unit, start_time, end_time FROM locations")
    for hour in range(260):
        latest = [f"U{start}" for start, end in sorted(spells) if start <= hour < end][-1:]
        assert [unit for unit, start, end in cleaned_spells if start <= str(at(hour)) < end] == latest
        in_stays = sum(start <= str(at(hour)) < end for _, start, end in stays)
        assert in_stays <= any(start <= hour < end for start, end in encounters)
    assert stays[-1][2] == str(at(max(end for _, end in encounters)))
