"""From CSV files to features, against what DuckDB needs just to read the same files into typed tables.

Usage: python -m benchmarks.features [ADMISSIONS ...]
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.timing import best_time, show, wardrisk
from wardrisk.commands.compose import compose_settings
from wardrisk.database import literal
from wardrisk.outputs import Outputs
from wardrisk.pipeline.stages import cohort, features, tables

CONF = Path(__file__).parents[1] / "conf"
BEST_OF_TWO = {"repeats": 2, "budget": 600}


def just_read(folder):
    with duckdb.connect(config={"preserve_insertion_order": False}) as db:
        db.execute("SET enable_progress_bar = false")
        for path in folder.glob("*.csv"):
            db.execute(f"CREATE TABLE {path.stem} AS FROM read_csv({literal(path)})")
        return sum(len(db.table(path.stem)) for path in folder.glob("*.csv"))


def measure(admissions, folder):
    wardrisk("simulate", f"out={folder / 'extract'}", f"source.admissions={admissions}")
    settings = compose_settings("cdiff", {"source": "tables", "source.path": str(folder / "extract")}, CONF)
    peer, rows = best_time(lambda: just_read(folder / "extract"), **BEST_OF_TWO)
    ours = {}
    for stage in (tables, cohort, features):
        job = partial(stage.run, Outputs("cdiff", folder), settings)
        ours[stage.__name__.rpartition(".")[2]] = best_time(job, **BEST_OF_TWO)[0]
    return {
        "admissions": f"{admissions:,}",
        "rows": f"{rows:,}",
        "DuckDB": peer,
        **ours,
        "ratio": sum(ours.values()) / peer,
    }


def main():
    results = []
    for admissions in map(int, sys.argv[1:] or (75_000, 750_000)):
        with TemporaryDirectory() as scratch:
            results.append(measure(admissions, Path(scratch)))
    show("Seconds", results)


if __name__ == "__main__":
    main()
