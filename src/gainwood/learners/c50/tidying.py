"""Merges the sibling leaves of a level test that give the same class, and removes empty ones."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Records
from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import compacted, light_leaves, reroute
from gainwood.learners.c50.classifying import labels_of
from gainwood.model.tree import STOP, Tree

LevelMask = NDArray[np.bool_]

NO_WEIGHT = 1e-9  # the light leaves were emptied before, so any small amount tells them from the rest


def tidy(
    tree: Tree, grown_labels: Records, features: Records, costs: Floats | None, merges_levels: bool
) -> Tree:
    """In a test of groups, an empty branch has the label that its parent was grown with, and merges by it."""
    tree, order = compacted(tree)
    if len(order) == 1:
        return tree
    nodes = tree.nodes
    n_classes = tree.values.shape[1]
    tested = features[tree.tests["feature"]][nodes["first_test"]]
    grouped = (nodes["n_children"] > 0) & (tested["role"] == engine.GROUPED)
    merging = grouped | (merges_levels & (tested["role"] == engine.MULTIWAY) & (tested["n_levels"] >= 3))
    empty = light_leaves(tree, NO_WEIGHT)
    leaves = np.flatnonzero((nodes["n_children"] == 0) & ~empty & merging[tree.parents])

    keys = tree.parents[leaves].astype(np.int64) * n_classes + labels_of(tree.values[leaves], costs)
    keys_present, first_leaves, key_of_leaf = np.unique(keys, return_index=True, return_inverse=True)
    merged_into = np.where(empty, -1, np.arange(len(nodes)))
    merged_into[leaves] = leaves[first_leaves][key_of_leaf]
    _merge_leaves(tree, leaves[merged_into[leaves] != leaves], merged_into)

    # The leaf, if any, that takes in each test's empty branches.
    absorbing_leaf = np.full(len(nodes), -1)
    agrees = (keys_present % n_classes == grown_labels[order][keys_present // n_classes]) & grouped[
        keys_present // n_classes
    ]
    absorbing_leaf[keys_present[agrees] // n_classes] = leaves[first_leaves][agrees]
    merged_into[empty] = absorbing_leaf[tree.parents[empty]]
    absorbing = np.flatnonzero((absorbing_leaf >= 0) & (tree.tests["unlisted"][nodes["first_test"]] == STOP))
    tree.tests["unlisted"][nodes["first_test"][absorbing]] = (
        absorbing_leaf[absorbing] - nodes["first_child"][absorbing]
    )
    return reroute(tree, merged_into)


def _merge_leaves(tree: Tree, merged: NDArray[np.intp], merged_into: NDArray[np.intp]) -> None:
    np.add.at(tree.weights, merged_into[merged], tree.weights[merged])
    np.add.at(tree.counts, merged_into[merged], tree.counts[merged])
    targets = np.unique(merged_into[merged])
    weights = tree.weights[targets]
    tree.nodes["weight"][targets] = weights.sum(axis=1)
    tree.values[targets] = rates = weights / weights.sum(axis=1, keepdims=True)
    tree.nodes["impurity"][targets] = -(weights * np.log2(np.where(rates > 0, rates, 1))).sum(axis=1)


def descents(tree: Tree, features: Records) -> Iterator[tuple[int, int, LevelMask | None]]:
    """Yield each node below the root, depth first: (node, depth, the levels that lead to it, if any do).

    Levels that a test higher up has ruled out are left out.
    """
    stack: list[tuple[int, int, LevelMask | None, dict[int, LevelMask]]] = [(0, 0, None, {})]
    while stack:
        node, depth, levels, possible = stack.pop()
        if node:
            yield node, depth, levels
        children = tree.children(node)
        test = int(tree.nodes["first_test"][node])
        feature = int(tree.tests["feature"][test]) if children else 0
        if not children or features["role"][feature] == engine.THRESHOLD:
            stack += [(child, depth + 1, None, possible) for child in reversed(children)]
            continue
        if tree.tests["n_levels"][test]:
            branches = np.full(features["n_levels"][feature], tree.tests["unlisted"][test])
            branches[tree.level_map(test)["level"]] = tree.level_map(test)["branch"]
        else:
            branches = np.arange(features["n_levels"][feature]) > tree.tests["threshold"][test]
        for child in reversed(children):
            levels = (branches == child - children.start) & possible.get(feature, True)
            stack.append((child, depth + 1, levels, possible | {feature: levels}))
