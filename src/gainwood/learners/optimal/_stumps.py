"""The fewest errors that one test can leave on each side of a cut, in one pass for both sides.

Terms
    stump      a tree of one test.
    word       a row's rank in a view, above its 32-bit number.
    reward     `rewards[k, m]` is what calling a unit of class k an m earns.
    stake      the most that a row can earn. A side's errors are its stake less what it earns.

Steps for one cut of the parent
    1. `part` tags each row with its side, and totals what each label would earn on each side.
    2. `leaves` gives each side's errors with no further test.
    3. `scan` passes once over a view, and gives each side's errors under its best cut of that view. Where
       a cost depends on the label given, `scan_side` does it a side at a time, and tries every label.

Weights are whole numbers here, so that every bound is exact.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    ROW_MASK = (1 << 26) - 1


class Stumps:
    """A row's tag is its weight, above its class, above its side. `totals` is by class and side too."""

    def __init__(self, words: Array, weights: Array, classes: Array, rewards: Array) -> None:
        self.words = words
        self.weights = weights
        self.classes = classes
        self.rewards = rewards
        self.n_classes = len(rewards)
        self.pairwise = not np.array_equal(rewards, np.eye(len(rewards)))
        self.tags: Array = np.zeros(len(weights), np.int64)
        self.totals: Array = np.zeros(2 * len(rewards), np.int64)
        self.rests: Array = np.zeros(2 * len(rewards), np.int64)

    def stake(self, row: int) -> int:
        return self.weights[row] * self.rewards[self.classes[row], self.classes[row]]

    def part(self, first: int, count: int, cut: int) -> None:
        """Put the rows of the first `cut` words on the low side, and find what each label would earn."""
        self.low_stake = self.high_stake = 0
        for slot in range(2 * self.n_classes):
            self.totals[slot] = 0
        for position in range(count):
            row = self.words[first + position] & ROW_MASK
            side = 1 if position >= cut else 0
            self.tags[row] = self.weights[row] << 12 | self.classes[row] << 1 | side
            self.low_stake += self.stake(row) * (1 - side)
            self.high_stake += self.stake(row) * side
            if not self.pairwise:
                self.totals[2 * self.classes[row] + side] += self.weights[row]
                continue
            for label in range(self.n_classes):
                self.totals[2 * label + side] += self.weights[row] * self.rewards[self.classes[row], label]

    def leaves(self) -> None:
        """Set each side's errors as a leaf."""
        self.low_errors = self.low_stake
        self.high_errors = self.high_stake
        for label in range(self.n_classes):
            self.low_errors = min(self.low_errors, self.low_stake - self.totals[2 * label])
            self.high_errors = min(self.high_errors, self.high_stake - self.totals[2 * label + 1])

    def scan(self, first: int, count: int) -> None:
        """Set each side's errors under its best cut of these words.

        A cut earns the majority class's weight before it, plus one class's weight after it. The former never
        falls, so the best cut for a class after it is the last before one of its rows: a row needs only its
        own class, however many there are.
        """
        if self.pairwise:
            self.low_errors = self.low_stake - self.scan_side(first, count, 0, -1)
            self.high_errors = self.high_stake - self.scan_side(first, count, 1, -1)
            return
        for slot in range(2 * self.n_classes):
            self.rests[slot] = self.totals[slot]
        low = high = low_majority = high_majority = low_at_cut = high_at_cut = last = 0
        for position in range(first, first + count):
            word = self.words[position]
            low_at_cut = low_majority if word >> 32 != last else low_at_cut
            high_at_cut = high_majority if word >> 32 != last else high_at_cut
            last = word >> 32
            tag = self.tags[word & ROW_MASK]
            rest = self.rests[tag & 4095]
            mask = -(tag & 1)
            low = max(low, low_at_cut + (rest & ~mask))
            high = max(high, high_at_cut + (rest & mask))
            rest -= tag >> 12
            self.rests[tag & 4095] = rest
            seen = self.totals[tag & 4095] - rest
            low_majority = max(low_majority, seen & ~mask)
            high_majority = max(high_majority, seen & mask)
        self.low_errors = self.low_stake - low
        self.high_errors = self.high_stake - high

    def scan_side(self, first: int, count: int, side: int, target: int) -> int:
        """Return the most that a cut earns on one side, trying every label at every row.

        With a `target` that is not negative, return instead the highest low rank of the first cut to earn it.
        """
        for label in range(self.n_classes):
            self.rests[label] = self.totals[2 * label + side]
        best = majority = 0
        last = -1
        for position in range(first, first + count):
            tag = self.tags[self.words[position] & ROW_MASK]
            if tag & 1 != side:
                continue
            for label in range(self.n_classes if self.words[position] >> 32 != last else 0):
                best = max(best, majority + self.rests[label])
            if best >= target >= 0:
                return last
            last = self.words[position] >> 32
            for label in range(self.n_classes):
                self.rests[label] -= (tag >> 12) * self.rewards[tag >> 1 & 2047, label]
                majority = max(majority, self.totals[2 * label + side] - self.rests[label])
        return best
