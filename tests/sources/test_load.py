import random
import subprocess
import sys
from datetime import datetime, timedelta

import pyarrow as pa
import pytest
from pyarrow import csv, parquet

from wardrisk.settings.simulator import Simulator
from wardrisk.settings.source import FileSource, Source
from wardrisk.simulator.hospital import simulate
from wardrisk.sources.schema import COLUMNS, read_provenance

START = datetime(2024, 3, 1)
MEMORY = Source(name="tables")


def careless_hospital(seed, overlapping=True):
    """Stays that may overlap, and events at any time, with or without their stay."""
    rng = random.Random(seed)

    def after(time, hours):
        return time + timedelta(hours=rng.randint(*hours))

    tables = {"admissions": [], "labs": [], "microbiology": []}
    for n in range(60):
        ids, admitted = {"admission_id": f"A{n}", "patient_id": f"P{rng.randrange(25)}"}, after(START, (0, 900))
        if not overlapping:
            ids["patient_id"], admitted = f"P{n // 4}", after(START, (n % 4 * 220, n % 4 * 220 + 60))
        tables["admissions"].append(
            ids | {"admit_time": admitted, "discharge_time": after(admitted, (1, 150)), "age": 70}
        )
        for _ in range(12):
            time = after(admitted, (-40, 170))
            event = ids | {"time": time, "result_time": after(time, (0, 30))} | rng.choice([{}, {"admission_id": None}])
            tables["labs"].append(event | {"name": "wbc", "value": rng.random(), "ref_high": 0.5})
            tables["microbiology"].append(event | {"test": "pcr", "result": rng.choice(["positive", "negative"])})
    return tables


def exported_at(tables, now):
    stays = [row for row in tables["admissions"] if row["admit_time"] <= now]
    cut = {"admissions": [row | ({"discharge_time": None} if row["discharge_time"] > now else {}) for row in stays]}
    for table, pending in (("labs", "value"), ("microbiology", "result")):
        rows = [row for row in tables[table] if row["time"] <= now]
        cut[table] = [row | ({pending: None, "result_time": None} if row["result_time"] > now else {}) for row in rows]
    return cut


@pytest.fixture
def from_rows(cleaned_source):
    def run(hospital, **options):
        given = {table: pa.Table.from_pylist(rows) for table, rows in hospital.items()}
        return cleaned_source(FileSource(name="tables", path="", max_loss=1), given=given, **options)

    return run


@pytest.mark.parametrize("seed", range(4))
def test_the_future_does_not_change_what_was_known(from_rows, seed):
    tables, now = careless_hospital(seed, overlapping=False), START + timedelta(days=20)
    whole, cut = from_rows(tables), from_rows(exported_at(tables, now))

    stays = f"SELECT admission_id FROM admissions WHERE admit_time <= '{now}'"
    known = f"known_at <= '{now}'"
    for query in (
        stays,
        f"FROM labs WHERE {known} AND admission_id IN ({stays})",
        f"FROM microbiology WHERE {known} AND admission_id IN ({stays})",
        f"SELECT DISTINCT * EXCLUDE (admission_id) FROM microbiology WHERE {known} "
        f"AND patient_id IN (SELECT patient_id FROM admissions WHERE admit_time <= '{now}') ORDER BY ALL",
    ):
        assert cut.rows(query) == whole.rows(query) != []


def test_every_row_is_counted_and_their_order_changes_no_byte(from_rows):
    tables = careless_hospital(0)
    read = from_rows(tables)

    for table, counts in read.provenance.tables.items():
        assert counts.read == len(tables[table]) == counts.kept + sum(counts.set_aside.values())
        assert read.column(f"SELECT count(*) FROM {table}") == [counts.kept]
    assert from_rows({table: rows[::-1] for table, rows in tables.items()}).bytes() == read.bytes()


@pytest.mark.parametrize("seed", range(2))
def test_recent_patients_have_the_rows_that_they_have_in_the_whole(from_rows, seed):
    tables, since = careless_hospital(seed), START + timedelta(days=33)
    whole, recent = from_rows(tables), from_rows(tables, patients_since=since)

    theirs = f"""FROM labs WHERE admission_id IN (SELECT admission_id FROM admissions WHERE patient_id IN (
        SELECT patient_id FROM admissions WHERE discharge_time > '{since}')) ORDER BY ALL"""
    assert recent.rows("FROM labs ORDER BY ALL") == whole.rows(theirs)
    assert 0 < recent.provenance.tables["labs"].kept < whole.provenance.tables["labs"].kept
    assert recent.rows("FROM microbiology") == whole.rows("FROM microbiology")


def test_only_the_tables_asked_for_are_written(from_rows):
    read = from_rows(careless_hospital(0), tables=["labs", "braden"])
    assert {name.partition(".")[0] for name in read.bytes()} == {"admissions", "labs", "provenance", "record_problems"}
    assert not read.provenance.synthetic


def test_the_simulated_hospital_is_the_same_from_memory_and_from_csv(cleaned_source, tmp_path):
    given = simulate(Simulator(admissions=600)).tables
    for table, rows in given.items():
        csv.write_csv(rows, tmp_path / f"{table}.csv")
    read = cleaned_source(FileSource(name="tables", path=str(tmp_path)))

    assert read.bytes() == cleaned_source(MEMORY, given=given).bytes()
    assert read_provenance(read.folder) == read.provenance
    assert read.provenance.synthetic
    for table, columns in COLUMNS.items():
        assert read.rows(f"SELECT column_name, column_type FROM (DESCRIBE {table})") == list(columns.items())


def test_dates_in_the_next_century_are_taken_for_shifted(cleaned):
    shifted = "admission_id,patient_id,admit_time,discharge_time,age\nA1,P1,2150-03-01,,70\n"
    calendars = [cleaned(), cleaned(admissions=shifted), cleaned(settings={"shifted_dates": True})]
    assert [read.provenance.calendar for read in calendars] == ["true", "shifted", "shifted"]


def test_listing_files_imports_no_data_frames():
    modules = ", ".join(f"wardrisk.sources.{name}" for name in ("load", "tables", "nhds", "mimic", "omop", "meds"))
    program = f"import sys, {modules}; print(sorted({{'pandas', 'pyarrow', 'numpy'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_tables_stored_without_the_newer_columns_still_open(cleaned):
    read = cleaned(labs="admission_id,time,name,value,units\nA1,2024-03-02 07:00,K,4,mmol/L\n")
    stored = read.folder / "labs.parquet"
    parquet.write_table(parquet.read_table(stored).drop_columns(["units", "censored"]), stored)

    assert read.rows("SELECT value, units, censored FROM labs") == [(4, None, None)]
