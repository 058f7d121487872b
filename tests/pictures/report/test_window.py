"""The tree's window and the leaf table, in Chromium and in Firefox."""

import io
import re

import pytest
from reports import NARROW, boxes, column, nodes_in, noise, report_of

import gainwood as gw

pytestmark = pytest.mark.slow

LAPTOP = 1280
# Whether each of these elements can be seen whole, with nothing over its edges.
ARE_IN_SIGHT = """selector => {
    const all = [...document.querySelectorAll(selector)].filter(each => each.getClientRects().length);
    return all.length > 0 && all.every(each => {
        const { left, top, right, bottom } = each.getBoundingClientRect();
        const [across, down] = [(left + right) / 2, (top + bottom) / 2];
        const points = [[across, top + 3], [left + 9, bottom - 3], [left + 6, down], [right - 6, down]];
        return points.every(([x, y]) => each.contains(document.elementFromPoint(x, y)));
    });
}"""
CLICK = "link => document.querySelector(link).dispatchEvent(new Event('click', { cancelable: true }))"


def in_sight(page, selector):
    return page.evaluate(ARE_IN_SIGHT, selector)


def shown_as(width, node):
    return f"#step-{node}" if width == NARROW else f"#node-{node}"


def centre(page, selector):
    (box,) = boxes(page, selector)
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def search(page, query):
    page.evaluate(
        """query => {
            const box = document.getElementById("search");
            box.value = query;
            box.dispatchEvent(new Event("input"));
        }""",
        query,
    )
    return shown_numbers(page)


def shown_numbers(page):
    return page.evaluate(
        "() => [...document.querySelectorAll('#leaves tbody tr:not([hidden])')].map(row => +row.id.slice(4))"
    )


@pytest.fixture(scope="module")
def huge():
    return gw.report(gw.CARTRegressor(), *noise(1500), cv=None)


@pytest.mark.parametrize("width", [LAPTOP, NARROW])
def test_every_number_in_the_table_shows_its_node_and_its_whole_rule(show_in_each, width):
    page = show_in_each(report_of("two classes"), width)
    for node in page.evaluate(
        "() => [...document.querySelectorAll('[data-node]')].map(link => link.dataset.node)"
    ):
        page.evaluate("() => scrollTo(0, 0)")
        page.evaluate(CLICK, f"#row-{node} a")
        assert f"#{node} " in page.evaluate("() => document.querySelector('#panel h3').textContent")
        assert in_sight(page, f"#panel h3, #rule li, .toolbar button, {shown_as(width, node)}"), node


@pytest.mark.parametrize("width", [LAPTOP, NARROW])
def test_choosing_a_node_opens_the_panel_at_its_heading(show_in_each, width):
    html = report_of("hundreds of leaves")
    page = show_in_each(html, width)
    page.click("#unfold-all")
    for node in (nodes_in(html)[place]["id"] for place in (-1, 1, -20)):
        page.evaluate("() => { scrollBy(0, -300); document.getElementById('panel').scrollTop = 999; }")
        page.click(shown_as(width, node))
        assert in_sight(page, f"#panel h3, #rule li, .toolbar button, {shown_as(width, node)}")
    page.evaluate("() => { document.getElementById('panel').scrollTop = 999; }")
    assert in_sight(page, "#panel h3")


@pytest.mark.parametrize("width", [LAPTOP, NARROW])
def test_back_returns_to_the_table(show_in_each, width):
    page = show_in_each(report_of("two classes"), width)
    node = shown_numbers(page)[3]
    page.click(f"#row-{node} a")
    assert not in_sight(page, f"#row-{node} a")
    page.go_back()
    page.wait_for_function(f"() => ({ARE_IN_SIGHT})('#row-{node} a')")


def test_zooming_keeps_a_deep_leaf_in_place_and_the_buttons_in_sight(show_in_each, huge):
    page = show_in_each(huge, LAPTOP)
    node = nodes_in(huge)[-1]["id"]
    page.evaluate(f"() => {{ location.hash = 'tree-{node}'; }}")
    page.wait_for_function(f"() => document.querySelector('#node-{node}.selected')")
    leaf = f"#node-{node}"
    x, y = centre(page, leaf)
    (before,) = boxes(page, leaf)
    page.click("#zoom-in")
    page.evaluate(
        """([clientX, clientY]) => document.getElementById("frame").dispatchEvent(
            new WheelEvent("wheel", { clientX, clientY, deltaY: -100, ctrlKey: true, cancelable: true }))""",
        [x, y],
    )
    assert boxes(page, leaf)[0]["width"] > 1.8 * before["width"]
    assert centre(page, leaf) == pytest.approx((x, y), abs=4)
    assert in_sight(page, ".toolbar button, #panel h3")
    assert in_sight(page, leaf), boxes(page, f"{leaf}, #frame")


def test_unfolding_never_shrinks_the_text(show_in_each, huge):
    page = show_in_each(huge, LAPTOP)
    page.click("#fit")
    page.click("#unfold-all")
    assert page.evaluate("() => 13 * document.querySelector('#node-0 text').getScreenCTM().a") >= 11
    assert in_sight(page, "#node-0, .toolbar button")


def test_on_a_phone_a_child_is_further_in_than_its_parent_at_any_depth(show_in_each):
    html = report_of("hundreds of leaves")
    page = show_in_each(html, NARROW)
    page.click("#unfold-all")
    nodes = nodes_in(html)
    lefts = page.evaluate(
        "ids => ids.map(id => document.getElementById(`step-${id}`).getBoundingClientRect().left)",
        [node["id"] for node in nodes],
    )
    assert max(lefts) > lefts[0] + 12 * 10
    assert all(left >= lefts[node["parent"]] + 10 for left, node in zip(lefts[1:], nodes[1:], strict=True))


def test_on_a_phone_no_rule_or_figure_of_the_table_is_off_the_side(show_in_each):
    page = show_in_each(report_of("two classes"), NARROW)
    assert max(box["right"] for box in boxes(page, "#leaves td, #leaves td span")) <= NARROW
    assert (
        page.evaluate("() => getComputedStyle(document.querySelector('#leaves td'), '::before').display")
        != "none"
    )
    assert page.evaluate("() => document.querySelector('#leaves td').dataset.title") == "rate"


def test_search_takes_whole_words_numbers_and_conditions(show_in_each):
    html = report_of("hundreds of leaves")
    page = show_in_each(html, LAPTOP)
    page.click("#hide-few")
    rules = page.evaluate(
        """() => Object.fromEntries([...document.querySelectorAll("#leaves tbody tr")].map(
            row => [row.id.slice(4), row.querySelector(".rule").textContent]))"""
    )

    def with_rule(pattern):
        return {int(node) for node, rule in rules.items() if re.search(pattern, rule)}

    assert set(search(page, "rent")) == with_rule(r"\brent\b") != with_rule("rent")
    assert set(search(page, "records yes")) == with_rule("records = yes") != set()
    page.click("#hide-few")
    leaf = max(map(int, rules))
    assert search(page, f"#{leaf}") == search(page, f"node {leaf}") == [leaf]
    assert set(search(page, "node 1")) == with_rule("records = no")


def test_the_running_totals_add_up_the_groups_that_are_shown(show):
    page = show(report_of("two classes"))
    for _ in range(2):
        rows = [int(cell) for cell in column(page, "rows")]
        assert sum(rows) < 1454
        assert column(page, "rows so far") == [
            f"{sum(rows[: end + 1]) / 1454:.1%}" for end in range(len(rows))
        ]
        page.click("#leaves thead button")


def printed(page, is_landscape):
    """The text of each sheet of A4."""
    pypdf = pytest.importorskip("pypdf")
    return [
        sheet.extract_text()
        for sheet in pypdf.PdfReader(io.BytesIO(page.pdf(format="A4", landscape=is_landscape))).pages
    ]


@pytest.mark.parametrize("is_landscape", [False, True])
def test_each_printed_sheet_of_the_table_has_its_header(show, is_landscape):
    page = show(report_of("hundreds of leaves"), media="null")
    page.uncheck("#hide-few")
    sheets = [sheet for sheet in printed(page, is_landscape) if len(re.findall(r"%\s+to\s+\d", sheet)) > 3]
    assert len(sheets) > 3
    assert all("lift" in sheet for sheet in sheets)


@pytest.mark.parametrize("is_landscape", [False, True])
def test_a_folded_tree_prints_whole_on_one_sheet(show, is_landscape):
    html = report_of("deep")
    page = show(html, media="null")
    page.click("#fold-0")
    (sheet,) = [sheet for sheet in printed(page, is_landscape) if re.search(r"#\d+ · ", sheet)]
    assert len(re.findall(r"#\d+ · ", sheet)) == len(nodes_in(html))
    assert page.locator(".node").count() == 1
