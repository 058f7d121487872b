"""The best threshold for a class target, found without scoring most cuts.

Terms
    mark      a cut at which the sums of the classes on its left are noted.
    block     the rows between two marks.
    floor     a gain that some cut is known to reach.
    ceiling   a gain that no cut in a block can pass.

Steps for one column
    1. Count the classes along the column, and set a mark every few rows.
    2. Take the best mark as the floor.
    3. Within a block the sums stay in a box, between those at its marks. Gain is convex in the sums, so the
       box's best corner is a ceiling. With over two classes, a looser one is quicker.
    4. Scan row by row only a block whose ceiling is above the floor and the leader.

Take twelve rows of the classes o and x, in blocks of four, with Gini gains:

    row            A B C D       E F G H       I J K L
    class          o o o o       o o x o       x x x x
    o, x     0,0           4,0           7,1           7,5
    gain      0            2.08          4.08           0

The floor is 4.08. In A to D the sums run from 0,0 to 4,0, so the ceiling is 2.08, and they are skipped. The
box of E to H has the corners 4,0 4,1 7,0 and 7,1. At 7,0 the gain would be 5.83, so they are scanned, and the
cut after F leads with 4.17. The ceiling of I to L is 4.08, under the leader, so they are skipped too.

Ceilings take n·log n from a table, interpolating upward or downward as needed, so only a cut that may
take the lead pays for logarithms. They never decide between cuts: Criterion.gain does.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.tolerances import CHORD_SAG

if not cython.compiled:
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.params import CLASS_MASK, ENTROPY, ENTRY_BITS, ENTRY_MASK, RANK_SHIFT
    from gainwood.engine.split._scan import WordScan

BITS_A_NAT = 1.443  # rounded up, as a ceiling must be
NEAREST_START = 0.339  # of a chord's length: if it starts nearer to 0, MAX_SAG is the tighter bound


@cython.final
@cython.cclass
class ClassScan(WordScan):
    """`low_terms[n]` is `terms[n]` less the most that the chord from n to n + 1 can be too high."""

    def __init__(self, kind: int, n_classes: int, store: RowStore, terms: Array, low_terms: Array) -> None:
        super().__init__(kind, n_classes, store, terms)
        self.low_terms = low_terms
        self.parts: Array = np.empty(n_classes)
        self._grow(store.capacity)

    def _grow(self, size: int) -> None:
        n_marks = size // 8 + 3
        self.marks: Array = np.empty(n_marks, np.int64)
        self.mark_weights: Array = np.empty(n_marks)
        self.ceilings: Array = np.empty(n_marks)
        self.mark_sums: Array = np.empty(8 * n_marks + 3 * self.width)

    def prepare(self, size: int) -> int:
        if size // 8 + 3 > self.marks.shape[0]:
            with cython.gil:
                self._grow(2 * size)
        # Fractional weights are stretched over the table: far enough for tight ceilings, yet in cache.
        self.scale = 1.0 if self.whole else min(16 * size + 256, 4096, self.terms.shape[0] - 3) / self.weight
        self.unscale = 1.0 / self.scale
        return 0

    def _over(self, weight: float) -> float:
        if self.whole:
            return self.terms[cython.cast(cython.Py_ssize_t, weight)]
        weight *= self.scale
        n = cython.cast(cython.Py_ssize_t, weight)
        return self.terms[n] + (weight - n) * (self.terms[n + 1] - self.terms[n])

    def _under(self, weight: float) -> float:
        if self.whole:
            return self.terms[cython.cast(cython.Py_ssize_t, weight)]
        weight *= self.scale
        n = cython.cast(cython.Py_ssize_t, weight)
        return self.low_terms[n] + (weight - n) * (self.terms[n + 1] - self.terms[n])

    def _class_part(self, k: int, left: float) -> float:
        return self._over(left) + self._over(self.total[k] - left)

    def _side_part(self, low: float) -> float:
        return self._under(low) + self._under(self.weight - low)

    def _pair_ceiling(self, one: float, two: float) -> float:
        """Return at least the gain of a left side with these weights of the only two classes."""
        low = one + two
        if self.kind == ENTROPY and self.whole:
            return self._entropy_pair_ceiling(one, two)
        all_one, all_two = self.total[self.present[0]], self.total[self.present[1]]
        excess, spread = two * all_one - one * all_two, low * (self.weight - low)
        if self.kind != ENTROPY:
            return 2 * excess * excess / (spread * self.weight) if spread > 0 else 0.0
        # In nats, the gain is at most the chi-squared statistic, which needs no interpolation.
        if BITS_A_NAT * excess * excess * self.weight < self.bar * spread * all_one * all_two:
            return self.bar
        return self._entropy_pair_ceiling(one, two)

    def _entropy_pair_ceiling(self, one: float, two: float) -> float:
        parts = self._class_part(self.present[0], one) + self._class_part(self.present[1], two)
        return self.base + (parts - self._side_part(one + two)) * self.unscale

    def _left_ceiling(self, low: float) -> float:
        if self.n_present == 2:
            return self._pair_ceiling(self.left[self.present[0]], self.left[self.present[1]])
        if self.kind != ENTROPY:
            return self.gain()
        parts = 0.0
        for slot in range(self.n_present):
            parts += self._class_part(self.present[slot], self.left[self.present[slot]])
        return self.base + (parts - self._side_part(low)) * self.unscale

    def ceiling(self) -> float:
        return self._left_ceiling(self.left_weight())

    def search(self, first: int, count: int) -> None:
        block = max(8 if count < 200 else 16 if count < 1500 else 32 if count < 20000 else 64, self.n_present)
        self.clear()
        if count <= 3 * block:
            self._scan(first, 0, count - 1)
            return
        for mark in range(self._mark(first, count, block)):
            start, end = self.marks[mark], self.marks[mark + 1]
            # A block is stretched to the end of a run of equal values, which holds no cut.
            last = min(start + block, end) - 1
            varies = self.words[first + start] >> RANK_SHIFT != self.words[first + last] >> RANK_SHIFT
            if varies and self._block_ceiling(mark) > self.bar:
                self._load(mark)
                self._scan(first, start, last)
            if self.ceilings[mark + 1] > self.bar:
                self._load(mark + 1)
                self.offer_left(end)

    def _mark(self, first: int, count: int, block: int) -> int:
        """Set marks at 0, at `count` and at cuts in between; raise the floor; return the number of blocks."""
        n_marks = end = best = 0
        while True:
            low = 0.0
            for slot in range(self.n_present):
                self.mark_sums[n_marks * self.n_present + slot] = self.left[self.present[slot]]
                low += self.left[self.present[slot]]
            self.marks[n_marks], self.mark_weights[n_marks] = end, low
            self.ceilings[n_marks] = self._left_ceiling(low)
            if self.ceilings[n_marks] > self.ceilings[best] and self.first_cut <= end <= self.last_cut:
                best = n_marks
            if end == count:
                break
            start, end = end, min(end + block, count)
            if end < count and (self.words[first + end - 1] ^ self.words[first + end]) >> RANK_SHIFT == 0:
                end = self.run_end(first + end, first + count) - first
            self.add(first + start, first + end)
            n_marks += 1
        if best and self.may_skip and not self.direction and self.ceilings[best] > self.bar:
            self._load(best)
            self.raise_floor(self.gain())
        return n_marks

    def _load(self, mark: int) -> None:
        for slot in range(self.n_present):
            self.left[self.present[slot]] = self.mark_sums[mark * self.n_present + slot]

    def _block_ceiling(self, mark: int) -> float:
        if self.n_present == 2:
            at = 2 * mark
            return max(
                max(self.ceilings[mark], self._pair_ceiling(self.mark_sums[at], self.mark_sums[at + 3])),
                max(
                    self.ceilings[mark + 1],
                    self._pair_ceiling(self.mark_sums[at + 2], self.mark_sums[at + 1]),
                ),
            )
        if self.kind == ENTROPY:
            return self._entropy_block_ceiling(mark)
        return self._gini_block_ceiling(mark)

    def _entropy_block_ceiling(self, mark: int) -> float:
        """Gain is a convex part for each class, less a convex part for the sides' weights. Replace each by
        its chord, allow for how far the last can sag, and what is left is linear: take each class or not."""
        low, end = self.mark_weights[mark], self.mark_weights[mark + 1]
        moved = end - low
        if moved <= 0:
            return max(self.ceilings[mark], self.ceilings[mark + 1])
        slope = (self._side_part(end) - self._side_part(low)) / moved
        rise = 0.0
        for slot in range(self.n_present):
            before = self.mark_sums[mark * self.n_present + slot]
            after = self.mark_sums[(mark + 1) * self.n_present + slot]
            k = self.present[slot]
            rise += max(
                0.0, self._class_part(k, after) - self._class_part(k, before) - slope * (after - before)
            )
        least = NEAREST_START * moved
        sag = CHORD_SAG * moved * (moved / max(low, least) + moved / max(self.weight - end, least))
        return self.ceilings[mark] + rise * self.unscale + sag

    def _gini_block_ceiling(self, mark: int) -> float:
        low, end = self.mark_weights[mark], self.mark_weights[mark + 1]
        spread = min(low * (self.weight - low), end * (self.weight - end))
        if spread <= 0:
            return self.weight
        squares = 0.0
        per_weight = 1.0 / self.weight
        for slot in range(self.n_present):
            rate = self.total[self.present[slot]] * per_weight
            before = self.mark_sums[mark * self.n_present + slot]
            moved = self.mark_sums[(mark + 1) * self.n_present + slot] - before
            excess = before - low * rate
            excess = max(excess + moved * (1 - rate), (end - low - moved) * rate - excess)
            squares += excess * excess
        return squares * self.weight / spread

    def _scan(self, first: int, low: int, high: int) -> None:
        """With `left` at the cut `low`, try the cuts after it up to `high`."""
        if self.kind != ENTROPY:
            if self.n_present == 2:
                self._scan_gini_pair(first, low, high)
            else:
                self._scan_gini(first, low, high)
        elif self.n_present == 2 and self.unit and self.whole:
            self._scan_counted_pair(first, low, high)
        else:
            self._scan_entropy(first, low, high)

    def _scan_counted_pair(self, first: int, low: int, high: int) -> None:
        second = self.present[1]
        two = cython.cast(cython.Py_ssize_t, self.left[second])
        all_one = cython.cast(cython.Py_ssize_t, self.total[self.present[0]])
        all_two = cython.cast(cython.Py_ssize_t, self.total[second])
        needed = self.bar - self.base
        for cut in range(low + 1, high + 1):
            word = self.words[first + cut - 1]
            two += (word >> ENTRY_BITS & CLASS_MASK) == second
            one = cut - two
            parts = (self.terms[one] + self.terms[all_one - one]) + (
                self.terms[two] + self.terms[all_two - two]
            )
            parts -= self.terms[cut] + self.terms[all_one + all_two - cut]
            if parts > needed and word >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                if self.direction:
                    self.left[self.present[0]], self.left[second] = one, two
                    self.offer_left(cut)
                else:
                    self.offer(cut, self.base + parts, cut)
                needed = self.bar - self.base

    def _scan_entropy(self, first: int, low: int, high: int) -> None:
        parts = low_weight = 0.0
        for slot in range(self.n_present):
            k = self.present[slot]
            self.parts[k] = self._class_part(k, self.left[k])
            parts += self.parts[k]
            low_weight += self.left[k]
        needed = (self.bar - self.base) * self.scale
        for cut in range(low + 1, high + 1):
            word = self.words[first + cut - 1]
            moved = word >> ENTRY_BITS & CLASS_MASK
            weight = self.store.weights[self.start + (word & ENTRY_MASK)]
            low_weight += weight
            self.left[moved] += weight
            part = self._class_part(moved, self.left[moved])
            parts += part - self.parts[moved]
            self.parts[moved] = part
            promising = parts - self._side_part(low_weight) > needed
            if promising and word >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                self.offer_left(cut)
                needed = (self.bar - self.base) * self.scale

    def _scan_gini_pair(self, first: int, low: int, high: int) -> None:
        second = self.present[1]
        one, two = self.left[self.present[0]], self.left[second]
        all_one, all_two = self.total[self.present[0]], self.total[second]
        needed = 0.5 * self.bar * self.weight
        for cut in range(low + 1, high + 1):
            word = self.words[first + cut - 1]
            weight = self.store.weights[self.start + (word & ENTRY_MASK)]
            part = weight * ((word >> ENTRY_BITS & CLASS_MASK) == second)
            one += weight - part
            two += part
            excess = two * all_one - one * all_two
            promising = excess * excess >= needed * (one + two) * (self.weight - (one + two))
            if promising and word >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                self.left[self.present[0]], self.left[second] = one, two
                self.offer_left(cut)
                needed = 0.5 * self.bar * self.weight

    def _scan_gini(self, first: int, low: int, high: int) -> None:
        low_squares = high_squares = all_squares = low_weight = 0.0
        for slot in range(self.n_present):
            left, total = self.left[self.present[slot]], self.total[self.present[slot]]
            low_weight += left
            low_squares += left * left
            high_squares += (total - left) * (total - left)
            all_squares += total * total
        needed = self.bar + all_squares / self.weight
        for cut in range(low + 1, high + 1):
            word = self.words[first + cut - 1]
            moved = word >> ENTRY_BITS & CLASS_MASK
            weight = self.store.weights[self.start + (word & ENTRY_MASK)]
            left = self.left[moved]
            self.left[moved] = left + weight
            low_weight += weight
            low_squares += weight * (2 * left + weight)
            high_squares -= weight * (2 * (self.total[moved] - left) - weight)
            high_weight = self.weight - low_weight
            promising = (
                low_squares * high_weight + high_squares * low_weight >= needed * low_weight * high_weight
            )
            if promising and word >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                self.offer_left(cut)
                needed = self.bar + all_squares / self.weight
