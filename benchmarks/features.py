"""`prepare study=cdiff` as a whole command, against what DuckDB needs just to read the same CSV files into tables.

Usage: python -m benchmarks.features [ADMISSIONS ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.timing import best_time, show, wardrisk
from wardrisk.database import literal

REPEATS = 2
DATE_FORMS = {"US": "%m/%d/%Y %I:%M:%S %p", "European": "%d.%m.%Y %H:%M:%S"}


def just_read(folder):
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        for path in folder.glob("*.csv"):
            db.execute(f"CREATE TABLE {path.stem} AS FROM {literal(path)}")
        return sum(len(db.table(path.stem)) for path in folder.glob("*.csv"))


def rewrite_dates(folder, form, out):
    out.mkdir()
    with duckdb.connect() as db:
        for path in folder.glob("*.csv"):
            rows = db.read_csv(str(path), all_varchar=True)
            columns = (
                f"strftime({name}::TIMESTAMP, '{form}') AS {name}" if name.endswith("time") else name
                for name in rows.columns
            )
            rows.select(", ".join(columns)).write_csv(str(out / path.name))
    return out


def prepare(extract):
    """Return the seconds and the peak gigabytes of the quickest first `prepare`, each in a new workspace."""
    return min(prepare_once(extract) for _ in range(REPEATS))


def prepare_once(extract):
    with TemporaryDirectory() as workspace:
        wardrisk("init", workspace)
        return wardrisk("prepare", "study=cdiff", "source=tables", f"source.path={extract}", cwd=workspace)


def measure(admissions, folder):
    extract = folder / "ISO"
    wardrisk("simulate", f"out={extract}", f"source.admissions={admissions}")
    peer, rows = best_time(lambda: just_read(extract), repeats=REPEATS, budget=600)
    seconds, gigabytes = prepare(extract)
    found = {"admissions": f"{admissions:,}", "rows": f"{rows:,}", "DuckDB": peer, "prepare": seconds, "GB": gigabytes}
    found["ratio"] = seconds / peer
    for name, form in DATE_FORMS.items():
        found[f"{name} dates"] = prepare(rewrite_dates(extract, form, folder / name))[0]
    return found


def main():
    results = []
    for admissions in map(int, sys.argv[1:] or [300_000]):
        with TemporaryDirectory() as scratch:
            results.append(measure(admissions, Path(scratch)))
    show("Seconds", results)


if __name__ == "__main__":
    main()
