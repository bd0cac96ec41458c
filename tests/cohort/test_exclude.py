from dataclasses import replace

import pytest

from tests.hospital import opened, study_named
from wardrisk.cohort.cohort import check_records, select_cohort
from wardrisk.errors import InputError


def test_a_stay_is_excluded_as_it_stood_at_the_index_time(hospital):
    for stay, moved in {"there": "2024-03-02 08:00", "later": "2024-03-02 08:01"}.items():
        hospital.admit(stay, "2024-03-01 08:00")
        hospital.move(stay, "Ward 4", "2024-03-01 08:00")
        hospital.move(stay, "Labour Ward", moved)
    for stay, known in {"known": "2024-03-02 07:00", "charted late": "2024-03-02 09:00"}.items():
        hospital.admit(stay, "2024-03-01 08:00")
        hospital.event(stay, "Palliative", "2024-03-02 06:00", result_time=known)
    study = "cdiff study.exclude.maternity.unit=[labourward,Birth] study.exclude.comfort.event=palliative"

    cohort, removed = hospital.cohort(study)

    assert set(cohort.index) == {"later", "charted late"}
    assert removed == {"excluded by the study: maternity": 1, "excluded by the study: comfort": 1}
    assert hospital.census("2024-03-03 07:00", study).status["there"] == "Not covered: maternity"


def test_every_part_of_a_condition_must_hold(hospital):
    for stay, age, service in (("both", 90, "Surgery"), ("younger", 89, "Surgery"), ("unknown service", 95, None)):
        hospital.admit(stay, "2024-03-01 08:00", age=age, service=service)

    cohort, _ = hospital.cohort("cdiff study.exclude.old.age_at_least=90 study.exclude.old.service=surgery")

    assert set(cohort.index) == {"younger", "unknown service"}


def test_a_name_stays_text_and_one_that_matches_nothing_is_pointed_out(hospital, tmp_path):
    unit = "St Mary's {0} $at ?'); --"
    study = replace(study_named("cdiff"), exclude={"it's {x}": {"unit": [unit, "Matrenity"]}})
    for stay, place in {"A1": unit, "A2": "Maternity"}.items():
        hospital.admit(stay, "2024-03-01 08:00")
        hospital.move(stay, place, "2024-03-01 08:00")
        hospital.test(stay, "negative", "2024-03-03 08:00")

    with opened(hospital.tables, study, tmp_path) as (db, _):
        assert check_records(db, study) == ["No record has the unit 'Matrenity': check study.exclude.it's {x}."]
        assert select_cohort(db, study)[0].admission_id.tolist() == ["A2"]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("unit == 'MICU'", "needs a condition"),
        ({"ward": "MICU"}, "asks about 'ward'"),
        ({"unit": [7]}, "Put each entry in quotes"),
        ({"unit": []}, "not text"),
        ({"age_under": "40; --"}, "number of years"),
    ],
)
def test_a_condition_that_cannot_be_read_is_refused(condition, message):
    with pytest.raises(InputError, match=message):
        replace(study_named("cdiff"), exclude={"rule": condition})


def test_actions_are_a_sentence_or_a_list():
    assert study_named("cdiff study.actions=Isolate").actions == ["Isolate"]
    assert study_named("cdiff study.actions=[Isolate,Review]").actions == ["Isolate", "Review"]
