"""The true risks are judged against outcomes read from the tables, as a study would read them."""

import numpy as np
import pytest

from wardrisk.simulator import draws, infection, truth, wards
from wardrisk.simulator.course import Course, draw_course
from wardrisk.simulator.draws import DAY, HOUR
from wardrisk.simulator.stays import draw_stays

MOMENTS = [  # each has at most one row a stay, so that its rows are independent
    *(f"outcome = 'cdiff' AND hour = {hour}" for hour in (24, 72, 240)),
    "outcome = 'pressure_ulcer'",
    *(f"outcome = '{name}_7d' AND hour // 24 = {day}" for name in ("cdiff", "pressure_ulcer") for day in (1, 6)),
]


def calibration(hospital, rows):
    """Observed less expected cases, and its variance, in four bands of risk that each expect as many."""
    return np.array(
        hospital.db.sql(f"""
            SELECT sum(happened::INT - risk), sum(risk * (1 - risk))
            FROM (SELECT *, least(3, floor(4 * sum(risk) OVER (ORDER BY risk) / sum(risk) OVER ())) AS band
                  FROM judged WHERE {rows})
            GROUP BY band ORDER BY band""").fetchall()
    )


def assert_calibrated(bands):
    excess, variance = np.vstack([bands, bands.sum(axis=0)]).T
    assert np.abs(excess / np.sqrt(variance)).max() < 3.5


@pytest.mark.parametrize("rows", MOMENTS)
def test_true_risks_are_calibrated(demo, rows):
    assert_calibrated(calibration(demo, rows))


@pytest.mark.slow
def test_true_risks_are_calibrated_over_many_hospitals_with_outbreaks(records):
    hospitals = (records(seed=seed, outbreak_from="2024-10-01", outbreak_factor=4) for seed in range(1, 11))

    for bands in sum(np.array([calibration(hospital, rows) for rows in MOMENTS]) for hospital in hospitals):
        assert_calibrated(bands)


def assert_same_moments(hospital, given, expected):
    """A positive test ends a stay's risks when it is collected, so a stay with a pending test may lack some."""
    pending = "SELECT admission_id FROM microbiology WHERE result IS NULL"
    assert hospital.count(f"{given} EXCEPT ALL {expected}") == 0
    assert hospital.count(f"FROM ({expected} EXCEPT {given}) WHERE admission_id NOT IN ({pending})") == 0


def test_there_is_a_risk_for_every_day_at_risk_and_for_no_other(demo):
    expected = """
        SELECT admission_id, day FROM admissions LEFT JOIN positives USING (admission_id),
        range(admit_time + INTERVAL 1 DAY, least(discharge_time, time, '2026-01-01 00:01'), INTERVAL 1 DAY) days(day)"""
    given = "SELECT admission_id, time FROM true_risks WHERE outcome = 'cdiff'"

    assert_same_moments(demo, given, expected)
    assert demo.count("FROM judged WHERE outcome_time <= time OR risk <= 0 OR risk > 1") == 0


@pytest.mark.parametrize("start", ["2024-01-01", "2024-01-01 13:20"])
def test_there_is_a_risk_at_every_morning_round_before_a_positive_test(records, start):
    hospital = records(admissions=2000, days=60, start=start, until="2024-03-01")
    expected = """
        SELECT admission_id, round FROM admissions LEFT JOIN positives USING (admission_id),
        range(TIMESTAMP '2023-09-01 07:00', TIMESTAMP '2024-03-01', INTERVAL 1 DAY) rounds(round)
        WHERE round >= admit_time AND round < least(discharge_time, time, '2024-03-01')"""
    given = "SELECT admission_id, time FROM true_risks WHERE outcome = 'cdiff_7d'"

    assert_same_moments(hospital, given, expected)


def test_a_risk_adds_up_the_hazard_within_its_horizon():
    """A stay of ten days from noon, whose hazard is 0.01 on its first day, 0.02 on its second, and so on."""
    one = np.zeros(1, np.int32)
    admit = one + 12 * HOUR
    stays = draws.records(admit=admit, discharge=admit + 10 * DAY, icu_start=admit, icu_end=admit)
    days = wards.cut_into_days(stays, draws.records(stay=one, start=admit, unit=one, icu=one > 0))
    hazard = truth.Hazard(np.arange(1, 11) / 100, first_events=(one[:0], one[:0]))

    to_discharge, _, for_a_week, _ = truth.true_risks(Course(stays, days, [], [], np.zeros(10)), hazard, hazard, 0)

    assert to_discharge["risk"][0].as_py() == pytest.approx(1 - np.exp(-0.54))
    assert for_a_week["risk"][0].as_py() == pytest.approx(1 - np.exp(-(0.01 * 5 / 24 + 0.27 + 0.08 * 19 / 24)))
    assert for_a_week["risk"][-1].as_py() == pytest.approx(1 - np.exp(-0.10 * 5 / 24))


def test_ulcer_risks_are_given_a_day_into_the_first_icu_episode(demo):
    first = "SELECT admission_id, min(start_time) + INTERVAL 1 DAY FROM locations WHERE icu GROUP BY ALL"

    assert demo.count(f"SELECT admission_id, time FROM true_risks WHERE outcome = 'pressure_ulcer' EXCEPT {first}") == 0


def test_a_stays_own_infection_and_those_it_causes_do_not_raise_its_risk():
    rng = np.random.default_rng(0)
    stays, chronic = draw_stays(rng, 2000, 60 * DAY)
    days = wards.cut_into_days(stays, wards.draw_locations(rng, stays, len(stays), 60 * DAY)[0])
    contacts = infection._Contacts(draw_course(rng, stays, chronic, days), np.ones(len(days)), 60)
    source = days.stay == np.argmax((stays.discharge - stays.admit) * (stays.admit > 0) * (stays.admit < 20 * DAY))
    rate = source * 5 / DAY

    infections = infection._spread(rng, contacts, days.start, rate)

    assert len(infections.first_events[0]) > 10
    assert infections.daily[~source].sum() > 10
    assert infections.daily[source] == pytest.approx((rate * (days.end - days.start))[source])


def test_infections_cluster_in_time_within_a_unit(demo):
    soon, long_after = demo.row("""
        WITH cases AS (SELECT unit, time FROM positives JOIN locations USING (admission_id)
                       WHERE time >= start_time AND time < end_time)
        SELECT count(*) FILTER (gap BETWEEN 1 AND 7), count(*) FILTER (gap BETWEEN 31 AND 100) / 10
        FROM (SELECT date_diff('day', a.time, b.time) AS gap FROM cases a JOIN cases b USING (unit))""")

    assert soon > 1.3 * long_after


def test_an_outbreak_multiplies_the_rate_of_infection(records):
    cases = "FROM positives WHERE time > '2024-03-01'"
    usual, doubled = records(admissions=30_000), records(admissions=30_000, outbreak_from="2024-02-01")

    assert doubled.count(cases) / usual.count(cases) == pytest.approx(2, abs=0.3)
