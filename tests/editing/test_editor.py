"""Each step of the editor, on a small table whose answers can be seen."""

import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
from editor_rows import X, Y

import gainwood as gw
from gainwood.exporters.verify import differing_rows


@pytest.fixture
def editor():
    return gw.edit(gw.CARTClassifier().fit(X, Y), X, Y)


def conditions(editor, nodes):
    return [editor.nodes[node].condition for node in nodes]


def test_an_unfitted_estimator_starts_from_one_leaf_and_stays_unfitted():
    estimator = gw.C45Classifier()
    editor = gw.edit(estimator, X, Y)

    assert [(node.rows, node.children) for node in editor.nodes.values()] == [(40, ())]
    editor.grow(0)
    assert editor.model.n_leaves > 1
    assert not hasattr(estimator, "model_")


def test_candidates_are_ranked_by_the_learners_own_gain():
    found = gw.edit(gw.ID3Classifier(), X, Y).candidates(0)

    assert [each.feature for each in found] == ["size", "colour", "day"]
    assert found[1].gain == pytest.approx(gw.information_gain(X["colour"], Y))
    assert [(branch.rows, branch.value["bad"]) for branch in found[0].branches] == [
        (23, 0),
        (17, pytest.approx(13 / 17)),
    ]
    assert "colour = red" in str(found)
    assert json.loads(json.dumps(found.to_dict()))["candidates"][0]["feature"] == "size"


def test_a_column_that_the_model_never_saw_can_be_split_on_and_is_needed_only_then():
    editor = gw.edit(gw.CARTClassifier().fit(X[["size"]], Y), X, Y)
    editor.prune(2)
    assert list(editor.model.schema.names) == ["size"]

    editor.split(2, "colour")
    assert editor.model.predict(X[["size", "colour"]]).tolist() == Y.tolist()


def test_thresholds_groups_and_dates_are_the_ones_given(editor):
    ranges = editor.split(0, "day", ["2024-01-10", date(2024, 1, 20)])
    groups = editor.split(ranges[0], "colour", groups=[["red"], ["blue", "grey"], ["green"]])

    assert [editor.nodes[node].rows for node in ranges] == [10, 10, 20]
    assert conditions(editor, [ranges[0], *groups]) == [
        "day <= 2024-01-10",
        "colour = red",
        "colour in {blue, grey}",
        "colour = green",
    ]


def test_moving_a_test_keeps_its_subtrees_and_other_nodes_keep_their_numbers(editor):
    before = {number: node.children for number, node in editor.nodes.items()}

    assert editor.split(0, "size", 25) == [1, 2]
    assert {number: node.children for number, node in editor.nodes.items()} == before
    assert editor.split(1, "colour", groups=[["red"]]) == [5, 6]
    assert editor.nodes[2].children == before[2] == (3, 4)


def test_merging_joins_levels_or_neighbouring_ranges(editor):
    first, second, third = editor.split(0, "size", [10, 20])
    colours = editor.split(third, "colour", groups=[["red"], ["blue"], ["green", "grey"]])

    assert conditions(editor, [editor.merge(colours[1:])]) == ["colour in {blue, green, grey}"]
    with pytest.raises(gw.GainwoodError, match="nor neighbouring ranges"):
        editor.merge([first, third])
    assert conditions(editor, [editor.merge([first, second])]) == ["size <= 20"]


def test_rounding_keeps_more_digits_only_to_leave_no_branch_empty(editor):
    editor.round_thresholds(1)
    assert editor.nodes[0].threshold == 20

    editor.split(0, "size", [21, 24])
    with pytest.warns(gw.errors.GainwoodWarning, match="keep over 1 digits"):
        editor.round_thresholds(1)
    assert min(node.rows for node in editor.nodes.values()) > 0


def test_settled_gaps_make_plain_sql():
    gappy = X.assign(size=X["size"].where(np.arange(40) % 9 > 0))
    editor = gw.edit(gw.C45Classifier().fit(gappy, Y), gappy, Y)
    assert editor.nodes[1].rows % 1
    assert "model_edges" in gw.export(editor.model, "sql")

    editor.settle_gaps()
    assert not any(node.rows % 1 for node in editor.nodes.values())
    assert "model_edges" not in gw.export(editor.model, "sql")


@pytest.mark.parametrize("format", ["sql", "python", "onnx"])
def test_an_overruled_leaf_says_so_and_keeps_its_rates(editor, format, tmp_path):
    rates = editor.model.predict_proba(X)
    editor.decide(1, "bad")
    editor.model.save(tmp_path / "edited.json")
    model = gw.load(tmp_path / "edited.json")

    assert set(model.predict(X[:23])) == {"bad"}
    np.testing.assert_array_equal(model.predict_proba(X), rates)
    assert differing_rows(model, format, X)[0] == []
    assert "edited" in repr(model)
    for text in (model, gw.explain(model, X)[0], gw.leaf_table(model), gw.export(model, "rules")):
        assert "overruled" in str(text)


def test_the_price_of_a_step_is_shown_on_training_and_test_rows():
    editor = gw.edit(gw.CARTClassifier().fit(X, Y), X, Y, test=(X[20:], Y[20:]))
    editor.prune(2)
    accuracy = {
        moment: [own[rows]["accuracy"] for rows in ("training", "test")]
        for moment, own in editor.measures.items()
    }

    assert accuracy == {"start": [1, 1], "before": [1, 1], "now": pytest.approx([0.9, 0.8])}
    assert "test accuracy" in str(editor)
    assert "<svg" in editor._repr_html_()
    assert json.loads(json.dumps(editor.to_dict()))["recipe"] == editor.recipe


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"do": "prune", "node": 99}, "no node 99"),
        ({"do": "split", "node": 1, "column": "weight"}, "weight"),
        ({"do": "split", "node": 0, "column": "colour", "groups": [["pink"]]}, "no level 'pink'"),
        ({"do": "split", "node": 0, "column": "colour", "groups": [["red"], ["red", "blue"]]}, "overlap"),
        ({"do": "split", "node": 0, "column": "colour", "threshold": 3}, "no order"),
        ({"do": "split", "node": 1, "column": "size", "threshold": 30}, "would hold no row"),
        ({"do": "split", "node": 0, "column": "size", "threshold": [9, 3]}, "must rise"),
        ({"do": "split", "node": 0, "column": "size", "threshold": 9, "missing": 2}, "position of a branch"),
        ({"do": "decide", "node": 0, "label": "bad"}, "no leaf"),
        ({"do": "decide", "node": 1, "label": "ugly"}, "ugly"),
        ({"do": "merge", "nodes": [1, 3]}, "not branches of one test"),
        ({"do": "prune", "node": 2, "path": [["colour", 1]]}, "test on 'colour'"),
        ({"do": "prune", "node": 2, "leaves": 1}, "leaves"),
        ({"do": "__init__"}, "no valid step: `do` must be one of split, grow, prune"),
        ({"do": "split", "node": 0, "column": "colour", "groups": ["red", "blue"]}, "lists of levels"),
    ],
)
def test_a_bad_step_is_named_and_no_step_is_taken(editor, step, message):
    before = str(editor.model)
    with pytest.raises(gw.GainwoodError, match=f"step 2 .* does not apply: .*{message}"):
        editor.replay([{"do": "split", "node": 0, "column": "size", "threshold": 25}, step])

    assert (str(editor.model), editor.recipe) == (before, [])


@pytest.mark.parametrize("estimator", [gw.C50Classifier(rules=True), gw.ForestClassifier(n_estimators=2)])
def test_only_a_single_tree_can_be_edited(estimator):
    for _ in ("unfitted", "fitted"):
        with pytest.raises(gw.GainwoodError, match="needs a single tree"):
            gw.edit(estimator, X, Y)
        estimator.fit(X, Y)


def test_the_order_of_an_untested_column_is_never_taken_from_the_alphabet():
    grades = pd.Categorical(["low", "mid", "high", "top"] * 10, ["low", "mid", "high", "top"], ordered=True)
    rows = X.assign(grade=grades)
    fitted = gw.CARTClassifier(max_depth=1).fit(rows, Y)

    editor = gw.edit(fitted, rows, Y)
    assert [editor.nodes[node].rows for node in editor.split(0, "grade", "mid")] == [20, 20]
    with pytest.raises(gw.GainwoodError, match="have no order"):
        gw.edit(fitted, rows.astype({"grade": str}), Y).replay(editor.recipe)


def test_thresholds_and_groups_may_be_pandas_objects(editor):
    ranges = editor.split(0, "size", pd.Series([10, 20]))
    groups = editor.split(ranges[0], "colour", groups=[X["colour"].astype("category").unique()[:2]])

    assert conditions(editor, [ranges[0], groups[0]]) == ["size <= 10", "colour in {green, red}"]


def test_a_recipe_names_a_column_that_was_given_by_position(editor):
    editor.split(1, 1, groups=[["red"]])

    assert editor.recipe[0]["column"] == "colour"


def test_a_further_column_of_a_dict_can_be_split_on():
    rows = {"size": X["size"].tolist(), "other": [0, 1] * 20}
    editor = gw.edit(gw.CARTClassifier().fit(X[["size"]], Y), rows, Y)

    assert [editor.nodes[node].rows for node in editor.split(0, "other", 0)] == [20, 20]


def test_growing_past_the_learners_depth_needs_a_limit():
    editor = gw.edit(gw.CARTClassifier(max_depth=1).fit(X, Y), X, Y)
    with pytest.raises(gw.GainwoodError, match="depth limit of 1 leaves no room under node 2"):
        editor.grow(2)

    editor.grow(2, max_leaves=2)
    assert editor.nodes[2].feature == "colour"


def test_moving_a_test_tells_of_a_node_that_it_empties(editor):
    _, high = editor.split(1, "day", "2024-01-30")

    with pytest.warns(gw.GainwoodWarning, match=f"no rows in node {high};"):
        editor.split(0, "size", 2)


def test_candidates_show_the_rate_of_each_of_a_few_classes():
    found = gw.edit(gw.CARTClassifier(), X[["size"]], X["colour"]).candidates(0)

    assert "column gain rows blue green grey red branch" in " ".join(str(found).split())


def test_an_estimators_class_is_refused():
    with pytest.raises(gw.GainwoodError, match="expected a gainwood Model"):
        gw.edit(gw.CARTClassifier, X, Y)
