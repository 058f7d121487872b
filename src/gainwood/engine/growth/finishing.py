"""Turns a growing tree, or a tree with some subtrees cut off, into a compact Tree."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Records
from gainwood.engine._growing_tree import GrowingTree, breadth_first, gather
from gainwood.engine.growth.task import GrowthTask
from gainwood.model.compact import CompactTree, compact_records, narrow_type
from gainwood.model.predict._walk import Walker
from gainwood.model.tree import STOP, Tree

Positions = NDArray[np.int64]

MAX_KEPT_WIDTH = 8  # classes; with more, the sums are most of a growing tree's memory


def finish(
    task: GrowthTask, growing: GrowingTree, factors: Floats, consume: bool = False
) -> tuple[Tree, Callable[[str], Records]]:
    """Return the tree, and a function that gives a NODE_STATE field of its nodes.

    `factors` turn growth's class weights into the tree's. If `consume`, the growing tree is used up, and
    weights that equal the counts are the same array.
    """
    order, nodes, tests, levels = gather(growing, growing.n_nodes, growing.n_tests, growing.n_levels)
    states = growing.arrays["states"]

    def place(field: str) -> Records:
        return states[field][order]

    weights = growing.arrays["sums"].take(order, axis=0)
    is_unscaled = (factors == 1).all()
    counts = (
        weights if consume and growing.alike and is_unscaled else growing.node_counts().take(order, axis=0)
    )
    if consume and growing.width > MAX_KEPT_WIDTH:
        growing.drop_sums()
    if not is_unscaled:
        weights *= factors
    if not task.criterion.for_numbers:
        # Not a matrix product, after which BLAS threads would spin on the cores that growth needs.
        nodes["weight"] = total = np.einsum("ij->i", weights)
        values = weights / np.where(total > 0, total, 1)[:, None]
        values[total == 0] = values[0]
    else:
        values = place("value")[:, None]
    return Tree(nodes, tests, levels, weights, counts, values), place


def finish_compact(task: GrowthTask, growing: GrowingTree) -> CompactTree:
    """Write a tree that `has_whole_sums` straight in compact form. Its tests must be such as that holds."""
    order = breadth_first(growing)
    links, tests, levels, impurities, totals = compact_records(growing, order, growing.n_levels)
    narrow = narrow_type(totals[0])
    weights = growing.arrays["sums"].take(order, axis=0).astype(narrow)
    counts = growing.node_counts().take(order, axis=0).astype(narrow)
    values = None
    if task.criterion.for_numbers:
        values = growing.arrays["states"]["value"][order][:, None]
    return CompactTree(links, tests, levels, impurities, totals.astype(narrow), weights, counts, values)


def has_whole_sums(growing: GrowingTree) -> bool:
    return bool(growing.arrays["states"]["whole"][0] and growing.arrays["nodes"]["weight"][0] < 1 << 32)


def cut_off(tree: Tree, leaves: NDArray[np.bool_]) -> Tree:
    """Return the tree with these nodes made leaves, and without what can no longer be reached."""
    nodes = tree.nodes.copy()
    nodes["n_children"][leaves] = 0
    return compacted(replace(tree, nodes=nodes))[0]


def compacted(tree: Tree) -> tuple[Tree, Positions]:
    """Return the tree without the nodes that cannot be reached, and where its nodes were before."""
    arrays = tree.nodes, tree.tests, tree.levels
    order, nodes, tests, levels = gather(Walker(*arrays), *map(len, arrays))
    weights = tree.weights[order]
    counts = tree.counts[order]
    values = tree.values[order]
    formulas = tree.formulas and tree.formulas.of_nodes(order)
    return Tree(nodes, tests, levels, weights, counts, values, tree.smoothed, formulas), order


def reroute(tree: Tree, hosts: Positions) -> Tree:
    """Remove leaves of level tests. A node's host is itself, the sibling that takes its levels, or -1 for
    none, so that such rows stop at the parent. A test that is left with one branch goes too."""
    kept = hosts == np.arange(len(hosts))
    if kept.all():
        return tree
    nodes = tree.nodes.copy()
    tests = tree.tests.copy()
    levels = tree.levels.copy()
    kept_before = np.append(0, np.cumsum(kept))

    def moved(parents: Positions, branches: Records) -> Records:
        first = tree.nodes["first_child"][parents]
        host = hosts[first + np.maximum(branches, 0)]
        return np.where(
            branches < 0, branches, np.where(host < 0, STOP, kept_before[host] - kept_before[first])
        )

    owners = np.repeat(np.arange(len(nodes)), nodes["n_tests"])
    tests["unlisted"] = moved(owners, tests["unlisted"])
    levels["branch"] = moved(np.repeat(owners, tests["n_levels"]), levels["branch"])
    # Which empty leaves pruning added depends on how far its trials ran, so they must leave no trace.
    listed = (levels["branch"] != STOP) | np.repeat(tests["unlisted"] != STOP, tests["n_levels"])
    listed_before = np.append(0, np.cumsum(listed))
    ends = np.cumsum(tests["n_levels"])
    levels = levels[listed]
    tests["first_level"] = listed_before[ends - tests["n_levels"]]
    tests["n_levels"] = listed_before[ends] - tests["first_level"]
    n_children = kept_before[nodes["first_child"] + nodes["n_children"]] - kept_before[nodes["first_child"]]
    nodes["first_child"] = kept_before[nodes["first_child"]]
    nodes["n_children"] = n_children * (n_children > 1)
    weights = tree.weights[kept]
    counts = tree.counts[kept]
    values = tree.values[kept]
    return compacted(Tree(nodes[kept], tests, levels, weights, counts, values, tree.smoothed))[0]


def send_unforeseen_missing(tree: Tree) -> None:
    """Where a two-way test saw no missing value in training, send one with most rows, as growth does."""
    complete = np.flatnonzero((tree.nodes["n_children"] == 2) & (tree.nodes["saw_missing"] == 0))
    rows = tree.counts.sum(axis=1)
    low = tree.nodes["first_child"][complete]
    tree.nodes["missing"][complete] = rows[low + 1] >= rows[low]


def light_leaves(tree: Tree, least: float) -> NDArray[np.bool_]:
    """Mark the leaves of level tests that hold less than this weight, and so count as empty."""
    light = (tree.nodes["weight"] < least) & (tree.nodes["n_children"] == 0) & (tree.parents >= 0)
    light[light] = tree.tests["n_levels"][tree.nodes["first_test"][tree.parents[light]]] > 0
    return light


def snap_thresholds(task: GrowthTask, tree: Tree) -> None:
    """Move each numeric threshold down to a training value, as C4.5 and C5.0 do. No training row moves."""
    tests = tree.tests
    used = task.weights > 0
    for column in np.unique(tests["feature"][~task.presort.coded[tests["feature"]]]):
        own = np.flatnonzero(tests["feature"] == column)
        below, tests["above"][own] = task.presort.snap(column, tests["threshold"][own], used)
        for field in ("threshold", "below", "soft_low", "soft_high"):
            tests[field][own] = below
