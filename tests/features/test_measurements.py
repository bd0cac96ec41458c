import numpy as np
import pandas as pd
import pytest

from tests.hospital import opened, study_named
from wardrisk.cohort.eligibility import add_index_rows, add_stays
from wardrisk.features import extract, series
from wardrisk.features.extract import Extraction
from wardrisk.features.groups import groups_of

ADMITTED, INDEX = pd.Timestamp("2024-03-01 08:00"), pd.Timestamp("2024-03-05 08:00")
HOUR = pd.Timedelta(hours=1)


def summaries(features, prefix):
    return {name.removeprefix(prefix): value for name, value in features.items() if name.startswith(prefix)}


def extracted(hospital, folder, times=(INDEX,), **options):
    study = study_named("sepsis")
    with opened(hospital.tables, study, folder) as (db, provenance):
        add_stays(db, study)
        db.register("times", pd.DataFrame({"index_time": times}))
        add_index_rows(db, "SELECT admission_id, index_time FROM admissions, times")
        extraction = Extraction(db, study, groups_of(study), provenance, **options)
        return extraction.matrix(), {found.reason: (found.names, found.unnamed) for found in extraction.unused}


def test_the_summaries_of_a_rising_creatinine(hospital):
    hospital.admit("A1", ADMITTED)
    for hours_ago, value in {90: 1.0, 30: 2.0, 4: 3.0, 1: 9.0}.items():  # the last is not reported until 09:00
        hospital.measure("A1", "Creatinine", value, INDEX - hours_ago * HOUR, "mg/dl")

    assert summaries(hospital.features("A1", INDEX, "sepsis"), "lab_value:creatinine [mg/dL]:") == {
        **{"latest": 3, "lowest": 1, "highest": 3, "mean": 2, "spread": pytest.approx((2 / 3) ** 0.5, abs=1e-6)},
        **{"change": 2, "count": 3, "hours_since": 4},
        **{"mean_48h": 2.5, "change_48h": 1, "count_48h": 2, "mean_6h": 3, "count_6h": 1},
    }


@pytest.mark.parametrize("seed", range(2))
def test_the_summaries_are_those_of_pandas_in_any_size_of_batch(seed, hospital, tmp_path, monkeypatch):
    monkeypatch.setattr(extract, "FIRST_BATCH_ROWS", 4)
    monkeypatch.setattr(extract, "VALUES_A_BATCH", 200)
    rng = np.random.default_rng(seed)
    labs = pd.DataFrame({"stay": rng.integers(5, size=300), "name": rng.choice(list("abc"), 300)})
    labs["time"] = ADMITTED + pd.to_timedelta(rng.choice(6000, 300, replace=False), "min")
    labs["known"], labs["value"] = labs.time + rng.integers(20, size=300) * HOUR, rng.normal(50, 9, 300).round(1)
    for stay in range(5):
        hospital.admit(f"A{stay}", ADMITTED)
    for lab in labs.itertuples():
        hospital.measure(f"A{lab.stay}", lab.name, lab.value, lab.time, result_time=lab.known)
    times = [ADMITTED + hours * HOUR for hours in (9, 40, 96)]

    features, _ = extracted(hospital, tmp_path / "all", times)

    for row, (stay, now) in enumerate((stay, now) for stay in range(5) for now in times):
        expected = {}
        for name, known in labs[(labs.stay == stay) & (labs.known <= now)].sort_values("time").groupby("name"):
            values, hours = known.value, (now - known.time) / HOUR
            found = {"latest": values.iloc[-1], "lowest": values.min(), "highest": values.max()}
            found |= {"hours_since": hours.min(), "spread": values.std(ddof=0) if len(values) > 1 else np.nan}
            for suffix, part in {"": values, "_48h": values[hours < 48], "_6h": values[hours < 6]}.items():
                found |= {f"count{suffix}": len(part), f"mean{suffix}": part.mean()}
                if suffix != "_6h" and len(part) > 1:
                    found[f"change{suffix}"] = part.iloc[-1] - part.iloc[0]
            expected |= {f"{name}:{summary}": value for summary, value in found.items() if not np.isnan(value)}
        assert summaries(features.row(row), "lab_value:") == pytest.approx(expected, abs=1e-6)


def test_fahrenheit_is_converted_and_any_other_two_units_are_kept_apart(hospital):
    hospital.admit("A1", ADMITTED)
    for day, (value, units) in enumerate([(37, "C"), (102.2, "degF"), (100.4, None)]):
        hospital.measure("A1", "Temperature", value, ADMITTED + 24 * day * HOUR, units, "vitals")
    hospital.measure("A1", "creatinine", 1.1, ADMITTED, "mg/dL")
    hospital.measure("A1", "creatinine", 97, ADMITTED + HOUR, "umol/L")

    features = hospital.features("A1", INDEX, "sepsis")

    assert {name: value for name, value in features.items() if name.endswith(":mean")} == {
        "vital_value:temperature [°C]:mean": 38,
        "lab_value:creatinine [mg/dL]:mean": 1.1,
        "lab_value:creatinine [µmol/L]:mean": 97,
    }


def test_an_impossible_value_leaves_every_summary_finite(hospital):
    hospital.admit("A1", ADMITTED)
    for hours, value in enumerate([1e308, 1e308, -1e308]):
        hospital.measure("A1", "sodium", value, ADMITTED + hours * HOUR)

    found = summaries(hospital.features("A1", INDEX, "sepsis"), "lab_value:")

    assert len(found) == 10
    assert np.isfinite(list(found.values())).all()


def test_events_count_without_a_value_and_the_outcomes_own_are_never_features(hospital):
    hospital.admit("A1", ADMITTED)
    hospital.event("A1", "Fall", INDEX - 30 * HOUR)
    hospital.event("A1", "SOFA", INDEX - 2 * HOUR, 7)
    hospital.event("A1", "Sepsis", INDEX - HOUR, 0)

    features = hospital.features("A1", INDEX, "sepsis")

    assert summaries(features, "event:fall:") == {"count": 1, "count_48h": 1, "count_6h": 0, "hours_since": 30}
    assert features["event:sofa:latest"] == 7
    assert not summaries(features, "event:sepsis")


def test_days_on_and_since_a_drug_class_the_braden_trend_and_time_in_hospital(hospital):
    hospital.admit("A1", ADMITTED)
    hospital.move("A1", "MICU", ADMITTED + 6 * HOUR, "2024-03-09 08:00")
    for drug, time in [("cefepime", "01 09:00"), ("ceftriaxone", "01 21:00"), ("ceftriaxone", "03 20:00")]:
        hospital.give("A1", drug, f"2024-03-{time}")
    hospital.braden("A1", ADMITTED, 3, 3, 3, 3, 3, 3)
    hospital.braden("A1", INDEX, 2, 2, 2, 2, 2, 2)

    features = hospital.features("A1", INDEX, "pressure_ulcer")

    assert summaries(features, "drug_days:cephalosporin:") == {"days_on": 2, "days_since": 1.5}
    assert summaries(features, "stay:") == {"hours_in_hospital": 96, "hours_in_icu": 90}
    assert features["braden_trend:total:change"] == -6


def test_training_rows_choose_the_commonest_tests_and_the_rest_are_accounted_for(hospital, tmp_path, monkeypatch):
    monkeypatch.setattr(series, "MOST_SERIES", 2)
    patients_with = {"sodium": range(20), "urea": range(15), "lipase": range(12), "mr smith's": range(2)}
    patients_with["only in validation"] = range(20, 60)
    for stay in range(60):
        hospital.admit(f"A{stay:02}", ADMITTED)
        hospital.measure(f"A{stay:02}", "colour", "yellow", ADMITTED, result_time=ADMITTED)
        for name in (name for name, stays in patients_with.items() if stay in stays):
            hospital.measure(f"A{stay:02}", name, stay, ADMITTED)

    features, unused = extracted(hospital, tmp_path / "training", training=np.arange(60) < 20)
    for_a_model, _ = extracted(hospital, tmp_path / "scoring", wanted=["lab_value:lipase:mean"])

    assert [name for name in features.names if name.endswith(":mean")] == [
        "lab_value:sodium:mean",
        "lab_value:urea:mean",
    ]
    assert [name for name in for_a_model.names if name.endswith(":mean")] == ["lab_value:lipase:mean"]
    assert unused == {
        "it is not among the 2 commonest": (["lipase"], 0),
        "its results are not numbers": (["colour"], 0),
        "10 training patients or fewer have a value for it by their index time": ([], 2),
    }


def test_a_test_that_a_stored_model_learned_in_another_unit_is_said_to_be_unused(hospital, tmp_path):
    hospital.admit("A1", ADMITTED)
    hospital.measure("A1", "creatinine", 88, ADMITTED, "umol/l")
    hospital.measure("A1", "urea", 5, ADMITTED)

    _, unused = extracted(hospital, tmp_path, wanted=["lab_value:creatinine [mg/dL]:mean", "lab_value:urea:mean"])

    assert unused == {"the model learned it in another unit": (["creatinine"], 0)}
