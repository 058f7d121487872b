"""A criterion that fills its sums from sorted words. Its subclasses search them for cuts.

Terms
    position   a word's place in `words`.
    run        the words of one rank, which hold no cut.
    start      where the node's entries begin in the row store. A word's entry counts from there.

Steps
    1. `prepare` once for a node.
    2. For a column, `add` runs of words to the left sums, or `search` them all.
"""

from __future__ import annotations

import cython

from gainwood.arrays import Array

if not cython.compiled:
    from math import fabs
    from math import inf as INFINITY

    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.params import CLASS_MASK, ENTRY_BITS, ENTRY_MASK, RANK_SHIFT
    from gainwood.engine.split._criterion import Criterion


class WordScan(Criterion):
    """`label` and `unit` are the node's. Only if it `may_skip` does a search raise the floor."""

    def __init__(self, kind: int, n_classes: int, store: RowStore, terms: Array) -> None:
        super().__init__(kind, n_classes, terms)
        self.store = store
        self.words = self.store.words
        self.start = self.label = 0
        self.unit = self.sieves = self.may_skip = False
        self.fuzz = 0.0

    def run_end(self, position: int, limit: int) -> int:
        """Return where the run of words with this one's rank ends, by a binary search without jumps."""
        rank = self.words[position] >> RANK_SHIFT
        step = 16
        while position + step < limit and self.words[position + step] >> RANK_SHIFT == rank:
            position += step
            step *= 2
        step = min(step, limit - position)
        while step > 1:
            half = step >> 1
            position += half if self.words[position + half] >> RANK_SHIFT == rank else 0
            step -= half
        return position + 1

    def add(self, first: int, end: int) -> None:
        """Add the rows of some words to the left sums."""
        one = two = 0.0
        if self.regression:
            for position in range(first, end):
                entry = self.start + (self.words[position] & ENTRY_MASK)
                one += self.store.weights[entry]
                two += self.store.moments[entry]
        elif self.n_present != 2 and self.unit and self.width <= 8 and end - first < 128:
            counts, bit = 0, 1  # a byte a class, so that no addition waits for memory
            for position in range(first, end):
                counts += bit << (self.words[position] >> (ENTRY_BITS - 3) & 56)
            for slot in range(self.n_present):
                self.left[self.present[slot]] += counts >> (8 * self.present[slot]) & 255
            return
        elif self.n_present != 2:
            for position in range(first, end):
                word = self.words[position]
                weight = 1.0 if self.unit else self.store.weights[self.start + (word & ENTRY_MASK)]
                self.left[word >> ENTRY_BITS & CLASS_MASK] += weight
            return
        elif self.unit:
            # With two classes, the sum of the class numbers tells how many there are of each.
            n_second = 0
            for position in range(first, end):
                n_second += self.words[position] & (cython.cast(cython.longlong, CLASS_MASK) << ENTRY_BITS)
            two = (n_second >> ENTRY_BITS) - (end - first) * self.present[0]
            two /= self.present[1] - self.present[0]
            one = (end - first) - two
        else:
            weight = balance = 0.0
            # Two rows a step, because each sum must wait for the one before it.
            for position in range(first, end - 1, 2):
                one = self.store.moments[self.start + (self.words[position] & ENTRY_MASK)]
                two = self.store.moments[self.start + (self.words[position + 1] & ENTRY_MASK)]
                weight += fabs(one) + fabs(two)
                balance += one + two
            if (end - first) & 1:
                one = self.store.moments[self.start + (self.words[end - 1] & ENTRY_MASK)]
                weight, balance = weight + fabs(one), balance + one
            balance = balance if self.label == self.present[0] else -balance
            one, two = 0.5 * (weight + balance), 0.5 * (weight - balance)
        self.left[self.present[0]] += one
        self.left[self.present[1]] += two

    def prepare(self, size: int) -> int:
        """Get ready for the columns of a node with `size` entries."""
        return 0

    def reach(self, first: int) -> float:
        """If `sieves`, return the most that a column's words gain at any place, even between equal values.

        It may be too high by `fuzz` times its square root.
        """
        return INFINITY

    def search(self, first: int, count: int) -> None:
        """CandidateSplit, from low to high, every cut that may be above `bar`."""
