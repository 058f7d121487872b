import itertools
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gainwood
from gainwood.cli import main
from gainwood.pictures.report import MOST_NODES, MOST_RULES, MOST_WORKINGS, report

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
BOXES = "elements => elements.map(element => element.getBoundingClientRect().toJSON())"


def example(name, target):
    table = gainwood.read_table(EXAMPLES / f"{name}.csv")
    return table.drop(target), table[target]


def weather_report():
    return report(gainwood.ID3Classifier(), *example("weather", "play"), cv=3)


def noise(n_rows):
    values = np.random.default_rng(0).random((n_rows, 4))
    return values[:, :3], values[:, 3]


def drawn_nodes(html):
    return json.loads(re.search(r'id="tree-data">(.*?)</script>', html)[1])["nodes"]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Any console message, script error or request for another file fails the test."""
    file, trouble = tmp_path / "report.html", []
    page = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))

    def show(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield show
    page.close()
    assert trouble == []


def test_a_click_shows_the_working_and_a_knob_folds(show):
    page = show(weather_report())
    assert page.locator(".node").count() == 8
    assert "0.2467" in page.inner_text("#panel .winner")
    page.locator(".node", has_text="humidity").click()
    assert page.locator("#panel li").all_inner_texts() == ["outlook = sunny"]
    assert re.match(r"humidity\s+0\.9710", page.inner_text("#panel .winner"))
    page.click("#fold-0")
    assert page.locator(".node").count() == 1
    page.press("#fold-0", "Enter")
    assert page.locator(".node").count() == 8
    page.click("#fold-all")
    assert page.locator(".node").count() == 4


def test_dragging_pans_without_selecting_and_zoom_can_be_undone(show):
    page = show(weather_report())
    leaf = page.locator(".leaf .name").first
    start = leaf.bounding_box()
    x, y = start["x"] + 5, start["y"] + 5
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y + 30, steps=3)
    page.mouse.up()
    assert leaf.bounding_box() == pytest.approx(start | {"x": x + 55, "y": y + 25}, abs=1)
    assert page.get_attribute(".node.selected", "id") == "node-0"
    page.click("#zoom-in")
    assert leaf.bounding_box()["width"] > 1.2 * start["width"]
    page.click("#fit")
    assert leaf.bounding_box() == pytest.approx(start, abs=2)
    leaf.hover()
    page.keyboard.down("Control")
    page.mouse.wheel(0, 200)
    page.wait_for_selector('#scene[transform*="scale(0."]')


def test_a_large_tree_starts_folded_and_unfolds_without_overlaps(show):
    page = show(report(gainwood.CARTRegressor(), *noise(30), cv=None))
    assert 3 < page.locator(".node").count() < 20
    page.click("#unfold-all")
    assert page.locator(".leaf").count() == 30
    for a, b in itertools.combinations(page.eval_on_selector_all(".box, .condition", BOXES), 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) <= 0


def test_markup_in_names_is_text(show):
    column, level, label, target = "</script><b>c", "<img src=x>", "</template><u>{{7*7}}", "</title><s>&amp;"
    X = pd.DataFrame({column: [level, "<!--"] * 6})
    page = show(report(gainwood.ID3Classifier(), X, pd.Series([label, "é"] * 6, name=target), cv=2))
    assert page.locator("b, img, u, s").count() == 0
    assert target in page.title()
    for part, names in {
        "#canvas": [column, level, label],
        "#panel": [column, level, label],
        "#evaluation": [label, target],
        "#importances": [column],
        "#rules": [column, level, label],
    }.items():
        assert all(name in page.text_content(part) for name in names), part


def test_a_single_leaf(show):
    page = show(report(gainwood.C50Classifier(), np.zeros((12, 1)), ["a"] * 10 + ["b"] * 2, cv=2))
    assert page.locator(".node").count() == 1
    assert "every row" in page.inner_text("#rules")
    assert "does not beat the baseline" in page.inner_text("#evaluation")


def test_a_learner_without_a_working(show):
    page = show(report(gainwood.OptimalTreeClassifier(max_depth=2), *example("weather", "play"), cv=2))
    assert page.locator(".leaf").count() > 1
    assert "keeps no working" in page.inner_text("#panel")


@pytest.mark.parametrize("trials", [1, 3])
def test_a_rule_set_has_rules_and_no_tree(trials):
    html = report(gainwood.C50Classifier(rules=True, trials=trials), *example("penguins", "species"), cv=2)
    assert "Rule 1:" in html and "no rule applies" in html
    assert "<script" not in html
    assert ("rule set 1 of 3" in html) == (trials == 3)


@pytest.mark.parametrize(
    "estimator", [gainwood.C50Classifier(trials=3), gainwood.ForestClassifier(n_estimators=3, random_state=0)]
)
def test_an_ensemble_shows_the_member_asked_for(estimator):
    X, y = example("penguins", "species")
    html = report(estimator, X, y, cv=None, member=2)
    assert not hasattr(estimator, "model_")
    assert "tree 2 of 3" in html
    assert len(drawn_nodes(html)) == len(estimator.fit(X, y).model_.predictor.members[1].nodes)
    with pytest.raises(gainwood.GainwoodError, match="member must be from 1 to 3"):
        report(estimator, X, y, member=4)


def test_a_huge_tree_makes_a_small_file_that_says_what_it_leaves_out():
    html = report(gainwood.CARTRegressor(), *noise(2000), cv=None)
    assert len(html.encode()) < 1_500_000
    assert len(drawn_nodes(html)) == MOST_NODES - 1
    assert html.count('<template id="working-') == MOST_WORKINGS
    for words in ("has 3,999 nodes", f"working of {MOST_WORKINGS} nodes", f"{MOST_RULES} of 2,000 rules"):
        assert words in html


@pytest.mark.filterwarnings("ignore:.*looks like an identifier")
def test_a_losing_identifier_does_not_list_the_rows():
    X = pd.DataFrame({"side": ["l", "r"] * 20, "name": [f"person{row}" for row in range(40)]})
    html = report(gainwood.ID3Classifier(), X, ["a", "b"] * 20, cv=2)
    assert "side = l" in html
    assert "person" not in html


def test_a_pruned_test_does_not_list_its_levels():
    X = pd.DataFrame({"home": [f"house{row // 3}" for row in range(30)]})
    html = report(gainwood.C45Classifier(), X, ["b", "b", "a"] + ["a", "a", "b"] * 9, cv=None)
    assert len(drawn_nodes(html)) == 1
    assert "Split on home" in html
    assert "house" not in html


def test_the_path_gets_what_is_returned(tmp_path):
    html = gainwood.report(gainwood.ID3Classifier(), *example("weather", "play"), tmp_path / "r.html", cv=3)
    assert (tmp_path / "r.html").read_text("utf-8") == html == weather_report()


def test_the_command(tmp_path, capsys):
    data, output = Path(shutil.copy(EXAMPLES / "weather.csv", tmp_path)), tmp_path / "report.html"

    def status(*options):
        with pytest.raises(SystemExit) as stop:
            main(["report", str(data), "--target", "play", *map(str, options)])
        return stop.value.code

    assert status("-o", output, "--no-evaluation") == 0
    assert 'id="evaluation"' not in output.read_text("utf-8")
    assert status("-o", output, "--folds", 3) == 0
    assert status("-o", output, "--member", 2) == 1
    assert "in 3 folds" in output.read_text("utf-8")
    assert status("-o", data) == 1
    assert "would replace an input" in capsys.readouterr().err
