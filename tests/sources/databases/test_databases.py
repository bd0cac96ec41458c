import sqlite3
from contextlib import closing
from datetime import datetime

import pandas as pd
import pytest
import sqlalchemy

from tests.postgres import execute
from tests.workspace import free_port
from wardrisk.errors import InputError
from wardrisk.settings.database_url import PASSWORD_VARIABLE, masked, secrets_of
from wardrisk.settings.source import FileSource
from wardrisk.sources.databases.connection import reading
from wardrisk.sources.databases.snapshots import fresh_copy, kept_copy

STAYS = """admission_id,patient_id,admit_time,discharge_time,age,surname
old,gone,2023-01-01 08:00,2023-01-09 12:00,70,Doe
before,here,2023-02-01 08:00,2023-02-09 12:00,55,Roe
now,here,2024-03-01 08:00,,56,Roe
"""
LABS = """admission_id,patient_id,time,name,value
old,,2023-01-02 09:00,wbc,1.5
before,,2023-02-02 09:00,"a ""quoted"", 100% name",2.5
now,,2024-03-02 09:00,µg,0.1
 now ,,2024-03-03 09:00,wbc,4.5
,here,2024-03-04 09:00,wbc,5.5
"""
OMOP = {
    "person": "person_id,gender_concept_id,year_of_birth,race_concept_id\n1,8507,1950,0\n2,8532,1960,0\n",
    "visit_occurrence": "visit_occurrence_id,person_id,visit_concept_id,visit_type_concept_id,visit_start_date,"
    "visit_end_date\n10,1,9201,32817,2023-01-01,2023-01-09\n20,2,9201,32220,2023-12-01,2023-12-01\n",
    "concept": "concept_id,concept_name,vocabulary_id,concept_code\n5,C. difficile toxin,LOINC,x\n6,Sodium,LOINC,y\n",
    "measurement": "person_id,visit_occurrence_id,measurement_concept_id,measurement_date,value_as_number,"
    "value_as_concept_id,unit_concept_id\n1,10,5,2023-01-03,,9191,\n1,10,6,2023-01-03,140,,8753\n"
    "2,20,6,2024-03-02,131,,8753\n",
}
MIMIC = {
    "admissions": "hadm_id,subject_id,admittime,dischtime,admission_type,admission_location,race\n"
    "10,1,2150-01-01 08:00:00,2150-01-09 12:00:00,URGENT,CLINIC,WHITE\n",
    "patients": "subject_id,gender,anchor_age,anchor_year,anchor_year_group\n1,F,60,2150,2011 - 2013\n",
    "prescriptions": "hadm_id,starttime,drug_type,drug,route\n10,2150-01-02 09:00:00,MAIN,Vancomycin,PO\n",
}
SINCE = datetime(2024, 3, 1)


@pytest.fixture
def files(tmp_path):
    def write(**tables):
        folder = tmp_path / "files"
        folder.mkdir()
        for table, text in tables.items():
            (folder / f"{table}.csv").write_text(text)
        return folder

    return write


def source(name="tables", **settings):
    return FileSource(name=name, **settings)


def test_a_hospital_cleans_to_the_same_bytes_as_from_its_files(exported, into_database, cleaned_source):
    from_files = cleaned_source(source(path=str(exported)))

    assert cleaned_source(source(**into_database(exported))).bytes() == from_files.bytes()


def test_mimic_is_found_in_its_usual_schema(files, into_postgres, cleaned_source):
    folder = files(**MIMIC)
    url = into_postgres(folder, "mimiciv_hosp")["path"]

    assert (
        cleaned_source(source("mimic", path=url)).bytes() == cleaned_source(source("mimic", path=str(folder))).bytes()
    )


@pytest.mark.parametrize(
    ("name", "tables", "table", "column", "copied"),
    [
        ("tables", {"admissions": STAYS, "labs": LABS}, "labs", "value", [0.1, 2.5, 4.5, 5.5]),
        ("omop", OMOP, "measurement", "value_as_number", [0, 131]),  # a test bears on other patients, so it comes
    ],
)
def test_scoring_copies_only_its_window_and_loses_nothing_by_it(
    name, tables, table, column, copied, files, into_database, cleaned_source, tmp_path
):
    folder = files(**tables)
    database = source(name, **into_database(folder))
    fresh_copy(database, tmp_path / "copy", since=SINCE)

    assert sorted(pd.read_csv(tmp_path / "copy" / f"{table}.csv")[column].fillna(0)) == copied
    assert not any("Doe" in path.read_text() for path in (tmp_path / "copy").iterdir())
    from_files = cleaned_source(source(name, path=str(folder)), patients_since=SINCE)
    assert cleaned_source(database, patients_since=SINCE).bytes() == from_files.bytes()


def test_a_snapshot_is_kept_until_another_is_asked_for(files, into_sqlite, tmp_path):
    url = into_sqlite(files(admissions=STAYS))["path"]

    def stays(**settings):
        return len(pd.read_csv(f"{kept_copy(source(path=url, **settings), tmp_path / 'kept').path}/admissions.csv"))

    assert stays() == 3
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as db, db:
        db.execute("DELETE FROM admissions WHERE admission_id = 'old'")
    assert (stays(), stays(snapshot="March")) == (3, 2)


@pytest.mark.parametrize(
    "failure", ["pg_terminate_backend(pg_backend_pid())::TEXT", "('Doe' || n)::INTEGER::TEXT"], ids=["drop", "bad row"]
)
def test_a_failure_in_mid_read_loses_nothing_and_quotes_nothing(failure, files, into_postgres, postgres, tmp_path):
    settings = into_postgres(files(admissions=STAYS))
    kept_copy(source(**settings), tmp_path / "kept")
    before = {path: path.read_bytes() for path in (tmp_path / "kept").iterdir()}
    execute(
        postgres,
        f"""CREATE VIEW {settings["schemas"][0]}.labs AS
        SELECT CASE WHEN n = 5000 THEN {failure} ELSE 'wbc' END AS name FROM generate_series(1, 9000) n""",
    )

    with pytest.raises(InputError, match="failed while it was being read") as error:
        kept_copy(source(**settings, snapshot="next"), tmp_path / "kept")

    assert not any(secret in str(error.value) for secret in ("Doe", "hunter2"))
    assert {path: path.read_bytes() for path in (tmp_path / "kept").iterdir()} == before


def test_nothing_can_be_written(files, into_database):
    settings = into_database(files(admissions=STAYS))
    table = ".".join([*settings.get("schemas", []), "admissions"])

    with reading(source(**settings).path) as connection, pytest.raises(sqlalchemy.exc.DBAPIError, match=r"read-?only"):
        connection.exec_driver_sql(f"DELETE FROM {table}")


def test_the_password_may_come_from_the_environment(files, into_postgres, cleaned_source, monkeypatch):
    settings = into_postgres(files(admissions=STAYS))
    url = sqlalchemy.make_url(settings["path"])
    settings["path"] = f"postgresql://team@127.0.0.1:{url.port}/postgres?application_name=test"

    monkeypatch.setenv(PASSWORD_VARIABLE, "wrong-secret")
    with pytest.raises(InputError, match="password authentication failed") as error:
        cleaned_source(source(**settings))
    assert "secret" not in str(error.value)
    monkeypatch.setenv(PASSWORD_VARIABLE, url.password)
    assert cleaned_source(source(**settings)).provenance.tables["admissions"].kept == 3


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://ann:secret@127.0.0.1:{port}/ehr", "cannot be reached: .*refused"),
        ("postgresql://ann:secret@127.0.0.1:port/ehr", "not a URL that SQLAlchemy can read"),
        ("nodb://ann:secret@127.0.0.1/ehr", "No driver is installed for nodb"),
        ("sqlite:///{folder}/missing.db", "There is no SQLite file"),
        ("sqlite:///{folder}/empty.db", "no table or view named admissions"),
    ],
)
def test_a_database_that_cannot_be_read_is_a_clear_error(url, message, cleaned_source, tmp_path):
    (tmp_path / "empty.db").touch()

    with pytest.raises(InputError, match=message) as error:
        cleaned_source(source(path=url.format(port=free_port(), folder=tmp_path)))
    assert "secret" not in str(error.value)
    assert not (tmp_path / "missing.db").exists()


@pytest.mark.parametrize(
    ("typed", "saved", "password"),
    [
        ("postgresql://ann:a%40b@ehr/db", "postgresql://ann@ehr/db", "a@b"),
        ("postgresql://ann@azure:a@b/c@ehr:5432/db?x=y@z", "postgresql://ann@azure@ehr:5432/db?x=y@z", "a@b/c"),
        ("postgresql://ann:what?@ehr/db", "postgresql://ann@ehr/db", "what?"),
        ("postgresql://ann:a@b?c@ehr/db", "postgresql://ann@ehr/db", "a@b?c"),
        ("postgresql://ehr:5432/db?user=a@b", "postgresql://ehr:5432/db?user=a@b", None),
        ("postgresql://ehr/db?user=ann&password=x", "postgresql://ehr/db?user=ann", None),
        ("mssql+pyodbc:///?odbc_connect=DSN%3Dehr%3BPWD%3Dx", "mssql+pyodbc:///", None),
    ],
)
def test_settings_never_hold_a_password(typed, saved, password):
    assert source(path=typed).path == saved
    assert secrets_of(saved).password == password


@pytest.mark.parametrize(
    "typed", ["host=ehr password=hush", "sqlserver://ehr;user=ann;Password=hush", "DSN=e;PWD=hush"]
)
def test_another_programs_connection_string_is_refused_before_it_is_saved(typed):
    with pytest.raises(InputError, match="Write a URL"):
        source(path=typed)
    assert "hush" not in masked(f"There is no source '{typed}'.")
