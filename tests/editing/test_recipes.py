"""A recipe repeats what was meant, or is refused by its step."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gainwood as gw
from gainwood.model.storage.file import from_json

FOLDER = Path(__file__).parent
LEARNERS = [gw.ID3Classifier, gw.C45Classifier, gw.C50Classifier, gw.CARTClassifier, gw.OptimalTreeClassifier]
X = pd.DataFrame({"income": np.arange(80), "job": ["a", "b", "c", "d"] * 20})


def opened(learner, y):
    return gw.edit(learner(max_depth=1).fit(X, y), X, y)


def recorded(editor):
    return json.loads(json.dumps(editor.recipe))


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    "step",
    [
        {"do": "decide", "node": 1, "label": False},
        {"do": "split", "node": 2, "column": "job", "groups": [["a"]]},
        {"do": "grow", "node": 1, "max_leaves": 2},
        {"do": "prune", "node": 1},
        {"do": "merge", "nodes": [1, 2]},
    ],
)
def test_a_step_is_refused_where_the_test_above_its_node_has_moved(learner, step):
    editor = opened(learner, X["income"] <= 4)
    editor.replay([step])
    same, moved = opened(learner, X["income"] <= 4), opened(learner, X["income"] <= 34)
    same.replay(recorded(editor))
    assert str(same.model) == str(editor.model)
    with pytest.raises(gw.GainwoodError, match=rf"step 1 \({step['do']}\) .*`income .*4`.* `income .*34`"):
        moved.replay(recorded(editor))
    assert moved.recipe == []


def test_a_step_is_refused_where_its_node_has_other_levels():
    editor = opened(gw.CARTClassifier, X["job"] == "a")
    editor.decide(1, False)
    with pytest.raises(gw.GainwoodError, match=r"step 1 \(decide\) .*under `job in"):
        opened(gw.CARTClassifier, X["job"].isin(["a", "b"])).replay(recorded(editor))


def test_a_step_is_refused_where_missing_values_go_another_way():
    rows = pd.DataFrame({"x": [1] * 10 + [2] * 10 + [None] * 5})
    low, high = (["p"] * 10 + ["q"] * 10 + [label] * 5 for label in "pq")
    editor = gw.edit(gw.CARTClassifier().fit(rows, low), rows, low)
    editor.decide(1, "q")
    with pytest.raises(gw.GainwoodError, match="under `x <= 1 or missing`"):
        gw.edit(gw.CARTClassifier().fit(rows, high), rows, high).replay(recorded(editor))


def test_under_a_test_that_the_recipe_left_to_the_rows_only_a_decision_is_refused():
    editor = gw.edit(gw.CARTClassifier(), X, X["income"] <= 14)
    low, _ = editor.split(0, "income")
    own, _ = editor.split(low, "job", groups=[["a"]])
    editor.decide(own, False)
    other = gw.edit(gw.CARTClassifier(), X, X["income"] <= 34)
    with pytest.raises(gw.GainwoodError, match=r"step 3 \(decide\)"):
        other.replay(recorded(editor))
    other.replay(recorded(editor)[:2])
    assert other.model.n_leaves == 3


def test_a_recipe_of_version_0_1_still_replays():
    """That release wrote the file: a model, its recipe, and the edited model's nodes."""
    saved = json.loads((FOLDER / "recipe-0.1.0.json").read_text())
    y = (X["income"] > 23) & (X["job"] != "a")
    editor = gw.edit(from_json(json.dumps(saved["model"])), X, y)
    editor.replay(saved["recipe"])
    assert [[node.condition, node.rows, node.prediction] for node in editor.model.nodes] == saved["nodes"]


@pytest.mark.parametrize(
    "step",
    [
        {"do": "grow", "node": 0, "max_leaves": 10**30},
        {"do": "grow", "node": 0, "max_depth": 10**30},
        {"do": "round_thresholds", "digits": 10**30},
        {"do": "prune", "node": 10**30},
        {"do": "split", "node": 0, "column": 10**30},
        {"do": "split", "node": 0, "column": "income", "missing": 10**30},
        {"do": "split", "node": 0, "column": "income", "threshold": 10**400},
        {"do": "split", "node": 0, "column": "income", "threshold": [1, -(10**400)]},
        {"do": "split", "node": 0, "column": "income", "threshold": "\ud800"},
        {"do": "split", "node": 0, "column": "job", "groups": [[10**400]]},
        {"do": "split", "node": 0, "column": "job", "groups": [["\ud800"]]},
        {"do": "split", "node": 0, "column": "\ud800"},
        {"do": "decide", "node": 1, "label": "\ud800"},
        {"do": "prune", "node": 1, "path": [["\ud800", 0]]},
        {"do": "prune", "node": 1, "conditions": [{"up_to": float("inf")}]},
        {"do": "prune", "node": 1, "conditions": [{"levels": [1.5]}]},
        {"do": "prune", "node": 1, "conditions": []},
        {"do": "merge", "nodes": [1, 2], "conditions": [[]]},
        {"do": "prune", "node": 1, "\ud800": 1},
        {"do": "\ud800"},
        {"do": ["prune"]},
    ],
    ids=ascii,
)
def test_a_step_beyond_all_bounds_is_refused_in_a_line(run, step):
    editor = opened(gw.CARTClassifier, pd.Series(X["income"] <= 4, name="y"))
    with pytest.raises(gw.GainwoodError, match=r"step 1 .*does not apply"):
        editor.replay([step])
    editor.model.save("m.json")
    X.assign(y=X["income"] <= 4).to_csv("rows.csv", index=False)
    Path("steps.json").write_text(json.dumps([step]))
    assert "step 1" in run("edit m.json rows.csv --recipe steps.json -o e.json", status=1).err
