"""What a page is made of. All text is plain, and is escaped when the page is rendered."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Banner:
    label: str
    text: str
    level: Literal["warning", "note", "good", "bad"] = "warning"


@dataclass(frozen=True)
class Command:
    """A command for the reader to copy."""

    text: str


@dataclass(frozen=True)
class Tiles:
    """A few figures in large type, each with a label."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """Cells are text, already formatted and rounded. A row of one cell heads the rows that follow."""

    name: str  # of its CSV file
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1  # the first so many are words, set flush left; the rest are figures


@dataclass(frozen=True)
class Figure:
    name: str  # of its SVG file
    title: str
    svg: str  # from `charts.chart` or `diagrams.diagram`, which escape their text
    note: str  # how to read it
    wide: bool = False  # others stand two abreast

    @property
    def size(self) -> tuple[float, float]:
        """The drawing's width and height, in points."""
        width, height = re.findall(r'(?:width|height)="([\d.]+)pt"', self.svg)[:2]
        return float(width), float(height)


@dataclass(frozen=True)
class Choice:
    label: str
    tiles: Tiles
    text: str
    command: str


@dataclass(frozen=True)
class Chooser:
    """A slider that shows one of its choices at a time. It is not printed, so a table should say the same."""

    name: str
    title: str
    choices: Sequence[Choice]
    start: int  # the position of the choice that is shown first


@dataclass(frozen=True)
class Collapsible:
    """Blocks that stay closed until the reader opens them."""

    title: str
    blocks: Sequence["Block"]


Block = (
    str | Heading | Bullets | Banner | Command | Tiles | Table | Figure | Chooser | Collapsible
)  # text is a paragraph


@dataclass(frozen=True)
class Section:
    name: str  # its anchor
    title: str
    blocks: Sequence[Block]  # a section with none is left out


def unfolded(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Collapsible) else [block]
