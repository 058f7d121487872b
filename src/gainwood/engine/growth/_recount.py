"""Sends rows through the tests that a tree already has, and makes every node's statistics from them.

Terms
    entry      a row and its weight at one node. A node's entries are one range of the row store.
    share      the part of a row without the tested value that a branch gets, where a node shares such rows.

Steps, from the root and always with the highest open node, so that the store is free above it
    1. Summarise the node's entries, with the code that growth uses.
    2. Give each entry a branch: by the test, else by a surrogate, else by the node's `missing` rule.
    3. Find each branch's share, which is its part of the weight that has a branch.
    4. Move the entries, and open the children. An entry that stops at the node goes to none of them.

As in growth, and unlike in prediction, a soft threshold is hard and the shares are those of the rows at hand.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import ColumnMover, Partitioner, RowStore
    from gainwood.engine.growth._summary import Summariser
    from gainwood.model.tree import SHARE


class Recounter:
    """The root's `size` entries are in the store. For `medians`, its one column holds them by target.

    `inverse_class_weight` takes each class's factor back out of a weight.
    """

    def __init__(
        self,
        growing: GrowingTree,
        store: RowStore,
        size: int,
        summariser: Summariser,
        values: Array,
        inverse_class_weight: Array,
        medians: bool,
    ) -> None:
        self.growing = growing
        self.store = store
        self.summariser = summariser
        self.values = values
        self.inverse_class_weight = inverse_class_weight
        self.medians = medians
        self.partitioner = Partitioner(
            store, growing.arrays["nodes"]["n_children"][: growing.n_nodes].max() + 1
        )
        self.mover = ColumnMover(self.partitioner)
        self.stack: Array = np.zeros(growing.n_nodes, np.int64)
        self.n_open = 1
        self.growing.states[0].start = 0
        self.growing.states[0].length = size
        self.growing.states[0].unit = self.growing.states[0].whole = False

    def run(self, work: int) -> bool:
        """Go on until about `work` entries have been moved. Say if any node remains."""
        with cython.nogil:
            while self.n_open and work > 0:
                self.n_open -= 1
                node = self.stack[self.n_open]
                work -= self.growing.states[node].length + 8
                self._summarise(node)
                if self.growing.nodes[node].n_children:
                    self.partition(node)
                for branch in range(self.growing.nodes[node].n_children):
                    self.stack[self.n_open] = self.growing.nodes[node].first_child + branch
                    self.n_open += 1
        return self.n_open > 0

    def _summarise(self, node: int) -> int:
        self.growing.empty_node(node)
        if self.growing.states[node].length:
            self.summariser.summarise(self.store, self.growing, node)
            if self.medians:
                self.summariser.criterion.describe_sorted(self.store, self.growing, node)
        return 0

    def partition(self, node: int) -> int:
        """Give an inner node's entries to its children. Those of any higher node are lost."""
        start = self.growing.states[node].start
        size = self.growing.states[node].length
        self.partitioner.open(start, size, self.growing.nodes[node].n_children)
        self._route(node)
        self._share()
        total = self.partitioner.count()
        if start + total >= self.store.capacity:
            with cython.gil:
                self.store.reserve(start + total, start + size)
        self.partitioner.move_rows(start, False, self.store.n_columns > 0)
        if self.medians:
            self.mover.fit()
            self.mover.move(0, 1)
        for branch in range(self.partitioner.n_branches):
            child = self.growing.nodes[node].first_child + branch
            self.growing.states[child].start = start + self.partitioner.starts[branch]
            self.growing.states[child].length = (
                self.partitioner.sizes[branch] if self.partitioner.shares[branch] else 0
            )
            self.growing.states[child].unit = self.growing.states[child].whole = False
        return 0

    def _route(self, node: int) -> None:
        feature = self.growing.tests[self.growing.nodes[node].first_test].feature
        self.growing.nodes[node].saw_missing = 0
        for entry in range(self.partitioner.size):
            row = self.store.rows[self.partitioner.start + entry]
            self.partitioner.branches[entry] = self.growing.node_branch(node, self.values, row)
            if self.values[row, feature] != self.values[row, feature]:
                self.growing.nodes[node].saw_missing = 1

    def _share(self) -> None:
        """If no entry has a branch of its own, the branches share alike."""
        for branch in range(self.partitioner.n_branches):
            self.partitioner.shares[branch] = 0.0
        known = 0.0
        any_shared = False
        for entry in range(self.partitioner.size):
            if self.partitioner.branches[entry] == SHARE:
                any_shared = True
            elif self.partitioner.branches[entry] >= 0:
                target = (
                    self.store.targets[self.partitioner.start + entry]
                    if self.inverse_class_weight.shape[0] > 1
                    else 0.0
                )
                weight = self.store.weights[self.partitioner.start + entry]
                weight *= self.inverse_class_weight[cython.cast(cython.Py_ssize_t, target)]
                self.partitioner.shares[self.partitioner.branches[entry]] += weight
                known += weight
        if any_shared:
            for branch in range(self.partitioner.n_branches):
                self.partitioner.shares[branch] = (
                    self.partitioner.shares[branch] / known
                    if known > 0
                    else 1.0 / self.partitioner.n_branches
                )
