"""Gives each threshold a band in which rows are shared between its two sides."""

import math
from dataclasses import replace

import numpy as np

from gainwood.arrays import Floats
from gainwood.engine.growth.task import GrowthTask
from gainwood.learners.c50._trails import Softener
from gainwood.learners.c50.classifying import MIN_SHARE, node_errors
from gainwood.model.predict._walk import Trail
from gainwood.model.predict.routing import Router
from gainwood.model.tree import Tree

PADDING = 0.001  # C5.0 adds this to the weight under a standard error, which may be 0


def soften(tree: Tree, task: GrowthTask, costs: Floats | None) -> Tree:
    """A band reaches as far as the subtree on the other side does not do clearly worse on training rows."""
    inner = tree.nodes["n_children"] > 0
    tested = np.full(len(inner), -1)
    tested[inner] = tree.tests["feature"][tree.nodes["first_test"][inner]]
    values = task.presort.values
    router = Router(tree)
    tests = tree.tests.copy()
    starts, nodes, shares = router.visits(values)
    rows = np.repeat(np.arange(len(values), dtype=np.intc), np.diff(starts))
    weights = shares * (task.weights * task.inverse_class_weight[task.targets.astype(np.intp)])[rows]
    errors = _errors_below(tree, costs)
    losses = 1 - np.eye(len(task.inverse_class_weight)) if costs is None else costs
    trail = Trail(router.walker, values, MIN_SHARE)
    entry_features = np.where(weights > 0, tested[nodes], -1)
    for feature in np.unique(tested[inner & ~task.presort.coded[tested]]):
        entries = np.flatnonzero(entry_features == feature)
        entries = entries[~np.isnan(values[rows[entries], feature])]
        entries = entries[np.lexsort((values[rows[entries], feature], nodes[entries]))]
        softener = Softener(trail, tree.values, losses, task.targets, rows[entries], weights[entries])
        sorted_values = values[rows[entries], feature]
        for node, first, count in zip(
            *np.unique(nodes[entries], return_index=True, return_counts=True), strict=True
        ):
            test = tree.nodes["first_test"][node]
            low = tree.nodes["first_child"][node]
            end = first + count
            cut = first + np.searchsorted(sorted_values[first:end], tests["threshold"][test], side="right")
            if first < cut < end:
                known = weights[entries[first:end]].sum()
                spread = math.sqrt(max(0.0, errors[node] * (known - errors[node])) / (known + PADDING))
                tests["soft_low"][test] = softener.bound(feature, low, low + 1, cut - 1, first - 1, spread)
                tests["soft_high"][test] = softener.bound(feature, low + 1, low, cut, end, spread)
    return replace(tree, tests=tests)


def _errors_below(tree: Tree, costs: Floats | None) -> list[float]:
    """Return the training errors of each node's leaves.

    As in C5.0, the first node on a path that shares a row counts as flawless, unless two classes have costs.
    """
    parents = tree.parents.tolist()
    shares = (tree.nodes["saw_missing"] > 0).tolist()
    errors = (node_errors(tree, costs) * (tree.nodes["n_children"] == 0)).tolist()
    has_pair_costs = costs is not None and len(costs) == 2
    below_a_share = [has_pair_costs for _ in parents]
    for node in range(1, len(parents)):
        below_a_share[node] = below_a_share[parents[node]] or shares[parents[node]]
    for node in range(len(parents) - 1, -1, -1):
        if shares[node] and not below_a_share[node]:
            errors[node] = 0.0
        if node:
            errors[parents[node]] += errors[node]
    return [float(error) for error in errors]
