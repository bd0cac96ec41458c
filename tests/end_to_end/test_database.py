"""A study and its ward list, from a real PostgreSQL."""

import duckdb
import pytest

from tests.postgres import execute, load_folder, postgres_server

pytestmark = pytest.mark.slow
STUDY, PASSWORD = "study=cdiff", "hunter2-secret"
QUICK = ("study.models=[emr]", "tuning.batches=1", "tuning.batch_size=2", "tuning.folds=3")


def test_a_study_keeps_its_snapshot_while_scoring_reads_afresh(workspace, tmp_path):
    extract, features = tmp_path / "extract", workspace / "data/cdiff/features.parquet"
    workspace.wardrisk("simulate", f"out={extract}", "source.admissions=12000")
    workspace.wardrisk("prepare", STUDY, "source=tables", f"source.path={extract}")
    from_files = features.read_bytes()
    at = f"at={duckdb.read_csv(extract / 'admissions.csv').max('admit_time').fetchall()[0][0]:%Y-%m-%d} 07:00"

    with postgres_server(PASSWORD) as url:
        load_folder(url, extract)
        printed = workspace.wardrisk("run", STUDY, f"source.path={url}", *QUICK)
        assert features.read_bytes() == from_files
        printed += workspace.wardrisk("promote", STUDY, "force=true")

        execute(url, "UPDATE locations SET bed = 'New-' || bed")
        workspace.environment["WARDRISK_DATABASE_PASSWORD"] = PASSWORD
        workspace.wardrisk("score", STUDY, at, f"out={tmp_path / 'list.csv'}")
        assert "New-" in (tmp_path / "list.csv").read_text()

    # The server is down now. Cleaning runs again from the snapshot, and a new snapshot cannot be had.
    assert "Using the snapshot" in workspace.wardrisk("prepare", STUDY, "source.max_loss=0.1")
    before = workspace.hashes("data/cdiff")
    printed += workspace.wardrisk("prepare", STUDY, "source.snapshot=today", exit_code=2)

    assert "cannot be reached" in printed
    assert workspace.hashes("data/cdiff") == before
    assert features.read_bytes() == from_files
    assert PASSWORD not in printed
    assert not [path for path in workspace.path.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]
