"""Using the tree and the leaf table, with a mouse or a keyboard."""

import itertools
import re

import pytest
from reports import boxes, column, lie_across, nodes_in, noise, report_of

import gainwood as gw

pytestmark = pytest.mark.slow

SCROLLED = "document.getElementById('frame').scrollLeft"
FOCUS_IS_IN_SIGHT = """() => {
    const focused = document.activeElement, box = focused.getBoundingClientRect();
    return focused.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""


def text_height(page):
    return boxes(page, "#node-0 text")[0]["height"]


def test_the_tree_fits_as_it_opens_and_after_resizing_and_a_knob_stays_in_sight(show):
    page = show(report_of("two classes"))
    assert lie_across(page, ".box", "#frame")
    assert text_height(page) >= 10
    before = page.locator(".node").count()
    page.locator(".folded").first.click()
    assert page.locator(".node").count() > before
    assert page.evaluate(FOCUS_IS_IN_SIGHT)
    page = show(report_of("weather"))
    width = page.get_attribute("#canvas", "width")
    page.set_viewport_size({"width": 850, "height": 850})
    page.wait_for_selector(f'#canvas:not([width="{width}"])')
    assert lie_across(page, ".box", "#frame")


def test_colour_follows_the_rate_of_the_event(show):
    drawn = show(report_of("two classes")).eval_on_selector_all(
        ".node",
        "all => all.map(node => [node.querySelector('text').textContent,"
        " node.querySelector('.box').getAttribute('fill')])",
    )
    by_rate = sorted(
        (float(text.removesuffix("% bad")), -sum(bytes.fromhex(fill[1:])), fill) for text, fill in drawn
    )
    darkness = [dark for _, dark, _ in by_rate]
    assert darkness == sorted(darkness)
    red, _, blue = bytes.fromhex(by_rate[-1][2][1:])
    assert red > blue + 100


def test_a_knob_folds_and_takes_the_choice_from_a_hidden_node(show):
    page = show(report_of("weather"))
    page.locator(".leaf").last.click()
    page.click("#fold-0")
    assert page.locator(".node").count() == 1
    assert "#0" in page.inner_text("#panel h3")
    page.keyboard.press("Enter")
    assert page.locator(".node").count() == 8


def test_dragging_pans_without_choosing_and_zoom_can_be_undone(show):
    page = show(report_of("weather"))
    fitted = text_height(page)
    page.click("#zoom-in")
    page.click("#zoom-in")
    assert text_height(page) > 1.5 * fitted
    page.locator(".leaf").nth(2).hover()
    box, start = page.locator(".leaf").nth(2).bounding_box(), page.evaluate(SCROLLED)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 - 40, box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
    assert page.evaluate(SCROLLED) == pytest.approx(start + 40, abs=2)
    assert page.get_attribute(".node.selected", "id") == "node-0"
    page.click("#fit")
    assert text_height(page) == pytest.approx(fitted)
    page.hover("#node-0")
    width = page.get_attribute("#canvas", "width")
    page.keyboard.down("Control")
    page.mouse.wheel(0, 200)
    page.keyboard.up("Control")
    page.wait_for_selector(f'#canvas:not([width="{width}"])')
    assert text_height(page) < fitted


def test_a_large_tree_starts_folded_and_unfolds_without_overlaps(show):
    page = show(gw.report(gw.CARTRegressor(), *noise(30), cv=None))
    assert 3 < page.locator(".node").count() < 25
    page.click("#unfold-all")
    assert page.locator(".leaf").count() == 30
    for a, b in itertools.combinations(boxes(page, ".box, .condition rect"), 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) <= 0


def test_hundreds_of_leaves_stay_legible_or_fit_and_there_is_a_way_back(show):
    page = show(report_of("hundreds of leaves"))
    start = page.inner_html("#frame")
    page.click("#unfold-all")
    assert page.locator(".leaf").count() == 300
    assert text_height(page) >= 7
    assert lie_across(page, "#node-0", "#frame")
    page.click("#fit")
    assert lie_across(page, ".box", "#frame")
    page.locator("#leaves a[data-node]:visible").last.click()
    assert text_height(page) >= 10
    page.click("#reset")
    assert page.inner_html("#frame") == start


def test_the_keyboard_moves_the_tree_and_the_focus_stays_in_sight(show):
    page = show(report_of("two classes"))
    page.press("#unfold-all", "Enter")
    page.focus("#frame")
    for _ in range(40):
        page.keyboard.press("Tab")
        assert page.evaluate(FOCUS_IS_IN_SIGHT)
    page.focus("#node-5")
    page.keyboard.press("Enter")
    assert "#5 " in page.inner_text("#panel h3")
    start = page.evaluate(SCROLLED)
    page.keyboard.press("ArrowLeft")
    page.locator("#frame").evaluate("frame => new Promise(done => frame.addEventListener('scrollend', done))")
    assert page.evaluate(SCROLLED) < start


@pytest.mark.parametrize("title", ["node", "rate", "rows"])
def test_a_column_sorts_as_numbers_both_ways_with_blanks_last(show, title):
    page = show(report_of("two classes"))
    page.uncheck("#hide-few")
    n_groups = len(column(page, "node"))
    for is_falling in (True, False):
        page.locator("#leaves").get_by_role("button", name=re.compile(rf"^{title}\W*$")).click()
        cells = column(page, title)
        known = sorted(
            filter(None, cells), key=lambda cell: float(re.sub("[,%]", "", cell)), reverse=is_falling
        )
        assert cells == known + [""] * (n_groups - len(known))


def test_a_long_table_opens_without_its_small_groups_and_says_so(show):
    page = show(report_of("two classes"))
    shown, status = column(page, "rows"), page.inner_text("#found")
    page.uncheck("#hide-few")
    assert shown == [rows for rows in column(page, "rows") if int(rows) >= 30]
    assert status == f"{len(shown)} of {len(column(page, 'rows'))} shown, without small groups"
    assert page.inner_text("#found") == ""


def test_search_keeps_the_groups_that_match_even_by_a_level_that_is_cut_short(show):
    page = show(report_of("three classes"))
    rules = column(page, "if")
    page.fill("#search", "DREAM")
    assert column(page, "if") == [rule for rule in rules if "Dream" in rule] != []
    page.fill("#search", "nowhere")
    assert page.inner_text("#found") == f"0 of {len(rules)} shown, matching “nowhere”"
    page = show(report_of("long group"))
    page.fill("#search", "shop59")
    assert column(page, "node") == ["2"]


def test_a_number_leads_to_its_folded_leaf_and_the_leaf_leads_back(show):
    html = report_of("two classes")
    page, leaf = show(html), nodes_in(html)[-1]["id"]
    page.uncheck("#hide-few")
    assert page.locator(f"#node-{leaf}").count() == 0
    page.click(f"#row-{leaf} a")
    assert page.evaluate("document.activeElement.id") == f"node-{leaf}"
    assert page.evaluate(FOCUS_IS_IN_SIGHT)
    assert f"#{leaf} " in page.inner_text("#panel h3")
    page.check("#hide-few")
    page.fill("#search", "nowhere")
    page.click("#to-table a")
    assert page.evaluate("document.activeElement.id") == f"row-{leaf}"
    assert page.evaluate(FOCUS_IS_IN_SIGHT)
