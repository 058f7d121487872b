"""The passes around the one sort of each column, which leave it as packed words.

Terms
    rank   a value's place among its column's distinct values. A missing value has the highest rank.
    word   one cell in 64 bits: from the top, a spare sign bit, 26 bits of rank, 11 of class, and 26 of entry.
    key    37 bits that never decrease with the value, which stand in for the rank until it is known.

Steps for one column
    1. `write_keys` packs each value's key above its row number.
    2. NumPy sorts those integers. That is quicker than an argsort.
    3. `write_ranks` puts rows of equal key in order of their true values, and replaces keys by ranks.
    4. A fit loads the words into its row store, which adds the class and turns the row into an entry.

Take five rows, and their words after step 4:

    row     A    B    C    D    E            word    B    E    A    D    C
    value  7.5  2.0   ?   7.5  3.1           rank    0    1    2    2  last
    class   1    0    1    0    0            class   0    0    1    0    1
    entry   0    1    2    3    4            entry   1    4    0    3    2

A scan reads the words from left to right, and never the values. There is a cut after B and after E, where
the rank changes, but none between A and D. The class is at hand, and the missing values are at the end.
The entry leads to the row's weight and, for the one cut that wins, to the values on either side.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    from math import inf as INFINITY

    from gainwood.engine.params import ENTRY_BITS, ENTRY_MASK, MISSING_RANK, RANK_SHIFT

KEY_RANGE = 68719476736.0  # 2 ** 36, the highest key
MIN_RANGE = 1e-290  # in a narrower column, the scale of the keys would overflow
MAX_SCALE = 1e12  # values with more decimals count as not rounded at all
MAX_BLUR = 0.012  # of a last digit: once floats are this coarse, any value would pass with one digit more
MAX_WHOLE = 1e15  # a larger float has too few bits left to show a fraction


def write_keys(values: Array, coded: Array, words: Array, columns: Array) -> None:
    """Fill the words of some columns. A coded column's values are its ranks, so it needs only the sort."""
    with cython.nogil:
        for k in range(columns.shape[0]):
            column = columns[k]
            least = INFINITY
            most = -INFINITY
            if not coded[column]:
                for row in range(values.shape[0]):
                    value = values[row, column]
                    least = value if value < least else least
                    most = value if value > most else most
            half_range = 0.5 * most - 0.5 * least  # halved, so that it cannot overflow
            scale = KEY_RANGE / half_range if half_range > MIN_RANGE else 0.0
            for row in range(values.shape[0]):
                value = values[row, column]
                if value != value:
                    key = cython.cast(cython.longlong, MISSING_RANK) << RANK_SHIFT
                elif coded[column]:
                    key = cython.cast(cython.longlong, value) << RANK_SHIFT
                else:
                    key = cython.cast(cython.longlong, (0.5 * value - 0.5 * least) * scale) << ENTRY_BITS
                words[column, row] = key | row


def _is_constant(values: Array, words: Array, column: int, first: int, end: int) -> bool:
    value = values[words[column, first] & ENTRY_MASK, column]
    while first < end and values[words[column, first] & ENTRY_MASK, column] == value:
        first += 1
    return first == end


def _mend_run(values: Array, words: Array, column: int, first: int, end: int) -> bool:
    """Order a run of equal keys by value, by insertion; give up if that proves slow."""
    allowance = 8 * (end - first)
    for position in range(first + 1, end):
        word = words[column, position]
        value = values[word & ENTRY_MASK, column]
        hole = position
        while hole > first and values[words[column, hole - 1] & ENTRY_MASK, column] > value:
            words[column, hole] = words[column, hole - 1]
            hole -= 1
        words[column, hole] = word
        allowance -= position - hole
        if allowance < 0:
            return False
    return True


def write_ranks(values: Array, words: Array, column: int, exact: bool) -> bool:
    """Turn a column's sorted keys into ranks. Return False on giving up.

    With `exact` the words are row numbers in true order, and their keys are ignored.
    """
    n_rows = words.shape[1]
    rank = -1
    position = 0
    with cython.nogil:
        while position < n_rows and words[column, position] >> RANK_SHIFT != MISSING_RANK:
            while (
                position + 1 < n_rows and (words[column, position] ^ words[column, position + 1]) > ENTRY_MASK
            ):
                rank += 1  # most keys stand alone
                words[column, position] = rank << RANK_SHIFT | (words[column, position] & ENTRY_MASK)
                position += 1
            if words[column, position] >> RANK_SHIFT == MISSING_RANK:
                break
            key = words[column, position] >> ENTRY_BITS
            end = position + 1
            while end < n_rows and words[column, end] >> ENTRY_BITS == key:
                end += 1
            if end == position + 1 or _is_constant(values, words, column, position, end):
                rank += 1
                for member in range(position, end):
                    words[column, member] = rank << RANK_SHIFT | (words[column, member] & ENTRY_MASK)
            elif exact or _mend_run(values, words, column, position, end):
                last = -INFINITY
                for member in range(position, end):
                    row = words[column, member] & ENTRY_MASK
                    rank += values[row, column] != last
                    last = values[row, column]
                    words[column, member] = rank << RANK_SHIFT | row
            else:
                return False
            position = end
    return True


def measure(words: Array, columns: Array) -> Array:
    """Return the number of ranks in each of some sorted columns, and the number of rows that have one."""
    sizes = np.zeros((2, columns.shape[0]), np.int64)
    for k in range(columns.shape[0]):
        n_known = words.shape[1]
        while n_known and words[columns[k], n_known - 1] >> RANK_SHIFT == MISSING_RANK:
            n_known -= 1
        if n_known:
            sizes[0, k] = (words[columns[k], n_known - 1] >> RANK_SHIFT) + 1
            sizes[1, k] = n_known
    return sizes


def snap(values: Array, words: Array, used: Array, below: Array, above: Array) -> None:
    """Replace each threshold in `below` by the last used value up to it; put the next in `above`."""
    with cython.nogil:
        for k in range(below.shape[0]):
            low = 0
            high = words.shape[0]
            while low < high:
                middle = (low + high) >> 1
                if values[words[middle] & ENTRY_MASK] <= below[k]:
                    low = middle + 1
                else:
                    high = middle
            # A threshold lies between two used values, so both searches end.
            while not used[words[low - 1] & ENTRY_MASK]:
                low -= 1
            while not used[words[high] & ENTRY_MASK]:
                high += 1
            below[k] = values[words[low - 1] & ENTRY_MASK]
            above[k] = values[words[high] & ENTRY_MASK]


def survey_decimals(values: Array, used: Array, epsilon: float) -> tuple[float, float, float]:
    """Return the least power of ten that makes each used value whole, and the least and greatest value.

    The power is 0 if the values have about as many digits as floats with this epsilon can hold.
    """
    scale = 1.0
    least = INFINITY
    most = -INFINITY
    with cython.nogil:
        for row in range(values.shape[0]):
            value = values[row]
            if value != value or not used[row]:
                continue
            least = value if value < least else least
            most = value if value > most else most
            size = value if value > 0 else -value
            while scale > 0 and not _is_whole(size * scale, epsilon if scale > 1 else 0.0):
                scale = scale * 10 if scale < MAX_SCALE and size * scale * epsilon < MAX_BLUR else 0.0
            if scale == 0:
                break
    return scale, least, most


def _is_whole(size: float, epsilon: float) -> bool:
    if size > MAX_WHOLE:
        return epsilon == 0
    excess = size - cython.cast(cython.longlong, size + 0.5)
    return -epsilon * size <= excess <= epsilon * size
