"""Reads a source and writes its folder of cleaned tables."""

from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from wardrisk.database import Connection, another_connection, connect, in_schema, literal
from wardrisk.errors import BrokenExtract, InputError, Refused, WardriskError
from wardrisk.files import write_json
from wardrisk.settings.source import FileSource, Source
from wardrisk.sources.cleaning.clean import ALLOWANCE, Cleaner, write
from wardrisk.sources.cleaning.problems import write_problems
from wardrisk.sources.databases.snapshots import fresh_copy, is_database
from wardrisk.sources.inputs import KINDS, OWN_PATIENT_ONLY, Extract, Input
from wardrisk.sources.modules import module_of
from wardrisk.sources.reading.convert import Converter
from wardrisk.sources.reading.opening import Opener, name_unread_files
from wardrisk.sources.reading.time_columns import TimeReader
from wardrisk.sources.schema import SYNTHETIC_PREFIX, Calendar, Provenance, TableQuality
from wardrisk.sources.wordings import UnreadWordings, Wordings
from wardrisk.terminal import progress

if TYPE_CHECKING:
    import pyarrow as pa

LARGE = ("labs", "vitals", "medications")  # these are read first, so that no core is left to write one alone at the end
OFTEN_UNUSABLE = ("wounds", "events")  # a sound extract may have no row here that belongs to a stay


def source_files(source: Source) -> list[Path]:
    """Return the files that `write_tables` would read, with a site's own module. Name those that it would not."""
    if not isinstance(source, FileSource):
        return []
    module = module_of(source)
    own_code = [Path(module.__file__)] if source.module and module.__file__ else []
    if is_database(source):
        return own_code
    if source.module:
        return own_code + sorted(module.files(source).values())
    found = module.files(source)
    name_unread_files(found.unread)
    return sorted(path for paths in found.parts.values() for path in paths)


def write_tables(
    source: Source,
    out: Path,
    *,
    tables: Collection[str] | None = None,
    patients_since: datetime | None = None,
    shortened: Collection[str] = OWN_PATIENT_ONLY,
    given: Mapping[str, "pa.Table"] | None = None,
    wordings: Wordings | None = None,
    live: bool = False,
) -> Provenance:
    """Make the folder `out`, with each cleaned table as Parquet, and provenance.json.

    `tables` names the only tables wanted beside admissions. With `patients_since`, the `shortened` tables
    hold only patients who have been in hospital since then. `given` holds input tables that are already in memory.
    `wordings` are the site's own readings of stages, flags, routes and units' names.

    `live` is for the ward list. A value that cannot be read then names its patient in `record_problems` instead of
    stopping the run, and an extract that is broken as a whole is a refusal.
    """
    options = source if isinstance(source, FileSource) else FileSource(name=source.name, path="", delays=source.delays)
    wordings = wordings or Wordings()
    with _refusing_if(live), connect(out) as db, TemporaryDirectory(dir=out, prefix=".reading-") as scratch:
        # DuckDB takes any CSV file for a few dozen rows, and would hold it in memory to join it.
        # So joins run as they are written, with the large side first.
        db.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        db.execute("SET GLOBAL TimeZone = 'UTC'")
        if given is None:
            source_files(source)
            copy = fresh_copy(source, Path(scratch, "database"), tables, patients_since)
            extract = _read(Opener(db, Path(scratch), getattr(copy, "encoding", "utf-8"), live), copy)
        else:
            extract = _in_memory(db, given)
        times = TimeReader(db, options.date_order, options.timezone, live)
        converter = Converter(db, times, options.decimal, wordings, live)
        wanted = [table for table in KINDS if table in extract.tables and (tables is None or table in tables)]
        since = {table: patients_since if table in shortened else None for table in wanted if table != "admissions"}
        calendar, quality = _clean_all(converter, options, extract, since, out)
        if converter.questions and not live:
            raise UnreadWordings(converter.questions)
        write_problems(db, out / "record_problems.parquet")
        provenance = _provenance(db, source, extract, calendar, quality)
    for table in quality.keys() - provenance.tables.keys():
        (out / f"{table}.parquet").unlink()
    wordings.save(out)
    write_json(out / "provenance.json", asdict(provenance))
    return provenance


def _read(opener: Opener, source: Source) -> Extract:
    """A site's own module gets only a connection and a scratch folder, since it opens its files itself."""
    module = module_of(source)
    return (
        module.read(opener.db, source, opener.scratch)
        if getattr(source, "module", None)
        else module.read(opener, source)
    )


def _clean_all(
    converter: Converter, source: FileSource, extract: Extract, tables: dict[str, datetime | None], out: Path
) -> tuple[Calendar, dict[str, TableQuality]]:
    """Read, clean and write admissions and then `tables`. Return the kind of calendar and each table's counts.

    A table that is given with a time keeps only the patients who have been in hospital since then.
    """
    db = converter.db
    if (admissions := extract.tables["admissions"]()) is None:
        raise InputError(f"{source.path} has no admissions table. Add admissions.csv.")
    converter.convert("admissions", admissions)
    calendar = _calendar(db, source, extract)
    cleaner = Cleaner(db, source.delays, source.max_loss, converter.wordings, calendar, converter.live)
    quality = cleaner.clean("admissions")

    def write_admissions() -> TableQuality:
        with another_connection(db) as own:
            return write(own, "admissions", quality, out)

    def clean_and_write(table: str) -> TableQuality:
        with another_connection(db) as own, in_schema(own, f"of_{table}"):
            written = write(own, table, replace(cleaner, db=own).clean(table), out)
            own.execute(f"DROP SCHEMA of_{table} CASCADE")
            return written

    with ThreadPoolExecutor(2) as background:  # tables are cleaned and written while the next ones are read
        results = {"admissions": background.submit(write_admissions)}
        for table in progress(sorted(tables, key=lambda table: table not in LARGE), "Cleaning tables"):
            try:
                if rows := extract.tables[table]():
                    with in_schema(db, f"of_{table}"):  # every table's working tables have the same names
                        converter.convert(table, rows, tables[table])
                    results[table] = background.submit(clean_and_write, table)
            except WardriskError:
                for earlier in results.values():  # the first table with a fault is reported, whichever was found first
                    earlier.result()
                raise
    by_table = {table: result.result() for table, result in results.items()}
    return calendar, {table: by_table[table] for table in KINDS if table in by_table}


def _calendar(db: Connection, source: FileSource, extract: Extract) -> Calendar:
    """Dates in the next century have been shifted to hide the patients. One mistyped year does not change that."""
    next_century = db.sql("SELECT median(year(admit_time)) >= 2100 FROM typed").fetchall()[0][0]
    return "shifted" if extract.calendar == "true" and (source.shifted_dates or next_century) else extract.calendar


def _provenance(
    db: Connection, source: Source, extract: Extract, calendar: Calendar, quality: dict[str, TableQuality]
) -> Provenance:
    synthetic = db.sql(f"SELECT bool_and(starts_with(admission_id, {literal(SYNTHETIC_PREFIX)})) FROM stays")
    provenance = Provenance(source.name, bool(synthetic.fetchall()[0][0]), calendar, dict(quality), list(extract.notes))
    if calendar == "shifted":
        provenance.notes.append("Dates are shifted for each patient, so different patients cannot be compared in time.")
    for table, counts in quality.items():
        if extract.derived and not counts.kept and table != "admissions":
            del provenance.tables[table]
            provenance.notes.append(f"The source has no usable records for the table {table}.")
        elif not counts.kept and counts.read > ALLOWANCE and table not in OFTEN_UNUSABLE:
            raise BrokenExtract(
                f"None of the {counts.read:,} rows of {table} can be used: {'; '.join(counts.set_aside)}. "
                "Check that its identifiers and dates are written as in admissions."
            )
    return provenance


@contextmanager
def _refusing_if(live: bool) -> Iterator[None]:
    try:
        yield
    except BrokenExtract as fault:
        if live:
            raise Refused(f"Nobody was scored, because the extract cannot be trusted. {fault}") from None
        raise


def _in_memory(db: Connection, given: Mapping[str, "pa.Table"]) -> Extract:
    for table, rows in given.items():
        db.register(f"{table}_given", rows.select([column for column in rows.column_names if column in KINDS[table]]))
    return Extract({table: partial(Input, f"FROM {table}_given") for table in given})
