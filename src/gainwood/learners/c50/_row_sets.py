"""Finds the training rows that fail a condition, as a set with a bit a row, without reading every row.

Terms
    place    the number of a row's bit. The caller chooses the order.
    prefix   the set of the rows with the lowest values of a column. One is kept at every `stride` rows.

Steps for one condition
    1. The rows that meet it are one stretch of the sorted column, or one for each run of levels.
    2. A stretch is nearly the difference of the two prefixes closest to its ends.
    3. The few rows by which it differs are flipped one by one.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.learners.c50.sorted_rows import SortedRows

if not cython.compiled:
    from math import inf as INFINITY

    ROWS_A_WORD = 62  # so that no word is negative
    N_PREFIXES = 64  # then those of a column take as much room as its values

FULL = 4_611_686_018_427_387_903  # all 62 bits
ODD_BITS = 0x1555_5555_5555_5555
ODD_PAIRS = 0x3333_3333_3333_3333
ODD_NIBBLES = 0x0F0F_0F0F_0F0F_0F0F


def count_bits(bits: int) -> int:
    bits -= (bits >> 1) & ODD_BITS
    bits = (bits & ODD_PAIRS) + ((bits >> 2) & ODD_PAIRS)
    bits = (bits + (bits >> 4)) & ODD_NIBBLES
    bits += bits >> 8
    bits += bits >> 16
    return (bits + (bits >> 32)) & 127


def lowest_bit(bits: int) -> int:
    return count_bits((bits & -bits) - 1)


class RowSets:
    """`order` lists all the rows by place."""

    def __init__(self, sorted_rows: SortedRows, order: Array) -> None:
        self.sorted_rows = sorted_rows
        self.values = sorted_rows.table
        self.order: Array = order.astype(np.intc)
        places = np.empty(len(order), np.intc)
        places[order] = np.arange(len(order))
        self.places: Array = places
        self.n_words = len(order) // ROWS_A_WORD + 1
        self.stride = len(order) // N_PREFIXES + 1
        self.prefixes: dict[int, Array] = {}

    def _count_up_to(self, feature: int, rows: Array, value: float) -> int:
        """Return how many of the sorted rows have this value or a lower one."""
        low = 0
        high = rows.shape[0]
        while low < high:
            middle = (low + high) >> 1
            if self.values[rows[middle], feature] <= value:
                low = middle + 1
            else:
                high = middle
        return low

    def _flip_each(self, rows: Array, one: int, other: int, bits: Array) -> None:
        """Flip the rows between two positions in the sorted column."""
        for position in range(min(one, other), min(max(one, other), rows.shape[0])):
            place = cython.cast(cython.uint, self.places[rows[position]])
            bits[place // ROWS_A_WORD] ^= cython.cast(cython.longlong, 1) << (place % ROWS_A_WORD)

    def _prefixes_of(self, feature: int, rows: Array) -> Array:
        if feature not in self.prefixes:
            prefixes = np.zeros((N_PREFIXES + 1, self.n_words), np.int64)
            for k in range(1, len(prefixes)):
                self._flip_each(rows, (k - 1) * self.stride, k * self.stride, prefixes[k])
            self.prefixes[feature] = np.bitwise_or.accumulate(prefixes, out=prefixes)
        return self.prefixes[feature]

    def _flip(self, feature: int, above: float, up_to: float, bits: Array) -> None:
        """Flip the rows whose values lie in (above, up_to]. NaN stands for no lower bound."""
        rows = self.sorted_rows[feature]
        first = self._count_up_to(feature, rows, above)
        end = self._count_up_to(feature, rows, up_to)
        if end - first <= self.stride:
            self._flip_each(rows, first, end, bits)
            return
        low = (first + self.stride // 2) // self.stride
        high = (end + self.stride // 2) // self.stride
        prefixes = self._prefixes_of(feature, rows)
        for word in range(bits.shape[0]):
            bits[word] ^= prefixes[low, word] ^ prefixes[high, word]
        self._flip_each(rows, first, low * self.stride, bits)
        self._flip_each(rows, high * self.stride, end, bits)

    def find_failing(self, feature: int, threshold: float, high: bool, levels: Array, bits: Array) -> None:
        """The condition is a side of the threshold or, if there are any, a mask of levels. Missing fails."""
        for word in range(bits.shape[0]):
            bits[word] = FULL
        if not levels.shape[0]:
            self._flip(feature, threshold if high else np.nan, INFINITY if high else threshold, bits)
        before = -1
        for level in range(levels.shape[0]):
            if not levels[level]:
                before = level
            elif level + 1 == levels.shape[0] or not levels[level + 1]:
                self._flip(feature, before, level, bits)

    def rows_outside(self, bits: Array) -> Array:
        """Return the rows that are not in a set, by place."""
        count = 0
        for word in range(bits.shape[0]):
            count += ROWS_A_WORD - count_bits(bits[word])
        found = np.empty(count, np.intc)
        rows = found
        count = 0
        for word in range(bits.shape[0]):
            rest = bits[word] ^ FULL
            while rest:
                rows[count] = self.order[word * ROWS_A_WORD + lowest_bit(rest)]
                rest &= rest - 1
                count += 1
        return found
