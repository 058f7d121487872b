"""Each figure of the report stands once, and says what it is."""

import re

import numpy as np
import pytest
from reports import KINDS, column, example, loans, nodes_in, patients, report_of

import gainwood as gw

pytestmark = pytest.mark.slow

TERMS = ["AUC", "Brier score", "KS", "Lift", "PSI", "Smoothing"]


def measure(page, title):
    return page.locator(f"#evaluation tr:has(th:text-is('{title}')) td").first.inner_text()


def points_of(page, title):
    line = page.locator("figure", has_text=title).locator("polyline:not(.reference)").first
    points = np.array([point.split(",") for point in line.get_attribute("points").split()], float) / 200
    return points[:, 0], 1 - points[:, 1]


def test_the_tree_has_one_accuracy_and_one_size(show):
    page = show(report_of("automatic"))
    accuracy = re.search(r"right for (\S+) of rows", page.inner_text("#summary"))[1]
    assert measure(page, "accuracy") == accuracy
    assert page.locator("#evaluation th:text-is('leaves')").count() == 0
    changes = page.locator("#sizes td").all_text_contents()
    assert changes
    assert all(change.startswith(("+", "-")) for change in changes)


def test_the_warning_on_the_folds_roots_names_the_trees_own(show):
    X, y = example("weather", "play")
    page = show(gw.report(gw.ID3Classifier(), X, y, cv=5))
    assert re.search(
        "root changes.*The tree on this page starts with outlook", page.inner_text("#evaluation")
    )


def test_with_costs_the_summary_leads_with_the_cost_and_names_the_baselines_answer(show):
    page = show(gw.report(gw.CARTClassifier(max_depth=3, costs={"bad": 5}), *loans(), cv=3))
    sentence = page.locator("#summary > p").nth(1).inner_text()
    assert f"its errors cost {measure(page, 'cost per row')} a row" in sentence
    assert "for always answering bad" in sentence
    assert "right for" not in sentence


def test_of_three_classes_each_leaf_gives_the_rate_of_its_own(show):
    page = show(report_of("three classes"))
    assert set(column(page, "predicts")) == {"Adelie", "Chinstrap", "Gentoo"}
    assert min(float(rate.removesuffix("%")) for rate in column(page, "rate")) >= 50


def test_every_rule_is_shown_and_there_is_no_talk_of_leaves(show):
    X, y = loans()
    page = show(gw.report(gw.C50Classifier(rules=True), X, y, cv=2))
    assert len(column(page, "rule")) == gw.C50Classifier(rules=True).fit(X, y).get_n_leaves() > 20
    assert not re.search(r"\b(leaf|leaves|depth)\b", page.text_content("main"))


def test_with_a_test_table_the_interval_is_beside_its_rate_and_no_other_table_is_asked_for(show):
    model = gw.CARTClassifier(max_depth=2).fit(*loans()).model_
    page = show(gw.report(model, *loans(), test=loans("loans-new")))
    titles = page.locator("#leaves thead th").all_text_contents()
    assert titles[1:3] == ["rate", "95% interval"]
    assert titles[-1] == "training rate"
    assert "test table too" not in page.inner_text("main")
    assert "test table too" in show(gw.report(model, *loans())).inner_text("main")


def test_a_rule_marks_each_condition_that_a_blank_meets(show):
    X, y = loans()
    model = gw.CARTClassifier(max_depth=3).fit(X.dropna(), y[X.dropna().index]).model_
    page = show(gw.report(model, X, y))
    (node,) = model.apply(X[:1].map(lambda _: None))
    conditions = page.locator(f"#row-{node} .rule span").all_text_contents()
    assert all(condition.endswith("†") for condition in conditions)
    assert sum(all("†" in part for part in rule.split(" and ")) for rule in column(page, "if")) == 1
    assert "† A row with a blank" in page.inner_text("#groups")


def test_the_terms_on_the_page_are_explained_and_no_others(show):
    terms = show(report_of("two classes")).locator("#terms dt").all_text_contents()
    assert set(TERMS) <= set(terms)
    assert set(TERMS).isdisjoint(show(report_of("survival")).locator("#terms dt").all_text_contents())


@pytest.mark.parametrize("kind", ["weather", "automatic", "two classes"])
def test_the_roc_curve_has_the_auc_and_the_ks_of_the_table(show, kind):
    page = show(report_of(kind))
    false_alarms, recalls = points_of(page, f"AUC {measure(page, 'AUC')}")
    assert np.trapezoid(recalls, false_alarms) == pytest.approx(float(measure(page, "AUC")), abs=0.004)
    assert np.abs(recalls - false_alarms).max() == pytest.approx(float(measure(page, "KS")), abs=0.004)


def test_a_survival_tree_has_its_leaves_curves(show):
    X, y = patients()
    tree = gw.CARTSurvival(max_depth=2, min_samples_leaf=30).fit(X, y)
    page = show(report_of("survival"))
    assert page.locator("#survival polyline:not(.reference)").count() == tree.get_n_leaves()
    end = float(page.locator("#survival text:not(.up)").nth(2).text_content())
    across, survival = points_of(page, "Survival of")
    row = X[tree.apply(X) == int(column(page, "node")[0])][:1]
    assert survival[::2] == pytest.approx(tree.predict_survival(row, across[::2] * end + 1e-9)[0], abs=0.001)


def test_a_rate_has_its_gains_and_calibration(show):
    assert show(report_of("rate")).locator("#evaluation figure").count() == 3


@pytest.mark.parametrize("kind", KINDS)
def test_no_figure_is_left_unworded(kind):
    words = re.sub(r"(?s)<(script|style).*?</\1>", "", report_of(kind)) + str(
        [node["lines"] for node in nodes_in(report_of(kind))]
    )
    assert not re.search(r"\b(nan|None|inf)\b", words)
