import shutil

import pytest

from tests.hospital import CONF
from wardrisk.commands.compose import compose_settings, compose_source
from wardrisk.commands.overrides import parsed, swept
from wardrisk.errors import InputError
from wardrisk.training.recipes import build_pipeline


def settings(*words, conf=CONF):
    return compose_settings("test", parsed(list(words)), conf)


@pytest.mark.parametrize("study", sorted(path.stem for path in (CONF / "study").iterdir()))
def test_every_study_composes(study):
    assert settings(f"study={study}").recipes


@pytest.mark.parametrize("source", ["tables", "nhds", "mimic", "omop", "meds"])
def test_every_source_composes(source):
    assert settings(f"source={source}", "source.path=here").source.name == source


def test_every_model_builds_a_pipeline():
    for recipe in settings().models.values():
        assert hasattr(build_pipeline(recipe, seed=0)[-1], "fit")


@pytest.mark.parametrize("path", ["/data/St Mary's (2024), é [x]", "C:\\data\\", "a=b ${c}", "0389", 'say "x"'])
def test_a_path_is_taken_as_typed(path):
    assert compose_source(parsed(["source=tables", f"source.path={path}"]), CONF).path == path


def test_a_sites_headers_are_mapped_without_a_plus_sign():
    source = settings("source=tables", "source.path=x", "source.columns.admissions.admission_id=Visit No. (CSN)").source

    assert source.columns == {"admissions": {"admission_id": "Visit No. (CSN)"}}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("study.predict_att=72h", "Did you mean study.predict_at"),
        ("sed=1", "Did you mean seed"),
        ("study=cdif", "Choose from: cdiff,"),
        ("source=tables", "source.path is needed"),
        ("source.path=x", "source=tables"),
        ("study.predict_at=soon", "number and a unit"),
        ("study.alert_rate=5", "study.alert_rate is 5"),
        ("study.anchor=ward", "admission_day"),
        ("seed=one", "seed"),
        ("seed=1,2", "--multirun"),
        ("study.models=[emr,forest]", "no model 'forest'"),
        ("study.features=[labs,lab]", "holds 'lab'"),
        ("study.features=[discharge_diagnoses]", "not known at the index time"),
        ("study.min_stay=3d", "would not be known"),
        ("study.outcome.codes.icd9=[707.10]", "in quotes"),
        ("study.split.cut=01/02/2025", "2025-03-01"),
        ("models.emr.tune.hihg=3", "models.emr.tune.high"),
        ("models.emr.titel=x", "models.emr.title"),
        ("+study.predictat=48h", "no key 'study.predictat'"),
        ("models.netwrk.estimator.ess=3", "no model 'netwrk'"),
        ("study.models=emr", "in brackets"),
        ("study.start=0001-01-01", "1900"),
        ("cdiff", "key=value"),
    ],
)
def test_a_mistake_names_its_cause_and_fix(words, message):
    with pytest.raises(InputError, match=message):
        settings(*words.split())


@pytest.mark.parametrize(("line", "message"), [("alert_rte: 0.1", "alert_rte"), ("title: [", "line")])
def test_a_mistake_in_a_study_file_is_named(line, message, tmp_path):
    conf = shutil.copytree(CONF, tmp_path / "conf")
    (conf / "study/mine.yaml").write_text(f"defaults: [cdiff, _self_]\n{line}\n")

    with pytest.raises(InputError, match=message):
        settings("study=mine", conf=conf)


def test_a_sweep_is_the_product_of_its_values_and_spares_lists_and_paths():
    jobs = swept(parsed(["seed=range(2)", "study=cdiff,pressure_ulcer", "study.models=[a,b]", "source.path=a,b"]))

    assert [(job["seed"], job["study"]) for job in jobs] == [(s, n) for s in "01" for n in ("cdiff", "pressure_ulcer")]
    assert {(job["study.models"], job["source.path"]) for job in jobs} == {("[a,b]", "a,b")}


@pytest.mark.parametrize(
    ("word", "values"),
    [
        ("seed=choice(3,5)", ["3", "5"]),
        ("study=glob(cdiff_*,exclude=*onset)", ["cdiff_daily"]),
        ("study.split.cut=2025-01-01,2025-03-01", ["2025-01-01", "2025-03-01"]),
        ("source.path=choice('/a (1)',/b)", ["/a (1)", "/b"]),
        ("study.models=[emr],[emr,curated]", ["[emr]", "[emr,curated]"]),
    ],
)
def test_hydras_sweeps_are_expanded(word, values):
    assert [value for job in swept(parsed([word]), CONF) for value in job.values()] == values


def test_the_vocabulary_may_lie_in_conf(tmp_path):
    conf = shutil.copytree(CONF, tmp_path / "conf")
    (conf / "vocabulary").mkdir()

    assert settings("vocabulary=conf/vocabulary", conf=conf).vocabulary == "conf/vocabulary"
    assert settings("vocabulary=null", conf=conf).vocabulary is None


@pytest.mark.parametrize(
    ("words", "model", "tuned"),
    [
        ("models.network.estimator.ess=3", "network", ["variables", "max_parents"]),
        ("models.network.estimator.max_parents=3", "network", ["variables"]),
        ("models.network.variables=8", "network", ["max_parents"]),
        ("models.emr.estimator.C=0.1", "emr", []),
        ("models.emr.estimator.C=0.1 models.emr.tune.high=9", "emr", ["C"]),
    ],
)
def test_a_parameter_that_the_command_sets_is_not_tuned(words, model, tuned):
    assert [span.parameter for span in settings(*words.split()).models[model].ranges] == tuned


@pytest.mark.parametrize(
    ("words", "titles"),
    [
        ("study=pressure_ulcer study.outcome.by=microbiology study.outcome.organism=[mrsa]", ("MRSA", "MRSA")),
        ("study=sepsis study.outcome.events=[death]", ("Death", "Death")),
        ("study=sepsis study.outcome.events=[death] study.title=Mortality", ("Mortality", "Death")),
        ("study=sepsis study.outcome.events=[fall_ward] study.outcome.title=Falls", ("Falls", "Falls")),
        ("study=sepsis study.outcome.events=[sep3] study.outcome.title=Sepsis", ("Sepsis", "Sepsis")),
        ("study=pressure_ulcer study.outcome.by=codes", ("Pressure ulcers in the ICU", "Pressure injury")),
        ("study=pressure_ulcer study.outcome.stages=['1']", ("Pressure ulcers in the ICU", "Pressure injury")),
    ],
)
def test_another_outcome_does_not_keep_the_titles_of_the_studys_file(words, titles):
    study = settings(*words.split()).study

    assert (study.title, study.outcome.title) == titles
