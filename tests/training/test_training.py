import json
import shutil
from threading import current_thread, main_thread

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, brier_score_loss, log_loss, roc_auc_score
from sklearn.model_selection import PredefinedSplit

from tests.hospital import EVERY_KIND
from wardrisk.errors import InputError
from wardrisk.features.matrix import KEY
from wardrisk.features.variables import States
from wardrisk.files import read_json
from wardrisk.outputs import Outputs
from wardrisk.pipeline.stages import train, tune
from wardrisk.settings.settings import Workers
from wardrisk.training import folds
from wardrisk.training.fit import fit_recipe
from wardrisk.training.folds import cross_validate
from wardrisk.training.recipes import build_pipeline, fit_steps
from wardrisk.training.risk_model import RiskModel
from wardrisk.training.rows import patient_folds, read_rows, read_together, rows_to_learn_from, sample_non_cases
from wardrisk.training.summary import Trial, best_parameters
from wardrisk.training.workers import parallel_workers, tasks_at_once

SMALL_DAILY = ("cdiff_daily", "source.admissions=8000", "study.models=[emr,emr_24h]")


def predicted(outputs, model):
    predictions = pd.read_parquet(outputs.predictions)
    return predictions[predictions.model == model].merge(pd.read_parquet(outputs.cohort), on=KEY)


def test_the_stored_coefficients_are_scikit_learns(trained):
    outputs, _ = trained("cdiff")
    model, rows = RiskModel.read(outputs.models / "emr.json"), read_rows(outputs, "train")
    C = read_json(outputs.training)["models"]["emr"]["parameters"]["C"]

    oracle = LogisticRegression(C=C, solver="newton-cg", tol=1e-10).fit(
        States.of(rows.features, model.variables).indicators(), rows.y
    )

    np.testing.assert_allclose(model.predictor.coefficients, oracle.coef_[0], atol=1e-6)


def test_the_metrics_are_scikit_learns_on_the_predictions(trained):
    outputs, _ = trained("cdiff")
    for model, metrics in read_json(outputs.metrics).items():
        rows = predicted(outputs, model)
        for key, oracle in {
            "auroc": roc_auc_score,
            "auprc": average_precision_score,
            "brier": brier_score_loss,
        }.items():
            assert metrics[key] == pytest.approx(oracle(rows.outcome, rows.risk))


def test_the_first_risk_is_carried_forward_and_not_stored(trained):
    outputs, _ = trained(*SMALL_DAILY)

    assert predicted(outputs, "emr_24h").groupby("admission_id").risk.nunique().max() == 1
    assert predicted(outputs, "emr").groupby("admission_id").risk.nunique().max() > 1
    assert not (outputs.models / "emr_24h.json").exists()


def test_sampling_keeps_every_case_and_weights_the_rest_back_to_their_number():
    cohort = pd.DataFrame({"outcome": np.arange(90_000) % 100 == 0})

    sample = sample_non_cases(cohort, seed=0)

    assert len(sample) < 15_000
    assert sample.weight[sample.outcome].tolist() == [1] * 900
    assert sample.weight.sum() == pytest.approx(90_000, abs=10)


def test_a_model_of_sampled_rows_predicts_the_rate_of_all_rows(trained, monkeypatch):
    outputs, settings = trained(*SMALL_DAILY)
    monkeypatch.setattr("wardrisk.training.rows.LEAST_NON_CASES", 2000)
    every_row = read_rows(outputs, "train")
    (sample,) = read_together(outputs, rows_to_learn_from(every_row.cohort, [], seed=0)).values()

    fit = fit_recipe(settings.models["emr"], {"C": 0.003}, sample, 0.05, n_folds=3, seed=0)

    assert sample.weights.max() > 3
    assert fit.risk(every_row.features).mean() == pytest.approx(every_row.y.mean(), rel=0.1)
    assert fit.summary.threshold_for(0.05) == pytest.approx(fit.summary.threshold, rel=0.02)


def test_the_fewest_variables_that_do_as_well_are_preferred():
    losses = {5: 0.2100, 10: 0.2008, 15: 0.2003, 25: 0.2000}

    assert best_parameters([Trial({"variables": n}, {"cv_log_loss": loss}) for n, loss in losses.items()]) == {
        "variables": 10
    }


def test_cross_validation_is_scikit_learns_over_the_whole_pipeline_and_sets_the_threshold(trained):
    outputs, settings = trained("cdiff")
    rows, recipe, summary = (
        read_rows(outputs, "train"),
        settings.models["emr"],
        read_json(outputs.training)["models"]["emr"],
    )
    split = PredefinedSplit(patient_folds(rows.cohort, 3, seed=0))

    pipeline = build_pipeline(recipe, 0, summary["parameters"])
    oracle = np.empty(len(rows.y))
    for seen, unseen in split.split():
        patients = pd.factorize(rows.cohort.patient_id.iloc[seen])[0]
        pipeline.fit(rows.features[seen], rows.y[seen], discretize__patients=patients)
        oracle[unseen] = pipeline.predict_proba(rows.features[unseen])[:, 1]

    (ours,) = cross_validate(recipe, [summary["parameters"]], rows, 3, seed=0)
    np.testing.assert_allclose(ours.risk, oracle, rtol=0.02)
    assert summary["cv_log_loss"] == pytest.approx(log_loss(rows.y, oracle), rel=1e-3)
    assert (ours.risk >= summary["threshold"]).mean() == pytest.approx(0.05, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_folds_keep_a_patient_together_and_share_out_the_cases(seed):
    rng = np.random.default_rng(seed)
    cohort = pd.DataFrame({"patient_id": rng.integers(300, size=900).astype(str), "outcome": rng.random(900) < 0.05})

    patients = cohort.assign(fold=patient_folds(cohort, 5, seed)).groupby("patient_id")

    assert patients.fold.nunique().max() == 1
    assert np.ptp(patients.outcome.any().groupby(patients.fold.first()).sum()) <= 1


@pytest.mark.parametrize("study", [("cdiff",), pytest.param(EVERY_KIND, marks=pytest.mark.slow)])
def test_changing_validation_rows_changes_no_fitted_model(study, trained, tmp_path):
    before, settings = trained(*study)
    after = Outputs(study[0], tmp_path)
    shutil.copytree(before.cohort.parent, after.cohort.parent)
    split, cohort, features = (pd.read_parquet(path) for path in (after.split, after.cohort, after.features))
    validating = set(split.admission_id[split.part == "validation"])
    cohort.loc[cohort.admission_id.isin(validating), "outcome"] ^= 1
    cohort.to_parquet(after.cohort)
    changed = features.admission_id.isin(validating)
    features.loc[changed, "value"] *= 7
    features.loc[changed & features.feature.str.startswith("lab:"), "feature"] += " renamed"
    features.to_parquet(after.features)
    after.split_summary.unlink()  # `reproduce` fetches neither of these, so training must not read them
    after.feature_summary.unlink()

    tune.run(after, settings)
    train.run(after, settings)

    for path in [before.tuning, before.training, *before.models.iterdir()]:
        assert path.read_bytes() == (tmp_path / path.relative_to(before.workspace)).read_bytes()
    assert read_json(before.metrics) != read_json(after.metrics)


@pytest.mark.slow
def test_with_the_outcomes_shuffled_validation_is_at_chance(trained):
    outputs, _ = trained(*EVERY_KIND, "study.shuffle_outcomes=true", "source.admissions=30000")

    for metrics in read_json(outputs.metrics).values():
        assert metrics["auroc"] == pytest.approx(0.5, abs=0.08)


def test_a_small_cohort_prepares_and_is_then_refused_with_its_numbers(trained):
    outputs, settings = trained("cdiff", "source.admissions=600", until="features")

    with pytest.raises(InputError, match=r"has \d cases in [\d,]+ stays, and needs at least 20"):
        tune.run(outputs, settings)


def test_the_braden_model_falls_evenly_with_the_total(trained):
    outputs, _ = trained(*EVERY_KIND)
    totals = pd.read_parquet(outputs.features).query("feature == 'braden:total'")

    rows = predicted(outputs, "braden").merge(totals, on=KEY)

    assert np.corrcoef(rows.value, logit(rows.risk))[0, 1] == pytest.approx(-1)


def test_a_model_of_a_later_format_is_refused(trained, tmp_path):
    content = read_json(trained("cdiff")[0].models / "curated.json") | {"format_version": 3}
    (tmp_path / "model.json").write_text(json.dumps(content))

    with pytest.raises(InputError, match="Upgrade wardrisk"):
        RiskModel.read(tmp_path / "model.json")


def test_folds_run_side_by_side_and_give_the_same_risks(trained, monkeypatch):
    outputs, settings = trained("cdiff")
    rows, threads = read_rows(outputs, "train"), []
    monkeypatch.setattr(folds, "fit_steps", lambda *given: threads.append(current_thread()) or fit_steps(*given))

    def risks(jobs):
        with parallel_workers(Workers(jobs)):
            return cross_validate(settings.models["emr"], [{"C": 0.01}], rows, 4, seed=0)[0].risk

    assert risks(jobs=2).tolist() == risks(jobs=1).tolist()
    assert main_thread() not in threads[:4]


@pytest.mark.parametrize(
    ("cores", "jobs", "values", "at_once"), [(2, 2, 10, 3), (4, 4, 10, 5), (1, 1, 10, 1), (4, 2, 10, 2), (2, 2, 1e8, 2)]
)
def test_only_small_folds_outnumber_the_cores_and_only_on_a_whole_machine(monkeypatch, cores, jobs, values, at_once):
    monkeypatch.setattr("wardrisk.training.workers.cpu_count", lambda: cores)
    with parallel_workers(Workers(jobs)):
        assert tasks_at_once(5, values) == at_once
