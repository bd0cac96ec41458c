"""Lets scoring pass over the lines of long-gone patients without splitting them, which halves the time to read a file.

The first pass drops those rows in any case, so a file that is not suited to this gives the same tables.
"""

from wardrisk.database import literal
from wardrisk.sources.reading.sheets import Sheet, exact_path

LAST_QUICK_PLACE = 2  # a column further right takes as long to find as the whole line takes to split


def skip_lines(sheet: Sheet, header: str, unwanted: str) -> None:
    """Leave out of a sheet's view the rows whose value under `header` is one of those in the query `unwanted`."""
    column = sheet.column(header)
    if not column or not sheet.is_plain or int(column[1:]) > LAST_QUICK_PLACE or _may_be_cut_short(sheet):
        return
    delimiter, width, rest = literal(sheet.delimiter), len(sheet.header), "line"
    for _ in range(int(column[1:])):
        rest = f"substring({rest}, strpos({rest}, {delimiter}) + 1)"
    cells = ", ".join(f"nullif(cells[{place + 1}], '') AS c{place}" for place in range(width))
    # The error has the file rewritten with more care, as DuckDB's own would.
    sheet.db.execute(f"""
        CREATE OR REPLACE VIEW {sheet.view} AS
        WITH lines AS (
            FROM read_csv({exact_path(sheet.path)}, columns = {{line: 'VARCHAR'}}, auto_detect = false, header = false,
                skip = 1, delim = '\x01', quote = '', escape = '', compression = 'none', hive_partitioning = false)),
        wanted AS (
            SELECT string_split(line, {delimiter}) AS split
            FROM lines ANTI JOIN ({unwanted}) unwanted(value)
                ON value = substring({rest}, 1, strpos({rest}, {delimiter}) - 1)),
        fitting AS (
            SELECT if(len(split) < {width} OR array_to_string(split[{width + 1}:], '') != '',
                error('A row does not fit the header'), split) AS cells
            FROM wanted)
        SELECT {cells} FROM fitting""")


def _may_be_cut_short(sheet: Sheet) -> bool:
    """A last line without its end must be read, whoever it belongs to."""
    with sheet.path.open("rb") as file:
        file.seek(-1, 2)
        return file.read() != b"\n"
