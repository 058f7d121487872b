"""Compiled descent of a tree. Indices are trusted: a tree is checked before it gets here.

Terms
    share    the part of a row that reaches a node. It is under 1 past a missing value or a soft threshold.
    trail    the nodes that one row passes, with its share in each.

`_batches.py` takes whole rows down, and marks any row that is shared. A `Trail` follows each marked row, and
blends the values of the nodes where it ends.

A rule set needs no descent: `add_votes` tries each rule's tests on each row.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.model.tree import AS_MISSING, SHARE, STOP


class Walker:
    """Answers where one value goes at one node."""

    def __init__(self, nodes: Any, tests: Any, levels: Any) -> None:
        self.nodes = records(nodes)
        self.tests = records(tests)
        self.levels = records(levels)

    def test_branch(self, test: int, value: float) -> int:
        """Return the branch of a value, taking a threshold as hard; else STOP or AS_MISSING."""
        if value != value:
            return AS_MISSING
        if self.tests[test].n_levels == 0:
            return cython.cast(cython.int, value > self.tests[test].threshold) ^ self.tests[test].low_branch
        level = cython.cast(cython.int, value)
        position = self.tests[test].first_level
        remaining = self.tests[test].n_levels
        if 0 <= level < remaining and self.levels[position + level].level == level:  # none before is absent
            return self.levels[position + level].branch
        while remaining > 1:
            half = remaining >> 1
            position += half if self.levels[position + half].level <= level else 0
            remaining -= half
        if self.levels[position].level == level:
            return self.levels[position].branch
        return self.tests[test].unlisted

    def node_branch(self, node: int, values: Array, row: int) -> int:
        """Return the branch of a row by the node's tests in turn; else SHARE or STOP."""
        first = self.nodes[node].first_test
        for test in range(first, first + self.nodes[node].n_tests):
            branch = self.test_branch(test, values[row, self.tests[test].feature])
            if branch != AS_MISSING:
                return branch
        return self.nodes[node].missing

    def low_share(self, test: int, value: float) -> float:
        """Return the low branch's share of a value inside a soft threshold's band, or else -1."""
        low = self.tests[test].soft_low
        centre = self.tests[test].threshold
        high = self.tests[test].soft_high
        if not (low < high and low < value < high):  # the first test is the one that is easy to guess
            return -1.0
        if value <= centre:
            return 1.0 - 0.5 * (value - low) / (centre - low)
        return 0.5 - 0.5 * (value - centre) / (high - centre)


class Trail:
    """The nodes that one row passes, parents first, with its share in each and whether it ends there.

    A share under `least_share` is dropped at a threshold test whose value is known, as C5.0 does while it
    trains. A trail serves one thread.
    """

    def __init__(self, tree: Walker, values: Any, least_share: float = 0.0) -> None:
        self.tree = tree
        self.values = values
        self.least_share = least_share
        n_nodes = self.tree.nodes.shape[0]
        self.nodes: Array = np.empty(n_nodes, np.intc)
        self.shares: Array = np.empty(n_nodes)
        self.ends: Array = np.empty(n_nodes, np.uint8)

    def _append(self, length: int, node: int, share: float) -> int:
        self.nodes[length] = node
        self.shares[length] = share
        self.ends[length] = self.tree.nodes[node].n_children == 0
        return length + 1

    def follow(self, row: int, start: int) -> int:
        """Fill the trail of a row from the node `start`, and return its length."""
        length = self._append(0, start, 1.0)
        position = -1
        while position + 1 < length:
            position += 1
            if self.ends[position]:
                continue
            node = self.nodes[position]
            share = self.shares[position]
            first = self.tree.nodes[node].first_child
            test = self.tree.nodes[node].first_test
            value = self.values[row, self.tree.tests[test].feature]
            branch = self.tree.test_branch(test, value)
            if branch == AS_MISSING:  # only then, because passing the table is costly
                branch = self.tree.node_branch(node, self.values, row)
            if branch == STOP:
                self.ends[position] = True
            elif branch == SHARE:
                total = 0.0
                for child in range(first, first + self.tree.nodes[node].n_children):
                    total += self.tree.nodes[child].weight
                for child in range(first, first + self.tree.nodes[node].n_children):
                    length = self._append(length, child, share * (self.tree.nodes[child].weight / total))
            elif self.tree.tests[test].n_levels or value != value:
                length = self._append(length, first + branch, share)
            elif (low := self.tree.low_share(test, value)) < 0:
                if share >= self.least_share:
                    length = self._append(length, first + branch, share)
            else:
                if low > 0 and share * low >= self.least_share:
                    length = self._append(length, first, share * low)
                if low < 1 and share * (1 - low) >= self.least_share:
                    length = self._append(length, first + 1, share * (1 - low))
        return length

    def blend(
        self,
        first_row: int,
        end_row: int,
        payload: Array,
        out: Array,
    ) -> None:
        """Add to each row of `out` the payloads of the nodes where it ends, times its shares."""
        with cython.nogil:
            for row in range(first_row, end_row):
                for step in range(self.follow(row, 0)):
                    if self.ends[step]:
                        for k in range(payload.shape[1]):
                            out[row, k] += self.shares[step] * payload[self.nodes[step], k]

    def find_heaviest(self, rows: Array, ends: Array) -> None:
        """Give each of these rows the end that has its largest share; the lowest node, of those that tie."""
        with cython.nogil:
            for k in range(rows.shape[0]):
                best = -1
                most = -1.0
                for step in range(self.follow(rows[k], 0)):
                    share = self.shares[step]
                    if self.ends[step] and (share > most or (share == most and self.nodes[step] < best)):
                        best = self.nodes[step]
                        most = share
                ends[rows[k]] = best

    def measure(self, lengths: Array) -> None:
        with cython.nogil:
            for row in range(lengths.shape[0]):
                lengths[row] = self.follow(row, 0)

    def record(self, starts: Array, nodes: Array, shares: Array) -> None:
        with cython.nogil:
            for row in range(starts.shape[0] - 1):
                for step in range(self.follow(row, 0)):
                    nodes[starts[row] + step] = self.nodes[step]
                    shares[starts[row] + step] = self.shares[step]


def add_votes(
    tests: Walker,
    rules: Array,
    values: Array,
    first_row: int,
    end_row: int,
    totals: Array,
    narrowest: Array,
    n_matches: Array,
) -> None:
    """Count the rules that apply to each row. A rule is (first test, tests, label, vote), narrowest first."""
    with cython.nogil:
        for row in range(first_row, end_row):
            for rule in range(rules.shape[0]):
                for test in range(rules[rule, 0], rules[rule, 0] + rules[rule, 1]):
                    if tests.test_branch(test, values[row, tests.tests[test].feature]) != 0:
                        break
                else:
                    label = rules[rule, 2]
                    if totals[row, label] == 0:
                        narrowest[row, label] = rules[rule, 3]
                    totals[row, label] += rules[rule, 3]
                    n_matches[row] += 1
