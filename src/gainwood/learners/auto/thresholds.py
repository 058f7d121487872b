"""Settles a finished tree's tests on the real rows: round thresholds, and a side for unforeseen gaps."""

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import chain

import numpy as np

from gainwood.data.schema import Column, Schema
from gainwood.engine.growth.finishing import compacted, send_unforeseen_missing
from gainwood.engine.growth.reopening import OpenTree
from gainwood.engine.growth.task import GrowthTask
from gainwood.model.text.conditions import Cut, decimal_steps
from gainwood.model.tree import Tree

DATE_STEPS = (86400, 3600, 60)  # seconds


def settled(tree: Tree, task: GrowthTask, schema: Schema) -> Tree:
    """Return the tree with each threshold at the roundest number that parts the same rows."""
    inner = np.flatnonzero(tree.nodes["n_children"]).tolist()
    rows_at, tests = OpenTree(tree, task, task.plain).rows_at(inner), tree.tests.copy()
    places = np.arange(len(tree.nodes))
    for node, test in zip(inner, tests, strict=True):
        if test["n_levels"]:
            continue
        cells = task.presort.values[rows_at[node][0], test["feature"]]
        low, high = cells[cells <= test["threshold"]], cells[cells > test["threshold"]]
        cut = Cut(math.inf, math.inf, math.inf)  # it parts the gaps from the rest
        if len(low) and len(high):
            cut = _roundest(float(low.max()), float(high.min()), schema.columns[test["feature"]])
        elif len(high):
            places[tree.children(node)] = tree.children(node)[::-1]
        test["threshold"] = test["soft_low"] = test["soft_high"] = cut.threshold
        test["below"], test["above"] = cut.below, cut.above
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
