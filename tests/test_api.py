import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.metrics import brier_score_loss, roc_auc_score

import wardrisk
from wardrisk.errors import InputError
from wardrisk.outputs import Outputs

KEY = ["admission_id", "index_time"]


@pytest.fixture(scope="module")
def outputs(trained):
    return trained("pressure_ulcer", "study.models=[braden,logistic]")[0]


@pytest.fixture(scope="module")
def study(outputs):
    return wardrisk.load("pressure_ulcer", outputs.workspace)


@pytest.fixture
def copy(outputs, tmp_path):
    shutil.copytree(outputs.workspace, tmp_path / "copy", ignore=shutil.ignore_patterns("tables"))
    return Outputs("pressure_ulcer", tmp_path / "copy")


def risks_of(study, model):
    return study.predictions.query("model == @model")


def test_rows_hold_the_stored_features_with_absent_indicators_zero_and_absent_numbers_nan(study, outputs):
    X, y = study.rows("validation", ["age:*", "sex:*", "braden:*", "lab:*"])
    stored = pd.read_parquet(outputs.features, filters=[("feature", "in", list(X))])
    expected = stored.pivot(index=KEY, columns="feature", values="value").reindex(index=X.index, columns=X.columns)
    indicators = [name for name in X if name.startswith(("sex:", "lab:"))]
    expected[indicators] = expected[indicators].fillna(0)

    assert X.isna().any().any()
    np.testing.assert_array_equal(X, expected)
    np.testing.assert_array_equal(y, study.cohort.set_index(KEY).outcome[X.index])


def test_both_parts_have_the_columns_seen_in_training_and_no_stay_in_common(study):
    (training, _), (validation, _) = study.rows("train", "procedure:*"), study.rows("validation", "procedure:*")

    assert list(training) == list(validation)
    assert training.any().all()
    assert not validation.any().all()
    assert training.index.intersection(validation.index).empty


def test_sparse_columns_reach_scikit_learn_with_the_same_values(study):
    features = ["braden:*", "lab:*"]
    dense, sparse = (study.rows("validation", features, sparse=sparse)[0] for sparse in (False, True))

    np.testing.assert_allclose(SimpleImputer().fit_transform(sparse).toarray(), SimpleImputer().fit_transform(dense))


def test_a_models_own_risks_get_its_metrics_and_differ_from_it_by_nothing(study):
    metrics = study.metrics["logistic"].dropna()

    found = study.evaluate(risks_of(study, "logistic").risk.to_numpy(), threshold=metrics["threshold"])

    judged = metrics.drop(["cv_log_loss", "cv_auroc", "variables"])
    assert found["yours"][judged.index].to_dict() == pytest.approx(judged.to_dict())
    assert found["logistic"][["auroc_difference", "auroc_difference_low", "auroc_difference_high"]].tolist() == [
        0,
        0,
        0,
    ]


def test_new_risks_are_judged_as_scikit_learn_judges_them_in_whatever_order_they_come(study):
    X, y = study.rows("validation", "age:*")
    risks = X.iloc[:, 0] / 5000

    found = study.evaluate(risks.sample(frac=1, random_state=0))

    assert found["yours"]["auroc"] == pytest.approx(roc_auc_score(y, risks))
    assert found["yours"]["brier"] == pytest.approx(brier_score_loss(y, risks))
    logistic = found["logistic"]
    assert logistic.auroc_difference == pytest.approx(
        roc_auc_score(y, risks) - roc_auc_score(y, risks_of(study, "logistic").risk)
    )
    assert logistic.auroc_difference_low < logistic.auroc_difference < logistic.auroc_difference_high


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda study: study.rows("test"), "'train' or 'validation'"),
        (lambda study: study.rows("train", ["agee:*"]), "matches 'agee:"),
        (lambda study: study.evaluate([0.1, 0.2]), "one risk for each"),
        (lambda study: study.evaluate(study.predictions), "one model's risks at a time"),
        (lambda study: study.evaluate(risks_of(study, "logistic")[3:]), "3 of the"),
        (lambda study: study.evaluate(risks_of(study, "logistic").risk - 1), "from 0 to 1"),
        (lambda study: study.evaluate(risks_of(study, "logistic").risk * np.nan), "missing"),
        (lambda study: study.evaluate(risks_of(study, "logistic"), threshold=5), "threshold is a risk"),
        (lambda study: wardrisk.load("never_run"), "has not been run"),
        (lambda study: wardrisk.run("pressure_ulcer", "seed=1"), "must be a list"),
        (lambda study: wardrisk.run("pressure_ulcer", ["seed=1,2", "--multirun"]), "takes no flags"),
    ],
)
def test_a_mistake_is_named(study, mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(study)


def test_a_loaded_study_never_mixes_its_rows_with_a_later_runs_features(copy):
    study = wardrisk.load("pressure_ulcer", copy.workspace)
    pd.read_parquet(copy.features).head(100).to_parquet(copy.features)

    with pytest.raises(InputError, match="changed since it was loaded"):
        study.rows("train")


def test_metrics_of_an_earlier_split_are_not_given_for_a_new_one(copy):
    pd.read_parquet(copy.split).iloc[:-50].to_parquet(copy.split)

    with pytest.raises(InputError, match="prepared again"):
        _ = wardrisk.load("pressure_ulcer", copy.workspace).metrics


def test_a_study_that_is_only_prepared_gives_rows_but_no_predictions(copy):
    copy.predictions.unlink()
    study = wardrisk.load("pressure_ulcer", copy.workspace)

    assert len(study.rows("train", "age:*")[1]) > 500
    with pytest.raises(InputError, match="not trained"):
        _ = study.predictions
