"""A small binary tree that can be edited, and its way to and from a Tree. Its depth is bounded."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gainwood.engine.job import Job, Rows
from gainwood.engine.probe import Probe
from gainwood.model.routing import Router
from gainwood.model.tree import AS_MISSING, LEVEL, NODE, STOP, TEST, Floats, Records, Tree


@dataclass(frozen=True)
class Split:
    test: Records  # one TEST record, whose levels start at 0
    levels: Records
    missing: int  # a branch, or STOP if no row here lacks the value

    @staticmethod
    def at_threshold(feature: int, below: float, above: float, missing: int) -> Split:
        test = _blank_test(feature)
        middle = 0.5 * below + 0.5 * above
        test["below"], test["above"] = below, above
        test["threshold"] = test["soft_low"] = test["soft_high"] = (
            middle if below <= middle < above else below
        )
        return Split(test, np.empty(0, LEVEL), missing)

    @staticmethod
    def at_level(feature: int, level: int) -> Split:
        test = _blank_test(feature)
        test["n_levels"], test["unlisted"] = 1, 1
        return Split(test, np.array([(level, 0)], LEVEL), 1)

    def sides(self, values: Floats, rows: Rows) -> tuple[Rows, Rows]:
        nodes = np.zeros(3, NODE)
        nodes[0] = (1, 2, 0, 1, self.missing, 0, 0, 0)
        stump = Tree(nodes, self.test, self.levels, *np.zeros((3, 3, 1)))
        ends = Router(stump).end_nodes(values[rows])
        return rows[ends == 1], rows[ends == 2]


def _blank_test(feature: int) -> Records:
    test = np.zeros(1, TEST)
    test["feature"], test["unlisted"], test["agreement"] = feature, AS_MISSING, 1
    return test


@dataclass
class Sketch:
    rows: Rows
    split: Split | None = None
    children: tuple[Sketch, ...] = ()

    @staticmethod
    def of(tree: Tree, values: Floats, rows: Rows, node: int = 0) -> Sketch:
        if not tree.children(node):
            return Sketch(rows)
        first = tree.nodes["first_test"][node]
        test = tree.tests[first : first + 1].copy()
        test["first_level"] = 0
        split = Split(test, tree.level_map(first), int(tree.nodes["missing"][node]))
        sides = zip(split.sides(values, rows), tree.children(node), strict=True)
        return Sketch(rows, split, tuple(Sketch.of(tree, values, side, child) for side, child in sides))

    def at_depth(self, depth: int) -> Iterator[Sketch]:
        if depth == 0:
            yield self
        for child in self.children if depth else ():
            yield from child.at_depth(depth - 1)

    def leaves(self) -> Iterator[Sketch]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    def tree(self, job: Job, factors: Floats) -> Tree:
        """Describe each node by its rows. `factors` turn the job's class weights into the tree's."""
        order, probe = [self], Probe(job)
        for sketch in order:
            order += sketch.children
        nodes = np.zeros(len(order), NODE)
        weights, counts = np.zeros((2, len(order), len(factors)))
        for node, sketch in enumerate(order):
            weights[node], nodes["impurity"][node] = probe.describe(sketch.rows, job.weights[sketch.rows])
            counts[node] = np.bincount(job.targets[sketch.rows].astype(np.intp), minlength=len(factors))
        weights *= factors
        nodes["weight"], nodes["missing"] = weights.sum(axis=1), STOP
        tests, levels = [np.empty(0, TEST)], [np.empty(0, LEVEL)]
        for node, sketch in enumerate(order):
            if (split := sketch.split) is None:
                continue
            low, test = 2 * len(tests) - 1, split.test.copy()
            test["first_level"] = sum(map(len, levels)) if len(split.levels) else 0
            test["gain"] = max(0.0, nodes["impurity"][node] - nodes["impurity"][low : low + 2].sum())
            larger = int(len(sketch.children[1].rows) >= len(sketch.children[0].rows))
            gaps = np.isnan(job.presort.values[sketch.rows, test["feature"][0]]).any()
            nodes[node] = (
                low,
                2,
                len(tests) - 1,
                1,
                split.missing if gaps else larger,
                gaps,
                *nodes[node].item()[6:],
            )
            tests.append(test)
            levels.append(split.levels)
        rates = weights / nodes["weight"][:, None]
        return Tree(nodes, np.concatenate(tests), np.concatenate(levels), weights, counts, rates)
