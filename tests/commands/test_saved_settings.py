"""A study's settings in params.yaml: what is saved, what follows conf/, and what DVC's own edits mean."""

import json

import pytest
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given, settings
from hypothesis import strategies as st

from wardrisk.commands.jobs import job_for
from wardrisk.commands.overrides import as_override, parsed
from wardrisk.commands.run import run_jobs
from wardrisk.errors import InputError
from wardrisk.pipeline.params import save_studies, saved_studies


@pytest.fixture(autouse=True)
def _in_a_workspace(workspace, monkeypatch):
    monkeypatch.chdir(workspace.path)


def saved(*words, reset=False):
    """Compose and save a job, as a run would."""
    job = job_for(parsed(list(words)), reset)
    save_studies(saved_studies() | {job.name: job.saved})
    return job


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_settings_are_saved_as_nested_values_and_stay_until_reset(workspace):
    saved("seed=1", "study.predict_at=72h", "study.outcome.codes.icd9=['0389']")

    entry = yaml.safe_load((workspace / "params.yaml").read_text())["studies"]["cdiff"]
    assert (entry["seed"], entry["study"]["predict_at"], entry["tuning"]["folds"]) == (1, "72h", 5)
    assert saved("tuning.folds=3").words == [
        "study=cdiff",
        "study.outcome.codes.icd9=['0389']",
        "study.predict_at=72h",
        "tuning.folds=3",
        "seed=1",
    ]
    assert saved(reset=True).words == ["study=cdiff"]


def test_a_variant_begins_with_its_parents_settings_and_another_source_drops_the_old_ones():
    saved("source=tables", "source.path=St Mary's (2024)")
    saved("study.name=late", "study.predict_at=72h")

    assert saved("study=late").settings.source.path == "St Mary's (2024)"
    assert saved("study=late", "source=simulator").words == ["study=cdiff", "source=simulator", "study.predict_at=72h"]
    assert saved("study=cdiff").settings.study.predict_at == "24h"


def test_an_edit_to_conf_reaches_only_the_values_that_were_not_chosen(workspace):
    saved("tuning.folds=5")
    replace_in(workspace / "conf/config.yaml", "folds: 5", "folds: 4")
    replace_in(workspace / "conf/config.yaml", "seed: 0", "seed: 9")

    found = saved().settings

    assert (found.tuning.folds, found.seed) == (5, 9)


@pytest.mark.parametrize("has_lock", [True, False])
def test_a_value_edited_in_params_is_a_choice(has_lock, workspace):
    replace_in(workspace / "params.yaml", "alert_rate: 0.05", "alert_rate: 0.3")
    if not has_lock:
        (workspace / "params.lock").unlink()

    assert saved().words == ["study=cdiff", "study.alert_rate=0.3"]


def test_a_tilde_forgets_a_saved_override_or_else_deletes_the_key():
    saved("study.alert_rate=0.3")
    saved("~study.alert_rate", "~models.emr.screening")

    found = saved().settings
    assert (found.study.alert_rate, found.models["emr"].screening) == (0.05, None)
    assert saved("models.emr.screening.share=0.2").settings.models["emr"].screening["share"] == 0.2
    with pytest.raises(InputError, match="no key"):
        saved("~study.nothing")


def test_a_model_file_is_loaded_under_another_name():
    saved("+model@models.rare=emr", "models.rare.screening.share=0.001", "study.models=[emr,rare]")
    saved("model@models.emr=curated")

    found = saved().settings.models
    assert found["rare"].screening["share"] == 0.001
    assert found["emr"] == found["curated"]


def test_keys_that_hydra_must_escape_and_times_of_day_come_back_as_they_went_in():
    first = saved("study=cdiff_daily", r"models.emr.edges={age\:years:[50,75]}", "study.round=19:00")

    assert saved("study=cdiff_daily").settings == first.settings
    assert (first.settings.models["emr"].edges["age:years"], first.settings.study.round) == ([50, 75], "19:00")


def test_cfg_job_prints_the_settings_and_saves_nothing(workspace, capsys):
    before = (workspace / "params.yaml").read_text()

    run_jobs(["seed=4", "--cfg", "job"])
    assert yaml.safe_load(capsys.readouterr().out)["seed"] == 4
    run_jobs(["--cfg", "job", "-p", "tuning", "tuning.folds=3"])
    assert yaml.safe_load(capsys.readouterr().out)["folds"] == 3
    assert (workspace / "params.yaml").read_text() == before


TEXT = st.text(st.sampled_from("ab1 .,:'\"\\[]é=-h\n"), max_size=6) | st.sampled_from(["null", "True", "1e3", "inf"])
PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=["function_scoped_fixture"])
@given(PLAIN | st.lists(PLAIN | st.dictionaries(st.sampled_from(["a", "age:years", "b c"]), PLAIN), max_size=3))
def test_hydra_reads_back_any_saved_value(value):
    read = OverridesParser.create().parse_override(f"key={as_override(value)}").value()

    assert json.dumps(read) == json.dumps(value)


def test_what_an_override_implies_is_forgotten_with_it():
    before = saved("study=sepsis").settings
    changed = saved("study=sepsis", "study.outcome.events=[death]", "models.logistic.estimator.C=0.1").settings

    assert saved("study=sepsis").settings == changed
    assert (changed.study.title, changed.models["logistic"].tune) == ("Death", None)
    assert saved("study=sepsis", "~study.outcome.events", "~models.logistic.estimator.C").settings == before
