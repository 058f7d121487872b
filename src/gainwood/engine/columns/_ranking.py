"""The passes that give columns their ranks in 16 bits, for counting. A missing value's rank is the last.

There are four ways to a column's ranks.
    1. The position of a level is its rank.
    2. Whole numbers in a small range mark their places in a table, and the marks are counted off.
    3. Another column of few values is numbered through a hash table. Only those values are sorted, and the
       numbers are then replaced by their ranks.
    4. A column of more values has been sorted, and its words hold its ranks.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from math import nan as NAN

    from gainwood.engine.params import ENTRY_MASK, MAX_RANKS, MISSING_RANK, RANK_SHIFT

MAX_WHOLE = 2.0**52  # beyond it, a float's neighbours are not all whole numbers


def rank_levels(values: Array, ranks: Array) -> tuple[int, bool]:
    """Write each row's rank. Return how many ranks the levels span, and whether any row lacks a level.

    The ranks are of no use if that is MAX_RANKS or more.
    """
    highest = -1
    n_missing = 0
    with cython.nogil:
        for row in range(values.shape[0]):
            is_missing = values[row] != values[row]
            level = cython.cast(cython.int, -1.0 if is_missing else values[row])
            highest = max(highest, level)
            n_missing += is_missing
            ranks[row] = level & MAX_RANKS
        if n_missing:
            for row in range(values.shape[0]):
                ranks[row] = min(ranks[row], highest + 1)
    return highest + 1, n_missing > 0


def rank_whole_numbers(values: Array, ranks: Array, found: Array) -> int:
    """Write each row's rank, and list the values in `found`, ascending, with NaN last if any is missing.

    Return how many there are, or 0 as soon as a value is not whole or is far from the first one.
    """
    last_place = found.shape[0] - 1  # for a missing value
    origin = 0.0
    if abs(values[0]) < MAX_WHOLE:
        origin = cython.cast(cython.double, cython.cast(cython.longlong, values[0]))
    origin -= last_place >> 1
    end = origin + last_place
    rank_of = np.zeros(found.shape[0], np.uint16)
    lowest = last_place
    highest = 0
    count = 0
    with cython.nogil:
        for row in range(values.shape[0]):
            value = values[row]
            place = last_place
            if origin <= value < end:
                place = cython.cast(cython.Py_ssize_t, value - origin)
                if origin + place != value:
                    return 0
            elif value == value:
                return 0
            lowest = min(lowest, place)
            highest = max(highest, place)
            rank_of[place] = 1
            ranks[row] = place
        for place in range(lowest, highest + 1):  # with no jump to guess
            is_used = rank_of[place]
            rank_of[place] = count
            found[count] = origin + place if place < last_place else NAN
            count += is_used
        for row in range(values.shape[0]):
            ranks[row] = rank_of[ranks[row]]
    return count


def number_values(bits: Array, numbers: Array, found: Array) -> int:
    """Number the values, given as bits, as they first come, and list them in `found`.

    Return how many there are, or 0 as soon as `found` cannot hold them.
    """
    n_bits = len(bin(found.shape[0]))  # the table is at most a quarter full
    table = np.full(1 << n_bits, MAX_RANKS, np.uint16)
    count = 0
    last = table.shape[0] - 1
    with cython.nogil:
        for row in range(bits.shape[0]):
            key = cython.cast(cython.longlong, bits[row])
            slot = ((key ^ key >> 31) & 0x7FFFFFFF) * 0x4F1BBCDD >> (31 - n_bits) & last
            while table[slot] != MAX_RANKS and found[table[slot]] != key:
                slot = (slot + 1) & last
            if table[slot] == MAX_RANKS:
                if count == found.shape[0]:
                    return 0
                table[slot] = count
                found[count] = key
                count += 1
            numbers[row] = table[slot]
    return count


def rank_numbered(numbers: Array, found: Array, ranks: Array) -> Array:
    """Replace each row's place in `found` by its rank. Return the distinct values, ascending, NaN last."""
    order = np.argsort(found)
    rank_of = np.empty(found.shape[0], np.uint16)
    values = np.empty(found.shape[0])
    count = 0
    with cython.nogil:
        for k in range(order.shape[0]):
            value = found[order[k]]
            # A zero has two patterns of bits, and NaN has many.
            if count == 0 or (value != values[count - 1] and values[count - 1] == values[count - 1]):
                values[count] = value
                count += 1
            rank_of[order[k]] = count - 1
        for row in range(numbers.shape[0]):
            ranks[row] = rank_of[numbers[row]]
    return np.asarray(values)[:count]


def rank_words(
    values: Array, words: Array, columns: Array, ranks: Array, offsets: Array, rank_values: Array
) -> None:
    """Give sorted columns their ranks, and write each rank's value in `rank_values`."""
    with cython.nogil:
        for k in range(columns.shape[0]):
            column = columns[k]
            missing_rank = offsets[column + 1] - offsets[column] - 1
            for position in range(words.shape[1]):
                rank = words[column, position] >> RANK_SHIFT
                row = words[column, position] & ENTRY_MASK
                rank = missing_rank if rank == MISSING_RANK else rank
                ranks[column, row] = rank
                rank_values[offsets[column] + rank] = values[row, column]
