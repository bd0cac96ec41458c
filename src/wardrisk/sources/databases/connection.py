"""Opens a database for reading only, and reports its failures without a password or a patient's row."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError

from wardrisk.errors import InputError
from wardrisk.settings.database_url import PASSWORD_VARIABLE, secrets_of

# Without these, a server that vanishes would be awaited for hours.
POSTGRESQL_TIMEOUTS = {
    "connect_timeout": "15",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
# Each begins one transaction, so that all tables are read as they stood at one moment.
BEGIN_READING = {
    "postgresql": [
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        "SET LOCAL DateStyle = 'ISO'",
        "SET LOCAL extra_float_digits = 3",
    ],
    "sqlite": ["BEGIN"],
    "mysql": ["START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"],
    "mariadb": ["START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"],
}


@contextmanager
def reading(address: str) -> Iterator[sa.Connection]:
    """Connect to the database at a URL that has had its secrets taken out."""
    engine = _engine(address)
    failures = (SQLAlchemyError, engine.dialect.loaded_dbapi.Error)
    try:
        connection = engine.connect()
    except failures as error:
        raise InputError(
            f"The database {address} cannot be reached: {_cause(error, address)}. Check that it is running, and "
            f"source.path. A password is never saved, so give it in {PASSWORD_VARIABLE}."
        ) from None
    try:
        for statement in BEGIN_READING.get(engine.dialect.name, []):
            connection.exec_driver_sql(statement)
        yield connection
    except failures as error:  # its own words are left out, since they can quote a row
        kind = type(getattr(error, "orig", None) or error).__name__
        raise InputError(
            f"The database {address} failed while it was being read ({kind}). Nothing was kept of this read. "
            "Check that it is running and that you may select from its tables, then try again."
        ) from None
    finally:
        connection.invalidate()  # closes without a word to the server, which may be gone or in mid-copy
        connection.close()


def _engine(address: str) -> sa.Engine:
    secrets = secrets_of(address)
    try:
        url = sa.make_url(address).update_query_dict(secrets.options)
        if url.get_backend_name() == "sqlite":
            url = _read_only_file(url)
        elif secrets.password:
            url = url.set(password=secrets.password)
        if url.drivername in ("postgresql", "postgres"):
            url = url.set(drivername="postgresql+psycopg2" if find_spec("psycopg2") else "postgresql+psycopg")
        if url.drivername.startswith("postgresql+psycopg"):
            url = url.set(query={**POSTGRESQL_TIMEOUTS, **url.query, "client_encoding": "utf8"})
        return sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True)
    except InputError:
        raise
    except (ImportError, NoSuchModuleError):
        raise InputError(
            f"No driver is installed for {address.partition(':')[0]} databases. Install the one that SQLAlchemy's "
            "manual names: for PostgreSQL, `pip install psycopg2-binary`."
        ) from None
    except (ArgumentError, ValueError):
        raise InputError(
            "source.path is not a URL that SQLAlchemy can read. Write it like postgresql://USER@HOST:5432/DATABASE."
        ) from None


def _read_only_file(url: sa.URL) -> sa.URL:
    """Return a URL that opens the file read-only. SQLite would otherwise create a file that is missing."""
    path = Path((url.database or "").removeprefix("file:")).expanduser()
    if not path.is_file():
        raise InputError(
            f"There is no SQLite file {path}. An absolute path takes four slashes: sqlite:////data/ehr.db."
        )
    return url.set(database=path.absolute().as_uri()).update_query_dict({"mode": "ro", "uri": "true"})


def _cause(error: Exception, address: str) -> str:
    cause, secrets = str(getattr(error, "orig", None) or error), secrets_of(address)
    for secret in filter(None, [secrets.password, *secrets.options.values()]):
        cause = cause.replace(secret, "***")
    return cause.strip().partition("\n")[0].rstrip(".")
