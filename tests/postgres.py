"""A real PostgreSQL server on loopback, for tests and benchmarks."""

import os
import shutil
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import psycopg2

from tests.workspace import free_port


@contextmanager
def postgres_server(password=None):
    """Run a server until the block ends, and yield its URL."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")][0]
    assert found, "This needs PostgreSQL's initdb and pg_ctl."
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # PostgreSQL refuses to run as root

    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [Path(found).with_name(program), "-D", "data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password or "unused")
        authentication = "--auth=scram-sha-256" if password else "--auth=trust"
        run("initdb", authentication, "--pwfile=password", "--username=team", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "start", "--wait", "--log=log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -c fsync=off")
        try:
            yield f"postgresql://team{f':{password}' if password else ''}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def execute(url, statements):
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(statements)


def load_folder(url, folder, schema="public"):
    """Make a table of each CSV file, typed as a warehouse would type it, and count the rows."""
    rows = 0
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}; SET search_path = {schema}")
        for path in sorted(folder.glob("*.csv")):
            typed = duckdb.read_csv(path, header=True, sample_size=500_000)
            columns = (f'"{name}" {kind}' for name, kind in zip(typed.columns, typed.types, strict=True))
            cursor.execute(f"CREATE TABLE {path.stem} ({', '.join(columns).replace('DOUBLE', 'FLOAT')})")
            with path.open("rb") as file:
                cursor.copy_expert(f"COPY {path.stem} FROM STDIN WITH (FORMAT csv, HEADER, FREEZE)", file, 1 << 20)
            rows += cursor.rowcount
        cursor.execute("ANALYZE")
    return rows
