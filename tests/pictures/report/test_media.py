"""The report on a phone, on paper, and to an accessibility checker."""

import os
from pathlib import Path

import pytest
from reports import KINDS, NARROW, WIDE, boxes, column, example, lie_across, nodes_in, report_of

import gainwood as gw

pytestmark = pytest.mark.slow

PAPER = 700  # A4 within its margins
SERIOUS = """async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
    return violations
        .filter(each => ["serious", "critical"].includes(each.impact))
        .map(each => `${each.id}: ${each.nodes[0].html} ${each.nodes[0].failureSummary}`);
}"""


@pytest.fixture(scope="module")
def axe():
    if not (path := os.environ.get("GAINWOOD_TEST_AXE")):
        pytest.skip("GAINWOOD_TEST_AXE does not name axe.min.js")
    return Path(path).read_text("utf-8")


@pytest.mark.parametrize("width", [WIDE, NARROW])
@pytest.mark.parametrize("kind", KINDS)
def test_axe_finds_nothing_serious(axe, show, kind, width):
    page = show(report_of(kind), width)
    page.evaluate(axe)
    assert page.evaluate(SERIOUS) == []


@pytest.mark.parametrize("kind", KINDS)
def test_on_a_phone_the_page_fits_and_its_controls_suit_a_finger(show, kind):
    page = show(report_of(kind), NARROW)
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW
    controls = boxes(page, "button, summary, label, nav a, [data-node]")
    assert min(min(box["width"], box["height"]) for box in controls) >= 44


def test_long_names_do_not_widen_the_page(show):
    X, y = example("weather", "play")
    html = gw.report(gw.ID3Classifier(), X.add_suffix("x" * 90), (y + "y" * 90).rename("t" * 90), cv=2)
    assert show(html, NARROW).evaluate("document.documentElement.scrollWidth") == NARROW


def test_a_swipe_on_a_tree_that_fits_scrolls_the_page(show):
    page = show(report_of("edited"), NARROW)
    page.locator("#step-0").evaluate("step => step.scrollIntoView({ block: 'center' })")
    (box,), start = boxes(page, "#step-0"), page.evaluate("scrollY")
    session = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 5, "touchEnd"]):
        points = [{"x": 150, "y": box["y"] + 20 - 40 * step}] * (kind != "touchEnd")
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.screenshot()  # waits for a frame
    assert page.evaluate("scrollY") > start + 100


def test_on_a_phone_the_table_starts_short_and_leads_to_the_tree_and_back(show):
    page = show(report_of("hundreds of leaves"), NARROW)
    assert len(column(page, "node")) == 10
    page.tap("#more")
    leaf = column(page, "node")[12]
    page.tap(f"#row-{leaf} a")
    assert page.evaluate("document.activeElement.id") == f"step-{leaf}"
    page.tap(f"#step-{leaf}")
    assert f"#{leaf} " in page.inner_text("#panel h3")
    page.tap("#to-table a")
    assert page.evaluate("document.activeElement.id") == f"row-{leaf}"


@pytest.mark.parametrize("kind", KINDS)
def test_paper_has_every_node_and_crops_nothing(show, kind):
    page, nodes = show(report_of(kind), PAPER, "print"), nodes_in(report_of(kind))
    assert len(boxes(page, ".box, .step")) == len(nodes)
    assert len(boxes(page, "#blanks li")) == sum(bool(node["test"]) for node in nodes)
    assert lie_across(page, ".box, .step, table, .chart", "body")
    assert all(box["height"] >= 7 for box in boxes(page, ".node text"))
    assert not page.eval_on_selector_all(
        ".scroll", "all => all.some(each => each.scrollHeight > each.clientHeight)"
    )


def test_a_zoomed_tree_prints_whole(show):
    page = show(report_of("weather"))
    page.click("#zoom-in", click_count=3)
    page.set_viewport_size({"width": PAPER, "height": 850})
    page.emulate_media(media="print")
    assert lie_across(page, ".box", "body")
