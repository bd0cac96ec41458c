"""Cohorts that were worked out independently from the public data sets."""

import pandas as pd
import pytest

from wardrisk.files import read_json

pytestmark = pytest.mark.slow


@pytest.fixture
def prepared(trained, test_data):
    def prepare(study, source, folder, *overrides, until="features"):
        outputs, _ = trained(study, f"source={source}", f"source.path={test_data / folder}", *overrides, until=until)
        cohort = pd.read_parquet(outputs.cohort).set_index("admission_id")
        return outputs, cohort, set(cohort.index[cohort.outcome == 1]), pd.read_csv(outputs.attrition).left.tolist()

    return prepare


def test_nhds_discharges(prepared):
    outputs, cohort, cases, _ = prepared(
        "pressure_ulcer_discharges", "nhds", "nhds-2010", "study.models=[logistic]", until="train"
    )
    split = pd.read_parquet(outputs.split).set_index("admission_id")

    assert (len(cohort), len(cases)) == (107_687, 1_962)
    assert set(cohort.period[split.part == "validation"]) == {9, 10, 11, 12}
    assert 0.85 < read_json(outputs.metrics)["logistic"]["auroc"] < 0.88


def test_mimic_iv_cdiff(prepared):
    outputs, cohort, cases, left = prepared("cdiff", "mimic", "mimic-iv-demo")

    assert (left[0], 245 in left, left[-1]) == (275, True, 239)
    assert cases == {"22205327", "23052851"}
    assert "20285402" not in cohort.index
    assert "cannot be compared between patients" in outputs.feature_summary.read_text()


def test_mimic_iv_ulcers(prepared):
    _, cohort, cases, left = prepared("pressure_ulcer_paper", "mimic", "mimic-iv-demo")
    assert (100 in left, 61 in left, left[-1]) == (True, True, 60)
    assert "22942076" in cohort.index  # five minutes in the discharge lounge do not end its ICU episode
    assert cases == {"27996267"}
    assert "20611640" not in cohort.index

    assert prepared("pressure_ulcer", "mimic", "mimic-iv-demo")[2] >= {"22987108", "22429197"}


@pytest.mark.parametrize(("study", "feature"), [("cdiff", "curated:ppi"), ("pressure_ulcer", "braden:total")])
def test_both_studies_prepare_on_mimic_iii(study, feature, prepared):
    outputs, cohort, _, _ = prepared(study, "mimic", "mimic-iii-demo")

    assert (pd.read_parquet(outputs.features).feature == feature).sum() > len(cohort) / 5


def test_a_study_defined_by_codes_prepares_on_synthea(prepared):
    _, cohort, _, _ = prepared(
        "pressure_ulcer_discharges",
        "omop",
        "omop-synthea",
        "study.outcome.codes.snomed=['444814009']",
        "study.min_stay=null",
    )

    assert len(cohort)


DEFAULT_TUNING = ("tuning.batches=2", "tuning.batch_size=6", "tuning.folds=5")


def test_each_kind_of_model_predicts_sepsis_in_real_icu_stays(prepared):
    outputs, cohort, cases, _ = prepared("sepsis", "tables", "icu-sepsis", *DEFAULT_TUNING, until="train")
    auroc = {model: metrics["auroc"] for model, metrics in read_json(outputs.metrics).items()}

    assert (len(cohort), len(cases)) == (16_175, 1_073)
    assert (auroc["gradient_boosting"] > 0.796, auroc["logistic"] > 0.79, auroc["network"] > 0.775) == (True,) * 3
    assert len(read_json(outputs.training)["models"]["network"]["robustness"]["markov_blanket"]) <= 25


def test_the_network_predicts_ulcers_in_real_discharges(prepared):
    overrides = ("study.models=[network]", *DEFAULT_TUNING)

    outputs, *_ = prepared("pressure_ulcer_discharges", "nhds", "nhds-2010", *overrides, until="train")

    assert read_json(outputs.metrics)["network"]["auroc"] >= 0.85
