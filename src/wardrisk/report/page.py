"""One self-contained HTML file from sections, and their charts and tables as files beside it."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from wardrisk.files import replacing
from wardrisk.report.blocks import Banner, Figure, Section, Table, unfolded

TEMPLATES = Environment(
    loader=PackageLoader("wardrisk.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["kind"] = lambda block: type(block).__name__
_NEGATIVE_NUMBER = re.compile(r"-\d[\d,]*(\.\d+)?%?")


def render_page(title: str, subtitle: str, sections: Sequence[Section], banners: Sequence[Banner] = ()) -> str:
    shown = [section for section in sections if section.blocks]
    return TEMPLATES.get_template("page.html").render(title=title, subtitle=subtitle, sections=shown, banners=banners)


def write_page(
    page: Path, figures: Path, title: str, subtitle: str, sections: Sequence[Section], banners: Sequence[Banner] = ()
) -> None:
    """Write the page, and into the folder `figures` each chart as SVG and each table as CSV."""
    with replacing(page) as html, replacing(figures) as folder:
        html.write_text(render_page(title, subtitle, sections, banners), encoding="utf-8")
        folder.mkdir()
        for block in unfolded(block for section in sections for block in section.blocks):
            if isinstance(block, Figure):
                (folder / f"{block.name}.svg").write_text(block.svg, encoding="utf-8")
            elif isinstance(block, Table):
                padded = [[*row, *[""] * (len(block.columns) - len(row))] for row in block.rows]
                write_csv(folder / f"{block.name}.csv", [block.columns, *padded])


def write_csv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # the mark tells Excel that this is UTF-8
        csv.writer(file).writerows([inert(cell) for cell in row] for row in rows)


def inert(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula.

    >>> inert("=1+1"), inert("-0.25"), inert("-2+3")
    ("'=1+1", '-0.25', "'-2+3")
    """
    runs = cell.lstrip().startswith(("=", "+", "-", "@")) and not _NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell
