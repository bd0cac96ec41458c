import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.workspace import free_port


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )


@pytest.fixture
def mlflow_ui(browser):
    """Start a workspace's MLflow UI, and open the address that the command prints."""

    @contextmanager
    def opened(workspace, study):
        page, port = browser.new_page(viewport={"width": 2000, "height": 1200}), free_port()
        page.set_default_timeout(60_000)
        with workspace.serving("make", "ui", f"STUDY={study}", f"ARGS=port={port}", port=port) as address:
            page.context.route(lambda url: not url.startswith((address, "blob:", "data:")), lambda route: route.abort())
            printed = (workspace.path.parent / f"server-{port}.log").read_text().split()
            page.goto(next(word for word in printed if word.startswith(f"{address}/#/")))
            try:
                yield page
            finally:
                page.screenshot(path=workspace.path.parent / "last-page.png")

    return opened
