"""What every criterion has: the sums of some rows, and a plain search for the best cut.

Terms
    cut      divides rows that are in order into the first few, the *left*, and the rest.
    sums     a weight for each class or, in regression, a weight and a moment about the node's value.
    moment   a row's weight times its target less the node's value.
    gain     F(all) - F(left) - F(rest), where F is impurity times weight.

`gain_to_beat` is `tolerance` more than the best gain so far, so that a tie goes to the lowest cut.

Steps of a search
    1. Put the sums of all the rows in `total`, and call `settle_total`.
    2. Set `first_cut` and `last_cut`, and call `start_search`.
    3. `scan_sorted` or `scan_bins` goes through one column from low to high, and offers its cuts.
    4. Read the winner from `cut`, `best_gain` and `low_weight`.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.criteria.entropy_table import EntropyTable, entropy_table
from gainwood.engine.params import GrowthParams
from gainwood.engine.tolerances import ROUNDING

if not cython.compiled:
    from math import fabs, log2

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.params import CLASS_MASK, ENTRY_BITS, ENTRY_MASK, RANK_SHIFT


FLOOR_MARGIN = 16  # tolerances under a known gain: room for some cut to beat all before it clearly


def squares_gain(squared_excess: float, scale: float, spread: float) -> float:
    """Return the gain by squared error, which for class indicators is the gain by Gini impurity.

    The *excess* is the left side's sum less its share of the total. `spread` is the product of the two sides'
    weights, and `scale` is their sum.
    """
    return squared_excess * scale / spread if spread > 0 else 0.0


class BinSums:
    """One column at a node, as the sums, weight and rows of each value that is present."""

    def __init__(self, max_bins: int, width: int) -> None:
        self.count = 0
        self.width = width
        self.rows: Array = np.empty(max_bins, np.intc)
        self.sums: Array = np.empty(max_bins * width)
        self.weights: Array = np.empty(max_bins)


class Criterion:
    """A subclass gives `gain`, and either `class_impurity` or `loss`. Faster scans are optional.

    It holds the sums of a node's rows (`total`) and of some of them (`left`), so each thread has its own.
    Only the classes in `present` are kept up to date. A subclass in plain Python starts from `_plain.py`.
    """

    name = ""  # its key in CRITERIA
    title = ""  # what people call its impurity
    value_name = "mean"  # and a leaf's value, in regression
    own_score = ""  # and its gain, if that is not the fall in impurity
    for_numbers = False
    in_bits = False  # it can be charged a penalty in bits, and can score tests of over two branches
    is_quadratic = False  # its gain is `squares_gain`, which some searches work out from the sums themselves
    divides_by_class_share = False  # each class's term, so a search among many levels should scale likewise
    needs_sorted_targets = False  # sums are not enough, so the store keeps the targets as a last column

    def __init__(self, n_classes: int, table: EntropyTable | None = None) -> None:
        self.regression = self.for_numbers
        self.quadratic = self.is_quadratic
        self.sorts_targets = self.needs_sorted_targets
        self.width = 2 if self.regression else n_classes
        self.terms, self.low_terms = table or entropy_table()
        self.present: Array = np.arange(self.width, dtype=np.intc)
        self.n_present = self.width
        self.total: Array = np.zeros(max(self.width, 2))
        self.left: Array = np.zeros(max(self.width, 2))
        self.first_cut = self.last_cut = self.direction = self.start = self.label = 0
        self.whole = self.unit = self.may_skip = False
        self.mean = self.impurity = self.lower = self.upper = self.tolerance = 0.0

    @classmethod
    def formula(cls, shares: list[str], result: str) -> str:
        """Write out a node's impurity for the working. `shares` are its classes', as text."""
        return f"{cls.title} = {result}"

    @classmethod
    def target_problem(cls, least: float, most: float) -> str | None:
        """If targets in this range will not do, return what they need to be."""
        return None

    def start_tree(self, params: GrowthParams, targets: Array, weights: Array) -> None:
        """Take what is needed from the settings and from all the tree's rows, such as a prior."""

    def gain(self) -> float:
        """Return the gain of dividing the left from the rest."""
        return 0.0

    def class_impurity(self, growing: GrowingTree, node: int) -> float:
        """Return a node's impurity times its weight, from its class sums."""
        return 0.0

    def leaf_value(self, weight: float, mean: float) -> float:
        """Return the number that rows of this weight and mean predict."""
        return mean

    def loss(self, target: float, value: float, weight: float) -> float:
        """Return the loss of a row whose target is predicted as `value`."""
        return 0.0

    def describe(self, store: RowStore, growing: GrowingTree, node: int) -> int:
        """Give a regression node its value and impurity. It comes with those of squared error."""
        start = growing.states[node].start
        weight = growing.nodes[node].weight
        mean = growing.states[node].value
        value = self.leaf_value(weight, mean)
        impurity = 0.0
        for entry in range(start, start + growing.states[node].length):
            impurity += self.loss(store.targets[entry], value, store.weights[entry])
            if value != mean:
                store.moments[entry] = store.weights[entry] * (store.targets[entry] - value)
        growing.states[node].residue += weight * (mean - value)
        growing.states[node].value = value
        growing.nodes[node].impurity = impurity
        return 0

    def describe_sorted(self, store: RowStore, growing: GrowingTree, node: int) -> None:
        """If it `needs_sorted_targets`, do the same once the node's targets are in order."""

    def mean_slack(self, weight: float, impurity: float) -> float:
        """Return how far apart two levels' means may be for no reason but the order of their sums."""
        return 0.0 if self.regression else ROUNDING

    def raise_failure(self) -> int:
        """Raise any exception that `gain` met, since the scans cannot pass one on."""
        return 0

    def term(self, weight: float) -> float:
        if self.whole:
            return self.terms[cython.cast(cython.Py_ssize_t, weight)]
        return weight * log2(weight) if weight > 0 else 0.0

    def clear(self) -> None:
        for slot in range(self.n_present):
            self.left[self.present[slot]] = 0.0

    def left_weight(self) -> float:
        if self.regression:
            return self.left[0]
        weight = 0.0
        for slot in range(self.n_present):
            weight += self.left[self.present[slot]]
        return weight

    def left_entropy(self) -> float:
        entropy = self.term(self.left_weight())
        for slot in range(self.n_present):
            entropy -= self.term(self.left[self.present[slot]])
        return entropy

    def settle_total(self) -> None:
        """Work out `weight` after `total` has changed. A criterion in bits also sets `base` to F(all)."""
        self.weight = self.base = 0.0
        if self.regression:
            self.weight = self.total[0]
            return
        for slot in range(self.n_present):
            self.weight += self.total[self.present[slot]]

    def ceiling(self) -> float:
        """Return at least the gain, if that passes `gain_to_beat`. A subclass may know a quicker way."""
        return self.gain()

    def start_search(self, best_gain: float) -> None:
        """Start on the cuts from `first_cut` to `last_cut`. `cut` stays 0 if none beats `best_gain`."""
        self.cut = 0
        self.best_gain = best_gain
        self.gain_to_beat = best_gain + self.tolerance
        self.in_step = True

    def raise_floor(self, gain: float) -> None:
        """Before any offer, note that cuts well under this gain cannot win."""
        floor = gain - FLOOR_MARGIN * self.tolerance
        if floor > self.gain_to_beat:
            self.gain_to_beat = floor
            self.in_step = False

    def in_order(self, low_value: float, high_value: float) -> bool:
        """Say whether two sides' values meet the column's monotonic constraint."""
        return (
            (high_value - low_value) * self.direction >= 0
            and self.lower <= min(low_value, high_value)
            and max(low_value, high_value) <= self.upper
        )

    def offer_left(self, cut: int) -> None:
        """Offer the cut whose sums are in `left`."""
        low = self.left_weight()
        if self.direction and not (
            0 < low < self.weight
            and self.in_order(
                self.mean + self.left[1] / low,
                self.mean + (self.total[1] - self.left[1]) / (self.weight - low),
            )
        ):
            return
        self.offer(cut, self.gain(), low)

    def offer(self, cut: int, gain: float, low_weight: float) -> None:
        if gain > self.gain_to_beat and self.first_cut <= cut <= self.last_cut:
            self.in_step = self.in_step or gain > self.gain_to_beat + self.tolerance
            self.cut = cut
            self.best_gain = gain
            self.low_weight = low_weight
            self.gain_to_beat = gain + self.tolerance

    def scan_bins(self, bins: BinSums, cut: int, end: int) -> None:
        """With `left` at `cut`, offer the cut after each bin before `end` that may pass `gain_to_beat`."""
        for bin in range(end):
            for slot in range(self.n_present):
                k = self.present[slot]
                self.left[k] += bins.sums[bin * bins.width + k]
            cut += bins.rows[bin]
            if self.ceiling() > self.gain_to_beat:
                self.offer_left(cut)

    def attach(self, store: RowStore) -> None:
        """Read sorted columns from this store. Their source sets `start`, `label` and `unit` at a node."""
        self.store = store
        self.words = store.words

    def prepare(self, size: int) -> int:
        """Get ready for the sorted columns of a node with `size` entries."""
        return 0

    def scan_sorted(self, first: int, count: int) -> None:
        """Offer, from low to high, every cut among these words that may pass `gain_to_beat`."""
        self.clear()
        for cut in range(1, min(self.last_cut, count - 1) + 1):
            word = self.words[first + cut - 1]
            entry = self.start + (word & ENTRY_MASK)
            if self.regression:
                self.left[0] += self.store.weights[entry]
                self.left[1] += self.store.moments[entry]
            else:
                self.left[word >> ENTRY_BITS & CLASS_MASK] += self.store.weights[entry]
            if word >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                self.offer_left(cut)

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
                weight = weight + fabs(one)
                balance = balance + one
            balance = balance if self.label == self.present[0] else -balance
            one = 0.5 * (weight + balance)
            two = 0.5 * (weight - balance)
        self.left[self.present[0]] += one
        self.left[self.present[1]] += two
