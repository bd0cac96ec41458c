"""Make released.tar.xz: a small workspace that release 0.1.0 trained, promoted, scored and monitored.

    git worktree add ../released bc117bd
    PYTHONPATH=../released/src python tests/upgrade/freeze.py

The archive holds its own synthetic extract, so that later changes to the simulator do not reach it.
"""

import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

AT = "2024-12-27 07:00"
SETTINGS = ("source=tables", "source.path=extract", "tuning.batches=1", "tuning.batch_size=3", "tuning.folds=3")
STUDIES = {
    "cdiff": ("emr", "study.models=[curated,emr]", "study.start=2024-04-01", "seed=3"),
    "pressure_ulcer": ("network", "models.network.estimator.n_bootstrap=3", "study.alert_rate=0.25"),
}
NEUTRAL_PLACE = "/workspace"
# Cases are rare, so the extract keeps every patient who has one and a share of the rest.
KEPT_STAYS = """
    CREATE TABLE kept AS SELECT admission_id, patient_id FROM admissions
    WHERE hash(patient_id) % 5 = 0 OR patient_id IN (
        SELECT patient_id FROM microbiology WHERE test ILIKE '%diff%' AND result NOT ILIKE 'n%'
        UNION SELECT patient_id FROM wounds JOIN admissions USING (admission_id))
"""


def wardrisk(folder, *words):
    subprocess.run([sys.executable, "-m", "wardrisk", *words], cwd=folder, check=words[0] != "monitor")


def write_extract(simulated, extract):
    extract.mkdir()
    tables = [path.stem for path in simulated.glob("*.csv")]
    with duckdb.connect() as db:
        for table in tables:
            db.execute(f"CREATE TABLE {table} AS FROM read_csv('{simulated / table}.csv', all_varchar = true)")
        db.execute(KEPT_STAYS)
        for table in tables:
            key = "patient_id" if table == "microbiology" else "admission_id"
            rows = f"FROM {table} WHERE {key} IN (SELECT {key} FROM kept) ORDER BY ALL"
            db.execute(f"COPY ({rows}) TO '{extract / table}.csv'")


def remove_paths_and_names(workspace):
    with closing(sqlite3.connect(workspace / "mlruns/mlflow.db", isolation_level=None)) as db:
        for table, column in [
            ("experiments", "artifact_location"),
            ("runs", "artifact_uri"),
            ("model_versions", "source"),
            ("model_versions", "storage_location"),
        ]:
            db.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (str(workspace), NEUTRAL_PLACE))
        db.execute("UPDATE runs SET user_id = 'analyst'")
        db.execute("UPDATE model_version_tags SET value = 'analyst' WHERE key = 'promoted_by'")
        db.execute("VACUUM")


def anonymous(entry):
    if {".git", "tmp", "__pycache__"} & set(Path(entry.name).parts):
        return None
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        workspace = Path(scratch, "workspace").resolve()
        wardrisk(scratch, "init", "workspace")
        wardrisk(workspace, "simulate", "out=../simulated", "source.admissions=13000", "source.days=366")
        write_extract(Path(scratch, "simulated"), workspace / "extract")
        for study, (champion, *own) in STUDIES.items():
            wardrisk(workspace, "run", f"study={study}", *SETTINGS, *own)
            wardrisk(workspace, "promote", f"study={study}", f"model={champion}", "force=true")
            wardrisk(workspace, "score", f"study={study}", f"at={AT}", f"out=scores/{study}.csv")
            wardrisk(workspace, "monitor", f"study={study}", f"at={AT}")
        remove_paths_and_names(workspace)
        with tarfile.open(Path(__file__).with_name("released.tar.xz"), "w:xz", preset=9) as archive:
            archive.add(workspace, "workspace", filter=anonymous)
