"""A single tree as an ONNX graph of plain operators, in double precision.

ONNX's own tree operators have only two-way tests and cannot share a row among branches. Here every test is
made for every row. A row's share of a node is the product of its shares of the edges above, and its answer
is the blend of the nodes where it ends. Tensors have a line for each test or node, and a column a row.
"""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.data.cells import are_doubles
from gainwood.data.matching import gap_numbers
from gainwood.data.schema import Column, Schema
from gainwood.errors import GainwoodError
from gainwood.exporters.onnx_graph import Graph
from gainwood.model.model import Model, alone_in
from gainwood.model.predictor import MAJORITY, TIE, TreePredictor
from gainwood.model.tree import AS_MISSING, SHARE, STOP, Tree

OUTPUTS = ("prediction", "probabilities")
UNLISTED = min(SHARE, STOP, AS_MISSING) - 1  # no route has this number


def to_onnx(model: Model) -> bytes:
    tree = alone_in(model, "the ONNX export").tree
    _refuse_inexact(tree, model.schema)
    names = input_names(model.schema)
    graph = Graph([*names, *OUTPUTS])
    for name, column in zip(names, model.schema.inputs.columns, strict=True):
        graph.input(name, level_keys(column).dtype)
    ends = _end_shares(graph, tree, _node_routes(graph, tree, model.schema, names))
    estimates = _estimates(graph, model._answers.trees[0], ends)
    if not model.target.has_levels:
        graph.output("prediction", graph("Squeeze", estimates, [1]), np.float64)
        return graph.serialised({})
    labels = class_labels(model)
    decisions = _decisions(graph, estimates, model)
    for label in tree.overruling_classes:
        shares = graph(
            "Squeeze", graph("Gemm", ends, 1.0 * np.reshape(tree.overruled == label, (-1, 1)), transA=1), [1]
        )
        decisions = graph("Where", graph("Greater", shares, MAJORITY), label, decisions)
    graph.output("prediction", graph("Gather", labels, decisions), labels.dtype)
    graph.output("probabilities", estimates, np.float64, len(labels))
    return graph.serialised({"classes": json.dumps(labels.tolist())})


def input_names(schema: Schema) -> list[str]:
    """The columns' names. One that is empty or an output's gets underscores until it is free."""
    names = schema.inputs.names
    for index, name in enumerate(names):
        if name in ("", *OUTPUTS):
            while name in names:
                name += "_"
            names[index] = name
    return names


def level_keys(column: Column) -> NDArray[Any]:
    """The levels as the column's input holds them: doubles if that keeps them all, otherwise text."""
    as_doubles = not column.has_levels or column.withheld == "numbers" or are_doubles(column.levels)
    return np.array(column.levels, np.float64) if as_doubles else _texts(column)


def class_labels(model: Model) -> NDArray[Any]:
    """The classes as the `prediction` output holds them."""
    return model.classes if model.classes.dtype.kind in "bif" else _texts(model.target)


def _texts(column: Column) -> NDArray[Any]:
    texts = [str(level) for level in column.levels]
    if len(set(texts)) < len(texts):
        raise GainwoodError(f"ONNX cannot tell the levels of {column.name!r} apart: two are the same as text")
    return np.array(texts, object)


def _refuse_inexact(tree: Tree, schema: Schema) -> None:
    for present, what in (
        (tree.formulas is not None, "linear leaves"),
        (np.any(tree.tests["feature"] >= len(schema.inputs.columns)), "projected columns"),
        (np.any(tree.tests["soft_low"] < tree.tests["soft_high"]), "soft thresholds"),
    ):
        if present:
            raise GainwoodError(f"the ONNX export cannot hold this tree's {what}; export it as SQL or Python")


def _cells(graph: Graph, schema: Schema, names: list[str], features: NDArray[Any]) -> str:
    """A line for each of `features`: numbers or positions of levels, with NaN for a gap or unseen level."""
    used, places = np.unique(features, return_inverse=True)
    lines = []
    for feature in used:
        column, line = schema.columns[feature], names[feature]
        if column.has_levels:
            positions = np.arange(len(column.levels))
            found = graph.look_up(line, level_keys(column), positions, default=len(positions))
            line = graph("Gather", np.append(positions, np.nan), found)
        for number in () if column.has_levels else gap_numbers(column.na):
            line = graph("Where", graph("Equal", line, number), np.nan, line)
        lines.append(graph("Unsqueeze", line, [0]))
    return graph("Gather", graph("Concat", *lines, axis=0), places)


def _threshold_routes(graph: Graph, tree: Tree, chosen: NDArray[Any], cells: str) -> str:
    tests = tree.tests[chosen, None]
    sides = graph(
        "Where", graph("Greater", cells, tests["threshold"]), 1 - tests["low_branch"], tests["low_branch"]
    )
    return graph("Where", graph("IsNaN", cells), AS_MISSING, sides)


def _level_routes(graph: Graph, tree: Tree, chosen: NDArray[Any], cells: str) -> str:
    """All the level maps make one table, whose key is a level and a test."""
    gaps = graph("IsNaN", cells)
    levels = graph.cast(graph("Where", gaps, 0.0, cells), np.int64)
    keys = graph("Add", graph("Mul", levels, len(tree.tests)), chosen[:, None])
    listed = np.concatenate([tree.level_map(test) for test in chosen])
    owners = np.repeat(chosen, tree.tests["n_levels"][chosen])
    listed_keys = listed["level"].astype(np.int64) * len(tree.tests) + owners
    found = graph.look_up(keys, listed_keys, listed["branch"], default=UNLISTED)
    routes = graph("Where", graph("Equal", found, UNLISTED), tree.tests["unlisted"][chosen, None], found)
    return graph("Where", gaps, AS_MISSING, routes)


def _node_routes(graph: Graph, tree: Tree, schema: Schema, names: list[str]) -> str:
    """Where each node sends each row: to a branch, SHARE or STOP. A leaf stops every row."""
    blocks = [graph("Expand", [[AS_MISSING]], graph("Shape", names[0]))]  # line 0 stands for no test
    lines = np.zeros(len(tree.tests) + 1, np.int64)  # of each test, and last of no test
    by_level = tree.tests["n_levels"] > 0
    for kind, routes_of in ((~by_level, _threshold_routes), (by_level, _level_routes)):
        if (chosen := np.flatnonzero(kind)).size:
            cells = _cells(graph, schema, names, tree.tests["feature"][chosen])
            blocks.append(routes_of(graph, tree, chosen, cells))
            lines[chosen] = lines.max() + 1 + np.arange(chosen.size)
    test_routes = graph("Concat", *blocks, axis=0)
    nodes = tree.nodes
    routes: Any = np.where(nodes["n_children"] > 0, nodes["missing"], STOP)[:, None]
    for rank in reversed(range(max(nodes["n_tests"].max(), 1))):  # a better test overrules a worse
        tests = np.where(rank < nodes["n_tests"], nodes["first_test"] + rank, -1)
        own = graph("Gather", test_routes, lines[tests])
        routes = graph("Where", graph("Equal", own, AS_MISSING), routes, own)
    return str(routes)


def _end_shares(graph: Graph, tree: Tree, routes: str) -> str:
    """How much of each row ends at each node."""
    nodes, above = tree.nodes, np.maximum(tree.parents, 0)
    is_root = (tree.parents < 0)[:, None]
    branches = np.arange(len(nodes)) - nodes["first_child"][above]
    totals = np.bincount(above[1:], nodes["weight"][1:], len(nodes))[above]
    fractions = np.divide(nodes["weight"], totals, out=np.zeros(len(nodes)), where=totals > 0)
    sent = graph("Gather", routes, above)
    whole = graph("Or", graph("Equal", sent, branches[:, None]), is_root)
    shares = graph("Where", whole, 1.0, graph("Where", graph("Equal", sent, SHARE), fractions[:, None], 0.0))
    while above.any():  # each round doubles the number of edges in the products
        shares = graph("Mul", shares, graph("Gather", shares, above))
        above = above[above]
    return graph("Where", graph("Equal", routes, STOP), shares, 0.0)


def _estimates(graph: Graph, predictor: TreePredictor, ends: str) -> str:
    """A line a row, of class probabilities or the one number."""
    tree, payload = predictor.tree, predictor.payload
    # Not Transpose and MatMul, which onnxruntime before 1.26 fuses into an operator that lacks doubles.
    rates = graph("Gemm", ends, tree.values, transA=1)
    if not tree.smoothed:
        return rates
    support = graph("Gemm", ends, payload[:, -1:], transA=1)
    return graph(
        "Div", graph("Add", graph("Mul", support, rates), tree.values[0]), graph("Add", support, 1.0)
    )


def _decisions(graph: Graph, probabilities: str, model: Model) -> str:
    """The first class whose expected cost ties with the least."""
    loss = graph("Neg", probabilities) if model.costs is None else graph("MatMul", probabilities, model.costs)
    least = graph("ReduceMin", loss, [1])
    tied = graph("LessOrEqual", loss, graph("Add", least, graph("Mul", graph("Abs", least), TIE)))
    return graph("ArgMax", graph.cast(tied, np.int32), axis=1, keepdims=0)
