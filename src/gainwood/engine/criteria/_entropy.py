"""Entropy, in bits.

Ceilings take n·log n from a table, interpolating upward or downward as needed, so only a cut that may be the
best pays for logarithms.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.criteria.entropy_table import EntropyTable
from gainwood.engine.tolerances import CHORD_SAG
from gainwood.model.text.numbers import written_sum

if not cython.compiled:
    from math import log2

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.criteria._blocks import BlockCriterion
    from gainwood.engine.criteria._criterion import BinSums, Criterion
    from gainwood.engine.params import CLASS_MASK, ENTRY_BITS, ENTRY_MASK, RANK_SHIFT


BITS_A_NAT = 1.443  # rounded up, as a ceiling must be
NEAREST_START = 0.339  # of a chord's length: if it starts nearer to 0, MAX_SAG is the tighter bound
CACHED_TERMS = 16384.0  # with more, the table is slow to read


@cython.final
@cython.cclass
class Entropy(BlockCriterion):
    name = "entropy"
    title = "entropy"
    in_bits = True

    def __init__(self, n_classes: int, table: EntropyTable | None = None) -> None:
        super().__init__(n_classes, table)
        self.parts: Array = np.empty(n_classes)
        self.scale = self.unscale = 0.0  # until `prepare`, which only a source with rows calls

    @classmethod
    def formula(cls, shares: list[str], result: str) -> str:
        return f"entropy = -{written_sum([f'{share} log2{share}' for share in shares], '-')} = {result} bits"

    def class_impurity(self, growing: GrowingTree, node: int) -> float:
        weight = growing.nodes[node].weight
        impurity = 0.0
        for k in range(growing.width):
            part = growing.sums[node * growing.width + k]
            if 0 < part < weight:
                impurity += part * log2(weight / part)
        return impurity

    def settle_total(self) -> None:
        Criterion.settle_total(self)
        self.base = self.term(self.weight)
        for slot in range(self.n_present):
            self.base -= self.term(self.total[self.present[slot]])

    def gain(self) -> float:
        low = self.left_weight()
        high = self.weight - low
        if low <= 0 or high <= 0:
            return 0.0
        parts = 0.0
        for slot in range(self.n_present):
            k = self.present[slot]
            parts += self.term(self.left[k]) + self.term(self.total[k] - self.left[k])
        return self.base + parts - self.term(low) - self.term(high)

    def prepare(self, size: int) -> int:
        # Fractional weights are stretched over the table: far enough for tight ceilings, yet in cache.
        self.scale = 1.0 if self.whole else min(16 * size + 256, 4096, self.terms.shape[0] - 3) / self.weight
        self.unscale = 1.0 / self.scale
        return BlockCriterion.prepare(self, size)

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
        if not self.whole or self.weight > CACHED_TERMS:
            # In nats, the gain is at most the chi-squared statistic, which needs no table.
            all_one = self.total[self.present[0]]
            all_two = self.total[self.present[1]]
            excess = two * all_one - one * all_two
            spread = low * (self.weight - low)
            if BITS_A_NAT * excess * excess * self.weight < self.gain_to_beat * spread * all_one * all_two:
                return self.gain_to_beat
        parts = self._class_part(self.present[0], one) + self._class_part(self.present[1], two)
        return self.base + (parts - self._side_part(low)) * self.unscale

    def left_ceiling(self, low: float) -> float:
        if self.n_present == 2:
            return self._pair_ceiling(self.left[self.present[0]], self.left[self.present[1]])
        parts = 0.0
        for slot in range(self.n_present):
            parts += self._class_part(self.present[slot], self.left[self.present[slot]])
        return self.base + (parts - self._side_part(low)) * self.unscale

    def ceiling(self) -> float:
        return self.left_ceiling(self.left_weight()) if self.scale else self.gain()

    def block_ceiling(self, mark: int) -> float:
        if self.n_present == 2:
            at = 2 * mark
            one_corner = self._pair_ceiling(self.mark_sums[at], self.mark_sums[at + 3])
            other_corner = self._pair_ceiling(self.mark_sums[at + 2], self.mark_sums[at + 1])
            return max(self.ceilings[mark], self.ceilings[mark + 1], one_corner, other_corner)
        return self._many_ceiling(mark)

    def _many_ceiling(self, mark: int) -> float:
        """Gain is a convex part for each class, less a convex part for the sides' weights. Replace each by
        its chord, allow for how far the last can sag, and what is left is linear: take each class or not."""
        low = self.mark_weights[mark]
        end = self.mark_weights[mark + 1]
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

    def scan_rows(self, first: int, low: int, high: int) -> None:
        if self.n_present == 2 and self.unit and self.whole:
            self._scan_counted_pair(first, low, high)
        else:
            self._scan_weighted(first, low, high)

    def _scan_counted_pair(self, first: int, low: int, high: int) -> None:
        second = self.present[1]
        two = cython.cast(cython.Py_ssize_t, self.left[second])
        all_one = cython.cast(cython.Py_ssize_t, self.total[self.present[0]])
        all_two = cython.cast(cython.Py_ssize_t, self.total[second])
        needed = self.gain_to_beat - self.base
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
                    self.left[self.present[0]] = one
                    self.left[second] = two
                    self.offer_left(cut)
                else:
                    self.offer(cut, self.base + parts, cut)
                needed = self.gain_to_beat - self.base

    def _scan_weighted(self, first: int, low: int, high: int) -> None:
        parts = low_weight = 0.0
        for slot in range(self.n_present):
            k = self.present[slot]
            self.parts[k] = self._class_part(k, self.left[k])
            parts += self.parts[k]
            low_weight += self.left[k]
        needed = (self.gain_to_beat - self.base) * self.scale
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
                needed = (self.gain_to_beat - self.base) * self.scale

    def scan_bins(self, bins: BinSums, cut: int, end: int) -> None:
        if self.n_present == 2 and self.whole and not self.direction:
            self._scan_bins_of_pair(bins, cut, end)
        else:
            Criterion.scan_bins(self, bins, cut, end)

    def _scan_bins_of_pair(self, bins: BinSums, cut: int, end: int) -> None:
        width = bins.width
        first = self.present[0]
        second = self.present[1]
        one = cython.cast(cython.Py_ssize_t, self.left[first])
        two = cython.cast(cython.Py_ssize_t, self.left[second])
        all_one = cython.cast(cython.Py_ssize_t, self.total[first])
        all_two = cython.cast(cython.Py_ssize_t, self.total[second])
        for bin in range(end):
            cut += bins.rows[bin]
            one += cython.cast(cython.Py_ssize_t, bins.sums[bin * width + first])
            two += cython.cast(cython.Py_ssize_t, bins.sums[bin * width + second])
            parts = self.terms[one] + self.terms[all_one - one]
            parts += self.terms[two] + self.terms[all_two - two]
            parts -= self.terms[one + two] + self.terms[all_one + all_two - one - two]
            if self.base + parts > self.gain_to_beat:
                self.offer(cut, self.base + parts, one + two)
