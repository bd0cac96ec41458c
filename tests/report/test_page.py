from xml.etree import ElementTree

import matplotlib as mpl
import pytest

from wardrisk.report.blocks import Banner, Bullets, Collapsible, Heading, Section, Table, Tiles
from wardrisk.report.charts import chart
from wardrisk.report.diagrams import diagram, label, new_graph
from wardrisk.report.exports import escape_formula
from wardrisk.report.page import render_page, write_page

NAMES = [
    "<b>bold</b>",
    "<script>alert(1)</script>",
    "$x^2$ and $",
    r"\N \G \l",
    'a" -> b; }',
    "&amp; <!-- -->",
    "病棟 é",
]


def texts(figure):
    return [element.text for element in ElementTree.fromstring(figure.svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_in_a_chart_and_a_diagram(name):
    graph = new_graph()
    graph.add_node("n0", label=label(name))

    assert texts(diagram("d", "", "", graph)) == [name]
    assert name in texts(chart("c", "", "", lambda ax: ax.set_xlabel(name)))


def test_a_name_stays_text_in_every_block():
    tag = "<i onclick=x>"
    table = Table("t", tag, [tag, tag], [[tag], [tag, f"{tag} ({tag})"]], tag)
    blocks = [tag, Heading(tag), Bullets([tag]), Tiles([(tag, tag)]), Collapsible(tag, [table])]

    html = render_page(tag, tag, [Section("s", tag, blocks)], [Banner(tag, tag)])

    assert "<i " not in html
    assert html.count("&lt;i onclick=x&gt;") == 20


@pytest.mark.parametrize("cell", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_a_spreadsheet_does_not_run_a_cell(cell):
    assert escape_formula(cell) == f"'{cell}"


def test_a_chart_does_not_depend_on_the_users_matplotlib_settings():
    def draw():
        return chart("c", "", "", lambda ax: ax.plot([1, 3, 2])).svg

    with mpl.rc_context({"axes.facecolor": "black"}):
        styled = draw()

    assert styled == draw()


def test_a_failed_write_leaves_the_earlier_page_and_figures(tmp_path):
    def write(title, name):
        write_page(tmp_path / "page", tmp_path / "figures", title, "", [Section("s", "", [Table(name, "", ["a"], [])])])

    write("First", "first")
    with pytest.raises(FileNotFoundError):
        write("Second", "no/such/folder")

    assert "First" in (tmp_path / "page").read_text()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["figures", "first.csv", "page"]
