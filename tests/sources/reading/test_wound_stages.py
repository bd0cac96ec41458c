import csv

import pytest

from wardrisk.sources.reading.words import Unreadable
from wardrisk.sources.reading.wound_stages import stage
from wardrisk.sources.wordings import UnreadWordings, Wording, Wordings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("STAGE2", "2"),
        ("3.0", "3"),
        ("Part. Thickness", "2"),
        ("Grade IV pressure sore", "4"),
        ("Pressure-induced deep tissue damage", "deep tissue"),
        ("Unable to stage; wound is covered with eschar", "unstageable"),
        ("Present, stage 1", "1"),
        ("NULL", "unstaged"),
        ("Resolved stage 3", "none"),
        ("n/a", "none"),
    ],
)
def test_a_plain_stage_is_read(text, expected):
    assert stage(text) == expected


@pytest.mark.parametrize(
    "text", ["stage 2/3", "no stage 2", "not healed", "healing stage 4", "stage 2?", "5", "2.5", ">2"]
)
def test_a_doubtful_stage_is_not_guessed(text):
    with pytest.raises(Unreadable):
        stage(text)


def test_each_stage_wording_that_once_went_wrong_is_read(test_data):
    cases = test_data.parent / "cases" / "stage-wordings.csv"
    if not cases.exists():
        pytest.skip("The test data has no folder of cases beside it.")
    rows = list(csv.DictReader(cases.read_text().splitlines()))
    assert [stage(row["text"]) for row in rows] == [row["expected"] for row in rows]


def test_the_site_is_asked_once_about_every_table_and_its_answers_come_first(cleaned):
    tables = {
        "wounds": "admission_id,time,stage\nA1,2024-03-02 07:00,Blister\nA1,2024-03-03 07:00,Blister\n",
        "labs": "admission_id,time,name,flag\nA1,2024-03-02 07:00,K,++\nA1,2024-03-03 07:00,K,C\n",
        "medications": "admission_id,time,name,route\nA1,2024-03-02 07:00,vancomycin,DHT\n",
        "locations": "admission_id,unit,start_time,end_time,icu\nA1,Bay 9,2024-03-01 08:00,,no\n",
    }
    with pytest.raises(UnreadWordings) as raised:
        cleaned(**tables)
    answers = [("stage", "blister", "2"), ("flag", "++", "high"), ("flag", "c", "normal")]
    answers += [("route", "dht", "enteral tube"), ("icu", "bay 9", "yes")]
    read = cleaned(options={"wordings": Wordings(Wording(*answer) for answer in answers)}, **tables)

    assert [question[:3] for question in raised.value.questions] == [("flag", "++", 1), ("stage", "Blister", 2)]
    assert read.column("SELECT stage FROM wounds") == ["2", "2"]
    assert read.column("SELECT flag FROM labs") == ["high", None]
    assert read.rows("SELECT route, icu FROM medications, locations") == [("enteral tube", True)]
