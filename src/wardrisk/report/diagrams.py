"""Boxes and arrows, laid out by Graphviz."""

import os
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import category

import matplotlib as mpl
from pygraphviz import AGraph

from wardrisk.report.blocks import Figure
from wardrisk.report.charts import GREY, INK, PALE, embeddable
from wardrisk.report.exports import FONTS

WASH, HIGHLIGHT = "#f4f7fa", "#dcebf8"


def new_graph(**attributes: object) -> AGraph:
    """Return an empty graph in the report's style. Name its nodes by number, and give them text through `label`."""
    graph = AGraph(directed=True, pad=0.05, **attributes)
    graph.node_attr.update(shape="box", style="rounded,filled", fillcolor=WASH, color=PALE, height=0.2, width=0.2)
    graph.node_attr.update(fontname="DejaVu Sans", fontsize=10, fontcolor=INK, margin="0.12,0.05")
    graph.edge_attr.update(color=GREY, arrowsize=0.6)
    return graph


def label(*lines: str, width: int = 40, flush_left: bool = False) -> str:
    r"""Wrap text, and keep Graphviz from reading any of it as markup.

    >>> print(label("<b>", r'\N & "more"'))
    &lt;b&gt;\n\\N &amp; &quot;more&quot;\n
    """
    end = r"\l" if flush_left else r"\n"
    indent = "\N{NO-BREAK SPACE}" * 3 if flush_left else ""
    printable = ("".join(" " if category(c) == "Cc" else c for c in line) for line in lines)
    wrapped = [part for line in printable for part in textwrap.wrap(line, width, subsequent_indent=indent)]
    return "".join(escape(part).replace("\\", "\\\\") + end for part in wrapped)


def diagram(name: str, title: str, note: str, graph: AGraph, program: str = "dot") -> Figure:
    with _own_font(), _quietly():
        svg = graph.draw(format="svg", prog=program).decode()
    svg = re.sub(r"<title>.*?</title>", "", svg)
    svg = re.sub(r'(<text [^>]*?font-family=")[^"]*', rf"\g<1>{FONTS}", svg)
    return Figure(name, title, embeddable(svg), note, wide=True)


@contextmanager
def _own_font() -> Iterator[None]:
    """Have text measured in matplotlib's font, so that a layout does not depend on which fonts a machine has."""
    before = os.environ.get("FONTCONFIG_FILE")
    with TemporaryDirectory() as folder:
        fonts, config = Path(mpl.get_data_path(), "fonts", "ttf"), Path(folder, "fonts.conf")
        places = f"<dir>{escape(str(fonts))}</dir><cachedir>{escape(folder)}</cachedir>"
        config.write_text(f"<fontconfig>{places}</fontconfig>", encoding="utf-8")
        os.environ["FONTCONFIG_FILE"] = str(config)
        try:
            yield
        finally:
            del os.environ["FONTCONFIG_FILE"]
            if before is not None:
                os.environ["FONTCONFIG_FILE"] = before


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the warnings that pygraphviz's own fontconfig prints about a newer system's files. Failures still raise."""
    terminal = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
