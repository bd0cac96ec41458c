"""The pipeline against real DVC, on a hospital small enough for the quick tests. It stops at the features."""

import shutil
from importlib import metadata

import pytest

from tests.workspace import Workspace
from wardrisk import imports
from wardrisk.commands.jobs import job_for
from wardrisk.commands.overrides import parsed
from wardrisk.errors import InputError
from wardrisk.outputs import Outputs
from wardrisk.pipeline import code
from wardrisk.pipeline.dvc_repo import opened
from wardrisk.pipeline.fetch import fetch
from wardrisk.pipeline.params import saved_studies
from wardrisk.pipeline.runner import reproduce
from wardrisk.pipeline.versions import data_hashes

TINY = ("source.admissions=400", "source.days=120")


def prepare(*words):
    job = job_for(parsed(list(words)))
    return reproduce(Outputs(job.name), job.settings, job.saved, "features")


@pytest.fixture(scope="module")
def original(new_workspace):
    workspace = new_workspace()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(workspace.path)
        assert prepare(*TINY) == ["tables", "cohort", "features"]
    return workspace


@pytest.fixture
def copy(original, tmp_path, monkeypatch):
    workspace = Workspace(shutil.copytree(original.path, tmp_path / "copy"))
    monkeypatch.chdir(workspace.path)
    return workspace


def test_dvc_agrees_that_stages_run_in_this_process_are_up_to_date(copy):
    with opened() as repo:
        assert repo.status(["tables@cdiff", "cohort@cdiff", "features@cdiff"]) == {}
    assert prepare() == []
    assert list(saved_studies()) == ["cdiff"]  # a study that has never run would fail `dvc checkout`


def test_a_lost_output_is_made_again_and_equal_bytes_rerun_nothing_after_it(copy):
    assert prepare() == []
    (copy / "data/cdiff/attrition.csv").unlink()

    assert prepare() == ["cohort"]


def test_a_new_version_of_a_library_reruns_the_stages_that_compute_with_it(copy, monkeypatch):
    def upgrade(*libraries):
        installed = metadata.version
        monkeypatch.setattr(metadata, "version", lambda name: "99" if name in libraries else installed(name))
        imports.installed_as.cache_clear()
        code._version_of.cache_clear()

    try:
        upgrade("rich", "matplotlib", "mlflow")
        assert prepare() == []
        upgrade("duckdb")
        assert prepare() == ["tables", "cohort", "features"]
    finally:
        monkeypatch.undo()
        upgrade()


def test_studies_of_one_source_are_cleaned_once(copy, monkeypatch):
    monkeypatch.setattr("wardrisk.pipeline.stages.clean_tables.run", lambda *_: pytest.fail("It was cleaned again."))

    prepare("study=pressure_ulcer", *TINY)

    first, second = (list(copy.hashes(f"data/{study}/tables").values()) for study in ("cdiff", "pressure_ulcer"))
    assert first == second


def test_a_study_of_another_source_is_cleaned_for_itself(copy):
    prepare("study=cdiff", "study.name=other", "source.seed=1")

    assert data_hashes(Outputs("other"))["dataset"] != data_hashes(Outputs("cdiff"))["dataset"]


def test_a_refused_run_keeps_the_earlier_outputs_even_without_dvcs_cache(copy, monkeypatch):
    def state():
        files = ("params.yaml", "params.lock", "dvc.lock", ".wardrisk/cdiff/settings.json")
        return copy.hashes("data", ".wardrisk/cdiff/stages"), [(copy / name).read_text() for name in files]

    def refuse(*_):
        raise InputError("There are no such records.")

    monkeypatch.setattr("wardrisk.pipeline.stages.features.run", refuse)
    shutil.rmtree(copy / ".dvc/cache")
    before = state()

    with pytest.raises(InputError, match="no such records"):
        prepare("source.seed=1")

    assert state() == before


def test_a_version_is_fetched_by_its_hash_from_the_remote(copy, tmp_path):
    copy.call("dvc", "remote", "add", "--default", "shared", tmp_path / "remote")
    copy.call("dvc", "push", "tables@cdiff")
    shutil.rmtree(copy / ".dvc/cache")
    hashes = data_hashes(Outputs("cdiff"))

    fetch({copy / "fetched": hashes["dataset"]})

    assert list(copy.hashes("fetched").values()) == list(copy.hashes("data/cdiff/tables").values())
    with pytest.raises(InputError, match="dvc push"):
        fetch({copy / "lost": hashes["cohort"]})
