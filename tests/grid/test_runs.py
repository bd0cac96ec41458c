from dataclasses import replace

import pandas as pd
import pytest

from tests.report.reading import exact_counts_in_mlflow
from wardrisk.files import read_json
from wardrisk.grid.saved import GridResults
from wardrisk.models.network.network import Network
from wardrisk.pipeline.dependencies import described
from wardrisk.tracking.grid_runs import log_grid
from wardrisk.tracking.lineage import Lineage
from wardrisk.tracking.store import Store


@pytest.mark.slow
def test_each_configuration_is_one_run_even_after_an_interruption_and_a_repeat(finished, tmp_path, monkeypatch):
    outputs, settings, results = finished
    store = Store(tmp_path / "mlruns", outputs.study)
    lineage = Lineage("", described(settings), "1", {"features": "abc"}, synthetic=True)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(store.client, "log_artifact", interrupt)
        with pytest.raises(KeyboardInterrupt):
            log_grid(store, outputs, results, lineage)
    log_grid(store, outputs, results, lineage)
    log_grid(store, outputs, results, replace(lineage, fingerprint="another stage's"))

    runs = store.client.search_runs([store.experiment], "status = 'FINISHED'")
    kinds = pd.Series([run.data.tags["kind"] for run in runs]).value_counts().to_dict()
    assert kinds == {"grid": 1, "grid_configuration": 80, "grid_ess": 4, "grid_baseline": 3}

    assert exact_counts_in_mlflow(store, tmp_path / "mlruns") == []

    by_name = {run.info.run_name: run for run in runs}
    run = by_name["BD-tabu-bdeu-naive_bayes"]
    assert run.data.tags["mlflow.parentRunId"] == by_name["grid"].info.run_id
    assert {"features": "BD", "search": "tabu", "ess": "10.0"}.items() <= run.data.params.items()
    trials = store.client.load_table(store.experiment, "trials.json", [run.info.run_id])
    assert trials.split.tolist() == [0, 1, 2]
    assert {"auroc", "sensitivity", "ppv"} & set(trials) == {"auroc"}  # one split's rates would give its counts
    trials = results.trials[results.trials.entry == run.info.run_name]
    for measure in ("sensitivity", "specificity", "npv", "auroc"):
        assert run.data.metrics[f"{measure}_mean"] == pytest.approx(trials[measure].mean())
        assert run.data.metrics[f"{measure}_sd"] == pytest.approx(trials[measure].std(), abs=1e-8)
    store.client.download_artifacts(run.info.run_id, "network", str(tmp_path))
    assert Network.from_dict(read_json(tmp_path / "network" / f"{run.info.run_name}.json")).markov_blanket


def test_no_mean_or_sd_gives_away_the_exact_rates_of_a_split():
    rates = {"sensitivity": [3 / 31, 4 / 31, None], "ppv": [1 / 3, None, None], "npv": [0.9, 0.91, 0.95]}
    trials = pd.DataFrame({"entry": "a", "split": [0, 1, 2], "auroc": [0.7, 0.8, None], **rates})

    results = GridResults(None, trials)

    assert list(results.means.dropna(axis=1)) == ["auroc", "sensitivity", "npv"]
    assert list(results.sds.dropna(axis=1)) == ["auroc", "npv"]
