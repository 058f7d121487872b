"""Gini impurity: the chance that two rows drawn from a node are of different classes."""

from __future__ import annotations

import cython

from gainwood.model.text.numbers import written_sum

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.criteria._blocks import BlockCriterion
    from gainwood.engine.criteria._criterion import BinSums, Criterion, squares_gain
    from gainwood.engine.criteria._squared_error import scan_bins_by_squares
    from gainwood.engine.params import CLASS_MASK, ENTRY_BITS, ENTRY_MASK, RANK_SHIFT


def gini_impurity(growing: GrowingTree, node: int) -> float:
    """Return a node's impurity times its weight."""
    weight = growing.nodes[node].weight
    impurity = 0.0
    for k in range(growing.width):
        part = growing.sums[node * growing.width + k]
        if 0 < part < weight:
            impurity += part * (1 - part / weight)
    return impurity


@cython.final
@cython.cclass
class Gini(BlockCriterion):
    name = "gini"
    title = "Gini impurity"
    is_quadratic = True

    @classmethod
    def formula(cls, shares: list[str], result: str) -> str:
        return f"Gini impurity = 1 - {written_sum([f'{share}^2' for share in shares], '-')} = {result}"

    def class_impurity(self, growing: GrowingTree, node: int) -> float:
        return gini_impurity(growing, node)

    def gain(self) -> float:
        low = self.left_weight()
        share = low / self.weight
        squares = 0.0
        for slot in range(self.n_present):
            k = self.present[slot]
            excess = self.left[k] - share * self.total[k]
            squares += excess * excess
        return squares_gain(squares, self.weight, low * (self.weight - low))

    def _pair_ceiling(self, one: float, two: float) -> float:
        """Return the gain, but for rounding, of a left side with these weights of the only two classes."""
        excess = two * self.total[self.present[0]] - one * self.total[self.present[1]]
        spread = (one + two) * (self.weight - (one + two))
        return 2 * excess * excess / (spread * self.weight) if spread > 0 else 0.0

    def left_ceiling(self, low: float) -> float:
        if self.n_present == 2:
            return self._pair_ceiling(self.left[self.present[0]], self.left[self.present[1]])
        return self.gain()

    def block_ceiling(self, mark: int) -> float:
        if self.n_present == 2:
            at = 2 * mark
            one_corner = self._pair_ceiling(self.mark_sums[at], self.mark_sums[at + 3])
            other_corner = self._pair_ceiling(self.mark_sums[at + 2], self.mark_sums[at + 1])
            return max(self.ceilings[mark], self.ceilings[mark + 1], one_corner, other_corner)
        low = self.mark_weights[mark]
        end = self.mark_weights[mark + 1]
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

    def scan_rows(self, first: int, low: int, high: int) -> None:
        if self.n_present == 2:
            self._scan_pair(first, low, high)
        else:
            self._scan_many(first, low, high)

    def _scan_pair(self, first: int, low: int, high: int) -> None:
        second = self.present[1]
        one = self.left[self.present[0]]
        two = self.left[second]
        all_one = self.total[self.present[0]]
        all_two = self.total[second]
        needed = 0.5 * self.gain_to_beat * self.weight
        for cut in range(low + 1, high + 1):
            word = self.words[first + cut - 1]
            weight = self.store.weights[self.start + (word & ENTRY_MASK)]
            part = weight * ((word >> ENTRY_BITS & CLASS_MASK) == second)
            one += weight - part
            two += part
            excess = two * all_one - one * all_two
            promising = excess * excess >= needed * (one + two) * (self.weight - (one + two))
            if promising and word >> RANK_SHIFT != self.words[first + cut] >> RANK_SHIFT:
                self.left[self.present[0]] = one
                self.left[second] = two
                self.offer_left(cut)
                needed = 0.5 * self.gain_to_beat * self.weight

    def _scan_many(self, first: int, low: int, high: int) -> None:
        low_squares = high_squares = all_squares = low_weight = 0.0
        for slot in range(self.n_present):
            left = self.left[self.present[slot]]
            total = self.total[self.present[slot]]
            low_weight += left
            low_squares += left * left
            high_squares += (total - left) * (total - left)
            all_squares += total * total
        needed = self.gain_to_beat + all_squares / self.weight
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
                needed = self.gain_to_beat + all_squares / self.weight

    def scan_bins(self, bins: BinSums, cut: int, end: int) -> None:
        if self.direction:
            Criterion.scan_bins(self, bins, cut, end)
        elif self.n_present == 2:
            # The gain of two classes is twice that of squared error, with the second class as 1.
            scan_bins_by_squares(self, bins, cut, end, 2 * self.weight)
        else:
            self._scan_bins_of_many(bins, cut, end)

    def _scan_bins_of_many(self, bins: BinSums, cut: int, end: int) -> None:
        width = bins.width
        total = self.weight
        low = self.left_weight()
        for bin in range(end):
            cut += bins.rows[bin]
            low += bins.weights[bin]
            squares = 0.0
            share = low / total
            for slot in range(self.n_present):
                k = self.present[slot]
                left = self.left[k] + bins.sums[bin * width + k]
                self.left[k] = left
                excess = left - share * self.total[k]
                squares += excess * excess
            spread = low * (total - low)
            if squares * total > self.gain_to_beat * spread:
                self.offer(cut, squares_gain(squares, total, spread), low)
