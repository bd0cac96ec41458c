"""Splits the lines of a CSV file into rows, so that a stray quotation mark spoils its own row and no other."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator

MAX_LINES = 1000  # that one quoted value may span


def split_rows(
    lines: Iterable[str], delimiter: str, width: int, *, quoted: bool
) -> Iterator[tuple[int, list[str], bool]]:
    """Yield each row's line number, its cells, and whether it has a stray quote. `width` is the header's.

    A quoted value may span lines, unless its first line and its last would each be a whole row without the quotes.

    >>> list(split_rows(['A1,"two\\n', 'lines"\\n', 'A2,"Na\\n', 'A3,5"\\n'], ",", 2, quoted=True))
    [(1, ['A1', 'two\\nlines'], False), (3, ['A2', 'Na'], True), (4, ['A3', '5"'], False)]
    """
    numbered = enumerate(lines, 1)
    ahead: deque[tuple[int, str]] = deque()  # lines that were read in search of a closing quote
    while first := (ahead.popleft() if ahead else next(numbered, None)):
        number, line = first
        if not quoted or '"' not in line:
            yield number, line.rstrip("\r\n").split(delimiter), False
            continue
        row = [line]
        cells = _cells(row, delimiter)
        while cells == [] and len(row) < MAX_LINES:
            if len(ahead) < len(row):
                if (following := next(numbered, None)) is None:
                    break
                ahead.append(following)
            row.append(ahead[len(row) - 1][1])
            cells = _cells(row, delimiter) if '"' in row[-1] else []
        if not cells or (len(row) > 1 and min(row[0].count(delimiter), row[-1].count(delimiter)) >= width - 1):
            yield number, line.rstrip("\r\n").replace('"', "").split(delimiter), True
            continue
        for _ in row[1:]:
            ahead.popleft()
        yield number, cells, False


def _cells(lines: list[str], delimiter: str) -> list[str] | None:
    """Return the cells of one row. The list is empty while a quote is still open, and None if one is misplaced."""
    try:
        return next(csv.reader(lines, delimiter=delimiter, strict=True))
    except csv.Error as error:
        return [] if "end of data" in str(error) else None
