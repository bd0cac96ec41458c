"""Logged models, versions and promotion, against a real MLflow database."""

import shutil
from dataclasses import replace

import pytest

from tests.report.reading import exact_counts_in_mlflow
from wardrisk.commands import promote
from wardrisk.errors import Refused
from wardrisk.outputs import Outputs
from wardrisk.pipeline.dependencies import described
from wardrisk.tracking.champion import read_champion
from wardrisk.tracking.lineage import Lineage
from wardrisk.tracking.logged_models import log_model
from wardrisk.tracking.mlflow_database import champion_files, holds_runs
from wardrisk.tracking.registry import Registry
from wardrisk.tracking.servers import address_of_runs
from wardrisk.tracking.ward_runs import log_threshold
from wardrisk.ward.stored import ChosenThreshold
from wardrisk.ward.thresholds import with_threshold


@pytest.fixture(scope="module")
def logged(trained, stored, tmp_path_factory):
    """A store with a good model, one that ranks patients backwards, and others made from those two."""
    outputs = Outputs("cdiff", tmp_path_factory.mktemp("logged"))
    registry, good = Registry(outputs), stored("cdiff", "emr")
    backwards = replace(good, model=replace(good.model, calibration=(-6.0, -0.3)))
    runs = {}
    for name, model, original in [
        ("good", good, None),
        ("backwards", backwards, None),
        ("real", replace(good, facts=replace(good.facts, synthetic=False)), None),
        ("good adjusted", good, "good"),
        ("backwards adjusted", backwards, "backwards"),
    ]:
        lineage = Lineage(name, described(trained("cdiff")[1]), "test", {}, model.facts.synthetic)
        tags = {"stored": "true"} | ({"of_run": runs[original]} if original else {})
        with registry.store.run(name, "model", lineage, metrics={"auroc": 0.8, "cv_auroc": 0.7}, tags=tags) as run:
            log_model(registry.store, run, model)
        runs[name] = run
    promote.promote(outputs, promote.Options(run=runs["good"]))
    return outputs, runs


@pytest.fixture
def runs(logged):
    return logged[1]


@pytest.fixture
def outputs(logged, trained, tmp_path, monkeypatch):
    """A copy of that store, beside the study's data."""
    copy = Outputs("cdiff", tmp_path)
    shutil.copytree(logged[0].store, copy.store)
    shutil.copytree(trained("cdiff")[0].tables.parent, copy.tables.parent)
    monkeypatch.setattr(promote, "data_hashes", lambda *_, **__: {"split": "its own"})
    return copy


def register_as_the_ui_does(outputs, run):
    client = Registry(outputs).client
    model_id = client.get_run(run).outputs.model_outputs[0].model_id
    return int(client.create_model_version("cdiff", f"models:/{model_id}", model_id=model_id).version)


def test_a_model_is_logged_with_its_metrics_on_their_data_sets(outputs, runs):
    client = Registry(outputs).client
    run = client.get_run(runs["good"])
    model = client.get_logged_model(run.outputs.model_outputs[0].model_id)

    assert {metric.key: metric.dataset_name for metric in model.metrics} == {
        "auroc": "cdiff validation",
        "cv_auroc": "cdiff training",
    }
    assert len(run.inputs.dataset_inputs) == 2
    assert client.get_model_version_by_alias("cdiff", "champion").source == f"models:/{model.model_id}"


@pytest.mark.parametrize("name", ["backwards", "backwards adjusted"])
def test_a_clearly_worse_model_is_refused_even_when_it_is_named_by_its_version(name, outputs, runs):
    version = register_as_the_ui_does(outputs, runs[name])

    with pytest.raises(Refused, match="clearly worse"):
        promote.promote(outputs, promote.Options(version=version))
    assert Registry(outputs).champion().number == 1


def test_the_gates_record_holds_only_rounded_counts(outputs, runs):
    promote.promote(outputs, promote.Options(run=runs["backwards"], force=True))

    registry = Registry(outputs)
    assert "stays with" in registry.client.get_model_version_by_alias("cdiff", "champion").tags["gate"]
    assert exact_counts_in_mlflow(registry.store, outputs.store) == []


def test_an_adjustment_of_the_champion_passes_and_a_version_from_the_ui_gets_its_card(outputs, runs):
    version = register_as_the_ui_does(outputs, runs["good adjusted"])

    promote.promote(outputs, promote.Options(version=version))

    champion = Registry(outputs).client.get_model_version_by_alias("cdiff", "champion")
    assert (champion.version, champion.tags["model"]) == (2, "emr")
    assert "## Limits" in champion.description
    promote.promote(outputs, promote.Options(version=1))
    assert Registry(outputs).champion().number == 1


def test_a_chosen_workload_holds_until_a_version_is_named(outputs, runs, capsys):
    registry, chosen = Registry(outputs), ChosenThreshold(alerts_a_day=2)
    changed = with_threshold(registry.load(runs["good"]), chosen, None)
    registry.set_champion(registry.register(log_threshold(registry, runs["good"], changed), changed), None, {})

    def champion_after(**options):
        promote.promote(outputs, promote.Options(**options))
        champion = registry.champion()
        return champion.number, registry.load(champion.run_id).model.threshold

    assert champion_after(run=runs["good"]) == (2, changed.model.threshold)
    assert champion_after(run=runs["real"]) == (4, changed.model.threshold)
    assert registry.origin(registry.champion().run_id) == runs["real"]
    assert champion_after(version=3, force=True) == (3, registry.load(runs["real"]).model.threshold)
    assert "alerts_a_day=2 no longer applies" in " ".join(capsys.readouterr().out.split())


def test_a_rollback_never_puts_a_synthetic_model_over_a_real_one(outputs, runs):
    promote.promote(outputs, promote.Options(run=runs["real"]))

    with pytest.raises(Refused, match="synthetic"):
        promote.promote(outputs, promote.Options(version=1))


def test_a_copied_store_uses_its_own_artifacts(outputs, runs):
    client, here = Registry(outputs).client, outputs.store.as_uri()
    run = client.get_run(runs["good"])

    assert run.info.artifact_uri.startswith(here)
    assert client.get_logged_model(run.outputs.model_outputs[0].model_id).artifact_location.startswith(here)
    assert client.get_model_version_download_uri("cdiff", "1").startswith(here)


def test_the_champion_is_read_from_its_files_as_mlflow_reads_it(outputs, runs, monkeypatch):
    promote.promote(outputs, promote.Options(run=runs["good adjusted"]))
    assert champion_files(outputs.store, "cdiff", "champion").version == 2
    from_files = read_champion(outputs)
    monkeypatch.setattr("wardrisk.tracking.champion.champion_files", lambda *_: None)

    through_mlflow = read_champion(outputs)
    assert (from_files.version, from_files.run_id) == (through_mlflow.version, through_mlflow.run_id)
    assert from_files.stored.facts == through_mlflow.stored.facts
    assert from_files.trained_with == through_mlflow.trained_with


def test_a_champion_whose_run_did_not_finish_is_refused(outputs, runs):
    Registry(outputs).client.update_run(runs["good"], status="FAILED")

    with pytest.raises(Refused, match="did not finish"):
        read_champion(outputs)


def test_the_database_is_read_as_mlflow_writes_it(outputs, runs):
    registry = Registry(outputs)

    assert f"/#/experiments/{registry.store.experiment}/runs?" in address_of_runs(outputs.store, "cdiff", 5000)
    assert holds_runs(outputs.store, "cdiff", {("good", "good")})
    assert not holds_runs(outputs.store, "cdiff", {("good", "another fingerprint")})
    registry.client.update_run(runs["real"], status="RUNNING")
    assert not holds_runs(outputs.store, "cdiff", {("good", "good")})
    registry.store.mark_interrupted_runs()
    assert holds_runs(outputs.store, "cdiff", {("good", "good")})
    registry.client.delete_run(runs["good"])
    assert not holds_runs(outputs.store, "cdiff", {("good", "good")})
