"""For the ward list, one patient's bad record names that patient and stops nothing."""

import pytest

from wardrisk.errors import InputError, Refused

LABS = 'admission_id,time,name,value,flag\n{}\nA1,2024-03-03 08:00,K,4,\nA1,2024-03-04 08:00,cannula 2",4,\n'
LIVE = {"live": True}


@pytest.mark.parametrize(
    "row",
    [
        "A2,2024-03-03 08:00,K,4,see Dr Zed",
        "A2,Dr Zed,K,4,",
        'A2,2024-03-03 08:00,K,"1,250",',
        "A2,03/04/2024 08:00,K,4,",
        "A2,2024-03-03T08:00:00Z,K,4,",
        "A2,2024-03-03 08:00,K, whole blood,4,H",
        'A2,2024-03-03 08:00,"K,4,',
        "A2,2024-03-03 08:00",
        "\n".join(f"A2,2025-03-03 08:{minute:02},K,4," for minute in range(30)),
    ],
    ids=["flag", "time", "number", "day or month", "UTC", "long row", "stray quote", "short row", "mistyped years"],
)
def test_a_record_that_stops_training_only_marks_its_patient(cleaned, row):
    with pytest.raises(InputError) as raised:
        cleaned(labs=LABS.format(row))
    read = cleaned(labs=LABS.format(row), options=LIVE)

    assert read.rows("SELECT DISTINCT admission_id, patient_id, table_name FROM record_problems") == [
        ("A2", "P2", "labs")
    ]
    assert read.column("SELECT count(*) FROM labs WHERE admission_id = 'A1'") == [2]
    assert "Zed" not in str(raised.value) + str(read.rows("FROM record_problems"))


def test_an_unread_stage_is_no_injury_and_marks_its_patient(cleaned):
    read = cleaned(wounds="admission_id,time,stage\nA2,2024-03-03 08:00,boggy\n", options=LIVE)

    assert not read.rows("FROM wounds")
    assert read.rows("SELECT DISTINCT admission_id, time FROM record_problems") == [("A2", "2024-03-03 08:00:00")]


@pytest.mark.parametrize("ending", ["A1,2024-03-0", "".join(f"B{n},2024-03-03 08:00,K,4,\n" for n in range(20))])
def test_a_table_that_is_broken_as_a_whole_is_a_refusal(cleaned, ending):
    with pytest.raises(Refused, match="cannot be trusted"):
        cleaned(labs=LABS.format("") + ending, options=LIVE)


def test_many_patients_on_another_clock_still_need_the_zone(cleaned):
    stays = "".join(f"A{n},P{n},2024-03-01 08:00{'Z' * (n % 2)},,70\n" for n in range(30))
    with pytest.raises(InputError, match=r"source\.timezone"):
        cleaned(admissions="admission_id,patient_id,admit_time,discharge_time,age\n" + stays, options=LIVE)


def test_bytes_that_are_no_text_mark_their_patient_unless_the_encoding_is_wrong(cleaned):
    read = cleaned(labs=LABS.format("A2,2024-03-03 08:00,µ-globulin,4,").encode("cp1252"), options=LIVE)
    assert read.column("SELECT DISTINCT admission_id FROM record_problems") == ["A2"]

    many = LABS.format("\n".join(f"A{n},2024-03-03 08:00,µ-globulin,4," for n in range(20)))
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(InputError, match=r"source\.encoding"):
            cleaned(labs=many.encode(encoding), options=LIVE)
