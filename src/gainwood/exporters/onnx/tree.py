"""A single tree as plain operators, in double precision.

ONNX's own tree operators have only two-way tests and cannot share a row among branches. Here every test is
made for every row. A row's share of a node is the product of its shares of the edges above, and its answer
is the blend of the nodes where it ends. Tensors are [test or node, row].
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.exporters.onnx.graph import Graph
from gainwood.exporters.onnx.inputs import Inputs
from gainwood.model.predict.predictor import MAJORITY, TreePredictor
from gainwood.model.tree import AS_MISSING, SHARE, STOP, Tree

UNLISTED = min(SHARE, STOP, AS_MISSING) - 1  # no route has this number


def add_tree(graph: Graph, inputs: Inputs, predictor: TreePredictor) -> tuple[str, dict[int, str]]:
    """Return each row's estimates and, for each class that overrules a leaf, whether it overrules the row."""
    tree = predictor.tree
    ends = _end_shares(graph, tree, _node_routes(graph, tree, inputs))
    overruled = {}
    for label in tree.overruling_classes:
        shares = graph("Gemm", ends, 1.0 * np.reshape(tree.overruled == label, (-1, 1)), transA=1)
        overruled[label] = graph("Greater", graph("Squeeze", shares, [1]), MAJORITY)
    return _estimates(graph, predictor, ends), overruled


def _cells(graph: Graph, inputs: Inputs, features: NDArray[Any]) -> str:
    """The cells as [feature, row]."""
    used, places = np.unique(features, return_inverse=True)
    columns = [graph("Unsqueeze", inputs.cells(feature), [0]) for feature in used.tolist()]
    return graph("Gather", graph("Concat", *columns, axis=0), places)


def _threshold_routes(graph: Graph, tree: Tree, chosen: NDArray[Any], cells: str) -> str:
    tests = tree.tests[chosen, None]
    sides = graph(
        "Where", graph("Greater", cells, tests["threshold"]), 1 - tests["low_branch"], tests["low_branch"]
    )
    return graph("Where", graph("IsNaN", cells), AS_MISSING, sides)


def _level_routes(graph: Graph, tree: Tree, chosen: NDArray[Any], cells: str) -> str:
    """All the level maps make one table, whose key is a level and a test."""
    is_missing = graph("IsNaN", cells)
    levels = graph.cast(graph("Where", is_missing, 0.0, cells), np.int64)
    keys = graph("Add", graph("Mul", levels, len(tree.tests)), chosen[:, None])
    listed = np.concatenate([tree.level_map(test) for test in chosen])
    owners = np.repeat(chosen, tree.tests["n_levels"][chosen])
    listed_keys = listed["level"].astype(np.int64) * len(tree.tests) + owners
    found = graph.look_up(keys, listed_keys, listed["branch"], default=UNLISTED)
    routes = graph("Where", graph("Equal", found, UNLISTED), tree.tests["unlisted"][chosen, None], found)
    return graph("Where", is_missing, AS_MISSING, routes)


def _node_routes(graph: Graph, tree: Tree, inputs: Inputs) -> str:
    """Where each node sends each row: to a branch, SHARE or STOP. A leaf stops every row."""
    blocks = [
        graph("Expand", [[AS_MISSING]], graph("Shape", inputs.names[0]))
    ]  # position 0 stands for no test
    positions = np.zeros(len(tree.tests) + 1, np.int64)  # of each test in `test_routes`; last, of no test
    by_level = tree.tests["n_levels"] > 0
    for kind, routes_of in ((~by_level, _threshold_routes), (by_level, _level_routes)):
        if (chosen := np.flatnonzero(kind)).size:
            cells = _cells(graph, inputs, tree.tests["feature"][chosen])
            blocks.append(routes_of(graph, tree, chosen, cells))
            positions[chosen] = positions.max() + 1 + np.arange(chosen.size)
    test_routes = graph("Concat", *blocks, axis=0)
    nodes = tree.nodes
    routes: Any = np.where(nodes["n_children"] > 0, nodes["missing"], STOP)[:, None]
    for rank in reversed(range(max(nodes["n_tests"].max(), 1))):  # a better test overrules a worse
        tests = np.where(rank < nodes["n_tests"], nodes["first_test"] + rank, -1)
        own = graph("Gather", test_routes, positions[tests])
        routes = graph("Where", graph("Equal", own, AS_MISSING), routes, own)
    return str(routes)


def _end_shares(graph: Graph, tree: Tree, routes: str) -> str:
    """How much of each row ends at each node."""
    nodes = tree.nodes
    above = np.maximum(tree.parents, 0)
    is_root = (tree.parents < 0)[:, None]
    branches = np.arange(len(nodes)) - nodes["first_child"][above]
    sent = graph("Gather", routes, above)
    whole = graph("Or", graph("Equal", sent, branches[:, None]), is_root)
    shared = graph("Where", graph("Equal", sent, SHARE), tree.missing_shares[:, None], 0.0)
    shares = graph("Where", whole, 1.0, shared)
    while above.any():  # each round doubles the number of edges in the products
        shares = graph("Mul", shares, graph("Gather", shares, above))
        above = above[above]
    return graph("Where", graph("Equal", routes, STOP), shares, 0.0)


def _estimates(graph: Graph, predictor: TreePredictor, ends: str) -> str:
    """Each row's class probabilities, or its number."""
    tree = predictor.tree
    payload = predictor.payload
    # Not Transpose and MatMul, which onnxruntime before 1.26 fuses into an operator that lacks doubles.
    rates = graph("Gemm", ends, tree.values, transA=1)
    if not tree.smoothed:
        return rates
    support = graph("Gemm", ends, payload[:, -1:], transA=1)
    return graph(
        "Div", graph("Add", graph("Mul", support, rates), tree.values[0]), graph("Add", support, 1.0)
    )
