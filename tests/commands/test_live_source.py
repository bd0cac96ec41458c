from dataclasses import asdict

import pytest

from wardrisk.commands.init import write_workspace
from wardrisk.commands.live_source import models_source
from wardrisk.commands.overrides import parsed
from wardrisk.settings.simulator import Simulator
from wardrisk.settings.source import FileSource

TRAINED = FileSource(name="tables", path="/data/2025", date_order="day_first", columns={"labs": {"name": "TEST"}})


@pytest.fixture
def source(tmp_path, monkeypatch):
    write_workspace(tmp_path / "workspace")
    monkeypatch.chdir(tmp_path / "workspace")
    return lambda *words, trained=TRAINED: models_source(asdict(trained), parsed(list(words)))


def test_a_model_reads_its_own_source_although_nothing_is_saved_for_its_study(source):
    assert source() == TRAINED
    assert source(trained=Simulator(admissions=500, seed=3)) == Simulator(admissions=500, seed=3)


def test_typed_keys_go_on_top_and_the_rest_is_kept(source):
    found = source("source=tables", "source.path=/data/today", "source.columns.labs.value=RESULT")

    assert (found.path, found.date_order) == ("/data/today", "day_first")
    assert found.columns == {"labs": {"name": "TEST", "value": "RESULT"}}
    assert source("source.date_order=null").date_order is None


def test_another_kind_of_source_inherits_nothing(source):
    assert source("source=omop", "source.path=/data/omop") == FileSource(name="omop", path="/data/omop")


def test_conf_fills_what_the_model_left_unset_and_a_named_file_of_the_sites_comes_first(source, tmp_path):
    folder = tmp_path / "workspace/conf/source"
    edited = (folder / "tables.yaml").read_text() + "timezone: Europe/London\ndate_order: month_first\n"
    (folder / "tables.yaml").write_text(edited)
    (folder / "north.yaml").write_text(edited.replace("???", "/data/north"))

    assert (source().timezone, source().date_order) == ("Europe/London", "day_first")
    assert (source("source=north").path, source("source=north").date_order) == ("/data/north", "month_first")
