import csv
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from tests.postgres import load_folder, postgres_server
from wardrisk.settings.simulator import Simulator
from wardrisk.simulator.hospital import simulate

PASSWORD = "hunter2-secret"
_numbers = count()


@pytest.fixture(scope="session")
def postgres():
    with postgres_server(PASSWORD) as url:
        yield url


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """A small simulated hospital, as CSV files."""
    folder = tmp_path_factory.mktemp("exported")
    simulate(Simulator(admissions=1000)).write(folder)
    return folder


@pytest.fixture
def into_postgres(postgres):
    """Load a folder's files into a schema of their own, typed as a warehouse would type them."""

    def load(folder, schema=None):
        schema = schema or f"extract_{next(_numbers)}"
        load_folder(postgres, folder, schema)
        return {"path": postgres, "schemas": [schema]}

    return load


@pytest.fixture
def into_sqlite(tmp_path):
    def load(folder):
        file = tmp_path / f"St Mary's #{next(_numbers)}.db"
        with closing(sqlite3.connect(file)) as db, db:
            for path in folder.glob("*.csv"):
                header, *rows = csv.reader(path.read_text().splitlines(keepends=True))
                types = {"value": "REAL", "age": "INTEGER", "admit_time": "DATETIME", "icu": "BOOLEAN"}
                columns = ", ".join(f'"{name}" {types.get(name, "TEXT")}' for name in header)
                db.execute(f"CREATE TABLE {path.stem} ({columns})")
                values = ([cell or None for cell in row] for row in rows)
                db.executemany(f"INSERT INTO {path.stem} VALUES ({', '.join('?' * len(header))})", values)
        return {"path": f"sqlite:///{file}"}

    return load


@pytest.fixture(params=["into_postgres", "into_sqlite"])
def into_database(request):
    return request.getfixturevalue(request.param)
