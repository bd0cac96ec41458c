import shutil

import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.slow
CLIPPED_TEXT = """[...document.querySelectorAll('svg text')].filter(text => {
    const [inner, outer] = [text, text.closest('svg')].map(element => element.getBoundingClientRect());
    return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.mark.parametrize("study", ["cdiff", "pressure_ulcer"])
@pytest.mark.parametrize("width", [360, 1280])
def test_the_report_fits_the_screen_and_asks_for_nothing(browser, report, study, width):
    address, requests, complaints = report(study).outputs.report.as_uri(), [], []
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    page.goto(address)
    for fold in page.locator("summary").all():
        fold.click()

    assert (requests, complaints) == ([address], [])
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(CLIPPED_TEXT) == []
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")


def test_the_report_prints_whole_with_its_folds_open(browser, report):
    page = browser.new_page(viewport={"width": 680, "height": 1000})  # A4, less the margins
    page.goto(report("pressure_ulcer").outputs.report.as_uri())
    page.emulate_media(media="print")

    assert page.evaluate("document.querySelector('#figure-network_network').checkVisibility()")
    assert page.evaluate("document.documentElement.scrollWidth") <= 680
    assert page.pdf(format="A4").startswith(b"%PDF")
