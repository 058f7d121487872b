"""A tree packed for the descent of whole rows. Indices are trusted: a tree is checked before it gets here.

Terms
    step     a node in 8 bytes: a word and a link. A leaf has zeros, which lead to itself.
    link     the step's column in its low `column_bits`, and above those the distance to the first child.
    cell     a value as steps read it: a mask and a key.
    column   a feature's place in a row of cells. Column 0 is always missing, for the steps that read nothing.
    table    for a test of levels that fits in no word: its column, its last key, and a branch for each key.
    sink     one more leaf, after the nodes.

Every step compares `word & mask` with the key. Less leads to the first child, and more to the second.

    value      the bits of the word that its mask keeps
    missing    the lowest 2, which hold the node's rule.
    number     the other 30, which hold the threshold's leading bits.
    level      one of those 30, which is set for the second child. The highest serves all further levels.

If they are equal, the step's table decides, or else a careful look at the tree itself. That is for numbers
next to a threshold, surrogates, shares, soft thresholds, and whatever is too large for a step's fields.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Array

if not cython.compiled:
    from math import inf as INFINITY
    from math import nan as NAN

    from gainwood.model._compact import CompactWalker
    from gainwood.model.predict._walk import Walker
    from gainwood.model.tree import AS_MISSING

    LLONG_MAX, UINT_MAX, CAREFUL = 2**63 - 1, 2**32 - 1, 2**16 - 1
    RULE_BITS, UNDECIDED, IS_ROUND, FIRST_LEVEL, LAST_LEVEL, FIRST_COLUMN = 3, 1, 4, 2, 31, 1
    PRESENCE, NUMBERS, LEVELS, MISSING = 1, 3, 5, 8
    FREE_KEYS, KEYS_A_LEVEL, MAX_TABLES = 64, 4, 2**30

STEP = np.dtype([("word", np.uint32), ("link", np.uint32)])
CELL = np.dtype([("mask", np.uint32), ("key", np.uint32)])


def _key_of(value: float) -> int:
    """Return a number's leading 29 bits, in falling order, and IS_ROUND if it has no others."""
    bits = 0
    if cython.compiled:
        memcpy(cython.address(bits), cython.address(value), 8)  # type: ignore[name-defined]  # noqa: F821
    else:
        bits = int(np.float64(value).view(np.int64))
    sign = bits >> 63
    rising = ((bits & LLONG_MAX) ^ sign) - sign
    leading = rising >> 35
    return (((1 << 28) - 1 - leading) << 3) + IS_ROUND * (leading << 35 == rising)


def _bit_of(key: int) -> int:
    return cython.cast(cython.uint, 1) << cython.cast(cython.uint, min(key, LAST_LEVEL))


def write_cells(
    values: Array, first_row: int, n_rows: int, column: int, kind: int, cells: Array, width: int
) -> None:
    """Write one column's cells for a run of rows, `width` places apart."""
    for k in range(n_rows):
        value = NAN if kind == MISSING else values[first_row + k, column - FIRST_COLUMN]
        write_cell(cells, k * width, value, kind)


def write_cell(cells: Array, place: int, value: float, kind: int) -> None:
    if value != value:
        key = UNDECIDED
        mask = RULE_BITS
    elif kind == LEVELS:
        key = FIRST_LEVEL + cython.cast(cython.uint, abs(value))
        mask = _bit_of(key)
    else:
        key = _key_of(value)
        mask = UINT_MAX - RULE_BITS
    cells[place].mask = mask
    cells[place].key = key


class Steps:
    """A tree's steps, numbered as its nodes are, the `columns` that they read, and each column's kind.

    Threads may share them.
    """

    def __init__(self, tree: Any) -> None:
        self.tree: Walker = tree
        self.is_compact = self.has_places = False
        self.sink = self.tree.nodes.shape[0]
        self.steps = records(np.zeros(self.sink + 1, STEP))
        self.tables_size = 3  # the first table reads column 0, and leads to a careful look
        n_columns = int(FIRST_COLUMN + self._n_features())
        self.column_bits = n_columns.bit_length()
        kinds = np.zeros(n_columns, np.uint8)
        kinds[0] = MISSING
        self._write_steps(kinds)
        self.kinds: Array = kinds
        self.columns: Array = np.flatnonzero(kinds)
        self.tables: Array = np.full(self.tables_size, CAREFUL, np.uint16)
        self.tables[0] = 0
        self.tables[1] = UNDECIDED
        self._write_tables()

    def rest_on(self, compact: Any, places: Any) -> None:
        """Let the tree go, and look at its compact form instead. Any `places` are the nodes' in a payload."""
        self.tree = None  # type: ignore[assignment]
        self.compact: CompactWalker = compact
        self.places: Array = places
        self.is_compact = True
        self.has_places = places is not None

    def _n_features(self) -> int:
        n_features = 0
        for test in range(self.tree.tests.shape[0]):
            n_features = max(n_features, self.tree.tests[test].feature + 1)
        return n_features

    def _write_steps(self, kinds: Array) -> None:
        with cython.nogil:
            for node in range(self.sink):
                if self.tree.nodes[node].n_children == 0:
                    continue
                self._write(node, UNDECIDED, 0, 1)
                test = self.tree.tests[self.tree.nodes[node].first_test]
                column = FIRST_COLUMN + cython.cast(cython.Py_ssize_t, test.feature)
                distance = cython.cast(cython.Py_ssize_t, self.tree.nodes[node].first_child) - node
                kind = LEVELS if test.n_levels else NUMBERS if test.threshold < INFINITY else PRESENCE
                if distance >> (32 - self.column_bits) or kinds[column] | kind == LEVELS | NUMBERS:
                    continue
                kinds[column] |= kind
                missing = self._branch(node, AS_MISSING)
                rule = 2 * missing if missing <= 1 else UNDECIDED
                if kind != LEVELS:
                    if test.low_branch == 0 and not test.soft_low < test.soft_high:
                        # Without IS_ROUND, a round threshold's word is less than its own key.
                        word = _key_of(test.threshold) & ~IS_ROUND if kind == NUMBERS else 0
                        self._write(node, word | rule, column, distance)
                elif (word := self._levels_word(node)) != UNDECIDED:
                    self._write(node, word | rule, column, distance)
                elif (last := self._last_key(node)) and self.tables_size + last < MAX_TABLES:
                    self._write(node, self.tables_size << 2 | UNDECIDED, 0, distance)
                    self.tables_size += last + 2

    def _write(self, node: int, word: int, column: int, distance: int) -> None:
        self.steps[node].word = word
        self.steps[node].link = distance << self.column_bits | column

    def _levels_word(self, node: int) -> int:
        """Return the bits of the levels that take the second branch, or UNDECIDED if bits cannot tell."""
        test = self.tree.tests[self.tree.nodes[node].first_test]
        unlisted = self._branch(node, test.unlisted)
        if unlisted > 1:
            return UNDECIDED
        word = (UINT_MAX - RULE_BITS) * unlisted
        for listed in range(test.first_level, test.first_level + test.n_levels):
            key = FIRST_LEVEL + self.tree.levels[listed].level
            branch = self._branch(node, self.tree.levels[listed].branch)
            if branch > 1 or (key >= LAST_LEVEL and branch != unlisted):
                return UNDECIDED
            word ^= _bit_of(key) * (branch ^ unlisted)
        return word

    def _last_key(self, node: int) -> int:
        """Return the key past the listed levels', or 0 if they are so sparse that a table wastes memory."""
        test = self.tree.tests[self.tree.nodes[node].first_test]
        level = self.tree.levels[test.first_level + test.n_levels - 1].level
        is_dense = level < min(FREE_KEYS + KEYS_A_LEVEL * test.n_levels, CAREFUL - FIRST_LEVEL)
        return FIRST_LEVEL + level + 1 if is_dense and FIRST_COLUMN + test.feature < CAREFUL else 0

    def _write_tables(self) -> None:
        with cython.nogil:
            for node in range(self.sink):
                table = self.steps[node].word >> 2
                if self.steps[node].link & ((1 << self.column_bits) - 1) or not table:
                    continue
                test = self.tree.tests[self.tree.nodes[node].first_test]
                last = self._last_key(node)
                self.tables[table] = FIRST_COLUMN + test.feature
                self.tables[table + 1] = last
                self.tables[table + 1 + UNDECIDED] = self._branch(node, AS_MISSING)
                unlisted = self._branch(node, test.unlisted)
                for key in range(FIRST_LEVEL, last + 1):
                    self.tables[table + 1 + key] = unlisted
                for listed in range(test.first_level, test.first_level + test.n_levels):
                    key = FIRST_LEVEL + self.tree.levels[listed].level
                    self.tables[table + 1 + key] = self._branch(node, self.tree.levels[listed].branch)

    def _branch(self, node: int, branch: int) -> int:
        if branch == AS_MISSING and self.tree.nodes[node].n_tests == 1:
            branch = self.tree.nodes[node].missing
        return cython.cast(cython.Py_ssize_t, branch) if 0 <= branch < CAREFUL else CAREFUL
