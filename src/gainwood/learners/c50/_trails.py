"""What is learned by sending training rows down a finished tree: the values used, and soft thresholds.

Terms
    trail    the nodes that one row reaches, each with its share of the row.
    own      the child on a row's side of a threshold. The *other* is the one across it.
    spread   how many more errors the other may make before it has done clearly worse.

Steps for one bound of a soft threshold
    1. Go outward from the threshold, a value at a time.
    2. Send those rows down both children, and add up the errors of each.
    3. Stop at the value where the other has done clearly worse.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.tolerances import ERROR_SLACK, WEIGHT_SLACK

if not cython.compiled:
    from gainwood.model.predict._walk import Trail


def mark_usage(trail: Trail, used: Array) -> None:
    """Mark each row's values that a test reads."""
    with cython.nogil:
        for row in range(used.shape[0]):
            for step in range(trail.follow(row, 0)):
                node = trail.nodes[step]
                if trail.tree.nodes[node].n_children:
                    feature = trail.tree.tests[trail.tree.nodes[node].first_test].feature
                    used[row, feature] = trail.values[row, feature] == trail.values[row, feature]


class Softener:
    """Finds the bounds of soft thresholds. Each node's `rows` and `weights` lie together, sorted by value."""

    def __init__(
        self, trail: Trail, rates: Array, losses: Array, targets: Array, rows: Array, weights: Array
    ) -> None:
        self.trail = trail
        self.rates = rates
        self.losses = losses
        self.targets = targets
        self.rows = rows
        self.weights = weights
        self.blend: Array = np.empty(len(losses))

    def _is_wrong(self, row: int, node: int) -> bool:
        """Say whether the subtree at a node gives the row the wrong class."""
        for k in range(self.blend.shape[0]):
            self.blend[k] = 0.0
        for step in range(self.trail.follow(row, node)):
            for k in range(self.blend.shape[0] if self.trail.ends[step] else 0):
                self.blend[k] += self.trail.shares[step] * self.rates[self.trail.nodes[step], k]
        label = 0
        least_loss = 0.0
        for predicted in range(self.blend.shape[0]):
            loss = 0.0
            for k in range(self.blend.shape[0]):
                loss += self.blend[k] * self.losses[k, predicted]
            if predicted == 0 or loss < least_loss * (1 - WEIGHT_SLACK):
                label = predicted
                least_loss = loss
        return label != self.targets[row]

    def bound(self, feature: int, own: int, other: int, entry: int, end: int, spread: float) -> float:
        """Go from the threshold toward `end`, to the value where `other` has done clearly worse."""
        step = 1 if end > entry else -1
        own_errors = other_errors = 0.0
        value = self.trail.values[self.rows[entry], feature]
        with cython.nogil:
            while entry != end:
                value = self.trail.values[self.rows[entry], feature]
                while entry != end and self.trail.values[self.rows[entry], feature] == value:
                    own_errors += self.weights[entry] * self._is_wrong(self.rows[entry], own)
                    other_errors += self.weights[entry] * self._is_wrong(self.rows[entry], other)
                    entry += step
                if (
                    other_errors > 2 * own_errors + 1 + ERROR_SLACK
                    or other_errors - own_errors > spread + ERROR_SLACK
                ):
                    break
        return value
