"""What the report says of each kind of model."""

import re

import numpy as np
import pytest
from reports import SHOPS, boosted, changes, column, example, loans, nodes_in, report_of

import gainwood as gw

pytestmark = pytest.mark.slow


def test_the_summary_comes_first_and_is_true(show):
    (X, y), (new_X, new_y) = loans(), loans("loans-new")
    fitted, page = gw.C50Classifier().fit(X, y), show(report_of("two classes"))
    assert page.locator("section").first.get_attribute("id") == "summary"
    what, how_well, columns, highest, lowest = page.locator("#summary > p").all_inner_texts()
    assert f"3,000 rows, of which {(y == 'bad').mean():.0%} are bad" in what
    assert (
        f"right for {fitted.score(new_X, new_y):.1%} of rows, against {(new_y == 'good').mean():.1%}"
        in how_well
    )
    assert f"decides most is {X.columns[fitted.feature_importances_.argmax()]}" in columns
    groups = (new_y == "bad").groupby(fitted.model_.apply(new_X)).agg(["mean", "size"]).query("size >= 30")
    for sentence, node in ((highest, groups["mean"].idxmax()), (lowest, groups["mean"].idxmin())):
        assert f"is {groups['mean'][node]:.0%}, where" in sentence
        assert f"(node {node}, of {groups['size'][node]} new rows)" in sentence
    assert page.locator("#evaluation h3").all_inner_texts() == [
        "On a test table of 1,454 rows",
        "Cross-validated on 3,000 rows in 3 folds",
    ]
    assert page.locator(".chart").count() == 5


def test_of_three_classes_none_is_singled_out(show):
    page = show(report_of("three classes"))
    assert sorted(re.findall(r"group that it calls (\w+)", page.inner_text("#summary"))) == [
        "Adelie",
        "Chinstrap",
        "Gentoo",
    ]


def test_it_says_where_a_blank_goes_and_why_counts_are_fractional(show):
    page = show(report_of("two classes"))
    assert re.search(r"[\d,]+\.\d rows", page.text_content("#canvas"))
    assert "why some counts are fractional" in page.inner_text("#decides")
    share = (loans()[0]["records"] == "no").mean()
    assert f"records is shared: {share:.0%} to node 1, {1 - share:.0%} to node 2" in page.inner_text("#gaps")


def test_a_blank_goes_where_it_says(show):
    X, y = loans()
    model = gw.CARTClassifier(max_depth=1).fit(X, y).model_
    (node,) = model.apply(X[:1].assign(records=None))
    assert f"records goes to node {node}." in show(gw.report(model, X, y)).inner_text("#gaps")


def test_rules_are_a_table_and_are_said_to_overlap_and_vote(show):
    page, model = show(report_of("rules")), gw.C50Classifier(rules=True, min_cases=10).fit(*loans()).model_
    assert re.search("rules overlap.*votes.*meets no rule is good", page.inner_text("#decides"))
    stated = dict(re.findall(r"Rule (\d+): .*confidence ([\d.]+)", str(model)))
    assert dict(zip(column(page, "rule"), column(page, "confidence"), strict=True)) == stated
    assert page.locator("#tree").count() == 0
    assert "cumulative_" not in page.inner_text("main")


def test_boosted_rules_show_one_set(show):
    estimator = gw.C50Classifier(rules=True, trials=3)
    page = show(gw.report(estimator, *example("penguins", "species"), cv=2, member=2))
    assert "rule set 2 of 3" in page.inner_text("#groups")


def test_a_boosted_tree_is_one_voter_and_costs_and_soft_thresholds_are_stated(show):
    X, y = loans()
    model = boosted().fit(X, y).model_
    first = model.answers.members[0].decide(model.reader.read(X).values, 1)
    n_others = (model.predict(X) != model.classes[first]).sum()
    words = show(report_of("boosted")).inner_text("#decides")
    assert "number 1 of 3 that vote" in words
    assert f"For {n_others} of 3,000 rows, the model's answer is not this tree's" in words
    assert "answering good when the truth is bad costs 3" in words
    assert "Thresholds are soft" in words
    assert not re.search("vote|costs|soft", show(report_of("two classes")).inner_text("#decides"))


@pytest.mark.parametrize(
    "estimator", [gw.C50Classifier(trials=3), gw.ForestClassifier(n_estimators=3, random_state=0)]
)
def test_an_ensemble_shows_the_member_asked_for(estimator):
    X, y = example("penguins", "species")
    html = gw.report(estimator, X, y, cv=None, member=2)
    assert not hasattr(estimator, "model_")
    assert "tree 2 of 3" in html
    assert ("a sample of the rows" in html) == isinstance(estimator, gw.ForestClassifier)
    assert len(nodes_in(html)) == len(estimator.fit(X, y).model_.predictor.members[1].weights)
    with pytest.raises(gw.GainwoodError, match="member must be from 1 to 3"):
        gw.report(estimator, X, y, member=4)


def test_a_forest_of_one_tree_has_its_leaves(show):
    X, y = example("weather", "play")
    forest = gw.ForestClassifier(n_estimators=1, random_state=0).fit(X, y)
    page = show(gw.report(forest, X, y, cv=None))
    assert len(column(page, "node")) == len(gw.leaf_table(forest)) == page.locator(".leaf").count()


@pytest.mark.parametrize("place", ["#row-1", "#panel"])
def test_a_long_group_can_be_read_in_full(show, place):
    page = show(report_of("long group"))
    page.click("#node-1")
    page.locator(place).get_by_text("all levels").click()
    assert re.findall(r"shop\d+", page.inner_text(":target")) == SHOPS[::2]


def test_regression_leaves_darken_as_they_rise_and_none_is_minus_zero(show):
    page = show(gw.report(gw.CARTRegressor(), *changes(), cv=3))
    leaves = sorted(
        (float(leaf.locator("text").first.text_content()), leaf.locator(".box").get_attribute("fill"))
        for leaf in page.locator(".leaf").all()
    )
    low, middle, high = (sum(bytes.fromhex(fill[1:])) for _, fill in leaves)
    assert low > middle > high
    for leaf in page.locator(".leaf").all():
        leaf.click()
        assert not re.search(r"[-−]0(\.0+)?(?![\d.])", page.text_content("main"))


def test_a_linear_leafs_formula_is_whole_in_the_table_and_the_panel(show):
    page = show(report_of("linear leaves"))
    text = str(gw.CARTRegressor(max_depth=2, leaf="linear").fit(*example("loans", "price")).model_)
    formulas = column(page, "formula")
    assert sorted(formulas) == sorted(re.findall(r"-> (.*) \(", text))
    page.locator("#leaves a").first.click()
    assert formulas[0] in page.inner_text("#answer")
    assert "gains below are of that, and not of the target" in page.inner_text("#panel")


def test_the_working_of_id3_is_the_textbooks_and_has_no_pruning(show):
    page = show(report_of("weather"))
    assert "0.2467" in page.inner_text("#panel .winner")
    page.locator(".test", has_text="humidity").click()
    assert page.locator("#panel li").all_inner_texts() == ["outlook = sunny"]
    assert re.match(r"humidity.*\s+0\.9710", page.inner_text("#panel .winner"))
    for node in page.locator(".node").all():
        node.click()
        assert "prun" not in page.inner_text("#panel").lower()


def test_the_working_cites_no_hidden_node_and_says_why_its_counts_differ(show):
    html = report_of("two classes")
    page = show(html)
    page.click("#unfold-all")
    panels = page.eval_on_selector_all(
        ".node",
        """all => all.map(node => {
            node.dispatchEvent(new Event("click"));
            return [node.textContent, ...["#panel h3", "#working"].map(part =>
            document.querySelector(part).innerText)];
        })""",
    )
    n_regrown = 0
    for box, heading, working in panels:
        number, rows = re.search(r"(#\d+) · ([\d,.]+) row", heading).groups()
        assert f"{number} " in box
        assert not re.search(r"[Nn]ode \d", working)
        if (grown := re.search(r"(?m)^([\d,.]+) rows?:", working)) and grown[1] != rows:
            n_regrown += 1
            assert f"so the node now has {rows} row" in working
    assert n_regrown


def test_a_learner_without_a_working(show):
    page = show(gw.report(gw.OptimalTreeClassifier(max_depth=2), *example("weather", "play"), cv=2))
    assert page.locator(".leaf").count() > 1
    assert "There is no working" in page.inner_text("#panel")


def test_the_report_words_a_tree_of_one_leaf(show):
    page = show(gw.report(gw.C50Classifier(), np.zeros((12, 1)), ["a"] * 10 + ["b"] * 2, cv=2))
    assert page.locator(".node").count() == 1
    assert column(page, "if") == ["every row"]
    assert "does not beat the baseline" in page.inner_text("#evaluation")


def test_a_lone_leaf_is_neither_the_highest_nor_the_lowest(show):
    X, y = loans()
    page = show(gw.report(gw.CARTClassifier(min_samples_leaf=2_000), X, y))
    assert "tree of 1 leaf" in page.inner_text("#summary")
    assert "highest" not in page.inner_text("#summary")
