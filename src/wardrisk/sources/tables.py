"""A folder with one file a table, as a hospital's analyst exports it."""

from functools import partial
from pathlib import Path

from wardrisk.database import Connection
from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource
from wardrisk.sources.inputs import KINDS, REQUIRED, Extract, Input
from wardrisk.sources.reading.folders import existing_folder, find_tables, require
from wardrisk.sources.reading.sheets import open_sheet


def files(source: FileSource) -> dict[str, Path]:
    folder = existing_folder(source.path)
    found = find_tables([folder], KINDS)
    require(found, ["admissions"], folder)
    return found


def read(db: Connection, source: FileSource, scratch: Path) -> Extract:
    for table, headers in source.columns.items():
        if table not in KINDS:
            raise InputError(f"source.columns.{table} names no table. The tables are {', '.join(KINDS)}.")
        for column in sorted(headers.keys() - KINDS[table].keys()):
            raise InputError(f"source.columns.{table}.{column} names no column. Use {', '.join(KINDS[table])}.")
    return Extract({table: partial(_table, db, source, scratch, table, path) for table, path in files(source).items()})


def _table(db: Connection, source: FileSource, scratch: Path, table: str, path: Path) -> Input:
    mapped = source.columns.get(table, {})
    headers = {column: mapped.get(column, column) for column in KINDS[table]}
    sheet = open_sheet(db, path, f"{table}_file", headers.values(), scratch, source.encoding)
    found = {column: place for column, header in headers.items() if (place := sheet.column(header))}
    needed = [*REQUIRED[table], *mapped]
    if table == "admissions" and "birth_date" not in found:
        needed.append("age")
    if "patient_id" in found and table != "admissions":
        needed.remove("admission_id")
    for column in needed:
        if column not in found:
            other = " or birth_date" if column == "age" else ""
            raise InputError(
                f"{path.name} has no column {headers[column]}{other}. Add it, or give the file's own name for it: "
                f"+source.columns.{table}.{column}=NAME."
            )
    columns = ", ".join(f"{place} AS {column}" for column, place in ({"admission_id": "NULL::VARCHAR"} | found).items())
    return Input(f"SELECT {columns} FROM {sheet.view}", [sheet], headers)
