"""One tree in scikit-learn's arrays. A test of more than two ways becomes a chain."""

from typing import Any

import numpy as np
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED
from sklearn.tree._tree import Tree as SklearnTree

from gainwood.arrays import Floats, Records
from gainwood.data.schema import Schema
from gainwood.errors import GainwoodError
from gainwood.exporters.flow import level_routes
from gainwood.exporters.scikit_learn.encoding import Encoding
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.predict.rows import RowReader
from gainwood.model.tree import STOP, Tree, nodes_by_depth

MIN_WEIGHT = 1e-12  # of the root's, since tools divide by a node's weight
EVERY_NUMBER = float(np.finfo(np.float32).max)


def to_sklearn_tree(model: Model, member: TreePredictor, encoding: Encoding) -> Any:
    tree = member.tree
    inner = np.flatnonzero(tree.nodes["n_children"])
    nodes = np.zeros(len(tree.nodes), NODE_DTYPE)
    own = tree.nodes[inner]
    features = tree.tests["feature"][tree.nodes["first_test"][inner]]
    nodes["left_child"] = nodes["right_child"] = TREE_LEAF
    nodes["feature"] = nodes["threshold"] = TREE_UNDEFINED
    nodes["left_child"][inner] = own["first_child"]
    nodes["right_child"][inner] = own["first_child"] + 1
    nodes["feature"][inner] = encoding.offsets[features]
    nodes["missing_go_to_left"][inner] = own["missing"] == 0
    thresholds = _thresholds(tree)
    _refuse_merged_values(tree, thresholds, model.schema)
    nodes["threshold"][inner] = thresholds[own["first_test"]]
    weights = np.maximum(tree.nodes["weight"], MIN_WEIGHT * tree.nodes["weight"][0])
    nodes["impurity"] = tree.nodes["impurity"] / weights
    nodes["weighted_n_node_samples"] = weights
    nodes["n_node_samples"] = tree.counts.sum(axis=1).round()
    chains = _Chains(tree, nodes, member.node_estimates)
    columns = model.schema.columns
    has_levels = np.array([column.has_levels for column in columns])
    is_special = has_levels[features] | ~np.isin(own["missing"], (0, 1)) | (own["n_children"] > 2)
    for node, feature in zip(inner[is_special].tolist(), features[is_special].tolist(), strict=True):
        if has_levels[feature]:
            column, cuts = encoding.cuts(feature, level_routes(tree, node, len(columns[feature].levels)))
        else:
            column = nodes["feature"][node]
            cuts = [(0, nodes["threshold"][node]), (1, EVERY_NUMBER)]
        chains.add(node, column, cuts)
    nodes, values = chains.finished() if chains.more else (nodes, member.node_estimates)
    converted = SklearnTree(encoding.width, np.array([values.shape[1]], np.intp), 1)
    depth = len(nodes_by_depth(nodes["left_child"], nodes["right_child"])) - 1
    arrays = {"nodes": nodes, "values": values[:, None].copy()}
    converted.__setstate__({"max_depth": depth, "node_count": len(nodes), **arrays})
    return converted


def _thresholds(tree: Tree) -> Floats:
    """A float32 that the model takes for a value across its threshold gets that value's side here too."""
    thresholds = tree.tests["threshold"].clip(max=EVERY_NUMBER)
    nearest, meant = RowReader.meanings(thresholds, tree.tests["below"], tree.tests["above"], np.float32)
    crosses = np.isfinite(nearest) & ((nearest <= thresholds) != (meant <= thresholds))
    moved = np.where(nearest > thresholds, nearest, np.nextafter(nearest, np.float32(-np.inf)))
    return np.where(crosses, moved, thresholds)


def _refuse_merged_values(tree: Tree, thresholds: Floats, schema: Schema) -> None:
    """scikit-learn rounds to float32, which must leave the values on each side of a threshold on that side.

    Those are the test's own bounds and, in a column of whole numbers, the two nearest whole numbers.
    """
    tests = tree.tests
    is_number = np.array([not column.has_levels for column in schema.columns])[tests["feature"]]
    is_whole = np.array([column.step == 1 for column in schema.columns])[tests["feature"]]
    below = np.where(is_whole, np.floor(tests["threshold"]), tests["below"])
    above = np.where(is_whole, below + 1, tests["above"])
    with np.errstate(over="ignore"):
        crosses = (below.astype(np.float32) > thresholds) | (above.astype(np.float32) <= thresholds)
    crosses |= np.abs(tests["threshold"]) > EVERY_NUMBER
    merged = tests[crosses & is_number & np.isfinite(tests["threshold"])]
    if len(merged):
        name = schema.names[merged["feature"][0]]
        raise GainwoodError(
            f"scikit-learn rounds to float32, which cannot part the values of {name!r} around"
            f" {merged['threshold'][0]:.15g}: subtract an offset from that column or round it to larger"
            " units, and refit; or export the model as ONNX, SQL or Python"
        )


class _Chains:
    def __init__(self, tree: Tree, nodes: Records, values: Floats) -> None:
        self._tree = tree
        self.nodes = list(nodes)
        self.values = list(values)
        self.more = False

    def add(self, node: int, column: int, cuts: list[tuple[int, float]]) -> None:
        """Each route takes the values up to its threshold. Any other branch is left for missing values,
        or for no row."""
        missing = int(self._tree.nodes["missing"][node])
        routes = [route for route, _ in cuts]
        others = sorted({missing, *range(self._tree.nodes["n_children"][node])} - set(routes))
        cuts = [*cuts[:-1], *((route, EVERY_NUMBER) for route in (routes[-1], *others))]
        ends = [self._stop(node) if route == STOP else self._tree.children(node)[route] for route, _ in cuts]
        links = [node, *(self._sum_of(node, ends[place:]) for place in range(1, len(ends) - 1)), ends[-1]]
        for place, (route, threshold) in enumerate(cuts[:-1]):
            record = self.nodes[links[place]]
            record["left_child"] = ends[place]
            record["right_child"] = links[place + 1]
            record["feature"] = column
            record["threshold"] = threshold
            record["missing_go_to_left"] = route == missing

    def finished(self) -> tuple[Records, Floats]:
        """Renumber the nodes, since tools expect each to come before its children."""
        nodes = np.array(self.nodes, NODE_DTYPE)
        order = np.concatenate(nodes_by_depth(nodes["left_child"], nodes["right_child"]))
        inner = nodes["left_child"] >= 0
        for side in ("left_child", "right_child"):
            nodes[side][inner] = np.argsort(order)[nodes[side][inner]]
        return nodes[order], np.array(self.values)[order]

    def _copy(self, node: int) -> int:
        self.nodes.append(self.nodes[node].copy())
        self.values.append(self.values[node])
        self.more = True
        return len(self.nodes) - 1

    def _stop(self, node: int) -> int:
        """A leaf for the rows that no branch takes."""
        leaf = self._copy(node)
        record = self.nodes[leaf]
        children = [self.nodes[child] for child in self._tree.children(node)]
        record["left_child"] = record["right_child"] = TREE_LEAF
        record["feature"] = record["threshold"] = TREE_UNDEFINED
        for name, least in (
            ("n_node_samples", 0),
            ("weighted_n_node_samples", MIN_WEIGHT * record["weighted_n_node_samples"]),
        ):
            record[name] = max(record[name] - sum(child[name] for child in children), least)
        return leaf

    def _sum_of(self, node: int, ends: list[int]) -> int:
        """Its impurity is that of its parts, so the whole gain stays with the first test."""
        link = self._copy(node)
        parts = np.array([self.nodes[end] for end in ends])
        record = self.nodes[link]
        weights = parts["weighted_n_node_samples"]
        record["n_node_samples"] = parts["n_node_samples"].sum()
        record["weighted_n_node_samples"] = weights.sum()
        record["impurity"] = np.average(parts["impurity"], weights=weights)
        self.values[link] = np.average([self.values[end] for end in ends], 0, weights)
        return link
