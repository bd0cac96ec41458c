"""Time and memory of `prepare` on MIMIC-IV at scale: the demo's patients, copied under new numbers.

Usage: python -m benchmarks.mimic_scale [MILLIONS_OF_ROWS ...], with WARDRISK_TEST_DATA set.
"""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.timing import show, wardrisk
from wardrisk.database import literal
from wardrisk.settings.source import FileSource
from wardrisk.sources.load import source_files


def replicate(demo, folder, rows):
    """Write at least `rows` rows, gzipped as PhysioNet gives them, and return how many there are."""
    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false")
    tables = {}
    for path in source_files(FileSource(name="mimic", path=str(demo))):
        if path.name.startswith("d_"):
            shutil.copy(path, folder)
        else:
            table = path.name.split(".")[0]
            db.execute(f"CREATE TABLE {table} AS FROM read_csv({literal(path)}, all_varchar = true, quote = '\"')")
            tables[table] = len(db.table(table))
    copies = -(-rows // sum(tables.values()))
    for table in tables:
        ids = {"subject_id", "hadm_id"}.intersection(db.table(table).columns)
        renumbered = ", ".join(f"{column}::BIGINT + copy * 100000000 AS {column}" for column in ids)
        query = " UNION ALL ".join(
            f"SELECT {table}.* REPLACE ({renumbered}) FROM {table}, (SELECT {copy}::BIGINT AS copy)"
            for copy in range(copies)
        )
        db.execute(f"COPY ({query}) TO {literal(folder / f'{table}.csv.gz')}")
    return copies * sum(tables.values())


def main():
    if "WARDRISK_TEST_DATA" not in os.environ:
        sys.exit("Set WARDRISK_TEST_DATA to the folder that holds mimic-iv-demo.")
    demo = Path(os.environ["WARDRISK_TEST_DATA"], "mimic-iv-demo")
    results = []
    for millions in map(float, sys.argv[1:] or (5, 15, 50)):
        with TemporaryDirectory() as scratch:
            rows = replicate(demo, Path(scratch), int(millions * 1e6))
            wardrisk("init", "workspace", cwd=scratch)
            seconds, peak = wardrisk("prepare", "source=mimic", "source.path=..", cwd=Path(scratch, "workspace"))
        results.append({"rows": f"{rows:,}", "seconds": seconds, "peak GB": peak, "a million": seconds / rows * 1e6})
    show("wardrisk prepare study=cdiff source=mimic", results)


if __name__ == "__main__":
    main()
