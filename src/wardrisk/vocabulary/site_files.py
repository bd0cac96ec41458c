"""Reads a site's own vocabulary files, as people save them, and refuses rows that would silently do nothing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from wardrisk.database import connect
from wardrisk.errors import InputError
from wardrisk.sources.reading import words as values
from wardrisk.sources.reading.folders import FORMATS, entries, find_tables
from wardrisk.sources.reading.sheets import open_sheet
from wardrisk.sources.wordings import MEANINGS, Wording, Wordings, comparable, unguarded
from wardrisk.vocabulary.diagnoses import ICD9, ICD10
from wardrisk.vocabulary.drugs import words

Row = dict[str, str]

WORDINGS = "wordings"
_DIAGNOSIS_LISTS = ("hist_cdi", "diabetes")
_PREFIXES = {"icd9": r"[0-9VE][0-9]{1,4}", "icd10": r"[0-9A-Z]{3,7}", "cpt": r"[0-9]{2,4}[0-9A-Z]"}
_ONE_ROW_EACH = {"drugs": "ingredient", "drug_forms": "word", "icd10_to_icd9": "icd10"}


def read_site(folder: Path, shipped: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Return the rows of each table that `folder` has. A list has one more column, `action`: add or remove."""
    paths = _files(folder, [*shipped, WORDINGS])
    ingredients = set(shipped["drugs"]["ingredient"])
    tables = {}
    for table in (table for table in shipped if table in paths):  # drugs come first, since the others cite them
        path, columns = paths[table], list(shipped[table].columns)
        lists = sorted(set(shipped[table].get("list", [])))
        optional = ["action"] if lists else []
        rows: dict[str, Row] = {}
        for number, cells in _rows(path, columns, optional):
            with _at(path, number):
                row = _tidy(table, cells)
                _check(table, row, ingredients, lists)
                if row.get("action") == "remove":
                    _require_member(row, shipped[table])
                key = row[_ONE_ROW_EACH[table]] if table in _ONE_ROW_EACH else " ".join(row[name] for name in columns)
                if rows.setdefault(key, row) != row:
                    raise InputError(f"an earlier row gives {key!r} another value. Keep one of them.")
        tables[table] = pd.DataFrame(list(rows.values()), columns=columns + optional, dtype="str")
        if table == "drugs":
            ingredients |= set(tables[table]["ingredient"])
    return tables


def wordings_files(folder: Path | str | None) -> list[Path]:
    """Return the file of wordings in a site's vocabulary folder, if there is one."""
    return list(find_tables([_existing(Path(folder))], [WORDINGS]).values()) if folder else []


def read_wordings(folder: Path | str | None) -> Wordings:
    """Return the wordings that a site has confirmed. A row whose meaning is still empty confirms nothing."""
    rows: dict[tuple[str, ...], Wording] = {}
    for path in wordings_files(folder):
        for number, cells in _rows(path, ["kind", "text", "meaning"], ["test", "organism"]):
            if not cells["meaning"].strip():
                continue
            with _at(path, number):
                row = Wording(**{column: comparable(unguarded(cell)) for column, cell in cells.items()})
                row = row._replace(meaning=row.meaning.removesuffix(".0"))  # a spreadsheet's way to write a stage
                _check_wording(row)
                if rows.setdefault((row.kind, row.text, row.test, row.organism), row) != row:
                    raise InputError("an earlier row gives this wording another meaning. Keep one of them.")
    return Wordings(rows.values())


def _check_wording(row: Wording) -> None:
    """Refuse a row of wordings.csv that makes no sense. No message quotes it, as it may hold a patient's details."""
    if row.kind not in MEANINGS:
        raise InputError(f"the kind must be one of {', '.join(MEANINGS)}.")
    if row.meaning not in MEANINGS[row.kind]:
        raise InputError(f"the meaning of kind '{row.kind}' must be one of {', '.join(MEANINGS[row.kind])}.")
    if not row.text:
        raise InputError("text is empty. Fill it in or remove the row.")
    if (row.kind in ("test", "result")) != bool(row.organism):
        raise InputError("a test or a result needs an organism from study.outcome.organism, and other kinds take none.")
    if row.test and row.kind != "result":
        raise InputError("only a result takes a test. Write the wording itself in the column text.")


@contextmanager
def _at(path: Path, number: int) -> Iterator[None]:
    """Say where a mistake is."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name}, row {number}: {error}") from None


def _existing(folder: Path) -> Path:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the site's vocabulary files.")
    return folder


def _files(folder: Path, tables: list[str]) -> dict[str, Path]:
    paths = find_tables([_existing(folder)], tables)
    for path in entries(folder):
        if path.name.lower().endswith(FORMATS) and path not in paths.values():
            raise InputError(f"{path} is not a vocabulary file. Move it, or name it one of {', '.join(tables)}.")
    return paths


def _rows(path: Path, columns: list[str], optional: list[str]) -> Iterator[tuple[int, Row]]:
    with TemporaryDirectory() as scratch, connect(Path(scratch)) as db:
        try:
            sheet = open_sheet(db, path, "site", columns, Path(scratch))
            if sheet.format == ".parquet":
                records = db.sql("SELECT COLUMNS('^c')::VARCHAR FROM site ORDER BY file_row_number").fetchall()
                rows = [(number, [cell or "" for cell in cells]) for number, cells in enumerate(records, 1)]
            else:
                sheet.rewrite()  # names any row that does not fit the header
                rows = [(number, cells) for number, cells in sheet.rows() if number > sheet.header_row]
        except InputError as error:  # drop any advice about source.* settings, which do not apply to these files
            raise InputError(re.sub(r", or [^.]*source\.(columns|encoding).*", ".", str(error))) from None
    places = {}
    for column in columns:
        if (place := sheet.column(column)) is None:
            raise InputError(f"{path.name} has no column {column}. Its columns must be {', '.join(columns)}.")
        places[column] = int(place[1:])
    places |= {column: int(place[1:]) for column in optional if (place := sheet.column(column))}
    for number, cells in rows:
        if "".join(cells).strip():
            given = {column: "".join(cells[place : place + 1]) for column, place in places.items()}
            yield number, dict.fromkeys(optional, "") | given


def _tidy(table: str, cells: Row) -> Row:
    row = {column: values.word(cell) or "" for column, cell in cells.items()}
    if "action" in row:
        row["action"] = row["action"] or "add"
    if "system" in row:
        row["system"] = re.sub(r"^cpt\W?4$", "cpt", values.system(row["system"]) or "")
    is_diagnosis = table == "icd10_to_icd9" or row.get("list") in _DIAGNOSIS_LISTS
    for column in row.keys() & {"code", "icd9", "icd10"}:
        is_icd9 = "icd9" in (column, row.get("system"))
        if is_icd9 and re.match(r"\d{1,2}([.,]|$)" if is_diagnosis else r"\d([.,]|$)", row[column]):
            raise InputError(f"{row[column]} has lost its leading zeros. Format the column as text and restore them.")
        code = (values.diagnosis if is_diagnosis else values.procedure)(row[column])
        row[column] = row[column].upper() if row.get("system") == "local" else code or ""
    for column in row.keys() & {"name", "word"}:
        row[column] = " ".join(words(row[column]))
    return row


def _check(table: str, row: Row, ingredients: set[str], lists: list[str]) -> None:
    for column, value in row.items():
        if not words(value) and (table, column) != ("drug_forms", "category"):
            raise InputError(f"{column} is empty. Fill it in or remove the row.")
    if row.get("action", "add") not in ("add", "remove"):
        raise InputError("the action must be add or remove.")
    if "list" in row and row["list"] not in lists:
        raise InputError(f"there is no list {row['list']!r}. Write one of {', '.join(lists)}.")
    if table in ("drug_names", "drug_lists") and row["ingredient"] not in ingredients:
        raise InputError(f"{row['ingredient']!r} is not a known ingredient. Correct it, or add it to drugs.csv.")
    if table == "code_lists" and not re.fullmatch(_PREFIXES.get(row["system"], ".+"), row["code"]):
        raise InputError(f"{row['code']!r} is not a valid {row['system']} code or prefix. Write one in each row.")
    if table == "icd10_to_icd9" and not (ICD10.fullmatch(row["icd10"]) and ICD9.fullmatch(row["icd9"])):
        raise InputError(f"{row['icd10']} and {row['icd9']} are not an ICD-10 and an ICD-9 diagnosis. Check both.")


def _require_member(row: Row, shipped: pd.DataFrame) -> None:
    if not (shipped == [row[column] for column in shipped]).all(axis=1).any():
        raise InputError(
            f"{row[shipped.columns[-1]]!r} is not a row of the shipped list {row['list']}, so it cannot be removed. "
            "To narrow a code prefix, remove the prefix and add the codes that you want."
        )
