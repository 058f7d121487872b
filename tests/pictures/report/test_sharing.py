"""The file is safe and small enough to send. The `show` fixture checks that no page makes a request."""

import numpy as np
import pandas as pd
import pytest
from reports import loans, nodes_in, noise, report_of

import gainwood as gw
from gainwood.pictures.report.groups import MAX_GROUPS
from gainwood.pictures.report.tree import MAX_NODES, MAX_WORKINGS

pytestmark = pytest.mark.slow


def test_markup_in_names_is_text(show):
    column, level, label, target = "</script><b>c", "<img src=x>", "</template><u>{{7*7}}", "</title><s>&amp;"
    X = pd.DataFrame({column: [level, "<!--"] * 6})
    y = pd.Series([label, "é"] * 6, name=target)
    page = show(gw.report(gw.ID3Classifier(), X, y, cv=2, positive=label))
    assert page.locator("b:not(.step > b:first-child), img, u, s").count() == 0
    assert target in page.title()
    for part, names in {
        "#summary": [column, level, label, target],
        "#evaluation": [label],
        "#groups": [column, level, label, target],
        "#canvas": [column, level, label],
        "#outline": [column, level, label],
        "#panel": [column, level, label],
        "#blanks": [column],
        "#importances": [column],
    }.items():
        assert all(name in page.text_content(part) for name in names), part


def test_the_policy_allows_only_the_pages_own_script_and_style(show):
    policy = show(report_of("weather")).get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
    assert policy.startswith("default-src 'none';")
    assert {source[:8] for source in sources} == {"'none'", "'sha256-"}


def test_sixty_leaves_take_under_a_megabyte():
    html = gw.report(gw.CARTClassifier(max_leaf_nodes=60), *loans(), cv=2, test=loans("loans-new"))
    assert len(nodes_in(html)) == html.count('<template id="working-') == 119
    assert len(html.encode()) < 1_000_000


def test_a_huge_tree_makes_a_small_file_that_says_what_it_leaves_out():
    html = gw.report(gw.CARTRegressor(), *noise(2000), cv=None)
    assert len(html.encode()) < 1_500_000
    assert len(nodes_in(html)) == MAX_NODES - 1
    assert html.count('<template id="working-') == MAX_WORKINGS
    for words in ("has 3,999 nodes", f"working of {MAX_WORKINGS} nodes", f"{MAX_GROUPS} largest of 2,000"):
        assert words in html


def test_a_losing_identifier_does_not_list_the_rows():
    X = pd.DataFrame({"side": ["l", "r"] * 20, "name": [f"patient{row}" for row in range(40)]})
    y = ["a", "b"] * 20
    for model in (gw.ID3Classifier(), gw.ID3Classifier().fit(X, y).model_):
        html = gw.report(model, X, y, cv=2, test=(X.assign(name=X["name"] + "b"), y))
        assert "side = l" in html
        assert "patient" not in html


def test_a_pruned_test_does_not_list_its_levels():
    X = pd.DataFrame({"home": [f"house{row // 3}" for row in range(30)]})
    html = gw.report(gw.C45Classifier(), X, ["b", "b", "a"] + ["a", "a", "b"] * 9, cv=None)
    assert len(nodes_in(html)) == 1
    assert "split on home" in html
    assert "house" not in html


def test_a_leaf_gives_no_quantile_which_would_be_a_rows_own_target():
    X, y = np.zeros((5, 1)), np.array([1010, 1020, 7777, 9010, 9020.0])
    assert "7777" not in gw.report(gw.CARTRegressor(), X, y + 1, cv=None, test=(X, y))


def test_a_level_that_only_the_test_table_has_is_not_named():
    X, y = pd.DataFrame({"side": ["l", "r"] * 20}), ["a", "b"] * 20
    new = pd.DataFrame({"side": ["l", "r", "secret", "r"] * 10})
    assert "secret" not in gw.report(gw.ID3Classifier(), X, y, cv=2, test=(new, y))
