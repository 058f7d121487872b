"""Path-dependent Shapley values of one tree, in time that grows with its nodes times its depth.

Terms
    cover    the part of a node's training weight that takes a branch.
    share    the part of the row that would take it: 1 or 0, unless the row is shared.
    factor   (1 - t)·cover + t·share, each multiplied up over a path's tests on one column: what reaches the
             end of the path, if that column is known with chance t.

A column's value is the integral, for t from 0 to 1, of the tree's slope in that column's chance (Owen, 1972).
For one leaf that is its value × (share - cover) × the other columns' factors. This is a polynomial, so a few
Gauss-Legendre points integrate it exactly. As in Linear TreeSHAP (Yu and others, 2022), the products go down
the tree and the leaves' sums come up. Every factor is positive, so depth costs no accuracy.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.model.predict._walk import Walker
    from gainwood.model.tree import SHARE, STOP

MIN_FACTOR = 1e-300  # so that its inverse is finite


class Paths:
    """`covers[node]` is of the branch to it, and `stops[node]` of the rows that end there though it has a
    test.

    The scratch arrays have a row for each depth, and a column for each point. Depth 0 stands for no test yet.
    """

    def __init__(
        self,
        tree: Walker,
        covers: Array,
        stops: Array,
        missing_shares: Array,
        answers: Array,
        points: Array,
        depth: int,
        values: Array,
        out: Array,
    ) -> None:
        self.tree = tree
        self.covers = covers
        self.stops = stops
        self.answers = answers
        self.values = values
        self.out = out
        self.points = points[0]
        self.missing_shares = missing_shares
        self.n_points = points.shape[1]
        self.width = answers.shape[1]
        self.products, self.others, self.inverses, self.slopes = np.ones((4, depth + 2, self.n_points))
        np.asarray(self.products)[0] = points[1]
        np.asarray(self.slopes)[0] = 0.0
        self.sums: Array = np.empty((depth + 2, self.width * self.n_points))
        self.path_covers, self.path_shares = np.ones((2, depth + 2))
        self.last_depths: Array = np.zeros(
            values.shape[1], np.intc
        )  # of each column's latest test on the path

    def add(self) -> None:
        """Add to `out[row, column, answer]`."""
        with cython.nogil:
            for row in range(self.values.shape[0] if self.tree.nodes[0].n_children else 0):
                self.row = row
                self._visit(0, 0)

    def _visit(self, node: int, depth: int) -> None:
        """Leave in `sums[depth]` the subtree's answers times their products."""
        test = self.tree.nodes[node].first_test
        first = self.tree.nodes[node].first_child
        column = self.tree.tests[test].feature
        n_children = self.tree.nodes[node].n_children
        earlier = self.last_depths[column]
        value = self.values[self.row, column]
        branch = self.tree.test_branch(test, value)
        low = -1.0
        if branch < 0:
            branch = self.tree.node_branch(node, self.values, self.row)
        elif self.tree.tests[test].n_levels == 0:
            low = self.tree.low_share(test, value)
        for point in range(self.n_points):
            self.others[depth, point] = self.products[depth, point] * self.inverses[earlier, point]
        for at in range(self.width * self.n_points):
            self.sums[depth, at] = 0.0
        self.last_depths[column] = depth + 1
        for child in range(first, first + n_children):
            share = 1.0 if child - first == branch else 0.0
            if branch == SHARE:
                share = self.missing_shares[child]
            elif low >= 0 and child - first < 2:
                share = low if child == first else 1 - low
            share = share * self.path_shares[earlier]
            cover = self.covers[child] * self.path_covers[earlier]
            if self.tree.nodes[child].n_children == 0:
                self._end(child, column, depth, earlier, share, cover)
            elif share + cover > 0:
                self._descend(child, column, depth, earlier, share, cover)
        if branch == STOP or self.stops[node] > 0:
            share = self.path_shares[earlier] if branch == STOP else 0.0
            self._end(node, column, depth, earlier, share, self.stops[node] * self.path_covers[earlier])
        self.last_depths[column] = earlier

    def _end(self, node: int, column: int, depth: int, earlier: int, share: float, cover: float) -> None:
        """An earlier test on the column will be credited with all below it, so its slope comes off here."""
        credit = 0.0
        rise = share - cover
        for point in range(self.n_points):
            product = self.products[depth + 1, point] = self.others[depth, point] * (
                cover + self.points[point] * rise
            )
            credit += self.others[depth, point] * rise - product * self.slopes[earlier, point]
        for k in range(self.width):
            answer = self.answers[node, k]
            self.out[self.row, column, k] += credit * answer
            for point in range(self.n_points):
                self.sums[depth, k * self.n_points + point] += answer * self.products[depth + 1, point]

    def _descend(self, child: int, column: int, depth: int, earlier: int, share: float, cover: float) -> None:
        below = depth + 1
        rise = share - cover
        self.path_shares[below] = share
        self.path_covers[below] = cover
        for point in range(self.n_points):
            factor = cover + self.points[point] * rise + MIN_FACTOR
            self.products[below, point] = self.others[depth, point] * factor
            self.inverses[below, point] = inverse = 1 / factor
            self.slopes[below, point] = rise * inverse
        self._visit(child, below)
        for k in range(self.width):
            credit = 0.0
            for point in range(self.n_points):
                total = self.sums[below, k * self.n_points + point]
                credit += total * (self.slopes[below, point] - self.slopes[earlier, point])
                self.sums[depth, k * self.n_points + point] += total
            self.out[self.row, column, k] += credit
