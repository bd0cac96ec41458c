import pandas as pd
import pytest

INDEX = "2024-03-02 08:00"


def test_a_result_reported_after_the_index_time_is_not_a_feature(hospital):
    hospital.admit("A1", at="2024-03-01 08:00")
    hospital.lab("A1", "wbc", flag="high", time="2024-03-02 07:00", result_time="2024-03-02 09:00")
    hospital.lab("A1", "sodium", flag="low", time="2024-03-02 07:00", result_time="2024-03-02 08:00")
    hospital.lab("A1", "albumin", flag="low", time="2024-03-02 06:01")
    hospital.lab("A1", "lactate", flag="high", time="2024-03-02 06:00")

    assert {name for name in hospital.features("A1", INDEX) if name.startswith("lab:")} == {
        "lab:sodium:low",
        "lab:lactate:high",
    }


def test_a_date_without_a_time_is_known_at_the_end_of_that_day(hospital):
    hospital.admit("A1", at="2024-03-01 08:00")
    hospital.give("A1", "ceftriaxone", "2024-03-01")
    hospital.give("A1", "meropenem", "2024-03-02")

    features = hospital.features("A1", INDEX)

    assert "medication:ceftriaxone" in features
    assert "medication:meropenem" not in features


def test_billing_codes_are_history_once_coded_and_never_features_of_their_own_stay(hospital):
    for patient, left in {"coded": "2024-02-20 08:00", "not yet": "2024-02-27 08:00"}.items():
        hospital.admit(f"{patient} before", "2024-02-15 08:00", until=left, patient=patient)
        hospital.code(f"{patient} before", "I50.9", "icd10")
        hospital.admit(patient, "2024-03-01 08:00", patient=patient)
        hospital.code(patient, "250.00", present_on_admission="Y")
        hospital.procedure(patient, "39.95")

    coded, not_yet = (
        [name for name in hospital.features(stay, INDEX) if "diagnosis" in name or "dialysis" in name or "3995" in name]
        for stay in ("coded", "not yet")
    )

    assert (coded, not_yet) == (["previous_diagnosis:428"], [])


def test_previous_stays_are_those_of_the_last_90_days_and_drugs_those_of_the_last_visit(hospital):
    hospital.admit("long ago", "2023-10-01 08:00", until="2023-10-30 08:00", patient="P")
    hospital.admit("january", "2024-01-10 08:00", until="2024-01-16 08:00", patient="P")
    hospital.admit("february", "2024-02-10 08:00", until="2024-02-12 08:00", patient="P")
    hospital.admit("now", "2024-03-01 08:00", patient="P")
    hospital.give("january", "cefepime", "2024-01-11 08:00")
    hospital.give("february", "Cleocin 300 mg", "2024-02-11 08:00")

    features = hospital.features("now", INDEX)

    assert {name: value for name, value in features.items() if name.startswith("previous_")} == {
        "previous_stays:count": 2,
        "previous_stays:total_days": 8,
        "previous_stays:longest_days": 6,
        "previous_stays:mean_days": 4,
        "previous_medication:cleocin 300 mg": 1,
        "previous_medication:clindamycin": 1,
    }


def test_no_previous_stay_is_a_measurement_of_zero_not_a_missing_one(hospital):
    hospital.admit("A1", "2024-03-01 08:00")

    features = hospital.features("A1", INDEX)

    assert [value for name, value in features.items() if name.startswith("previous_stays:")] == [0, 0, 0, 0]


def test_all_fourteen_curated_variables(hospital):
    hospital.admit("before", "2024-01-10 08:00", until="2024-01-16 08:00", patient="P")
    hospital.test("before", "positive", "2024-01-14 08:00")
    hospital.admit("A1", "2024-03-01 08:00", patient="P", age=70, admission_source="Nursing home")
    lists = hospital.vocabulary.drug_lists
    for drug in lists[lists["list"] != "cdi_treatment"].groupby("list").ingredient.first():
        hospital.give("A1", drug, "2024-03-01 12:00")
    for code in ("39.95", "96.07", "45.73"):
        hospital.procedure("A1", code, "2024-03-01 12:00")

    curated = [name for name in hospital.features("A1", INDEX) if name.startswith("curated:")]

    assert len(curated) == 14
    assert {"curated:age_70", "curated:hist_cdi", "curated:day90_hospit", "curated:ppi"} <= set(curated)


def test_a_steroid_cream_is_not_steroid_therapy(hospital):
    hospital.admit("A1", "2024-03-01 08:00")
    hospital.give("A1", "hydrocortisone", "2024-03-01 12:00", route="topical")

    assert "curated:ccsteroids" not in hospital.features("A1", INDEX)


def test_colonization_pressure_counts_other_reported_patients_fading_over_14_days(hospital):
    def neighbour(stay, unit, collected, reported=None, **admission):
        hospital.admit(stay, "2024-02-01 08:00", **admission)
        hospital.move(stay, unit, "2024-02-01 08:00")
        hospital.test(stay, "positive", collected, reported)

    hospital.admit("A1", "2024-03-01 08:00")
    hospital.move("A1", "Ward 1", "2024-03-01 08:00")
    hospital.test(None, "positive", "2024-02-25 08:00", patient="PA1")
    neighbour("a week ago, a child", "Ward 1", "2024-02-24 08:00", age=12)
    hospital.test("a week ago, a child", "positive", "2024-02-20 08:00")
    neighbour("elsewhere", "Ward 2", "2024-02-27 20:00")
    neighbour("faded", "Ward 1", "2024-02-17 08:00")
    neighbour("not reported", "Ward 1", "2024-03-02 06:00", "2024-03-02 09:00")
    neighbour("gone home", "Ward 1", "2024-02-27 08:00", until="2024-03-01 07:00")

    features = hospital.features("A1", INDEX)

    assert features["colonization_pressure:unit"] == pytest.approx(0.5)
    assert features["colonization_pressure:hospital"] == pytest.approx(0.5 + 0.75)


def test_braden_is_the_latest_complete_assessment_and_the_papers_is_the_first_in_the_icu(hospital):
    hospital.admit("A1", "2024-03-01 02:00")
    hospital.move("A1", "MICU", "2024-03-01 08:00", "2024-03-09 08:00")
    hospital.braden("A1", "2024-03-01 03:00", 4, 4, 4, 4, 4, 3)
    hospital.braden("A1", "2024-03-01 09:00", 3, 3, 3, 3, 3, 3)
    hospital.braden("A1", "2024-03-01 21:00", 2, 2, 2, 2, 2, 2)
    hospital.braden("A1", "2024-03-02 07:00", 1, 1, 1, 1, None, 1)
    hospital.braden("A1", "2024-03-02 09:00", 1, 1, 1, 1, 1, 1)

    assert hospital.features("A1", INDEX, "pressure_ulcer")["braden:total"] == 12
    assert hospital.features("A1", INDEX, "pressure_ulcer_paper")["braden:total"] == 18


def test_the_outcomes_codes_are_no_feature_and_other_skin_ulcers_are(hospital):
    hospital.admit("A1", "2024-03-01 08:00")
    for code, system in [
        ("707.03", "icd9"),
        ("707.23", "icd9"),
        ("L89.153", "icd10"),
        ("707.15", "icd9"),
        ("038.9", "icd9"),
    ]:
        hospital.code("A1", code, system)

    features = hospital.features("A1", INDEX, "pressure_ulcer_discharges")

    assert {name for name in features if name.startswith("diagnosis:")} == {"diagnosis:707-nonPU", "diagnosis:038"}


def test_colonization_pressure_is_its_definition_worked_out_patient_by_patient(trained):
    outputs, _ = trained("cdiff")
    stays, beds, tests = (
        pd.read_parquet(outputs.tables / f"{name}.parquet") for name in ("admissions", "locations", "microbiology")
    )
    positives = tests[tests.result.isin(["positive", "detected"]) & tests.test.str.contains("toxin")]
    rows = pd.read_parquet(outputs.cohort)
    rows = pd.concat([rows.sample(60, random_state=0), rows[rows.suspected]])
    features = (
        pd.read_parquet(outputs.features)
        .query("feature.str.startswith('colonization')")
        .set_index(["admission_id", "feature"])
    )

    for row in rows.itertuples():
        now = row.index_time
        latest = (
            positives[(positives.known_at <= now) & (positives.patient_id != row.patient_id)]
            .groupby("patient_id")
            .time.max()
        )
        weights = (1 - (now - latest) / pd.Timedelta(days=14)).clip(lower=0)
        here = stays[(stays.admit_time <= now) & ~(stays.discharge_time <= now)]
        on_unit = beds[(beds.unit == row.unit) & (beds.start_time <= now) & ~(beds.end_time <= now)].admission_id
        for place, patients in {"hospital": here, "unit": here[here.admission_id.isin(on_unit)]}.items():
            expected = weights[weights.index.isin(patients.patient_id)].sum()
            assert features.value[row.admission_id, f"colonization_pressure:{place}"] == pytest.approx(expected)


def test_a_readmission_on_the_day_of_discharge_has_its_history_with_dates_alone(hospital):
    hospital.admit("before", "2024-02-25", until="2024-03-01", patient="P")
    hospital.admit("A1", "2024-03-01", until="2024-03-09", patient="P")

    assert hospital.features("A1", "2024-03-02 23:59:59")["previous_stays:total_days"] == 5
