"""The best two-way test at a node of a few rows, by squared error.

Most nodes of a full tree are that small, and there the splitter's calls cost more than the search. This finds
the very test that the splitter would, ties included, with no call for a column.

Terms
    twig     a subtree whose root has at most 64 rows. Each has an *id* there, so a set of them is one word.
    cell     a row's rank in a column, above its id.
    place    a cell's position, once the column's cells are sorted.
    part     a row's moment.

Steps for one column
    1. Sort its cells, unless it has been sorted for some set of rows that holds this node's.
    2. Set a bit for the place of each of the node's rows. Walking those bits gives the rows in order.
    3. Try each cut on the way or, for levels, fill the bins and have them grouped.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.params import GrowthParams
from gainwood.engine.split._levels import as_struct

if not cython.compiled:
    from math import nan as NAN

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import Partitioner, RowStore
    from gainwood.engine.columns._ranked import Bits, RankedColumns, lowest_bit
    from gainwood.engine.criteria._criterion import squares_gain
    from gainwood.engine.params import ENTRY_MASK, GROUPED, MISSING_RANK, OUTSCORED, RANK_SHIFT, TWIG_ROWS
    from gainwood.engine.split._candidates import SplitCandidates
    from gainwood.engine.split._levels import Bins
    from gainwood.model.tree import AS_MISSING


class TwigSplitter:
    """Nodes must come depth first. Sorted columns are read at a twig's root, and not moved below it."""

    def __init__(
        self, params: GrowthParams, candidates: SplitCandidates, ranked: RankedColumns, values: Array
    ) -> None:
        self.params: GrowthParams = as_struct(params)
        self.candidates = candidates
        self.ranked = ranked
        self.values = values
        self.store: RowStore = self.ranked.store
        self.bins: Bins = self.ranked.bins
        n_features = self.candidates.features.shape[0]
        self.ids: Array = np.empty(self.ranked.n_rows, np.uint8)  # by row
        self.covered: Array = np.empty(n_features, np.uint64)  # the rows that each column is sorted for
        self.cells: Array = np.empty(n_features * TWIG_ROWS, np.int64)  # by column and place
        self.places: Array = np.empty(n_features * TWIG_ROWS, np.intc)  # by column and id
        if not cython.compiled:
            self.rows, self.members, self.keys, self.tallies = np.zeros((4, TWIG_ROWS), np.intp)
            self.weights, self.parts = np.empty((2, TWIG_ROWS))
        self.first = self.end = 0

    def settle(self, growing: GrowingTree, node: int) -> bool:
        """Give a node whose candidates are open its best test, and say if there is one."""
        rows = self._open(growing, node)
        impurity = growing.nodes[node].impurity
        self.chosen = -1
        self.gain_to_beat = -impurity - 3 * self.tolerance
        while True:
            for k in range(self.candidates.n_entered):
                if self.gain_to_beat >= impurity:
                    break  # nothing beats a perfect test
                self._search(self.candidates.entered[k], rows)
            if not self.candidates.draw_another():
                break
        if self.chosen < 0 or self.candidates.best[self.chosen].gain < self.candidates.least_gain(
            self.tolerance
        ):
            return False
        if self.candidates.best[self.chosen].n_levels == 0:
            self.candidates.best[self.chosen].cut = self.last_low >> 6
            self.candidates.best[self.chosen].below = self._value(self.last_low)
            self.candidates.best[self.chosen].above = self._value(self.first_high)
        self.candidates.write_test(growing, node, self.chosen)
        return True

    def route(self, growing: GrowingTree, test: int, partitioner: Partitioner) -> int:
        """Give each entry of the node just settled its branch, or AS_MISSING. Count those with a value."""
        if self.candidates.best[self.chosen].n_levels == 0:
            for entry in range(self.size):
                partitioner.branches[entry] = self._chosen_rank(entry) > self.last_low >> 6
        else:
            for entry in range(self.size):
                partitioner.branches[entry] = growing.test_branch(test, self._chosen_rank(entry))
        n_known = self.size
        if self.candidates.features[self.chosen].has_missing:
            for entry in range(self.size):
                if self._chosen_rank(entry) == MISSING_RANK:
                    partitioner.branches[entry] = AS_MISSING
                    n_known -= 1
        return n_known

    def _chosen_rank(self, entry: int) -> int:
        base = self.chosen * TWIG_ROWS
        return self.cells[base + self.places[base + self.members[entry]]] >> 6

    def _open(self, growing: GrowingTree, node: int) -> int:
        """Note the node's sums and each of its rows', and return the set of those."""
        start = growing.states[node].start
        size = growing.states[node].length
        if not self.first <= start < self.end:
            self.first = start
            self.end = start + size
            for k in range(size):
                self.rows[k] = self.store.rows[start + k]
                self.ids[self.store.rows[start + k]] = k
            for feature in range(self.covered.shape[0]):
                self.covered[feature] = 0
        rows = 0
        one = 1
        for k in range(size):
            own = cython.cast(cython.int, self.ids[self.store.rows[start + k]])
            weight = self.store.weights[start + k]
            self.members[k] = own
            self.weights[own] = weight
            self.parts[own] = self.store.moments[start + k]
            rows |= one << own
        self.size = size
        self.total = growing.nodes[node].weight
        self.part = growing.states[node].residue
        self.rate = self.part / self.total
        self.impurity = growing.nodes[node].impurity
        self.tolerance = self.params.policies.tie * self.impurity
        return rows

    def _search(self, feature: int, rows: int) -> None:
        base = feature * TWIG_ROWS
        places = 0
        one = 1
        if rows & ~cython.cast(Bits, self.covered[feature]):
            self._sort(feature, rows)
        for k in range(self.size):
            places |= one << cython.cast(cython.int, self.places[base + self.members[k]])
        first = self.cells[base + lowest_bit(places)] >> 6
        if self.candidates.features[feature].role == GROUPED:
            last = self._group(feature, places)
        else:
            last = self._scan(feature, places, 0.0, 0.0, 0)
            if last == MISSING_RANK != first:
                self._scan_missing_low(feature, places)
        if first == last:
            self.candidates.constant_from[feature] = self.candidates.next_node
        else:
            self.candidates.any_varies = True

    def _sort(self, feature: int, rows: int) -> None:
        base = feature * TWIG_ROWS
        slot = self.candidates.features[feature].slot
        if slot >= 0:
            self.covered[feature] = ~cython.cast(Bits, 0) if cython.compiled else (1 << TWIG_ROWS) - 1
            for place in range(self.end - self.first):
                word = self.store.words[slot * self.store.capacity + self.first + place]
                self.cells[base + place] = word >> RANK_SHIFT << 6 | (word & ENTRY_MASK)
                self.places[base + (word & ENTRY_MASK)] = place
            return
        self.covered[feature] = rows
        size = self.size
        missing_rank = self.ranked.offsets[feature + 1] - self.ranked.offsets[feature] - 1
        for k in range(size):
            rank = self.ranked.ranks[feature * self.ranked.n_rows + self.rows[self.members[k]]]
            self.keys[k] = cython.cast(cython.int, rank) << 6 | self.members[k]
        if missing_rank < min(size, TWIG_ROWS - 1):
            self._place_by_counting(base, missing_rank)
        else:
            self._place_by_comparing(base)
        if self.candidates.features[feature].has_missing:
            for place in range(size):
                if self.cells[base + place] >> 6 == missing_rank:
                    self.cells[base + place] |= cython.cast(cython.longlong, MISSING_RANK) << 6

    def _place_by_counting(self, base: int, last_rank: int) -> None:
        size = self.size
        total = 0
        for rank in range(last_rank + 1):
            self.tallies[rank] = 0
        for k in range(size):
            self.tallies[self.keys[k] >> 6] += 1
        for rank in range(last_rank + 1):
            self.tallies[rank], total = total, total + self.tallies[rank]
        for k in range(size):
            key = self.keys[k]
            place = self.tallies[key >> 6]
            self.tallies[key >> 6] = place + 1
            self.cells[base + place] = key
            self.places[base + (key & 63)] = place

    def _place_by_comparing(self, base: int) -> None:
        """Count the lesser keys, for eight keys at once. That takes no jump that depends on them."""
        size = self.size
        first = 0
        while first < size:
            for lane in range(8):
                self.tallies[first + lane] = 0
            for k in range(size):
                key = self.keys[k]
                for lane in range(8):
                    self.tallies[first + lane] += key < self.keys[first + lane]
            first += 8
        for k in range(size):
            key = self.keys[k]
            place = self.tallies[k]
            self.cells[base + place] = key
            self.places[base + (key & 63)] = place

    def _scan(self, feature: int, places: int, low: float, part: float, n_before: int) -> int:
        """Try the cuts among these places, with some missing values before them. Return the last rank."""
        base = feature * TWIG_ROWS
        total = self.total
        rate = self.rate
        needed = self.gain_to_beat / self.total
        cut = n_before
        last = self.cells[base + lowest_bit(places)]
        while places:
            cell = self.cells[base + lowest_bit(places)]
            places &= places - 1
            excess = part - low * rate
            spread = low * (total - low)
            if (excess * excess > needed * spread) & (cell ^ last > 63):
                if self._is_allowed(cut, low):
                    self._note_best(feature, squares_gain(excess * excess, total, spread))
                    self.candidates.best[feature].n_levels = 0
                    self.candidates.best[feature].missing = 0 if n_before else AS_MISSING
                    self.last_low = last
                    self.first_high = cell
                    needed = self.gain_to_beat / self.total
            low = low + self.weights[cell & 63]
            part = part + self.parts[cell & 63]
            cut = cut + 1
            last = cell
        return last >> 6

    def _scan_missing_low(self, feature: int, places: int) -> None:
        """The scan before had them high, which wins a tie."""
        if self.chosen == feature:
            self.candidates.best[feature].missing = 1
        base = feature * TWIG_ROWS
        left = places
        n_missing = 0
        low = part = 0.0
        while left:
            cell = self.cells[base + lowest_bit(left)]
            if cell >> 6 == MISSING_RANK:
                low = low + self.weights[cell & 63]
                part = part + self.parts[cell & 63]
                n_missing = n_missing + 1
                places &= ~left
            left &= left - 1
        self._scan(feature, places, low, part, n_missing)

    def _is_allowed(self, n_low: int, low: float) -> bool:
        return min(n_low, self.size - n_low) >= self.params.min_leaf_rows and (
            self.params.least_branch <= 0 or min(low, self.total - low) >= self.params.least_branch
        )

    def _note_best(self, feature: int, gain: float) -> None:
        self.chosen = feature
        self.gain_to_beat = gain + self.tolerance
        self.candidates.best[feature].gain = gain

    def _group(self, feature: int, places: int) -> int:
        """Try two subsets of the levels, if a branch for each would gain enough. Return the last rank."""
        base = feature * TWIG_ROWS
        bin = -1
        last = -1
        n_rows = 0
        weight = part = 0.0
        while places:
            cell = self.cells[base + lowest_bit(places)]
            places &= places - 1
            goes_on = 1 * (cell >> 6 == last)
            bin = bin + 1 - goes_on
            last = cell >> 6
            n_rows = n_rows * goes_on + 1
            weight = weight * goes_on + self.weights[cell & 63]
            part = part * goes_on + self.parts[cell & 63]
            self.bins.levels[bin] = last
            self.bins.rows[bin] = n_rows
            self.bins.weights[bin] = weight
            self.bins.sums[2 * bin + 1] = part
        most = 0.0
        if bin:
            for each in range(bin + 1):
                weight = self.bins.weights[each]
                part = self.bins.sums[2 * each + 1]
                self.bins.sums[2 * each] = weight
                most += (part - weight * self.rate) * (part - weight * self.rate) / weight
        if bin and most > self.gain_to_beat - 0.5 * self.tolerance:
            self.bins.count = bin + 1
            if self.bins.group_pair(self.total, self.part, self.impurity, self.tolerance) == OUTSCORED:
                if self.bins.gain > self.gain_to_beat:
                    self._note_best(feature, self.bins.gain)
                    self.candidates.list_levels(feature, self.bins)
        return last

    def _value(self, cell: int) -> float:
        if cell >> 6 == MISSING_RANK:
            return NAN
        if self.candidates.features[self.chosen].slot >= 0:
            return self.values[self.rows[cell & 63], self.chosen]
        return self.ranked.highs[self.ranked.offsets[self.chosen] + (cell >> 6)]
