from contextlib import contextmanager
from itertools import count

import pandas as pd
import pytest

from wardrisk.settings.simulator import Simulator
from wardrisk.settings.source import FileSource
from wardrisk.simulator.hospital import simulate
from wardrisk.ward.records import extract_for


@pytest.fixture
def extract(tmp_path):
    """Open a simulated hospital's extract for a model, after `edits` to its tables. An edit may return None."""
    folders = (tmp_path / str(number) for number in count())

    @contextmanager
    def open_extract(model, since, edits=None, **simulator):
        source, folder = Simulator(**{"admissions": 12000} | simulator), next(folders)
        if edits:
            folder.mkdir()
            for name, table in simulate(source).tables.items():
                rows = table.to_pandas()
                rows = edits.get(name, lambda same: same)(
                    rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))
                )
                if rows is not None:
                    rows.to_parquet(folder / f"{name}.parquet")
            source = FileSource(name="tables", path=str(folder))
        with extract_for(model, source, pd.Timestamp(since).to_pydatetime(), folder / "spill") as opened:
            yield opened

    return open_extract
