"""Runs the manual's `sh` and `python` blocks, page by page. Blocks marked `console` need a site's own files."""

import re

import pytest

from tests.workspace import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:Save this as\s+`(\S+)`:\s+)?```(\w+)\n(.*?)```", re.DOTALL)
RUNNABLE = [page for page in PAGES if any(kind in ("sh", "python") for _, kind, _ in BLOCK.findall(page.read_text()))]


@pytest.mark.slow
@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.stem)
def test_the_commands_run(page, workspace):
    blocks = BLOCK.findall(page.read_text())
    for path, kind, text in blocks:
        if path:
            (workspace / path).parent.mkdir(exist_ok=True)
            (workspace / path).write_text(text)
        elif kind == "sh":
            workspace.call("bash", "-e", "-c", text)
    workspace.python("\n".join(text for _, kind, text in blocks if kind == "python"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
