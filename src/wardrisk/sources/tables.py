"""A folder with one file a table, as a hospital's analyst exports it."""

from functools import partial
from pathlib import Path

from wardrisk.errors import InputError
from wardrisk.settings.source import FileSource
from wardrisk.sources.inputs import KINDS, REQUIRED, Extract, Input
from wardrisk.sources.reading.folders import existing_folder, require
from wardrisk.sources.reading.opening import Opener
from wardrisk.sources.reading.parts import SourceFiles, all_rows, find_parts
from wardrisk.sources.reading.sheets import Sheet


def files(source: FileSource) -> SourceFiles:
    folder = existing_folder(source.path)
    found = find_parts([folder], KINDS)
    require(found.parts, ["admissions"], folder)
    return found


def read(opener: Opener, source: FileSource) -> Extract:
    for table, headers in source.columns.items():
        if table not in KINDS:
            raise InputError(f"source.columns.{table} names no table. The tables are {', '.join(KINDS)}.")
        for column in sorted(headers.keys() - KINDS[table].keys()):
            raise InputError(f"source.columns.{table}.{column} names no column. Use {', '.join(KINDS[table])}.")
    parts = files(source).parts
    return Extract({table: partial(_table, opener, source, table, paths) for table, paths in parts.items()})


def _table(opener: Opener, source: FileSource, table: str, paths: list[Path]) -> Input | None:
    mapped = source.columns.get(table, {})
    headers = {column: mapped.get(column, column) for column in KINDS[table]}
    identifiers = [headers[column] for column in ("admission_id", "patient_id") if column in headers]
    sheets = opener.open(table, paths, headers.values(), identifiers)
    queries = [_columns_of(sheet, table, headers, list(mapped)) for sheet in sheets]
    if len(queries) > 1:
        queries = [f"SELECT *, {number} AS part FROM ({query})" for number, query in enumerate(queries)]
    return Input(all_rows(opener.db, queries), sheets, headers) if sheets else None


def _columns_of(sheet: Sheet, table: str, headers: dict[str, str], mapped: list[str]) -> str:
    """Return a query for one file's columns under our names, having checked that it has those that are needed."""
    found = {column: place for column, header in headers.items() if (place := sheet.column(header))}
    needed = [*REQUIRED[table], *mapped]
    if table == "admissions" and "birth_date" not in found:
        needed.append("age")
    if "patient_id" in found and table != "admissions" and (table != "diagnoses" or "coded_on" in found):
        needed.remove("admission_id")
    for column in needed:
        if column not in found:
            other = " or birth_date" if column == "age" else ""
            raise InputError(
                f"{sheet.path.name} has no column {headers[column]}{other}. Add it, or give the file's own name "
                f"for it: +source.columns.{table}.{column}=NAME."
            )
    columns = ", ".join(f"{place} AS {column}" for column, place in ({"admission_id": "NULL::VARCHAR"} | found).items())
    return f"SELECT {columns} FROM {sheet.view}"
