"""Branch and bound for the tree of fewest errors, after ConTree (Briţa, van der Linden and Demirović, 2025).

Terms
    view       an order of the rows. A test cuts a view between two ranks.
    stake      the most that a row can add to the errors.
    budget     a search returns the fewest errors if they are under it, and otherwise a lower bound that is
               at least the budget.
    level      a distance from the root of the search.

Adding a row raises a set's fewest errors by at most its stake and never lowers them. So the cuts that have
been tried bound all those between them.

Steps for a set of rows and a depth
    1. Solve it for one less depth. That is the tree to beat, and it wins a tie.
    2. Take each view in turn, that of the best stump first, and queue the range of all its cuts.
    3. Drop a range if the low side of its first cut and the high side of its last already make too many
       errors. Else trim the cuts that are too near an end to make up what that end lost.
    4. Solve both sides of the middle cut: by stumps at depth 2, and else by these steps, a level down.
    5. Keep the cut if it is the best so far, and queue the two halves of the range.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from gainwood.learners.optimal._stumps import ROW_MASK, Stumps
    from gainwood.learners.optimal.plans import LEAF, SOME_STUMP


class Search:
    """Each level of the tree has its own buffers, for the node being searched there.

    A *plan* lists a tree's nodes in preorder as (view, highest low rank, places that the low subtree
    takes). `plans[2 * level]` is the level's best, and the next is the one being put together.
    """

    def __init__(
        self, ranks: Array, weights: Array, classes: Array, rewards: Array, depth: int, stop: Array
    ) -> None:
        self.ranks = ranks
        self.stop = stop
        self.n_views, self.n_rows = ranks.shape
        n_levels = max(depth - 1, 1)
        self.words: Array = np.empty(n_levels * self.n_views * self.n_rows + 1, np.int64)
        self.stumps = Stumps(self.words, weights, classes, rewards)
        self.positions, self.stakes, self.lows, self.highs = np.empty(
            (4, n_levels, self.n_rows + 1), np.int64
        )
        self.queue: Array = np.empty((n_levels, 4 * self.n_rows + 4), np.int64)
        self.singles: Array = np.empty((n_levels, self.n_views), np.int64)  # each view's errors as a stump
        self.view_errors: Array = np.empty((self.n_rows + 1, self.n_views, 2), np.int64)  # by cut and side
        self.plans: Array = np.zeros((2 * n_levels + 2, 2 << depth, 3), np.int64)
        self.enough: Array = np.zeros(n_levels, np.int64)  # a level's search ends once it has so few errors

    def load(self, words: Array) -> None:
        """Start on a set of rows, given as each view's sorted words."""
        self.count = words.shape[1]
        np.asarray(self.words)[: self.n_views * self.n_rows].reshape(self.n_views, -1)[:, : self.count] = (
            words
        )

    def plan(self) -> Array:
        return np.array(self.plans[0])

    def stump_errors(self) -> Array:
        return np.array(self.singles[0])

    def solve(self, depth: int, budget: int) -> int:
        self.enough[0] = 0
        with cython.nogil:
            errors = (
                self._solve_one(0, self.count, True)
                if depth == 1
                else self._solve(0, self.count, depth, budget)
            )
        return errors

    def search_view(self, view: int, depth: int, shallower: int, budget: int, enough: int) -> int:
        """Search one view at the root. `shallower` is at most the errors of the best tree of less depth."""
        self.enough[0] = enough
        with cython.nogil:
            self._solve_one(0, self.count, False)
            errors = self._search(0, self.count, view, depth, shallower, budget)
        return errors

    def _first(self, level: int, view: int) -> int:
        return (level * self.n_views + view) * self.n_rows

    def _solve_one(self, level: int, count: int, placing: bool) -> int:
        """Return the errors of the best stump. Only with `placing` does the plan say where it cuts."""
        self.stumps.part(self._first(level, 0), count, count)
        self.stumps.leaves()
        best = self.stumps.low_errors
        view = -1
        for other in range(self.n_views):
            self.stumps.scan(self._first(level, other), count)
            self.singles[level, other] = self.stumps.low_errors
            if self.stumps.low_errors < best:
                best = self.stumps.low_errors
                view = other
        self.plans[2 * level, 0, 0] = LEAF if view < 0 else SOME_STUMP
        if placing and view >= 0:
            rank = self.stumps.scan_side(self._first(level, view), count, 0, self.stumps.low_stake - best)
            self.plans[2 * level, 0, 0] = view
            self.plans[2 * level, 0, 1] = rank
            self.plans[2 * level, 0, 2] = 1
            self.plans[2 * level, 1, 0] = self.plans[2 * level, 2, 0] = LEAF
        return best

    def _solve(self, level: int, count: int, depth: int, budget: int) -> int:
        """A shallower tree is found first, and wins a tie."""
        if depth <= 1:
            return self._solve_one(level, count, False)
        shallower = self._solve(level, count, depth - 1, budget)
        best = min(shallower, budget)
        best_view = 0
        for view in range(self.n_views):
            if self.singles[level, view] < self.singles[level, best_view]:
                best_view = view
        for turn in range(self.n_views):
            view = best_view if turn == 0 else turn - (turn <= best_view)
            best = self._search(level, count, view, depth, shallower, best)
        return best

    def _list_cuts(self, level: int, count: int, view: int) -> int:
        """List the view's cuts, with its two ends, and the stake below each. Return the last."""
        first = self._first(level, view)
        n_cuts = stake = 0
        for position in range(count + 1):
            if (
                position in (0, count)
                or (self.words[first + position] ^ self.words[first + position - 1]) >> 32
            ):
                self.positions[level, n_cuts] = position
                self.stakes[level, n_cuts] = stake
                n_cuts += 1
            if position < count:
                stake += self.stumps.stake(self.words[first + position] & ROW_MASK)
        return n_cuts - 1

    def _search(self, level: int, count: int, view: int, depth: int, shallower: int, best: int) -> int:
        """Return the errors of the view's best tree if they are under `best`, and else `best`."""
        if best <= self.enough[level] or self.stop[0]:
            return best
        b = self._list_cuts(level, count, view)
        self.lows[level, 0] = self.highs[level, b] = 0
        self.highs[level, 0] = self.lows[level, b] = shallower
        for other in range(self.n_views if depth == 2 else 0):
            self.view_errors[0, other, 0] = self.view_errors[b, other, 1] = 0
            self.view_errors[0, other, 1] = self.view_errors[b, other, 0] = self.singles[level, other]
        self.queue[level, 0] = 0
        self.queue[level, 1] = b
        head = 0
        tail = 2
        while head < tail and best > self.enough[level] and not self.stop[0]:
            a = self.queue[level, head]
            b = self.queue[level, head + 1]
            head += 2
            if self.lows[level, a] + self.highs[level, b] >= best:
                continue
            # A cut must be far enough from each end to make up what that end lost.
            first = a + 1
            last = b - 1
            total = self.stakes[level, a] + self.lows[level, a] + self.highs[level, a] - best
            while first <= last and self.stakes[level, first] <= total:
                first += 1
            total = self.stakes[level, b] - self.lows[level, b] - self.highs[level, b] + best
            while first <= last and self.stakes[level, last] >= total:
                last -= 1
            if first > last:
                continue
            cut = (first + last) >> 1
            if depth == 2:
                total = self._try_stumps(level, count, view, a, cut, b)
            else:
                total = self._try_subtrees(level, count, view, depth, a, cut, b, best)
            if total < best and not self.stop[0]:
                best = total
                self.plans[2 * level + 1, 0, 0] = view
                self.plans[2 * level + 1, 0, 1] = (
                    self.words[self._first(level, view) + self.positions[level, cut] - 1] >> 32
                )
                self.plans[2 * level + 1, 0, 2] = (1 << depth) - 1
                self._copy_plan(2 * level + 1, 2 * level, 0, (2 << depth) - 1)
            self.queue[level, tail] = a
            self.queue[level, tail + 1] = cut
            self.queue[level, tail + 2] = cut
            self.queue[level, tail + 3] = b
            tail += 4
        return best

    def _try_stumps(self, level: int, count: int, view: int, a: int, cut: int, b: int) -> int:
        """Return the errors of a cut with a stump on each side.

        The bounds hold for each view on its own too, so only the views that may win a side are scanned.
        """
        below = self.stakes[level, cut] - self.stakes[level, a]
        above = self.stakes[level, b] - self.stakes[level, cut]
        low_view = high_view = 0
        for other in range(self.n_views):
            self.view_errors[cut, other, 0] = max(
                self.view_errors[a, other, 0], self.view_errors[b, other, 0] - above
            )
            self.view_errors[cut, other, 1] = max(
                self.view_errors[b, other, 1], self.view_errors[a, other, 1] - below
            )
            if self.view_errors[cut, other, 0] < self.view_errors[cut, low_view, 0]:
                low_view = other
            if self.view_errors[cut, other, 1] < self.view_errors[cut, high_view, 1]:
                high_view = other
        self.stumps.part(self._first(level, view), count, self.positions[level, cut])
        self.stumps.leaves()
        low = self.stumps.low_errors
        high = self.stumps.high_errors
        for turn in range(-2, self.n_views):
            other = turn if turn >= 0 else low_view if turn == -2 else high_view
            if self.view_errors[cut, other, 0] < low or self.view_errors[cut, other, 1] < high:
                self.stumps.scan(self._first(level, other), count)
                self.view_errors[cut, other, 0] = self.stumps.low_errors
                self.view_errors[cut, other, 1] = self.stumps.high_errors
                low = min(low, self.stumps.low_errors)
                high = min(high, self.stumps.high_errors)
        self.lows[level, cut] = low
        self.highs[level, cut] = high
        self.plans[2 * level + 1, 1, 0] = self.plans[2 * level + 1, 4, 0] = SOME_STUMP
        return low + high

    def _try_subtrees(
        self, level: int, count: int, view: int, depth: int, a: int, cut: int, b: int, best: int
    ) -> int:
        """Return the errors of a cut with the best subtrees, or at least `best`.

        The budget has slack, because a total that is known to be far over `best` rules out many neighbours.
        """
        below = self.stakes[level, cut] - self.stakes[level, a]
        above = self.stakes[level, b] - self.stakes[level, cut]
        self.lows[level, cut] = max(self.lows[level, a], self.lows[level, b] - above)
        self.highs[level, cut] = max(self.highs[level, b], self.highs[level, a] - below)
        rank = self.words[self._first(level, view) + self.positions[level, cut] - 1] >> 32
        side = 0 if 2 * self.positions[level, cut] >= count else 1
        exact = True
        for _ in range(2):
            known = self.highs[level, cut] if side == 0 else self.lows[level, cut]
            budget = best + max(below, above) - known
            errors = self.lows[level, cut] if side == 0 else self.highs[level, cut]
            if errors < budget:
                errors = self._solve(
                    level + 1, self._descend(level, count, view, rank, side), depth - 1, budget
                )
                self._copy_plan(2 * level + 2, 2 * level + 1, 1 + side * ((1 << depth) - 1), (1 << depth) - 1)
            exact = exact and errors < budget
            if side == 0:
                self.lows[level, cut] = errors
            else:
                self.highs[level, cut] = errors
            side = 1 - side
        return self.lows[level, cut] + self.highs[level, cut] if exact else best

    def _descend(self, level: int, count: int, view: int, rank: int, side: int) -> int:
        """Give the next level the rows on one side of a test, and return how many they are."""
        target = 0
        for other in range(self.n_views):
            source = self._first(level, other)
            target = self._first(level + 1, other)
            for position in range(source, source + count):
                word = self.words[position]
                self.words[target] = word
                target += (1 if self.ranks[view, word & ROW_MASK] > rank else 0) ^ side ^ 1
        return target - self._first(level + 1, self.n_views - 1)

    def _copy_plan(self, source: int, target: int, at: int, length: int) -> None:
        for place in range(length):
            for field in range(3):
                self.plans[target, at + place, field] = self.plans[source, place, field]
