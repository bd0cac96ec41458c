"""Reads a spreadsheet's cells as the text that a CSV file would hold."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path

from wardrisk.errors import InputError

FULL_SHEET = 1_048_576  # Excel drops, without a word, the rows that do not fit


def workbook_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    except (CalamineError, OSError):
        raise InputError(f"{path.name} is damaged, locked or not a workbook. Save it again as xlsx or CSV.") from None
    filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) > 1:
        raise InputError(f"{path.name} has {len(filled)} sheets with content. Keep the table alone in its workbook.")
    rows = filled[0].to_python(skip_empty_area=False) if filled else []
    if len(rows) >= FULL_SHEET:
        raise InputError(f"{path.name} fills its sheet, so rows have probably been lost. Export it as CSV.")
    # Midnight comes back as a bare date, which it is not in a column that has clock times.
    timed = {place for row in rows for place, cell in enumerate(row) if isinstance(cell, datetime)}
    for number, row in enumerate(rows, 1):
        yield number, [cell_text(cell, place in timed) for place, cell in enumerate(row)]


def cell_text(cell: object, timed: bool) -> str:
    """
    >>> cell_text(1001.0, False), cell_text(date(2024, 3, 1), True)
    ('1001', '2024-03-01 00:00:00')
    """
    if isinstance(cell, datetime):  # stored as a fraction of a day, so 08:00 may be 07:59:59.999
        return str((cell + timedelta(seconds=0.5)).replace(microsecond=0))
    if isinstance(cell, date) and timed:
        return f"{cell} 00:00:00"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)
