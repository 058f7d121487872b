"""Turns the conditions on a path into a rule, by dropping those that do too little for its accuracy.

Terms
    cover   the weight of the rows that meet all the kept conditions.
    rate    a rule's smoothed error rate: (errors + 1) / (cover + 2).
    freed   of the rows that fail just one condition, and so would be covered without it.
    pays    of a rule whose information outweighs the cost of its conditions.
    plane   one binary digit of how many kept conditions each row fails, as a set of rows.

Steps for one rule
    1. Add up the rows that fail at most one condition, and have not been added up yet.
    2. Find the condition without which the rate is lowest. A tie goes to the last.
    3. Drop it and start again, unless it is the only one, or the rule pays and would be worse without it.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from math import inf as INFINITY
    from math import log2

    from gainwood.learners.c50._row_sets import FULL, ROWS_A_WORD, RowSets, count_bits, lowest_bit

THEORY_SHARE = 0.23  # of the bits that describe a rule, what is charged: most could be said in other ways
RATE_TIE = 1e-7  # error rates within this share of each other differ only by rounding


def _entropy(one: float, other: float) -> float:
    if one <= 0 or other <= 0:
        return 0.0
    return one * log2(1 + other / one) + other * log2(1 + one / other)


def _carry_through(planes: Array, plane: int, carry: Array, inverse: int) -> None:
    """Add `carry` to a plane, or subtract it if `inverse` is FULL, and leave in it what the next plane gets.

    A function of its own, so that the compiler can see that it vectorises.
    """
    for word in range(carry.shape[0]):
        digits = planes[plane, word]
        change = carry[word]
        planes[plane, word] = digits ^ change
        carry[word] = change & (digits ^ inverse)


def _unite(sets: Array, first: int, end: int, base: Array, union: Array) -> None:
    for word in range(union.shape[0]):
        union[word] = base[word]
    for k in range(first, end):
        for word in range(union.shape[0]):
            union[word] |= sets[k, word]


def _planes_for(count: int) -> int:
    n_planes = 1
    while count >> n_planes:
        n_planes += 1
    return n_planes


class PathRows:
    """For each depth of the current path, the rows that fail its condition, and the planes up to there.

    `weights` and `classes` are by place in `row_sets`. Rows are added up fastest where a whole word of them
    is alike in both. `losses[k, m]` is the error of calling a unit of class k an m.
    """

    def __init__(
        self, row_sets: RowSets, weights: Array, total: float, classes: Array, losses: Array, max_depth: int
    ) -> None:
        self.row_sets = row_sets
        self.weights = weights
        self.classes = classes
        self.losses = losses
        self.total = total
        n_words = row_sets.n_words
        by_word = np.zeros((2, n_words * ROWS_A_WORD))
        by_word[:, : len(weights)] = weights, classes
        cells = by_word.reshape(2, n_words, ROWS_A_WORD)
        self.alike: Array = (cells == cells[:, :, :1]).all(axis=(0, 2)).view(np.uint8)
        self.absent: Array = (cells[0] == 0) @ (1 << np.arange(ROWS_A_WORD, dtype=np.int64))
        self.failing: Array = np.empty((max_depth, n_words), np.int64)
        self.planes: Array = np.zeros((max_depth + 1, _planes_for(max_depth), n_words), np.int64)
        self.added: Array = np.empty(n_words, np.int64)
        self.spare: Array = np.empty(n_words, np.int64)
        self.freed: Array = np.empty((max_depth + 1, 2))
        self.kept_depths: Array = np.empty(max_depth, np.intc)

    def set_condition(self, depth: int, feature: int, threshold: float, high: bool, levels: Array) -> None:
        """The condition is a side of the threshold or, if there are any, a mask of levels."""
        self.row_sets.find_failing(feature, threshold, high, levels, self.failing[depth])
        self.planes[depth + 1, :, :] = self.planes[depth, :, :]
        self._recount(self.planes[depth + 1], _planes_for(depth + 1), depth, 0)

    def _recount(self, planes: Array, n_planes: int, depth: int, inverse: int) -> None:
        for word in range(self.spare.shape[0]):
            self.spare[word] = self.failing[depth, word]
        for plane in range(n_planes):
            _carry_through(planes, plane, self.spare, inverse)

    def _add_up(self, word: int, bits: int, label: int, slot: int) -> None:
        while bits:
            place = word * ROWS_A_WORD
            if self.alike[word]:
                weight = self.weights[place] * count_bits(bits)
                bits = 0
            else:
                place += lowest_bit(bits)
                weight = self.weights[place]
                bits = bits & (bits - 1)
            self.freed[slot, 0] += weight
            self.freed[slot, 1] += weight * self.losses[self.classes[place], label]

    def _add_near_rows(self, planes: Array, n_kept: int, label: int, whole: int) -> None:
        """Add each new row that fails one condition to that one's slot, or to `whole` if it fails none."""
        _unite(planes, 1, _planes_for(n_kept), self.added, self.spare)
        for word in range(self.spare.shape[0]):
            bits = self.spare[word] ^ FULL
            if not bits:
                continue
            self.added[word] |= bits
            self._add_up(word, bits & ~planes[0, word], label, whole)
            bits &= planes[0, word]
            k = n_kept
            while bits:
                k -= 1
                own = bits & self.failing[self.kept_depths[k], word]
                if own:
                    self._add_up(word, own, label, self.kept_depths[k])
                    bits ^= own

    def simplify(self, kept: Array, costs: Array, label: int, label_weight: float) -> bool:
        """Drop conditions from `kept`, which starts whole, while that does no harm, or the rule does not pay
        for their `costs` in bits. Say whether what is left pays.

        This uses up the planes of the path's last node, so its children must come first.
        """
        others = self.total - label_weight
        whole = kept.shape[0]
        planes = self.planes[whole]
        n_kept = whole
        self.added[:] = self.absent
        with cython.nogil:
            for depth in range(whole + 1):
                self.freed[depth, 0] = self.freed[depth, 1] = 0.0
            for depth in range(whole):
                self.kept_depths[depth] = depth
            while True:
                self._add_near_rows(planes, n_kept, label, whole)
                cover = self.freed[whole, 0]
                errors = self.freed[whole, 1]
                weakest = -1
                lowest = INFINITY
                cost = 0.0
                for k in range(n_kept):
                    depth = self.kept_depths[k]
                    cost += costs[depth] - log2(k + 1)
                    rate = (errors + self.freed[depth, 1] + 1) / (cover + self.freed[depth, 0] + 2)
                    if rate <= lowest * (1 + RATE_TIE):
                        weakest = k
                        lowest = rate
                right = cover - errors
                information = _entropy(label_weight, others) - _entropy(right, errors)
                pays = THEORY_SHARE * cost <= information - _entropy(label_weight - right, others - errors)
                if n_kept == 1 or (pays and lowest > (errors + 1) / (cover + 2) * (1 + RATE_TIE)):
                    break
                depth = self.kept_depths[weakest]
                kept[depth] = False
                self.freed[whole, 0] += self.freed[depth, 0]
                self.freed[whole, 1] += self.freed[depth, 1]
                self._recount(planes, _planes_for(n_kept), depth, FULL)
                n_kept -= 1
                for k in range(weakest, n_kept):
                    self.kept_depths[k] = self.kept_depths[k + 1]
            _unite(planes, 0, _planes_for(n_kept), self.absent, self.spare)
        return pays

    def covered(self) -> Array:
        """Return the rows that the rule just simplified covers, ascending."""
        return np.sort(self.row_sets.rows_outside(self.spare))
