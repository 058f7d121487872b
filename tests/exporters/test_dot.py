"""The dot export, drawn by Graphviz."""

import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from model import trees
from tables import random_data

import gainwood
from gainwood.learners import C45, C50, CART, ID3, Forest
from gainwood.model.text.conditions import quote

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed"),
]


def drawn(model, **options):
    """The lines of text in each of the graph, its nodes and its edges."""
    source = gainwood.export(model, "dot", **options).encode()
    result = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    parts = {"graph": [], "node": [], "edge": []}
    for group in ElementTree.fromstring(result.stdout).iterfind(".//{*}g"):
        parts[group.get("class")].append([text.text for text in group.iterfind("{*}text")])
    return parts


def test_dot_labels_the_nodes_and_edges_of_a_stump():
    parts = drawn(trees.model_of(trees.split(trees.cut(trees.AGE, 30), trees.leaf(3, 1), trees.leaf(0, 6))))
    assert parts == {
        "graph": [["status: 2 leaves, depth 1"]],
        "node": [
            ["#0", "age", "good: 70% of 10 rows"],
            ["#1", "bad", "75% of 4 rows"],
            ["#2", "good", "100% of 6 rows"],
        ],
        "edge": [["≤ 30"], ["> 30"]],
    }


@pytest.mark.parametrize("learner", [ID3(), C45(), C50(), CART(missing="surrogate")])
def test_every_node_is_drawn(learner):
    model = random_data(1, 60, gaps=0.1).fit(learner)
    parts = drawn(model)
    assert len(parts["node"]) == len(parts["edge"]) + 1 == len(model.predictor.nodes) > 1


def test_regression_and_a_lone_leaf():
    assert drawn(trees.model_of(trees.leaf(4, value=2.5), trees.NUMBER))["node"] == [["#0", "2.5", "4 rows"]]


@pytest.mark.parametrize(
    "text", ['R&D <"net">', "a\\", r"\N\G\l", '"]; 9 [label="x', "&lt;&#65;&amp;", "a\nb\0", "a|b{c}", "é"]
)
def test_names_levels_and_classes_stay_text(text):
    X = pd.DataFrame({text: [text, "zz"] * 5})
    parts = drawn(gainwood.ID3Classifier().fit(X, X[text].to_numpy(object)))
    assert sorted(lines[1] for lines in parts["node"]) == sorted([quote(text), quote(text), "zz"])
    assert sorted(parts["edge"]) == sorted([[quote(text)], ["zz"]])


def test_an_ensemble_is_drawn_a_tree_at_a_time():
    model = random_data(1, 40).fit(Forest(n_estimators=3))
    assert drawn(model, member=2)["graph"][0][0].startswith("y: tree 2 of 3")
    with pytest.raises(gainwood.GainwoodError, match="from 1 to 3"):
        drawn(model, member=4)


def test_a_rule_set_is_refused():
    with pytest.raises(gainwood.GainwoodError, match="export it as 'rules'"):
        drawn(random_data(1, 60).fit(C50(rules=True)))
