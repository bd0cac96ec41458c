from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from wardrisk import BayesianNetworkClassifier
from wardrisk.errors import InputError
from wardrisk.features.matrix import FeatureMatrix
from wardrisk.features.steps import Discretizer, Encoder, Screening
from wardrisk.grid.design import FACTORS, design, patterns, require_possible
from wardrisk.grid.experiment import read_grid_rows
from wardrisk.grid.trial import RandomSplit, learn_networks, run_trial
from wardrisk.models.network.learner import STARTS
from wardrisk.models.network.scores import CRITERIA
from wardrisk.models.network.searches import SEARCHES
from wardrisk.training.rows import Rows

CLASSICAL = ["linear_regression", "naive_bayes", "decision_tree", "nearest_neighbours", "random_forest", "svm"]
EVERY_GROUP = ["braden:total", "diagnosis:038", "drug_class:analgesia"]


@pytest.fixture(scope="module")
def rows(finished):
    return read_grid_rows(finished[0])


@pytest.fixture(scope="module")
def settings(finished):
    return finished[1]


def steps(features, encoding):
    return Discretizer(patterns(features)), Screening(), Encoder(encoding)


def by_scikit_learn(y, risk):
    false_positives, caught, _ = metrics.roc_curve(y, risk)
    return {
        "auroc": metrics.roc_auc_score(y, risk),
        "sensitivity": metrics.recall_score(y, risk >= 0.5),
        "specificity": metrics.recall_score(y, risk >= 0.5, pos_label=0),
        "ppv": metrics.precision_score(y, risk >= 0.5, zero_division=np.nan),
        "npv": metrics.precision_score(y, risk >= 0.5, pos_label=0),
        "matched_sensitivity": np.interp(0.1 + 1e-12, false_positives, caught),
    }


def test_there_are_80_configurations_of_everything_the_learner_offers(settings):
    configurations = design(settings, EVERY_GROUP).with_role("configuration")

    assert len({entry.name for entry in configurations}) == 80
    assert list(map(set, FACTORS.values())) == [set(SEARCHES), set(CRITERIA), set(STARTS)]


def test_a_source_with_diagnoses_alone_is_told_what_it_lacks(settings):
    planned = design(settings, ["diagnosis:038"])

    assert (planned.feature_sets, planned.compared_on) == (["D"], "D")
    assert [entry.name for entry in planned.with_role("baseline")] == ["logistic_regression"]
    assert planned.notices == [
        "This study has no Braden scores and no drug categories, so the grid leaves out the feature sets B, M, BD, BMD."
    ]


def test_what_cannot_be_run_is_refused_with_its_cause(settings):
    def with_baseline(name):
        return replace(settings, grid=replace(settings.grid, baselines=[name]))

    with pytest.raises(InputError, match="nothing to compare"):
        design(settings, ["age:years"])
    with pytest.raises(InputError, match=r"'forest'.*random_forest"):
        require_possible(with_baseline("forest"))
    with pytest.raises(InputError, match="chooses its own features"):
        require_possible(with_baseline("curated"))


@pytest.mark.parametrize(
    "name", ["B-tabu-mdl-empty", "M-annealing-bdeu-naive_bayes", "BMD-repeated_hill_climb-bdeu-empty"]
)
def test_a_trial_equals_a_whole_pipeline_fitted_on_the_training_rows_alone(finished, rows, name):
    results = finished[2]
    entry, split = (
        next(entry for entry in results.summary.design.entries if entry.name == name),
        RandomSplit(rows, 0, 1),
    )
    network = BayesianNetworkClassifier(**entry.parameters, random_state=split.seed)
    pipeline = make_pipeline(*steps(entry.features, "states"), network).fit(split.training.features, split.y)

    expected = by_scikit_learn(split.validation.y, pipeline.predict_proba(split.validation.features)[:, 1])
    expected |= {"score": network.score_, "blanket": len(network.markov_blanket_)}
    assert results.trials_of(entry).loc[1, list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)


def test_the_papers_baselines_equal_scikit_learn_and_the_plain_rule(finished, rows):
    split, found = RandomSplit(rows, 0, 2), finished[2].trials.set_index(["split", "entry"]).loc[2]
    logistic = make_pipeline(*steps("BD", "indicators"), LogisticRegression(tol=1e-10, solver="newton-cg"))
    risk = logistic.fit(split.training.features, split.y).predict_proba(split.validation.features)[:, 1]
    y = split.validation.y
    totals = np.array([split.validation.features.row(row).get("braden:total", 14) for row in range(len(y))])

    for name, expected in {"logistic_regression": risk, "braden_at_13": (totals <= 13) * 1.0}.items():
        expected = by_scikit_learn(y, expected)
        assert found.loc[name, list(expected)].to_dict() == pytest.approx(expected, abs=1e-4, nan_ok=True)
    assert found.auroc["braden_total"] == pytest.approx(metrics.roc_auc_score(y, -totals))


def test_a_split_holds_out_a_third_of_the_patients_whole():
    patients = np.repeat(np.arange(300), 3)
    cohort = pd.DataFrame({"patient_id": patients, "outcome": (patients % 10 == 0) * 1})
    rows = Rows(cohort, FeatureMatrix.from_rows([{}] * 900))
    held_out = [
        set(RandomSplit(rows, seed, number).validation.cohort.patient_id) for seed in (0, 1) for number in (0, 1)
    ]

    assert not held_out[0] & set(RandomSplit(rows, 0, 0).training.cohort.patient_id)
    assert {len(patients) for patients in held_out} == {100}
    assert len(set(map(frozenset, held_out))) == 4


def test_validation_rows_do_not_shape_a_network(rows, settings):
    entries = design(settings, EVERY_GROUP).with_role("configuration", "BMD")[:2]
    held_out = np.isin(np.arange(len(rows.y)), RandomSplit(rows, 0, 0).validation.cohort.index)
    values = rows.features.values.toarray()
    values[held_out] = 9 * rows.y[held_out, None]
    leaking = Rows(rows.cohort, FeatureMatrix(csr_array(values), rows.features.names))

    assert learn_networks(leaking, entries, 0, 0) == learn_networks(rows, entries, 0, 0)


def test_with_nothing_left_after_screening_every_model_is_at_chance(settings):
    cohort = pd.DataFrame({"patient_id": np.arange(90), "outcome": np.arange(90) % 3 // 2})
    rows = Rows(cohort, FeatureMatrix.from_rows([{"diagnosis:038": 1}] * 90))
    planned = design(replace(settings, grid=replace(settings.grid, baselines=["svm"])), rows.features.names)

    assert {found["auroc"] for found in run_trial(rows, planned.entries, 0, 0).values()} == {0.5}


def test_the_classical_models_run_as_baselines(rows, settings):
    names = [*CLASSICAL, "gradient_boosting"]
    planned = design(replace(settings, grid=replace(settings.grid, baselines=names)), rows.features.names)

    found = run_trial(rows, planned.with_role("baseline"), 0, 0)
    assert min(found[name]["auroc"] for name in names) > 0.55


@pytest.mark.slow
def test_the_classical_models_run_in_a_study_whatever_the_number_of_cores(trained):
    models = f"study.models=[{','.join(CLASSICAL)},gradient_boosting]"
    one, two = (trained("pressure_ulcer_paper", "source.admissions=40000", models, f"jobs={n}")[0] for n in (1, 2))

    assert one.metrics.read_bytes() == two.metrics.read_bytes()
    aurocs = pd.read_json(one.metrics).loc["auroc"]
    assert len(aurocs) == 7
    assert aurocs.min() > 0.6
