"""A tree packed for the descent of whole rows. Indices are trusted: a tree is checked before it gets here.

Terms
    step     an inner node's first test, in a form that treats thresholds and levels alike. It holds two
             floats, `threshold` and `top`, and then integers: the feature, and a jump for each slot.
    slot     min(|value|, top) + (value > threshold), or -1 for a missing value. A threshold has a top of 0.
             A test of levels has an infinite threshold, and its top is the first level past those that it
             lists. Its slots are followed by the jumps of its first two branches.
    jump     where a row goes: the place of a step, counted in floats; ~node if it ends at that node; or
             ~(n_nodes + node) if that node needs a careful look at the row.

A careful look is for surrogates, shares, the band of a soft threshold, and a few levels out of very many.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from math import inf as INFINITY

    from gainwood.model.predict._walk import Walker
    from gainwood.model.tree import AS_MISSING, STOP

    FEATURE, SLOTS, CUT_SIZE, BUSY = 4, 6, 4, 8
    FREE_SLOTS, SLOTS_A_LEVEL, MAX_JUMPS = 64, 4, 2**31 - 1


class Steps:
    """A tree's steps, as `floats` and `integers` over the same memory. Threads may share them."""

    def __init__(self, tree: Any) -> None:
        self.tree: Walker = tree
        self.n_nodes = self.tree.nodes.shape[0]
        self.has_levels = self.tree.levels.shape[0] > 0
        self.entries: Array = np.empty(self.n_nodes, np.intc)  # the jump that leads to each node
        inner = np.empty(self.n_nodes, np.intc)
        inner = inner[: self._list_inner(inner)]
        size, n_features = self._place(inner)
        if max(size, 2 * self.n_nodes) > MAX_JUMPS:
            raise MemoryError("the tree is too large to walk")
        packed, traffic = np.empty(size), np.zeros(n_features)
        self.floats: Array = packed
        self.integers: Array = packed.view(np.intc)
        self._pack(inner, traffic)
        self.busy_columns: Array = np.flatnonzero(traffic > self.tree.nodes[0].weight / BUSY)

    def jump(self, node: int, branch: int) -> int:
        if branch == AS_MISSING and self.tree.nodes[node].n_tests == 1:
            branch = self.tree.nodes[node].missing
        if branch >= 0:
            return self.entries[self.tree.nodes[node].first_child + branch]
        return ~node if branch == STOP else ~(self.n_nodes + node)

    def _list_inner(self, inner: Array) -> int:
        """List the inner nodes and return their number. Until they are placed, all nodes are ends."""
        n_inner = 0
        with cython.nogil:
            for node in range(self.n_nodes):
                self.entries[node] = ~node
                inner[n_inner] = node
                n_inner += self.tree.nodes[node].n_children > 0
        return n_inner

    def _top(self, test: int) -> int:
        """Return 0 for a threshold, and for levels so sparse that their slots would waste memory."""
        n_levels = self.tree.tests[test].n_levels
        if n_levels == 0:
            return 0
        top = self.tree.levels[self.tree.tests[test].first_level + n_levels - 1].level + 1
        return top if top <= FREE_SLOTS + SLOTS_A_LEVEL * n_levels else 0

    def _is_soft(self, test: int) -> bool:
        return self.tree.tests[test].soft_low < self.tree.tests[test].soft_high

    def _place(self, inner: Array) -> tuple[int, int]:
        """Give each inner node its place. Return how many floats and how many columns that takes."""
        size = n_features = 0
        with cython.nogil:
            for k in range(inner.shape[0]):
                test = self.tree.nodes[inner[k]].first_test
                self.entries[inner[k]] = size
                top = self._top(test)
                size += CUT_SIZE + (top // 2 + 1 if top else CUT_SIZE * self._is_soft(test))
                n_features = max(n_features, self.tree.tests[test].feature + 1)
        return size, n_features

    def _pack(self, inner: Array, traffic: Array) -> None:
        """Write the steps, and add up the training weight that meets each column's tests."""
        with cython.nogil:
            for k in range(inner.shape[0]):
                node = inner[k]
                place, careful = self.entries[node], ~(self.n_nodes + node)
                test = self.tree.nodes[node].first_test
                own = self.tree.tests[test]
                traffic[own.feature] += self.tree.nodes[node].weight
                if top := self._top(test):
                    self._write_levels(node, place, test, top)
                elif own.n_levels:
                    self._write(node, place, INFINITY, careful, careful)
                elif self._is_soft(test):  # a step for each end of the band
                    self._write(node, place, own.soft_low, self.jump(node, 0), place + CUT_SIZE)
                    self._write(node, place + CUT_SIZE, own.soft_high, careful, self.jump(node, 1))
                else:
                    low, high = self.jump(node, own.low_branch), self.jump(node, 1 - own.low_branch)
                    self._write(node, place, own.threshold, low, high)

    def _write(self, node: int, place: int, threshold: float, low: int, high: int) -> None:
        self.floats[place] = threshold
        self.floats[place + 1] = 0
        self.integers[2 * place + FEATURE] = self.tree.tests[self.tree.nodes[node].first_test].feature
        self.integers[2 * place + SLOTS - 1] = self.jump(node, AS_MISSING)
        self.integers[2 * place + SLOTS] = low
        self.integers[2 * place + SLOTS + 1] = high

    def _write_levels(self, node: int, place: int, test: int, top: int) -> None:
        unlisted, slots = self.jump(node, self.tree.tests[test].unlisted), 2 * place + SLOTS
        self._write(node, place, INFINITY, unlisted, unlisted)
        self.floats[place + 1] = top
        for slot in range(slots + 2, slots + top + 1):
            self.integers[slot] = unlisted
        first = self.tree.tests[test].first_level
        for listed in range(first, first + self.tree.tests[test].n_levels):
            slot = slots + self.tree.levels[listed].level
            self.integers[slot] = self.jump(node, self.tree.levels[listed].branch)
        self.integers[slots + top + 1] = self.jump(node, 0)
        self.integers[slots + top + 2] = self.jump(node, min(1, self.tree.nodes[node].n_children - 1))
