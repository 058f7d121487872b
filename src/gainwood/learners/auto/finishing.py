"""Finishes the chosen tree on the real rows: cuts off splits with no evidence, and rounds thresholds."""

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import chain

import numpy as np

from gainwood.data.schema import Column, Schema
from gainwood.engine.growth.finishing import compacted, cut_off, send_unforeseen_missing
from gainwood.engine.growth.reopening import OpenTree
from gainwood.engine.growth.task import GrowthTask
from gainwood.learners.auto.smoothing import with_node_values
from gainwood.model.text.conditions import Cut, decimal_steps
from gainwood.model.tree import Tree

DATE_STEPS = (86400, 3600, 60)  # seconds


def without_chance_splits(tree: Tree, task: GrowthTask) -> Tree:
    """Cut off each subtree that gains no more than the best of many tests would by chance.

    A column offers a test between each two of its values. A split that won among n tests must make the rows
    n times as likely, as in minimum description length.
    """
    is_leaf = tree.nodes["n_children"] == 0
    surplus = np.zeros(len(is_leaf))
    for node in np.flatnonzero(~is_leaf)[::-1].tolist():
        n_tests = np.clip(task.presort.n_values - 1, 1, max(1, tree.counts[node].sum() - 1)).sum()
        own = _log_likelihood_gain(tree, node, task) - math.log(n_tests)
        surplus[node] = max(0.0, own + surplus[tree.children(node)].sum())
    is_leaf |= surplus == 0
    if task.params.first_split >= 0:
        is_leaf[0] = False
    return cut_off(tree, is_leaf)


def _log_likelihood_gain(tree: Tree, node: int, task: GrowthTask) -> float:
    """Impurities are entropies in bits, deviances, or squares of errors that are taken to be normal."""
    before = float(tree.nodes["impurity"][node])
    after = float(tree.nodes["impurity"][tree.children(node)].sum())
    if tree.values.shape[1] > 1:
        return math.log(2) * (before - after) / task.params.level_noise
    if task.exposures is not None:
        return 0.5 * (before - after)
    if before == 0:
        return 0.0
    if after == 0:
        return math.inf
    return 0.5 * float(tree.nodes["weight"][node]) * math.log(before / after)


def without_pooled_splits(tree: Tree, task: GrowthTask) -> Tree:
    """Cut off the splits whose two leaves a monotonic constraint gives one answer."""
    directions = task.features["direction"]
    while directions.any():
        answers = with_node_values(tree, None, directions).values[:, -1]
        is_leaf = tree.nodes["n_children"] == 0
        inner = np.flatnonzero(~is_leaf)
        if task.params.first_split >= 0:
            inner = inner[1:]
        low = tree.nodes["first_child"][inner]
        pooled = inner[is_leaf[low] & is_leaf[low + 1] & (answers[low] == answers[low + 1])]
        if not len(pooled):
            break
        is_leaf[pooled] = True
        tree = cut_off(tree, is_leaf)
    return tree


def with_rounded_thresholds(tree: Tree, task: GrowthTask, schema: Schema) -> Tree:
    """Return the tree with each threshold at the roundest number that parts the same rows."""
    inner = np.flatnonzero(tree.nodes["n_children"]).tolist()
    rows_at = OpenTree(tree, task, task.inverse_class_weight).rows_at(inner)
    tests = tree.tests.copy()
    places = np.arange(len(tree.nodes))
    for node, test in zip(inner, tests, strict=True):
        if test["n_levels"]:
            continue
        cells = task.presort.values[rows_at[node][0], test["feature"]]
        low = cells[cells <= test["threshold"]]
        high = cells[cells > test["threshold"]]
        cut = Cut(math.inf, math.inf, math.inf)  # it parts the missing values from the rest
        if len(low) and len(high):
            cut = _roundest(float(low.max()), float(high.min()), schema.columns[test["feature"]])
        elif len(high):
            places[tree.children(node)] = tree.children(node)[::-1]
        test["threshold"] = test["soft_low"] = test["soft_high"] = cut.threshold
        test["below"] = cut.below
        test["above"] = cut.above
    nodes = tree.nodes.copy()
    nodes["missing"][tree.parents[places != np.arange(len(places))]] = 1
    weights, counts, values = (array[places] for array in (tree.weights, tree.counts, tree.values))
    tree = compacted(Tree(nodes[places], tests, tree.levels, weights, counts, values))[0]
    send_unforeseen_missing(tree)
    return tree


def _roundest(below: float, above: float, column: Column) -> Cut:
    middle = 0.5 * below + 0.5 * above
    cut = Cut(middle if below <= middle < above else below, below, above)
    if column.has_levels or not math.isfinite(above - below):
        return cut
    if column.kind == "date" or column.form:
        steps: Iterable[Fraction] = chain(map(Fraction, DATE_STEPS), decimal_steps())
    else:
        # At most one multiple of this power of ten lies in the gap, so none that is rounder can be missed.
        coarsest = Fraction(10) ** math.ceil(math.log10(above - below))
        steps = (coarsest * step / half for step in decimal_steps() for half in (1, 2))
    return replace(cut, threshold=cut.roundest(steps))
