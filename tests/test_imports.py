import ast
import re
import tomllib

import pytest

from tests.workspace import ROOT
from wardrisk.imports import PACKAGE, files_in, imports_of, installed_as, reached_from
from wardrisk.pipeline.stages import stage_module

MODULES = [path for path in files_in(PACKAGE) if path.suffix == ".py"]


def parsed_imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import, which is not followed"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def reached(stage):
    return {str(path.relative_to(PACKAGE)) for path in reached_from(stage_module(stage))[0]}


def test_the_pattern_finds_every_import_that_python_does():
    for path in MODULES:
        assert set(parsed_imports(path)) <= set(imports_of(path)), path


@pytest.mark.parametrize(
    ("stage", "file"),
    [
        ("tables", "sources/omop.py"),  # imported by name
        ("tables", "simulator/formulary.yaml"),
        ("cohort", "cohort/outcomes/wounds.py"),
        ("cohort", "vocabulary/data/drugs.csv"),
        ("train", "models/logistic.py"),
        ("report", "report/templates/page.html"),
    ],
)
def test_a_stage_reaches_its_data_files_and_the_modules_that_it_loads_by_name(stage, file):
    assert file in reached(stage)


@pytest.mark.parametrize("stage", ["tables", "cohort", "features", "tune", "train"])
def test_a_change_to_the_report_or_the_ward_list_reruns_no_earlier_stage(stage):
    assert [file for file in reached(stage) if file.startswith(("report/", "ward/", "commands/"))] == []


def test_every_library_that_is_imported_is_declared():
    def plain(name):
        return re.sub(r"[._]", "-", re.match(r"[\w.-]+", name)[0].lower())

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [name for extra, names in project["optional-dependencies"].items() if extra != "dev" for name in names]
    declared = {plain(name) for name in project["dependencies"] + extras} | {"distributed"}  # as dask[distributed]
    libraries = reached_from(*(name for path in MODULES for name in parsed_imports(path)))[1]

    assert {plain(found[0]) for found in map(installed_as, libraries) if found} - declared == set()
