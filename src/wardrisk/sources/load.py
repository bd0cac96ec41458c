"""From a source's settings to a folder of cleaned tables."""

from collections.abc import Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from wardrisk.database import Connection, connect, literal
from wardrisk.errors import InputError
from wardrisk.files import write_json
from wardrisk.settings.source import FileSource, Source
from wardrisk.sources.cleaning.clean import ALLOWANCE, clean, write
from wardrisk.sources.databases.snapshots import fresh_copy, is_database
from wardrisk.sources.inputs import KINDS, OWN_PATIENT_ONLY, Extract, Input
from wardrisk.sources.modules import module_of
from wardrisk.sources.reading.convert import Converter
from wardrisk.sources.reading.times import Clock
from wardrisk.sources.schema import SYNTHETIC_PREFIX, Provenance, TableQuality
from wardrisk.terminal import progress

if TYPE_CHECKING:
    import pyarrow as pa


def source_files(source: Source) -> list[Path]:
    """Return the files that `write_tables` would read, with a site's own source module. A database has none."""
    if not isinstance(source, FileSource):
        return []
    module = module_of(source)
    code = [Path(module.__file__)] if source.module and module.__file__ else []
    return code + ([] if is_database(source) else sorted(module.files(source).values()))


def write_tables(
    source: Source,
    out: Path,
    *,
    tables: Collection[str] | None = None,
    patients_since: datetime | None = None,
    given: Mapping[str, "pa.Table"] | None = None,
) -> Provenance:
    """Make the folder `out`, with each cleaned table as Parquet and provenance.json.

    `tables` names the only tables wanted beside admissions. With `patients_since`, the tables in `OWN_PATIENT_ONLY`
    hold only patients who have been in hospital since then. `given` holds input tables that are already in memory.
    """
    options = source if isinstance(source, FileSource) else FileSource(name=source.name, path="")
    with connect(out) as db, TemporaryDirectory(dir=out, prefix=".reading-") as scratch:
        # DuckDB takes any CSV file for a few dozen rows, and would hold it in memory to join it.
        # So joins run as they are written, with the large side first.
        db.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        db.execute("SET GLOBAL TimeZone = 'UTC'")
        source = fresh_copy(source, Path(scratch, "database"), tables, patients_since)
        extract = module_of(source).read(db, source, Path(scratch)) if given is None else _in_memory(db, given)
        converter = Converter(db, Clock(options.date_order, options.timezone), options.decimal)
        wanted = [
            name for name in KINDS if name in extract.tables and (tables is None or name in {"admissions", *tables})
        ]
        written: dict[str, Future[TableQuality]] = {}
        # Writing keeps one core busy, so the next table is read meanwhile. All need the admissions written first.
        with db.cursor() as writing, ThreadPoolExecutor(1) as writer:
            for table in progress(wanted, "Cleaning tables"):
                converter.convert(table, extract.tables[table](), patients_since if table in OWN_PATIENT_ONLY else None)
                counts = clean(db, table, source.delays, options.max_loss)
                for earlier in written.values():
                    earlier.result()
                written[table] = writer.submit(write, writing, table, counts, out / f"{table}.parquet")
                written["admissions"].result()
        quality = {table: future.result() for table, future in written.items()}
        provenance = _provenance(db, options, extract, quality)
    for table in quality.keys() - provenance.tables.keys():
        (out / f"{table}.parquet").unlink()
    write_json(out / "provenance.json", asdict(provenance))
    return provenance


def _provenance(db: Connection, source: FileSource, extract: Extract, quality: dict[str, TableQuality]) -> Provenance:
    synthetic, next_century = db.sql(f"""
        SELECT bool_and(starts_with(admission_id, {literal(SYNTHETIC_PREFIX)})), year(min(admit_time)) >= 2100
        FROM stays""").fetchall()[0]
    provenance = Provenance(source.name, bool(synthetic), extract.calendar, dict(quality), list(extract.notes))
    if extract.calendar == "true" and (source.shifted_dates or next_century):
        provenance.calendar = "shifted"
    if provenance.calendar == "shifted":
        provenance.notes.append("Dates are shifted for each patient, so different patients cannot be compared in time.")
    for table, counts in quality.items():
        if extract.derived and not counts.kept and table != "admissions":
            del provenance.tables[table]
            provenance.notes.append(f"The source has no usable records for the table {table}.")
        elif not counts.kept and counts.read > ALLOWANCE and table not in ("wounds", "events"):
            raise InputError(
                f"None of the {counts.read:,} rows of {table} can be used: {'; '.join(counts.set_aside)}. "
                "Check that its identifiers and dates are written as in admissions."
            )
    return provenance


def _in_memory(db: Connection, given: Mapping[str, "pa.Table"]) -> Extract:
    for table, rows in given.items():
        db.register(f"{table}_given", rows.select([column for column in rows.column_names if column in KINDS[table]]))
    return Extract({table: partial(Input, f"FROM {table}_given") for table in given})
