"""A page's charts as SVG files and its tables as CSV files, each with its title and any warning marks."""

import csv
import re
import textwrap
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from wardrisk.report.blocks import Block, Figure, Table

FONTS = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"
NARROWEST = 330  # points
_NEGATIVE_NUMBER = re.compile(r"-\d[\d,]*(\.\d+)?%?")


def export_blocks(folder: Path, blocks: Iterable[Block], page_title: str, marks: Sequence[str]) -> None:
    for block in blocks:
        if isinstance(block, Figure):
            (folder / f"{block.name}.svg").write_text(_titled_svg(block, page_title, marks), encoding="utf-8")
        elif isinstance(block, Table):
            # The title comes below the table, so that the first line is still the header that a program expects.
            footer = [[text] for text in (f"{block.title} · {page_title}", *marks, block.note) if text]
            rows = [block.columns, *block.rows, [""], *footer]
            write_csv(folder / f"{block.name}.csv", [[*row, *[""] * (len(block.columns) - len(row))] for row in rows])


def write_csv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # the byte order mark tells Excel that this is UTF-8
        csv.writer(file).writerows([escape_formula(cell) for cell in row] for row in rows)


def escape_formula(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula.

    >>> escape_formula("=1+1"), escape_formula("-0.25"), escape_formula("-2+3")
    ("'=1+1", '-0.25', "'-2+3")
    """
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not _NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _titled_svg(figure: Figure, page_title: str, marks: Sequence[str]) -> str:
    """Put the drawing on a white sheet, below its title, the page's title and the marks."""
    width, height = figure.size
    sheet = max(width, NARROWEST) + 16
    headings = [(figure.title, 11, "bold", "#1f2933"), (page_title, 9, "normal", "#5a6673")]
    headings += [(mark, 9, "bold", "#b3540a") for mark in marks]
    lines, top = [], 4.0
    for text, size, weight, colour in headings:
        for line in textwrap.wrap(text, int(sheet / (0.66 * size))):
            top += 1.35 * size
            style = f'font-size="{size}" font-weight="{weight}" fill="{colour}"'
            lines.append(f'<text x="8" y="{top:.0f}" {style}>{escape(line)}</text>')
    place = f'x="8" y="{top + 8:.0f}" width="{width:g}" height="{height:g}"'
    drawing = re.sub(r'width="[\d.]+pt"\s+height="[\d.]+pt"', place, figure.svg, count=1)
    wide, tall = round(sheet), round(top + height + 16)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{wide}pt" height="{tall}pt" viewBox="0 0 {wide} {tall}">\n'
        f'<title>{escape(figure.title)}</title>\n<rect width="100%" height="100%" fill="white"/>\n'
        f'<g font-family="{FONTS}">{"".join(lines)}</g>\n{drawing}</svg>\n'
    )
