"""`Model.nodes` and `Model.apply` tell of one tree, by one numbering."""

import numpy as np
import pandas as pd
import pytest
from everyone import CLASSIFIERS, LABELS, blocks
from tables import random_data

import gainwood as gw
from gainwood.learners import C45, C50, CART, ID3
from gainwood.model.text import conditions


def walked(model, row):
    """The node where a row ends, or None if it meets a gap that no one child takes."""
    node = model.nodes[0]
    while node.children:
        position = model.schema.names.index(node.feature)
        if np.isnan(value := row[position]):
            child = node.missing
        elif node.groups is None:
            child = int(value > node.threshold)
        else:
            level = model.schema.columns[position].levels[int(value)]
            child = next((k for k, group in enumerate(node.groups) if level in group), None)
        if child is None:
            return None
        node = model.nodes[node.children[child]]
    return node.number


@pytest.mark.parametrize("learner", [ID3, C45, C50, CART])
@pytest.mark.parametrize("seed", range(3))
def test_walking_the_nodes_finds_what_apply_does(learner, seed):
    data = random_data(seed, 80, "ntc", gaps=0.05)
    model, rows = data.fit(learner(max_depth=3)), data.shuffled_cells(seed)
    ends = {k: end for k, row in enumerate(rows.values) if (end := walked(model, row)) is not None}
    assert len(ends) > 20
    assert model.apply(rows)[list(ends)].tolist() == list(ends.values())
    for k, end in ends.items():
        assert model.nodes[end].value == pytest.approx(model.predict_proba(rows)[k])
    assert all(model.nodes[child].parent == node.number for node in model.nodes for child in node.children)


def test_a_node_tells_its_test_and_its_rows():
    root, low, high = gw.CARTRegressor().fit(blocks(2, 4), [1.0] * 10 + [3.0] * 10).model_.nodes
    assert (root.feature, root.threshold, root.children, root.rows, root.value) == ("x", 3, (1, 2), 20, 2)
    assert (low.condition, low.feature, low.prediction, high.condition) == ("x <= 3", None, 1, "x > 3")
    with pytest.raises(AttributeError):
        root.threshold = 0


def test_a_threshold_on_dates_is_a_date():
    X = blocks(pd.Timestamp("2024-01-01"), pd.Timestamp("2024-01-03"))
    assert gw.CARTClassifier().fit(X, LABELS).model_.nodes[0].threshold == np.datetime64("2024-01-02")


def test_a_shared_row_gets_the_node_with_most_of_it():
    model = gw.C45Classifier().fit(blocks(2.0, 4.0)[4:], LABELS[4:]).model_
    assert model.apply(blocks(np.nan, 2.0)).tolist() == [2] * 10 + [1] * 10


@pytest.mark.parametrize("name", ["rules", "forest"])
def test_only_a_single_tree_has_nodes(name):
    model = CLASSIFIERS[name]().fit(blocks(2, 4), LABELS).model_
    for ask in (lambda: model.nodes, lambda: model.apply(blocks(2, 4))):
        with pytest.raises(gw.GainwoodError, match="needs a single tree"):
            ask()


def test_a_fitted_estimator_shows_its_tree_in_a_notebook():
    tree = gw.CARTClassifier()
    assert "->" not in tree._repr_mimebundle_()["text/plain"]
    shown = tree.fit(blocks(2, 4), LABELS)._repr_mimebundle_()
    assert "x <= 3 -> p" in shown["text/plain"]
    assert "x &lt;= 3 -&gt; p" in shown["text/html"]


def test_the_nodes_of_a_deep_tree_word_each_test_once(monkeypatch):
    x = np.arange(150)
    model = gw.CARTClassifier().fit(x[:, None], x % 2).model_
    calls, original = [], conditions._sides
    monkeypatch.setattr(conditions, "_sides", lambda *given: calls.append(1) or original(*given))
    last = model.nodes[-1]
    assert [model.nodes[number] for number in range(len(model.nodes))][-1] == last
    assert len(calls) == model.depth == 149
