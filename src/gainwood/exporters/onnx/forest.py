"""A forest in ONNX's own tree operator.

That operator compares doubles, but its results are float32. So it only finds each row's leaf in each tree,
and plain operators add up the leaves' doubles in the order that the model does.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from gainwood.arrays import Records
from gainwood.errors import GainwoodError
from gainwood.exporters.flow import level_routes
from gainwood.exporters.onnx.graph import Graph
from gainwood.exporters.onnx.inputs import Inputs
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.tree import STOP, Tree

MAX_NODES = 2**24  # of one tree: float32 holds each whole number up to here
LEAF, AT_MOST, EQUAL = range(3)
MODES = ("LEAF", "BRANCH_LEQ", "BRANCH_EQ")
ONNX_NODE = np.dtype(
    [
        ("mode", np.int8),
        ("feature", np.int32),
        ("value", np.float64),
        ("if_true", np.int32),
        ("if_false", np.int32),
        ("missing_is_true", np.int8),
    ]
)


def add_forest(graph: Graph, inputs: Inputs, members: Sequence[TreePredictor]) -> str:
    """Return the mean of the trees' estimates."""
    leaves = graph.cast(_leaves(graph, inputs, [member.tree for member in members]), np.int64)
    estimates = (
        graph("Gather", member.node_estimates, graph("Gather", leaves, number, axis=1))
        for number, member in enumerate(members)
    )
    total = reduce(lambda first, second: graph("Add", first, second), estimates)
    return graph("Div", total, float(len(members)))


def _leaves(graph: Graph, inputs: Inputs, trees: list[Tree]) -> str:
    """The number of the leaf that each row reaches, in a column for each tree."""
    n_levels = np.array([len(column.levels) for column in inputs.columns])
    parts = [_onnx_nodes(tree, n_levels) for tree in trees]
    nodes = np.concatenate(parts)
    tree_ids = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    node_ids = np.concatenate([np.arange(len(part)) for part in parts])
    is_leaf = nodes["mode"] == LEAF
    used, features = np.unique(nodes["feature"], return_inverse=True)
    columns = [graph("Unsqueeze", inputs.cells(feature), [1]) for feature in used.tolist()]
    return graph.tree_ensemble(
        graph("Concat", *columns, axis=1),
        nodes["value"],
        n_targets=len(trees),
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=[MODES[mode] for mode in nodes["mode"].tolist()],
        nodes_featureids=features.tolist(),
        nodes_truenodeids=nodes["if_true"].tolist(),
        nodes_falsenodeids=nodes["if_false"].tolist(),
        nodes_missing_value_tracks_true=nodes["missing_is_true"].tolist(),
        target_treeids=tree_ids[is_leaf].tolist(),
        target_nodeids=node_ids[is_leaf].tolist(),
        target_ids=tree_ids[is_leaf].tolist(),
        target_weights=node_ids[is_leaf].astype(float).tolist(),
    )


def _onnx_nodes(tree: Tree, n_levels: Records) -> Records:
    """Nodes keep their numbers. A group of levels is a chain of tests for equality, whose links come last."""
    inner = np.flatnonzero(tree.nodes["n_children"])
    own = tree.nodes[inner]
    tests = tree.tests[own["first_test"]]
    _refuse_other_trees(tree, own)
    nodes = np.zeros(len(tree.nodes), ONNX_NODE)
    nodes["mode"][inner] = AT_MOST
    nodes["feature"] = tests["feature"][0] if len(tests) else 0  # a leaf must name some column
    nodes["feature"][inner] = tests["feature"]
    nodes["value"][inner] = tests["threshold"]
    nodes["if_true"][inner] = own["first_child"] + tests["low_branch"]
    nodes["if_false"][inner] = own["first_child"] + 1 - tests["low_branch"]
    nodes["missing_is_true"][inner] = own["missing"] == tests["low_branch"]
    links = []
    n_nodes = len(nodes)
    for node in inner[tests["n_levels"] > 0].tolist():
        chain = _chain(tree, node, n_levels[nodes["feature"][node]], n_nodes)
        chain["feature"] = nodes["feature"][node]
        nodes[node] = chain[0]
        links.append(chain[1:])
        n_nodes += len(chain) - 1
    return np.concatenate([nodes, *links])


def _chain(tree: Tree, node: int, n_levels: int, first_link: int) -> Records:
    """Test for each level of the smaller group in turn."""
    routes = np.array(level_routes(tree, node, n_levels))
    branch = int(2 * routes.sum() <= n_levels)
    levels = np.flatnonzero(routes == branch)
    if not len(levels):  # only missing values take that branch
        levels = np.array([n_levels])
    children = tree.children(node)
    chain = np.zeros(len(levels), ONNX_NODE)
    chain["mode"] = EQUAL
    chain["value"] = levels
    chain["if_true"] = children[branch]
    chain["if_false"] = [*range(first_link, first_link + len(levels) - 1), children[1 - branch]]
    chain["missing_is_true"] = tree.nodes["missing"][node] == branch
    return chain


def _refuse_other_trees(tree: Tree, inner: Records) -> None:
    """No learner grows such a forest, but a model file can hold one."""
    is_simple = (inner["n_children"] == 2) & (inner["n_tests"] == 1) & (inner["missing"] >= 0)
    stops_rows = (tree.tests["unlisted"] == STOP).any() or (tree.levels["branch"] == STOP).any()
    if not is_simple.all() or stops_rows or len(tree.nodes) > MAX_NODES:
        raise GainwoodError(
            f"ONNX holds a forest only if each tree has at most {MAX_NODES:,} nodes, and each test sends"
            " every row down one of two branches; export this model as SQL or Python"
        )
