"""Grows two-way tests, with a learned side for missing values, from sums that are counted elsewhere.

Terms
    centre   a value near a node's mean, from which its rows' targets are measured.
    totals   the sums of all a node's rows; its *counts* are those of each bin of each column.

Steps for one node
    1. `describe` it by its totals.
    2. `propose` its test, by the usual search of its counts.
    3. `divide` it: tell where each bin's rows go, and give its children a first description from those bins.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from math import inf as INFINITY

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._counted import HistogramColumns
    from gainwood.engine.criteria._criterion import Criterion
    from gainwood.engine.growth._summary import Summariser
    from gainwood.engine.split._candidates import SplitCandidates
    from gainwood.engine.split._levels import Bins
    from gainwood.engine.split._splitter import Splitter
    from gainwood.model.tree import AS_MISSING


class CountedGrower:
    def __init__(self, splitter: Splitter, summariser: Summariser) -> None:
        self.splitter = splitter
        self.summariser = summariser
        self.source = cython.cast(HistogramColumns, self.splitter.counted, typecheck=True)
        self.candidates: SplitCandidates = self.splitter.candidates
        self.bins: Bins = self.splitter.bins
        self.criterion: Criterion = self.splitter.criterion
        self.growing = GrowingTree(self.source.factors.shape[0])

    def add_root(self, centre: float) -> int:
        root = self.growing.add_root(0, 0, 0)
        self.growing.states[root].value = centre
        return root

    def describe(self, node: int, totals: Array, extremes: Array) -> None:
        """Replace what its parent's counts told of a node by the totals of its own rows."""
        width = self.growing.width
        if not self.criterion.regression:
            self.growing.states[node].length = 0
            for k in range(width):
                self.growing.sums[node * width + k] = totals[k] * self.source.factors[k]
                self.growing.counts[node * width + k] = totals[width + k]
                self.growing.states[node].length += cython.cast(cython.int, totals[width + k])
            self.summariser.describe_classes(self.growing, node)
            return
        centre = self.growing.states[node].value
        is_pure = -extremes[0] == extremes[1]
        self.growing.states[node].value = extremes[1] if is_pure else centre + totals[1] / totals[0]
        self.source.shift = self.growing.states[node].value - centre
        self.growing.states[node].residue = totals[1] - totals[0] * self.source.shift
        self.growing.sums[node] = self.growing.nodes[node].weight = totals[0]
        self.growing.counts[node] = totals[3]
        self.growing.states[node].length = cython.cast(cython.int, totals[3])
        excess = totals[1] * totals[1] / totals[0] if self.criterion.quadratic else 0.0
        self.growing.nodes[node].impurity = 0.0 if is_pure else max(0.0, totals[2] - excess)

    def may_split(self, node: int) -> bool:
        return self.summariser.may_split(self.growing, node)

    def propose(self, node: int, counts: Array) -> float:
        """Settle the test of the node last described. Return its gain, or minus infinity if there is none."""
        self.source.use(counts)
        self.candidates.forget()
        self.candidates.open(self.growing, node)
        self.splitter.open(self.growing, node)
        self.splitter.score(self.growing, node, 0, self.candidates.n_entered)
        if not self.splitter.settle(self.growing, node):
            return -INFINITY
        return float(self.growing.tests[self.growing.nodes[node].first_test].gain)

    def divide(self, node: int) -> Array:
        """Make the children of the node last proposed. Return for each bin whether its rows go high."""
        test = self.growing.nodes[node].first_test
        first = self.growing.add_children(node, 2)
        feature = self.growing.tests[test].feature
        self.source.select(feature)
        goes_high = np.zeros(self.source.offsets[feature + 1] - self.source.offsets[feature], np.uint8)
        for bin in range(self.bins.count):
            line = self.source.line_of(bin)
            branch = self.growing.test_branch(test, self.source.highs[line])
            self.bins.branches[bin] = self.growing.nodes[node].missing if branch == AS_MISSING else branch
            goes_high[line - self.source.offsets[feature]] = self.bins.branches[bin]
        for branch in range(2):
            self._sketch_child(node, branch)
        self.growing.nodes[node].saw_missing = self.source.n_known < self.source.size
        if not self.growing.nodes[node].saw_missing:
            larger_low = self.growing.states[first].length > self.growing.states[first + 1].length
            self.growing.nodes[node].missing = 0 if larger_low else 1
        self.growing.bound_children(node, self.candidates.features[feature].direction)
        return np.asarray(goes_high)

    def _sketch_child(self, node: int, branch: int) -> None:
        """Tell enough to know whether the child may split, and a centre to measure its targets from."""
        child = self.growing.nodes[node].first_child + branch
        length = 0
        self.criterion.clear()
        for bin in range(self.bins.count):
            if self.bins.branches[bin] == branch:
                self.bins.shift(bin, 1.0)
                length += self.bins.rows[bin]
        self.growing.states[child].length = length
        if self.criterion.regression:
            self.growing.nodes[child].weight = self.criterion.left[0]
            self.growing.nodes[child].impurity = self.growing.nodes[node].impurity  # at most
            self.growing.states[child].value += self.criterion.left[1] / self.criterion.left[0]
            return
        for slot in range(self.criterion.n_present):
            k = self.criterion.present[slot]
            self.growing.sums[child * self.growing.width + k] = self.criterion.left[k]
        self.summariser.describe_classes(self.growing, child)
