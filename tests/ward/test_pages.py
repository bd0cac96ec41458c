"""The ward list and the monitoring page in a real browser: on a screen, on a phone and on paper."""

import shutil
import subprocess
from dataclasses import replace
from datetime import timedelta

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.ward.conftest import AT
from wardrisk.ward.list_files import write_list
from wardrisk.ward.monitoring.page import write_monitor_page

pytestmark = pytest.mark.slow
LONG_UNIT, ACTIONS = "Long Stay 7", ["Review antibiotics and acid suppression", "Send a sample if stools are loose"]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium") or not shutil.which("pdftotext"):
        pytest.skip("chromium or pdftotext is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def list_file(morning_list, daily, tmp_path_factory):
    """A list with a breach, a warning, and one unit that is too long for a sheet."""
    patients = morning_list.patients
    long = patients.assign(unit=LONG_UNIT, bed=[str(bed + 1) for bed in range(len(patients))])
    long["warnings"] = [["No drug records since Tue 09 Sep 06:00"] * (bed == 3) for bed in range(len(long))]
    ward_list = replace(morning_list, patients=pd.concat([patients, long]), breach="Monitoring found a breach.")
    model = replace(daily, facts=replace(daily.facts, study=replace(daily.facts.study, actions=ACTIONS)))
    path = tmp_path_factory.mktemp("pages") / "list.html"
    write_list(ward_list, model, path)
    write_list(ward_list, model, path.with_name("chicago.html"), "America/Chicago")
    return path


def visit(browser, address, width=1100, now=AT + timedelta(hours=1)):
    page = browser.new_page(viewport={"width": width, "height": 900}, timezone_id="UTC")
    page.clock.install(time=f"{now.isoformat()}Z")
    page.complaints = []
    page.on("console", lambda message: page.complaints.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or page.complaints.append(request.url))
    page.goto(address)
    return page


def printed_sheets(page, path):
    page.pdf(path=path, format="A4")
    text = subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, text=True, check=True).stdout
    return [" ".join(sheet.split()) for sheet in text.split("\f")[:-1]]


@pytest.mark.parametrize("width", [320, 1100])
def test_the_list_fits_the_screen_and_shows_every_patient(width, browser, list_file, morning_list):
    page = visit(browser, list_file.as_uri(), width)
    page.screenshot(path=list_file.with_name(f"list-{width}.png"))

    assert page.complaints == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("tr.patient:visible").count() == 2 * len(morning_list.patients)


def test_one_unit_opens_and_prints_alone_and_each_of_its_sheets_stands_alone(browser, list_file, morning_list):
    page = visit(browser, list_file.as_uri())

    page.get_by_role("link", name=LONG_UNIT).click()
    sheets = printed_sheets(page, list_file.with_name("unit.pdf"))

    expect(page.locator("h2:visible")).to_have_text([LONG_UNIT])
    assert len(sheets) > 1
    assert all(patient in " ".join(sheets) for patient in morning_list.patients.patient_id)
    must_say = [LONG_UNIT, "Wed 10 Sep 2025, 07:00", "High means", "version 1", "not shown to cause", "Not scored ("]
    must_say += ["Known positive test:", "New high risk:", "Moved in:", "Synthetic", "found a breach", *ACTIONS]
    assert [(number, words) for number, sheet in enumerate(sheets) for words in must_say if words not in sheet] == []
    page.get_by_role("link", name="All units").click()
    assert page.locator("h2:visible").count() > 2


def test_the_whole_list_prints_with_one_unit_on_each_sheet(browser, list_file, morning_list):
    sheets = printed_sheets(visit(browser, list_file.as_uri()), list_file.with_name("all.pdf"))

    assert all(sheet.count("Wed 10 Sep 2025, 07:00") == 1 for sheet in sheets)
    assert len(sheets) >= morning_list.patients.unit.nunique() + 2


def test_it_says_that_it_is_out_of_date_once_the_next_round_is_due(browser, list_file):
    page = visit(browser, f"{list_file.as_uri()}#unit-long-stay-7", now=AT + timedelta(hours=23, minutes=59))
    in_chicago = visit(browser, list_file.with_name("chicago.html").as_uri(), now=AT + timedelta(hours=28))
    expect(page.locator(".out-of-date:visible")).to_have_count(0)

    page.clock.run_for("02:00")

    expect(page.locator(".out-of-date:visible")).to_have_count(1)
    expect(in_chicago.locator(".out-of-date:visible")).to_have_count(0)
    assert all("Out of date" in sheet for sheet in printed_sheets(page, list_file.with_name("late.pdf")))


@pytest.mark.parametrize("width", [320, 1100])
@pytest.mark.parametrize("case", ["monitoring", "outbreak", "one_point"])
def test_the_monitoring_page_opens_with_its_answer_fits_and_prints(case, width, request, browser, daily, list_file):
    found = request.getfixturevalue("monitoring" if case == "one_point" else case)
    if case == "one_point":
        week = found.weeks.head(1).assign(cases=20, expected=18.0, alerts=30)
        found = replace(found, weeks=week, weekly_cases=found.weekly_cases.tail(1) + 15)
    path = list_file.with_name(f"{case}-{width}.html")
    write_monitor_page(path, found, daily.facts)

    page = visit(browser, path.as_uri(), width)
    page.screenshot(path=path.with_suffix(".png"), full_page=True)

    assert page.complaints == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".banner").first.inner_text().startswith(found.verdict)
    assert case != "one_point" or page.locator("figure svg").count() == 3
    assert found.verdict in printed_sheets(page, path.with_suffix(".pdf"))[0]
