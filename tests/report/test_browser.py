import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.report.reading import CDIFF, DAILY, as_shown, predicted
from wardrisk.files import read_typed
from wardrisk.training.summary import Training

pytestmark = pytest.mark.slow
CLIPPED_TEXT = """[...document.querySelectorAll('svg text')].filter(text => {
    const [inner, outer] = [text, text.closest('svg')].map(element => element.getBoundingClientRect());
    return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1;
}).map(text => text.textContent)"""
TEXT_HEIGHTS = """[...document.querySelectorAll('svg text')].map(
    text => parseFloat(getComputedStyle(text).fontSize) * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b)
)"""
CUT_OFF = (
    "[...document.querySelectorAll('.scroll')].filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.parentNode.id)"
)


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

    assert page.locator("#figure-network_network").is_visible()
    assert page.locator("#table-workload").is_visible()
    assert not page.locator("#chooser-workload").is_visible()
    assert min(page.evaluate(TEXT_HEIGHTS)) >= 8  # pixels, which print as 6 points
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 680
    assert page.pdf(format="A4").startswith(b"%PDF")


@pytest.mark.parametrize("study", [CDIFF, DAILY], ids=lambda study: study[0])
def test_moving_the_slider_gives_the_rounded_counts_of_the_predictions(browser, report, study):
    found = report(*study)
    training = read_typed(found.outputs.training, Training)
    rows, page, seen = predicted(found, training.best), browser.new_page(), []
    page.goto(found.outputs.report.as_uri())
    slider = page.get_by_role("slider")

    slider.press("Home")
    for printed in found.table("workload"):
        a_day = float(page.locator("output").inner_text().split()[0])
        threshold = training.models[training.best].threshold_for(a_day / training.rows_a_day)
        alerts, cases = rows[rows.risk >= threshold], set(rows.admission_id[rows.outcome == 1])
        caught = set(alerts.admission_id[alerts.outcome == 1])
        expected = [as_shown(len(stays)) for stays in (caught, cases - caught, set(alerts.admission_id) - caught)]

        shown_threshold, *shown = page.locator(".choice:visible .tiles strong").all_inner_texts()
        assert shown == expected == [printed[key] for key in ("Cases caught", "Cases missed", "False alerts")]
        assert float(shown_threshold.rstrip("%")) == pytest.approx(100 * threshold, rel=0.005)
        command = page.locator(".choice:visible code").inner_text()
        assert command == f"wardrisk threshold study={study[0]} alerts_a_day={a_day:g}"
        seen.append(a_day)
        slider.press("ArrowRight")
    assert 3 in seen
    assert seen == sorted(set(seen))
