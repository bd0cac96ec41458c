import re
import sys
from pathlib import Path

import pytest

from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource
from wardrisk.sources.load import source_files

MANUAL = Path(__file__).parents[2] / "docs" / "sources" / "own.md"


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    return tmp_path


def test_the_manuals_own_source_is_read_and_its_code_is_a_dependency(site, cleaned_source):
    (site / "ehr_reader.py").write_text(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    (site / "visits.json").write_text(
        '[{"csn": 7, "mrn": 1, "arrived": "2024-03-01 08:00", "departed": null, "age": 70}]'
    )
    source = FileSource(name="ehr", module="ehr_reader", path=str(site))

    assert cleaned_source(source).rows("SELECT admission_id, age FROM admissions") == [("7", 70)]
    assert [path.name for path in source_files(source)] == ["ehr_reader.py", "visits.json"]


@pytest.mark.parametrize(
    ("module", "message"),
    [("no_such_reader", "cannot be imported"), ("sources/ehr.py", "as in an import"), ("json", "no function files")],
)
def test_a_module_that_is_no_source_is_a_clear_error(site, module, message):
    with pytest.raises(InputError, match=message):
        source_files(FileSource(name="ehr", module=module, path="."))
