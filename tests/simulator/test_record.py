"""The default hospital's record is coherent, steady and as large as the papers'."""

import pytest


def test_a_patient_is_in_one_stay_at_a_time_and_a_bed_holds_one_patient(demo):
    overlaps = "FROM {0} QUALIFY {2} <= lag(coalesce({3}, '2100-01-01')) OVER (PARTITION BY {1} ORDER BY {2})"

    assert demo.count(overlaps.format("admissions", "patient_id", "admit_time", "discharge_time")) == 0
    assert demo.count(overlaps.format("locations", "unit, bed", "start_time", "end_time")) == 0
    assert demo.value("SELECT count(*) - count(DISTINCT patient_id) FROM admissions") > 10_000


def test_locations_cover_each_stay_without_a_gap(demo):
    spells, joined, whole = demo.row("""
        SELECT count(*), count(*) FILTER (start_time = arrives), count(*) FILTER (end_time IS NOT DISTINCT FROM leaves)
        FROM (SELECT *, lag(end_time, 1, admit_time) OVER stay AS arrives,
                     lead(start_time, 1, discharge_time) OVER stay AS leaves
              FROM locations JOIN admissions USING (admission_id)
              WINDOW stay AS (PARTITION BY admission_id ORDER BY start_time))""")

    assert spells == joined == whole > 90_000


@pytest.mark.parametrize("table", ["labs", "vitals", "medications", "procedures", "braden", "wounds", "microbiology"])
def test_care_is_charted_during_its_stay(demo, table):
    outside = f"FROM {table} JOIN admissions USING (admission_id) WHERE time < admit_time OR time > discharge_time"

    assert demo.count(outside) == 0


@pytest.mark.parametrize("table", ["labs", "vitals"])
def test_flags_agree_with_values_and_ranges(demo, table):
    side = "CASE WHEN value < ref_low THEN 'low' WHEN value > ref_high THEN 'high' END"

    assert demo.count(f"FROM {table} WHERE if(flag = 'critical', {side} IS NULL, flag IS DISTINCT FROM {side})") == 0
    assert demo.count(f"FROM {table} WHERE value < 0 OR result_time < time") == 0


def test_the_hospital_opens_full_and_stays_as_full(demo):
    census = demo.column("""
        SELECT count(*) FROM admissions, range(DATE '2024-01-01', DATE '2026-01-02', INTERVAL 1 MONTH) months(day)
        WHERE admit_time <= day AND day < coalesce(discharge_time, '2100-01-01') GROUP BY day""")

    assert len(census) == 25
    assert census == pytest.approx([570] * 25, rel=0.15)


def test_the_case_mix_does_not_drift(demo):
    ages = demo.column("""SELECT avg(age) FROM admissions WHERE admit_time >= '2024-01-01'
                          GROUP BY date_trunc('quarter', admit_time)""")

    assert max(ages) - min(ages) < 1.5


@pytest.mark.parametrize(
    ("rows", "size", "rate"),
    [
        ("outcome = 'cdiff' AND hour = 24", 70_000, 0.0105),
        ("outcome = 'pressure_ulcer'", 7_700, 0.08),
    ],
)
def test_the_cohorts_are_about_the_papers(demo, records, rows, size, rate):
    cohort = f"SELECT count(*), count(*) FILTER (happened) FROM judged WHERE age >= 18 AND {rows}"
    stays, cases = demo.row(cohort)
    small_stays, small_cases = map(
        sum, zip(*(records(admissions=3000, seed=s).row(cohort) for s in range(6)), strict=True)
    )

    assert stays * 731 / (731 - 95) == pytest.approx(size, rel=0.05)
    assert cases / stays == pytest.approx(rate, rel=0.15)
    assert small_stays / 18_000 == pytest.approx(stays / 75_000, rel=0.1)
    assert small_cases / small_stays == pytest.approx(rate, rel=0.25)


def test_the_first_day_and_the_last_visit_hold_over_ten_thousand_variables(demo):
    variables, common = demo.row("""
        WITH stays AS (SELECT *, admit_time + INTERVAL 1 DAY AS index_time,
                              lag(admission_id) OVER (PARTITION BY patient_id ORDER BY admit_time) AS previous
                       FROM admissions),
        seen(admission_id, variable) AS (
            SELECT admission_id, name FROM medications JOIN stays USING (admission_id) WHERE time <= index_time
            UNION SELECT admission_id, code FROM procedures JOIN stays USING (admission_id) WHERE time <= index_time
            UNION SELECT admission_id, name || flag FROM labs JOIN stays USING (admission_id)
                  WHERE result_time <= index_time AND flag IS NOT NULL
            UNION SELECT s.admission_id, 'last ' || name FROM medications m JOIN stays s ON previous = m.admission_id
            UNION SELECT s.admission_id, 'last ' || code[:3] FROM diagnoses d JOIN stays s ON previous = d.admission_id
            UNION SELECT admission_id, city FROM stays)
        SELECT count(*), count(*) FILTER (n >= 750) FROM (SELECT count(*) AS n FROM seen GROUP BY variable)""")

    assert variables > 10_000
    assert 700 < common < 1_300


AWKWARD = {
    "children": "FROM admissions WHERE age < 18",
    "short stays": "FROM admissions WHERE discharge_time < admit_time + INTERVAL 1 DAY",
    "early positives": "FROM positives JOIN admissions USING (admission_id) WHERE time < admit_time + INTERVAL 1 DAY",
    "recurrences": """FROM positives JOIN admissions USING (admission_id)
                      QUALIFY count() OVER (PARTITION BY patient_id) > 1""",
    "cancelled tests": "FROM microbiology WHERE result = 'Cancelled'",
    "screens alone": "FROM microbiology ANTI JOIN positives USING (admission_id) WHERE test LIKE '%GDH%'",
    "treated on suspicion": """FROM medications ANTI JOIN positives USING (admission_id)
                               WHERE name LIKE 'vancomycin%' AND route = 'PO'""",
    "ulcers on admission": "FROM diagnoses WHERE code LIKE '707.0%' AND present_on_admission",
    "stage 1 only": "FROM wounds ANTI JOIN injuries USING (admission_id)",
    "coded but not charted": "FROM diagnoses ANTI JOIN wounds USING (admission_id) WHERE code LIKE '707.0%'",
    "charted but not coded": """FROM injuries ANTI JOIN (FROM diagnoses WHERE code LIKE '707.0%') USING (admission_id)
                                WHERE time < '2025-06-01'""",
    "no Braden yet": """FROM true_risks r ANTI JOIN braden b ON r.admission_id = b.admission_id AND b.time <= r.time
                        WHERE outcome = 'pressure_ulcer'""",
    "dialysis and tubes": "FROM procedures WHERE code IN ('39.95', '96.07', '96.6') AND time IS NOT NULL",
}


@pytest.mark.parametrize("case", AWKWARD)
def test_the_cases_that_a_study_must_handle_occur(demo, case):
    assert demo.count(AWKWARD[case]) >= 20
