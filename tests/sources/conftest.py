from dataclasses import dataclass
from itertools import count
from pathlib import Path

import duckdb
import pytest

from wardrisk.settings.source import FileSource
from wardrisk.sources.load import write_tables
from wardrisk.sources.schema import Provenance, open_tables

ADMISSIONS = """admission_id,patient_id,admit_time,discharge_time,age
A1,P1,2024-03-01 08:00,2024-03-15 10:30,70
A2,P2,2024-03-02 13:15,,55
"""


@dataclass
class Cleaned:
    folder: Path
    provenance: Provenance

    def rows(self, query):
        """Run a query over the cleaned tables. Times come back as text."""
        with duckdb.connect() as db:
            open_tables(db, self.folder)
            result = db.sql(query).fetchall()
        return [tuple(str(value) if hasattr(value, "year") else value for value in row) for row in result]

    def column(self, query):
        return [value for (value,) in self.rows(query)]

    def bytes(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}


@pytest.fixture(scope="session")
def cleaned_source(tmp_path_factory):
    def run(source, **options):
        out = tmp_path_factory.mktemp("cleaned")
        return Cleaned(out, write_tables(source, out, **options))

    return run


@pytest.fixture
def cleaned(tmp_path, cleaned_source):
    """Clean an extract, given as each table's CSV text, or as `files` by name. Two admissions are there by default."""
    numbers = count()

    def run(files=None, settings=None, name="tables", options=None, **tables):
        folder = tmp_path / f"St Mary's [{next(numbers)}]"
        folder.mkdir()
        files = (files or {}) | {f"{table}.csv": text for table, text in tables.items()}
        if name == "tables" and not any("admissions" in file.lower() for file in files):
            files["admissions.csv"] = ADMISSIONS
        for file, content in files.items():
            (folder / file).parent.mkdir(exist_ok=True, parents=True)
            (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)
        return cleaned_source(FileSource(name=name, path=str(folder), **(settings or {})), **(options or {}))

    return run
