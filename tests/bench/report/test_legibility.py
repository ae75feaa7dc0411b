"""The report in Chromium, on a desk and on a phone."""

import shutil

import made_up
import pytest
from playwright.sync_api import expect, sync_playwright

from boostbench import report
from boostbench.report.canvas import PANEL_WIDTH, RC

CHROMIUM = shutil.which("chromium")
ABOUT = "<script>alert(1)</script> & 100% _plain_ " + "a-name-with-no-end" * 6
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Fourteen boosters on two tables, from a copy of the page with nothing beside it."""
    folder, skills = tmp_path_factory.mktemp("study"), made_up.ARENA
    cells = made_up.cells_of(skills, ["churn", "credit"], [made_up.CLEAN, made_up.NOISY], seeds=2)
    predict, more = made_up.scored(skills, 200), made_up.doubts_and_grids
    study = made_up.store(folder, made_up.with_grids(cells), predict, more, about=ABOUT)
    report.write(study, folder)
    alone = shutil.copy(folder / "report.html", tmp_path_factory.mktemp("alone"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(offline=True, color_scheme="dark")
        yield page, f"file://{alone}"
        browser.close()


@pytest.fixture(params=[1280, 390])
def shown(request, opened):
    page, address = opened
    page.set_viewport_size({"width": request.param, "height": 800})
    page.goto(address)
    return page


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"all => all.map(it => {expression})")


def test_the_answer_comes_first_and_the_detail_is_folded(shown):
    expect(shown.get_by_text(ABOUT)).to_be_visible()
    expect(shown.locator(".verdict").first).to_be_in_viewport(ratio=1)
    expect(shown.locator("table:visible")).to_have_count(1)
    shown.get_by_text("Wrong labels", exact=True).click()
    expect(shown.get_by_text("Finding wrong labels")).to_be_visible()
    # It has its own colours, whatever is behind it.
    assert each(shown, "html", "getComputedStyle(it).backgroundColor") == ["rgb(255, 255, 255)"]


def test_nothing_is_cut_off_or_too_small(shown):
    width = shown.viewport_size["width"]
    each(shown, "details", "it.open = true")
    assert shown.evaluate("document.documentElement.scrollWidth") <= width
    assert max(each(shown, "p, figcaption, img", "it.getBoundingClientRect().right")) <= width
    sizes = each(shown, "p, td, th, small", "parseFloat(getComputedStyle(it).fontSize)")
    assert min(sizes) >= 12
    panels = each(shown, "img", "it.naturalWidth && it.width")
    assert len(panels) > 15
    assert min(panels) * RC["font.size"] / 72 / PANEL_WIDTH >= 12  # its text, in pixels


def test_row_names_stay_in_view(shown):
    each(shown, "details", "it.open = true")
    scrolled = each(shown, ".scroll", "(it.scrollLeft = 1e4, it.scrollLeft)")
    assert max(scrolled) > 0 or shown.viewport_size["width"] == 1280
    assert min(each(shown, "td:first-child", "it.getBoundingClientRect().left")) >= 0
    widest = max(each(shown, "td:first-child", "it.getBoundingClientRect().width"))
    assert widest < shown.viewport_size["width"] / 2
