from dataclasses import replace

import pytest
from sklearn.metrics import log_loss

from tests.ward.conftest import DAILY
from wardrisk.training.rows import read_rows
from wardrisk.ward.gate import judge_challenger
from wardrisk.ward.recalibration import recalibrated


@pytest.fixture
def objections(trained):
    def judge(challenger, champion, split="another"):
        return " ".join(judge_challenger(challenger, champion, trained("cdiff")[0], split).objections)

    return judge


def with_facts(model, **facts):
    return replace(model, facts=replace(model.facts, **facts))


def overconfident(model):
    return replace(model, model=replace(model.model, calibration=(1.2, 1.0)))


def test_an_equally_good_challenger_passes(stored, objections):
    assert not objections(stored("cdiff", "emr"), stored("cdiff", "emr_all"))


def test_a_clearly_worse_challenger_is_refused(stored, objections):
    good = stored("cdiff", "emr")

    assert "clearly worse than the champion by AUROC" in objections(
        replace(good, model=replace(good.model, calibration=(-6.0, -0.3))), good
    )


def test_a_badly_calibrated_challenger_is_refused_and_recalibration_mends_it(stored, trained, objections):
    good = stored("cdiff", "emr")
    rows = read_rows(trained("cdiff")[0], "validation")
    assert "badly calibrated" in objections(overconfident(good), good)

    mended = recalibrated(overconfident(good), rows, good.facts)

    risk = mended.model.risk(rows.features)
    assert risk.sum() == pytest.approx(rows.y.sum(), rel=1e-3)
    assert (risk >= mended.model.threshold).mean() == pytest.approx(0.05, abs=1e-3)
    assert not mended.facts.unseen(rows.cohort).any()


def test_a_first_champion_must_beat_chance_and_be_calibrated(stored, objections):
    model = stored("cdiff", "emr")

    assert not objections(model, None)
    assert "chance" in objections(with_facts(model, metrics=model.facts.metrics | {"auroc_low": 0.49}), None)
    assert "slope" in objections(with_facts(model, metrics=model.facts.metrics | {"calibration_slope_high": 0.5}), None)


def test_another_outcome_or_index_time_is_refused(stored, objections):
    model = stored("cdiff", "emr")
    study = model.facts.study

    assert "another index time" in objections(with_facts(model, study=replace(study, predict_at="72h")), model)
    assert "another outcome" in objections(
        with_facts(model, study=replace(study, outcome=replace(study.outcome, by="codes"))), model
    )
    assert not objections(with_facts(model, study=replace(study, predict_at="1d")), model)


def test_stays_that_either_model_learned_from_are_not_compared_on(stored, objections):
    model = stored("cdiff", "emr")
    recent = with_facts(model, training=replace(model.facts.training, ended="2025-11-01T00:00:00"))

    assert "Under 20 cases" in objections(model, recent)
    assert "Under 20 cases" in objections(recent, model)


def test_a_synthetic_model_never_replaces_a_real_one_and_a_real_one_replaces_it_unopposed(stored, objections):
    synthetic = stored("cdiff", "emr")
    real = with_facts(stored("cdiff", "curated"), synthetic=False)

    assert "synthetic" in objections(synthetic, real)
    assert not objections(real, synthetic)


def test_a_recalibrated_model_is_not_compared_on_the_rows_that_recalibrated_it(stored, trained, objections):
    model = stored("cdiff", "emr")
    mended = recalibrated(model, read_rows(trained("cdiff")[0], "validation"), model.facts)

    assert not objections(model, stored("cdiff", "emr_all"), split="its own")
    assert "Under 20 cases" in objections(model, mended, split="its own")


def test_a_daily_model_is_judged_on_each_rows_own_label(daily, trained):
    outputs, _ = trained(DAILY[0], *DAILY[2:])
    rows = read_rows(outputs, "validation")
    assert rows.cohort.groupby("admission_id").outcome.nunique().max() == 2

    findings = judge_challenger(daily, daily, outputs, "its own").findings

    assert f"Log loss {log_loss(rows.y, daily.model.risk(rows.features)):.4f} against" in " ".join(findings)
