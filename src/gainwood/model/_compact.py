"""Passes over the records of a `CompactTree` (see compact.py): to and from a tree's, and down them."""

from __future__ import annotations

import cython

from gainwood._compiled import records
from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.model.predict._walk import Walker
    from gainwood.model.tree import AS_MISSING, STOP

    LEAF = -1


def is_compact(tree: Walker) -> bool:
    """Say if a tree, which may be unchecked, has the shape and the tests that the compact form can hold."""
    n_tests = 0
    n_levels = 0
    fits = True
    with cython.nogil:
        for node in range(tree.nodes.shape[0]):
            owner = tree.nodes[node]
            if owner.n_children == 0:
                fits &= (owner.first_child | owner.first_test | owner.n_tests | owner.saw_missing) == 0
                fits &= owner.missing == STOP
                continue
            if n_tests == tree.tests.shape[0]:
                return False
            own = tree.tests[n_tests]
            fits &= (
                owner.n_children == 2
                and owner.first_child == 2 * n_tests + 1
                and owner.n_tests == 1
                and owner.first_test == n_tests
                and 0 <= (owner.missing | owner.saw_missing) <= 1
                and own.n_levels >= 0
                and own.first_level == (n_levels if own.n_levels else 0)
                and own.unlisted == AS_MISSING
                and own.low_branch == 0
                and own.soft_low == own.threshold == own.soft_high
                and own.agreement == 1
            )
            n_tests += 1
            n_levels += own.n_levels
        for level in range(tree.levels.shape[0]):
            fits &= 0 <= tree.levels[level].branch <= 1
    return bool(
        fits
        and n_tests == tree.tests.shape[0]
        and n_levels == tree.levels.shape[0]
        and 2 * n_tests + 1 == tree.nodes.shape[0]
    )


class CompactWalker:
    """`totals` and `impurities` are the nodes' weights and impurities."""

    def __init__(self, links: Array, tests: Array, levels: Array) -> None:
        self.links = links
        self.tests: Array = records(tests)
        self.levels: Array = records(levels)

    def copy_from(self, tree: Walker, order: Array, totals: Array, impurities: Array) -> int:
        """Fill the arrays with a tree's nodes, whose `order` is a level at a time. Return the levels used."""
        n_tests = 0
        n_levels = 0
        with cython.nogil:
            for node in range(order.shape[0]):
                own = tree.nodes[order[node]]
                totals[node] = own.weight
                impurities[node] = own.impurity
                is_inner = cython.cast(cython.int, own.n_children != 0)
                self.links[node] = (n_tests + 1) * is_inner + LEAF  # with no jump to guess
                n_tests += is_inner
            for node in range(order.shape[0]):
                if self.links[node] != LEAF:
                    n_levels = self._copy_test(tree, order[node], self.links[node], n_levels)
        return n_levels

    def _copy_test(self, tree: Walker, node: int, test: int, n_levels: int) -> int:
        owner = tree.nodes[node]
        own = tree.tests[owner.first_test]
        self.tests[test].feature = own.feature
        self.tests[test].first_level = n_levels if own.n_levels else 0
        self.tests[test].n_levels = own.n_levels
        self.tests[test].missing = owner.missing
        self.tests[test].saw_missing = owner.saw_missing
        self.tests[test].threshold = own.threshold
        self.tests[test].below = own.below
        self.tests[test].above = own.above
        self.tests[test].gain = own.gain
        for k in range(own.n_levels):
            self.levels[n_levels + k] = tree.levels[own.first_level + k]
        return n_levels + own.n_levels

    def copy_to(self, tree: Walker, totals: Array, impurities: Array) -> None:
        """Fill a tree's nodes and tests, which start as zeros."""
        with cython.nogil:
            for node in range(self.links.shape[0]):
                tree.nodes[node].weight = totals[node]
                tree.nodes[node].impurity = impurities[node]
                test = self.links[node]
                if test == LEAF:
                    tree.nodes[node].missing = STOP
                    continue
                own = self.tests[test]
                tree.nodes[node].first_child = 2 * test + 1
                tree.nodes[node].n_children = 2
                tree.nodes[node].first_test = test
                tree.nodes[node].n_tests = 1
                tree.nodes[node].missing = own.missing
                tree.nodes[node].saw_missing = own.saw_missing
                tree.tests[test].feature = own.feature
                tree.tests[test].first_level = own.first_level
                tree.tests[test].n_levels = own.n_levels
                tree.tests[test].unlisted = AS_MISSING
                tree.tests[test].threshold = own.threshold
                tree.tests[test].below = own.below
                tree.tests[test].above = own.above
                tree.tests[test].soft_low = own.threshold
                tree.tests[test].soft_high = own.threshold
                tree.tests[test].gain = own.gain
                tree.tests[test].agreement = 1.0

    def depth(self) -> int:
        """The last node is among the deepest, and going back from it meets its ancestors in turn."""
        depth = 0
        node = self.links.shape[0] - 1
        for earlier in range(node - 1, -1, -1):
            if self.links[earlier] == (node - 1) >> 1:
                node = earlier
                depth += 1
        return depth

    def child_of(self, node: int, values: Array, row: int) -> int:
        """Return the child of an inner node that a row goes to."""
        test = self.links[node]
        return 2 * test + 1 + self._branch(test, values[row, self.tests[test].feature])

    def _branch(self, test: int, value: float) -> int:
        if value != value:
            return self.tests[test].missing
        if self.tests[test].n_levels == 0:
            return cython.cast(cython.int, value > self.tests[test].threshold)
        low = self.tests[test].first_level
        high = end = low + self.tests[test].n_levels
        while low < high:
            middle = (low + high) >> 1
            if self.levels[middle].level < value:
                low = middle + 1
            else:
                high = middle
        if low < end and self.levels[low].level == value:
            return self.levels[low].branch
        return self.tests[test].missing
