from dataclasses import replace

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from wardrisk.files import read_json, read_typed, write_json
from wardrisk.grid import experiment, saved
from wardrisk.grid.experiment import read_grid_rows, run_grid
from wardrisk.grid.saved import network_file, read_results
from wardrisk.grid.trial import RandomSplit, run_trial
from wardrisk.models.network.network import Network
from wardrisk.settings.settings import Settings


def test_an_interrupted_grid_runs_only_the_rest_and_ends_the_same(new_study, finished, grid_bytes, monkeypatch):
    outputs, settings = new_study()
    ran = []

    def interrupted_once(*arguments):
        ran.append(arguments[-1])
        if len(ran) == 3:
            raise KeyboardInterrupt
        return run_trial(*arguments)

    monkeypatch.setattr(experiment, "run_trial", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        run_grid(outputs, settings)
    assert not grid_bytes(outputs)
    next(outputs.scratch.rglob("1.npy")).write_bytes(b"")  # as after a power cut
    run_grid(outputs, settings)

    assert ran == [0, 1, 2, 1, 2]
    assert grid_bytes(outputs) == grid_bytes(finished[0])


def test_the_representative_network_is_the_median_trials(finished):
    outputs, _, found = finished
    rows = read_grid_rows(outputs)
    for entry in found.summary.design.with_role("configuration", "BD")[::3]:
        split = RandomSplit(rows, 0, found.median_split(entry))
        network = Network.from_dict(read_json(network_file(outputs, entry)))
        risk = network.predict_proba(split._screened[1].frame())[:, 1]

        assert roc_auc_score(split.validation.y, risk) == pytest.approx(found.trials_of(entry).auroc.median())


def test_results_are_read_back_under_the_settings_that_a_stage_gets(finished, tmp_path):
    outputs, settings, found = finished
    write_json(tmp_path / "settings.json", replace(settings, jobs=2))

    read = read_results(outputs, read_typed(tmp_path / "settings.json", Settings))
    assert read.summary == found.summary
    pd.testing.assert_frame_equal(read.trials, found.trials)


@pytest.mark.parametrize("change", [{"splits": 4}, {"ess": 5.0}, {"effort": 2.0}, {"baselines": ["svm"]}])
def test_a_grid_with_other_settings_is_stale(finished, change):
    outputs, settings, _ = finished

    assert read_results(outputs, replace(settings, grid=replace(settings.grid, **change))) is None


def test_a_grid_from_other_data_code_or_seed_is_stale(new_study, monkeypatch):
    outputs, settings = new_study(splits=2, effort=0.0)
    run_grid(outputs, settings)
    assert read_results(outputs, settings)

    assert read_results(outputs, replace(settings, seed=1)) is None
    with monkeypatch.context() as patch:
        patch.setattr(saved, "CODE", saved.CODE[1:])
        assert read_results(outputs, settings) is None
    pd.read_parquet(outputs.features).iloc[1:].to_parquet(outputs.features)
    assert read_results(outputs, settings) is None


def test_the_ward_study_has_every_feature_set_too(new_study):
    outputs, settings = new_study("pressure_ulcer", splits=2, effort=0.0)

    assert run_grid(outputs, settings).summary.design.feature_sets == ["B", "M", "D", "BD", "BMD"]
