"""MLflow's UI and the report, in Chromium."""

import re
import shutil

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture
def page():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page = browser.new_page(viewport={"width": 2200, "height": 1000})
        page.route(
            lambda url: not url.startswith(("http://127.0.0.1", "file:")), lambda r: r.abort()
        )
        yield page
        browser.close()


@pytest.fixture
def link(finished):
    command = finished.start("boostbench", "ui", "--port", "0")
    try:
        link = next(found[0] for line in command.stdout if (found := re.search(r"http\S+", line)))
        servers = psutil.Process(command.pid).children(recursive=True)
        yield link
    finally:
        command.terminate()
        command.communicate(timeout=30)
    psutil.wait_procs(servers, timeout=10)
    assert all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in servers)


def test_the_link_shows_useful_columns_and_overlays_curves(page, link):
    page.goto(link)
    for column in ("test_error_pct", "train_error_pct", "dataset", "booster", "noise", "seed"):
        expect(page.get_by_test_id(f"sort-header-{column}")).to_be_visible()
    expect(page.get_by_role("link", name="summary of test")).to_be_visible()

    for row in (1, 2, 3):
        page.locator(f'.ag-row[row-index="{row}"] input[type=checkbox]').first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    page.get_by_role("link", name="test_error_pct").first.click()
    expect(page.get_by_text("(test_error_pct)")).to_have_count(3)
    expect(page.locator(".scatterlayer .js-line")).to_have_count(2 * 3)  # plain and smoothed

    page.goto("about:blank")
    page.goto(f"{link}&compareRunsMode=CHART")
    expect(page.get_by_text("Error by round")).to_be_visible()
    # It opens on the ten newest runs, of which the summary has no curve.
    expect(page.locator(".scatterlayer").first.locator(".js-line")).to_have_count(2 * 9)
