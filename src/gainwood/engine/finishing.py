"""Turns a draft, or a tree with some subtrees cut off, into a compact Tree."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gainwood.engine._draft import Draft, breadth_first
from gainwood.engine.job import Job
from gainwood.engine.rules import ENTROPY, GINI
from gainwood.model._walk import Walker
from gainwood.model.tree import STOP, Floats, Records, Tree

Positions = NDArray[np.int64]


def finish(job: Job, draft: Draft, factors: Floats) -> tuple[Tree, Records]:
    """Return the tree and its nodes' PLACE records. `factors` turn growth's class weights into the tree's."""
    arrays = draft.arrays
    order = breadth_first(draft)
    nodes, tests, levels = _gather(arrays["nodes"], arrays["tests"], arrays["levels"], order)
    places = arrays["places"].take(order)
    weights = arrays["sums"].take(order, axis=0) * factors
    nodes["weight"] = total = weights @ np.ones(len(factors))
    if job.rules.criterion in (ENTROPY, GINI):
        values = weights / np.where(total > 0, total, 1)[:, None]
        values[total == 0] = values[0]
    else:
        values = places["value"][:, None].copy()
    return Tree(nodes, tests, levels, weights, arrays["counts"].take(order, axis=0), values), places


def cut_off(tree: Tree, leaves: NDArray[np.bool_]) -> Tree:
    """Return the tree with these nodes made leaves, and without what can no longer be reached."""
    nodes = tree.nodes.copy()
    nodes["n_children"][leaves] = 0
    return _keep(replace(tree, nodes=nodes), breadth_first(Walker(nodes, tree.tests, tree.levels)))


def drop_empty_leaves(tree: Tree, empty: NDArray[np.bool_]) -> Tree:
    """Remove some leaves of level tests. Their levels become unlisted, so that such rows stop above."""
    if not empty.any():
        return tree
    nodes, tests, levels = tree.nodes.copy(), tree.tests.copy(), tree.levels.copy()
    position = np.cumsum(~empty) - 1
    for parent in np.unique(tree.parents[empty]):
        children, test = tree.children(parent), nodes["first_test"][parent]
        kept = ~empty[children.start : children.stop]
        branches = np.where(kept, np.cumsum(kept) - 1, STOP)
        listed = tree.level_map(test)[kept[tree.level_map(test)["branch"]]]
        listed["branch"] = branches[listed["branch"]]
        levels[tests["first_level"][test] :][: len(listed)] = listed
        tests["n_levels"][test] = len(listed)
        if tests["unlisted"][test] >= 0:
            tests["unlisted"][test] = branches[tests["unlisted"][test]]
        nodes["n_children"][parent] = kept.sum() if kept.sum() > 1 else 0
        nodes["first_child"][parent] = children.start + kept.argmax()
    nodes["first_child"] = position[nodes["first_child"]]
    slim = Tree(nodes[~empty], tests, levels, tree.weights[~empty], tree.counts[~empty], tree.values[~empty])
    return replace(cut_off(slim, np.zeros(len(slim.nodes), bool)), smoothed=tree.smoothed)


def snap_thresholds(job: Job, tree: Tree) -> None:
    """Move each numeric threshold down to a training value, as C4.5 and C5.0 do. No training row moves."""
    tests, used = tree.tests, job.weights > 0
    for column in np.unique(tests["feature"][~job.presort.coded[tests["feature"]]]):
        own = np.flatnonzero(tests["feature"] == column)
        below, tests["above"][own] = job.presort.snap(column, tests["threshold"][own], used)
        for field in ("threshold", "below", "soft_low", "soft_high"):
            tests[field][own] = below


def _keep(tree: Tree, order: Positions) -> Tree:
    weights, counts, values = (
        array.take(order, axis=0) for array in (tree.weights, tree.counts, tree.values)
    )
    return Tree(*_gather(tree.nodes, tree.tests, tree.levels, order), weights, counts, values, tree.smoothed)


def _gather(
    nodes: Records, tests: Records, levels: Records, order: Positions
) -> tuple[Records, Records, Records]:
    """Copy the nodes in breadth-first `order`, with just their own tests and levels."""
    nodes = nodes.take(order)
    inner = nodes["n_children"] > 0
    nodes["first_child"] = (np.cumsum(nodes["n_children"]) - nodes["n_children"] + 1) * inner
    nodes["n_tests"] *= inner
    nodes["saw_missing"] *= inner
    nodes["missing"][~inner] = STOP
    picked, nodes["first_test"] = _pack(nodes["first_test"], nodes["n_tests"])
    tests = tests.take(picked)
    picked, tests["first_level"] = _pack(tests["first_level"], tests["n_levels"])
    return nodes, tests, levels.take(picked)


def _pack(starts: Records, lengths: Records) -> tuple[Positions, Positions]:
    """Return the positions in some ranges, one range after another, and where each range now starts."""
    packed = np.cumsum(lengths) - lengths
    return np.repeat(starts - packed, lengths) + np.arange(lengths.sum()), packed * (lengths > 0)
