"""A stay has a course: its record follows the patient from day to day."""

import pytest


@pytest.mark.parametrize(
    ("rows", "least"),
    [("labs WHERE name = 'Creatinine'", 0.65), ("vitals WHERE name = 'Heart rate'", 0.9), ("braden", 0.7)],
)
def test_most_days_of_a_stay_are_measured(demo, rows, least):
    measured = demo.count(f"SELECT DISTINCT admission_id, time::DATE FROM {rows}")
    days = demo.value("SELECT sum(date_diff('day', admit_time, discharge_time) + 1) FROM admissions")

    assert least < measured / days < 1.02


def test_a_result_resembles_the_same_patients_last_one(demo):
    correlation = demo.value("""
        SELECT corr(value, previous)
        FROM (SELECT value, lag(value) OVER (PARTITION BY admission_id ORDER BY time) AS previous
              FROM labs WHERE name = 'Hemoglobin')""")

    assert 0.7 < correlation < 0.95


@pytest.mark.parametrize(
    "illness",
    ["value AS illness FROM vitals WHERE name = 'Heart rate'", "-(mobility + activity) AS illness FROM braden"],
)
def test_survivors_get_better_and_those_who_die_get_worse(demo, illness):
    survivors, deaths = demo.column(f"""
        SELECT avg(change)
        FROM (SELECT admission_id IN (SELECT admission_id FROM events) AS died,
                  arg_max(illness, time) - arg_min(illness, time) AS change
              FROM (SELECT admission_id, time, {illness}) GROUP BY admission_id)
        GROUP BY died ORDER BY died""")

    assert survivors < 0 < deaths


def test_an_antibiotic_is_charted_daily_and_stops_before_a_long_stay_ends(demo):
    first_gap, days_given, days_left = demo.row("""
        SELECT median(date_diff('hour', doses[1], doses[2])), median(len(doses)),
            median(date_diff('day', doses[-1], discharge_time))
        FROM (SELECT admission_id, list(time ORDER BY time) AS doses FROM medications
              WHERE name LIKE 'ceftriaxone%' GROUP BY admission_id)
        JOIN admissions USING (admission_id) WHERE discharge_time > admit_time + INTERVAL 20 DAY""")

    assert first_gap == 24
    assert 4 <= days_given <= 7
    assert days_left > 10


def test_a_death_ends_the_patients_last_stay(demo):
    deaths, at_discharge, in_last_stay = demo.row("""
        SELECT count(*), count(*) FILTER (time = discharge_time), count(*) FILTER (admit_time = last_admitted)
        FROM (SELECT *, max(admit_time) OVER (PARTITION BY patient_id) AS last_admitted FROM admissions)
        JOIN events USING (admission_id) WHERE name = 'death'""")

    assert deaths == at_discharge == in_last_stay
    assert deaths / 75_000 == pytest.approx(0.02, abs=0.005)


def test_each_test_has_one_unit(demo):
    assert demo.column("SELECT DISTINCT units FROM labs WHERE name = 'Creatinine'") == ["mg/dL"]
    assert demo.column("SELECT DISTINCT units FROM vitals WHERE name = 'Temperature'") == ["°C"]
