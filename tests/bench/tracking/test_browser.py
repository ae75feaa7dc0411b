"""MLflow's UI, in Chromium."""

import re
import shutil
import subprocess

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from boostbench.report.comparison import headline
from boostbench.results.study import Study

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


@pytest.fixture(scope="module")
def links(finished):
    """To the means and to the cells, from a command that is run in a subfolder."""
    command = subprocess.Popen(
        ["boostbench", "ui", "--port", "0"],
        cwd=finished.path / "results/test",
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        found = (link for line in command.stdout for link in re.findall(r"http\S+", line))
        links = next(found), next(found)
        servers = psutil.Process(command.pid).children(recursive=True)
        yield links
    finally:
        command.terminate()
        command.communicate(timeout=30)
    psutil.wait_procs(servers, timeout=10)
    assert all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in servers)


def test_the_link_opens_on_the_winner_and_keeps_its_view_when_told_to(page, links, finished):
    winner = headline(Study.open(finished.path / "results/test")).leader
    page.goto(links[0])
    top = page.locator('.ag-row[row-index="0"]').get_by_role("link")
    expect(top).to_have_text(f"{winner}, mean, all conditions")
    for column in "place", "test_error_pct", "balanced_error_pct", "auc", "log_loss":
        expect(page.get_by_test_id(f"sort-header-{column}")).to_be_visible()

    page.get_by_role("button", name="Override saved view").click()
    page.get_by_role("link", name="summary of test").click()
    page.get_by_role("tab", name="Artifacts").click()
    page.go_back()
    page.go_back()
    expect(top).to_have_text(f"{winner}, mean, all conditions")
    expect(page.get_by_test_id("sort-header-place")).to_be_visible()


def test_the_cells_can_be_filtered_and_their_curves_overlaid(page, links):
    page.goto(f"{links[1]}&compareRunsMode=CHART")
    expect(page.get_by_text("Error by round")).to_be_visible()
    search = page.get_by_test_id("search-box")
    search.fill('params.dataset = "wine" and params.noise = "0" and params.seed = "0"')
    search.press("Enter")
    lines = page.locator(".scatterlayer").first.locator(".js-line")
    expect(lines).to_have_count(2 * 4)  # each is drawn plain and smoothed
    assert len(set(lines.evaluate_all("lines => lines.map(line => line.style.stroke)"))) == 4
