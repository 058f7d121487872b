"""A tree on rows with new levels or fewer columns, and steps that leave small leaves."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gainwood as gw
from gainwood.editing import reshaping

OLD = pd.DataFrame({"job": ["a", "b"] * 30, "word": "same", "number": 1.0})
OLD_Y = pd.Series(["p", "q"] * 30, name="y")
NEW = pd.DataFrame({"job": ["a", "b", "gig"] * 20, "word": "same", "number": 1.0})
NEW_Y = pd.Series(["p", "q", "p"] * 20, name="y")
every_tree = pytest.mark.parametrize(
    "make",
    [
        gw.ID3Classifier,
        gw.C45Classifier,
        gw.C50Classifier,
        gw.CARTClassifier,
        gw.CARTClassifier.rpart,
        gw.OptimalTreeClassifier,
        lambda: gw.AutoTreeClassifier(cv=2, max_leaves=2),
    ],
)


@every_tree
def test_a_new_level_is_named_and_can_be_sent_to_either_branch(make):
    model = make().fit(OLD, OLD_Y).model_
    with pytest.warns(gw.GainwoodWarning, match="'job' has 'gig' in 20 of 60 rows"):
        editor = gw.edit(model, NEW, NEW_Y)
    as_missing = gw.edit(model, NEW.replace({"gig": None}), NEW_Y).model
    np.testing.assert_allclose(editor.model.predict_proba(NEW), as_missing.predict_proba(NEW))
    editor.split(0, "job", groups=[["a", "gig"], ["b"]])
    assert editor.model.predict(NEW).tolist() == NEW_Y.tolist()
    assert "job in {a, gig}" in str(editor.model)
    editor.undo()
    editor.settle_gaps()
    assert "gig" in str(editor.model)


def test_the_command_names_a_new_level_and_a_recipe_can_send_it(run):
    gw.CARTClassifier().fit(OLD, OLD_Y).model_.save("m.json")
    NEW.assign(y=NEW_Y).to_csv("new.csv", index=False)
    step = {"do": "split", "node": 0, "column": "job", "groups": [["a", "gig"], ["b"]]}
    Path("steps.json").write_text(json.dumps([step]))
    assert "'gig' in 20 of 60 rows" in run("edit m.json new.csv --recipe steps.json -o e.json").err
    assert gw.load("e.json").predict(NEW).tolist() == NEW_Y.tolist()


def test_a_new_level_of_an_ordered_column_is_named():
    ordered = OLD.astype({"job": pd.CategoricalDtype(["a", "b"], ordered=True)})
    with pytest.warns(gw.GainwoodWarning, match="'gig' in 20 of 60 rows.*order has no place"):
        gw.edit(gw.CARTClassifier().fit(ordered, OLD_Y), NEW, NEW_Y)


@every_tree
def test_the_rows_need_only_the_columns_that_the_tree_uses(make):
    editor = gw.edit(make().fit(OLD, OLD_Y), OLD[["job"]][:40], OLD_Y[:40])
    assert [candidate.feature for candidate in editor.candidates(0)] == ["job"]
    editor.grow(0)
    assert editor.model.predict(OLD).tolist() == OLD_Y.tolist()


X = pd.DataFrame({"x": np.arange(100)})
LIMITED = [
    (gw.CARTClassifier(min_samples_leaf=12), "min_samples_leaf of 12"),
    (gw.AutoTreeClassifier(min_samples_leaf=12, cv=2), "min_samples_leaf of 12"),
    (gw.C45Classifier(min_cases=12), "min_cases of 12"),
    (gw.C50Classifier(min_cases=12), "min_cases of 12"),
]


@pytest.mark.parametrize(("estimator", "limit"), LIMITED)
def test_a_step_that_leaves_a_leaf_under_the_limit_names_it(estimator, limit):
    editor = gw.edit(estimator, X, X["x"] <= 13)
    with warnings.catch_warnings(action="error"):
        low, high = editor.split(0, "x", threshold=13)
    with pytest.warns(gw.GainwoodWarning, match=f"{limit}: node {low} has 11 rows"):
        editor.round_thresholds(1)
    with pytest.warns(gw.GainwoodWarning, match=f"{limit}: node 4 has 4 rows;"):
        editor.split(high, "x", threshold=95)


@pytest.mark.slow
def test_rounding_works_on_a_test_again_only_to_give_it_another_digit(monkeypatch):
    random = np.random.default_rng(0)
    rows = random.normal(1000, 100, (3000, 3))
    y = random.random(3000) < 0.5
    editor = gw.edit(gw.CARTClassifier(max_leaf_nodes=400).fit(rows, y), rows, y)
    calls, original = [], reshaping._round

    def counting(context, tree, exact, node, digits):
        calls.append((node, digits))
        original(context, tree, exact, node, digits)

    monkeypatch.setattr(reshaping, "_round", counting)
    with pytest.warns(gw.GainwoodWarning, match="keep over 2 digits"):
        editor.round_thresholds()
    assert len(set(calls)) == len(calls) > 400
    assert all(node.rows for node in editor.nodes.values())
