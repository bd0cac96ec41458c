"""One self-contained HTML file from sections."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from wardrisk.files import replacing
from wardrisk.report.blocks import Banner, Chooser, Section, unfolded
from wardrisk.report.exports import export_blocks

TEMPLATES = Environment(
    loader=PackageLoader("wardrisk.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["kind"] = lambda block: type(block).__name__


def render_page(
    title: str, subtitle: str, sections: Sequence[Section], banners: Sequence[Banner] = (), files: str = ""
) -> str:
    """Return the page as HTML. `files` names the folder beside it that holds its charts and tables as files."""
    shown = [section for section in sections if section.blocks]
    has_chooser = any(isinstance(block, Chooser) for section in shown for block in unfolded(section.blocks))
    script = TEMPLATES.get_template("chooser.js").render() if has_chooser else ""
    return TEMPLATES.get_template("page.html").render(
        title=title,
        subtitle=subtitle,
        sections=shown,
        banners=banners,
        files=files,
        script=script,
        script_hash=script_hash(script),
    )


def script_hash(script: str) -> str:
    """Return the hash by which a page's security policy allows this script and no other."""
    return b64encode(sha256(script.encode()).digest()).decode()


def write_page(
    page: Path,
    figures: Path,
    title: str,
    subtitle: str,
    sections: Sequence[Section],
    banners: Sequence[Banner] = (),
    marks: Sequence[str] = (),
) -> None:
    """Write the page, and its charts and tables into the folder `figures`. Every file there carries the `marks`."""
    with replacing(page) as html, replacing(figures) as folder:
        html.write_text(render_page(title, subtitle, sections, banners, figures.name), encoding="utf-8")
        folder.mkdir()
        export_blocks(folder, unfolded(block for section in sections for block in section.blocks), title, marks)
