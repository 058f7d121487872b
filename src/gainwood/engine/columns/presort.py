"""Each column of a table, put in order once for every tree that will be grown on it."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.engine.columns import _presort, _ranking
from gainwood.engine.params import MAX_RANKS, MISSING_RANK, RANK_SHIFT
from gainwood.engine.pool import WorkerPool

Flags = NDArray[np.bool_]
Positions = NDArray[np.int64]

CELLS_A_CALL = 1 << 16
MIN_HASHED_ROWS = 2000  # with fewer, one sort of many columns is quicker than a call for each
MAX_HASHED = 1 << 14  # values; a larger table would leave the cache
MIN_REPEATS = 16


@dataclass(frozen=True)
class RankValues:
    """The value of each rank of the counted columns, end to end. Column c's start at `offsets[c]`."""

    offsets: Positions
    values: Floats


class Presort:
    """A column is held as words, as ranks, or as both: at first as is quickest, and then as trees need it.

    `words[c]` holds each row's rank in column c above its row number, ascending, missing values last.
    `ranks[c]` holds each row's rank, where a missing value's is `n_values[c]`. A `coded` column holds level
    positions, which serve as its ranks. The memory of a column that is never written is never used.
    """

    def __init__(self, cells: Any, coded: Flags, pool: WorkerPool) -> None:
        """`cells` are the table's values, or a sparse matrix of them by column."""
        n_rows, n_columns = cells.shape
        self.n_rows: int = n_rows
        self._cells = cells
        self.coded = coded
        self.is_sparse = not isinstance(cells, np.ndarray)
        self.words = np.empty((n_columns, n_rows), np.int64)
        self.ranks = np.empty((n_columns, n_rows), np.uint16)
        self.n_values = np.zeros(n_columns, np.int64)
        # `has_ties` is only sure where it is false.
        self.has_ties, self.has_missing, self._is_sorted = np.zeros((3, n_columns), bool)
        self.distinct: dict[int, Floats] = {}  # the values of each column that has its ranks
        self._rank_values: dict[bytes, RankValues] = {}
        self._lock = threading.Lock()
        self._may_have_few = self._columns_with_repeats()
        self._in_parts(np.arange(n_columns), pool, self._put_in_order)
        self.has_ties |= coded

    @cached_property
    def values(self) -> Floats:
        return np.asarray(self._cells.astype(np.float64).toarray() if self.is_sparse else self._cells)

    def column(self, column: int) -> Floats:
        if self.is_sparse and column in self.distinct:
            return np.append(self.distinct[column], np.nan).take(self.ranks[column])
        return self.values[:, column]

    def arranged(self, counted: Flags, pool: WorkerPool) -> RankValues:
        """See that the `counted` columns have their ranks, and the others their words."""
        with self._lock:
            if (key := counted.tobytes()) not in self._rank_values:
                self._in_parts(np.flatnonzero(~counted & ~self._is_sorted), pool, self._sort)
                self._rank_values[key] = self._ranked(counted, pool)
            return self._rank_values[key]

    def snap(self, column: int, thresholds: Floats, used: Flags) -> tuple[Floats, Floats]:
        """Return the last value up to each threshold among the `used` rows, and the first beyond it."""
        if not self._is_sorted[column]:
            values = self.used_values(column, used)
            places = values.searchsorted(thresholds, "right")
            return values[places - 1], values[places]
        below = thresholds.copy()
        above = np.empty(len(thresholds))
        _presort.snap(self.values[:, column], self.words[column], used.view(np.uint8), below, above)
        return below, above

    def used_values(self, column: int, used: Flags) -> Floats:
        """Return the distinct values of a column of numbers that has its ranks, among the `used` rows."""
        if used.all():
            return self.distinct[column]
        rows_by_rank = np.bincount(self.ranks[column][used], minlength=self.n_values[column] + 1)
        return self.distinct[column][rows_by_rank[:-1] > 0]

    def _in_parts(self, columns: Positions, pool: WorkerPool, work: Callable[[Positions], None]) -> None:
        if len(columns):
            pool = pool.for_cells(len(columns) * self.n_rows)
            spans = pool.spans(len(columns), max(1, CELLS_A_CALL // self.n_rows))
            pool.share(spans, lambda _, span: work(columns[slice(*span)]))

    def _put_in_order(self, columns: Positions) -> None:
        unranked = [
            column for column in columns.tolist() if not (self._may_have_few[column] and self._rank(column))
        ]
        self._sort(np.array(unranked, np.int64))

    def _columns_with_repeats(self) -> Flags:
        """Mark the columns that are worth trying to rank. The first rows of one of few values repeat."""
        if self.is_sparse or self.n_rows < MIN_HASHED_ROWS:
            return np.full(len(self.coded), self.is_sparse)
        # The first m rows of a column of n values hold about m * m / 2n repeats, or more.
        n_probed = math.isqrt(4 * MIN_REPEATS * min(self.n_rows // 4, MAX_HASHED))
        probe = np.sort(self.values[:n_probed].T)
        n_repeats = n_probed - 1 - np.count_nonzero(probe[:, 1:] > probe[:, :-1], axis=1)
        return np.asarray(self.coded | (n_repeats >= MIN_REPEATS))

    def _rank(self, column: int) -> bool:
        """Give a column its ranks without sorting its rows, if its values are few. Say if they are."""
        if self.coded[column]:
            count, has_missing = _ranking.rank_levels(self.values[:, column], self.ranks[column])
            if count >= MAX_RANKS:
                return False
            values = np.arange(count, dtype=np.float64)
        else:
            values = self._rank_whole_numbers(column)
            if not len(values):
                values = self._rank_by_hashing(column)
            if not len(values):
                return False
            has_missing = math.isnan(values[-1])
            if has_missing:
                values = values[:-1]
        self.distinct[column] = values
        self.n_values[column] = len(values)
        self.has_missing[column] = has_missing
        self.has_ties[column] = len(values) > 0
        return True

    def _rank_whole_numbers(self, column: int) -> Floats:
        """Write a column's ranks and return its values; none if they are not whole and close together."""
        if self.is_sparse:
            return np.empty(0)
        found = np.empty(min(self.n_rows // 2, MAX_HASHED))
        count = _ranking.rank_whole_numbers(self.values[:, column], self.ranks[column], found)
        return found[:count].copy()

    def _rank_by_hashing(self, column: int) -> Floats:
        """Write a column's ranks and return its values; none if they are many."""
        numbers = np.empty(self.n_rows, np.uint16)
        found = (self._number_sparse if self.is_sparse else self._number)(column, numbers)
        if not 0 < len(found) < MAX_RANKS:
            return np.empty(0)
        return np.asarray(_ranking.rank_numbered(numbers, found, self.ranks[column]))

    def _number(self, column: int, numbers: NDArray[np.uint16]) -> Floats:
        """Return a list of values, or none if it would be long. `numbers` gets each row's place in it."""
        found = np.empty(min(self.n_rows // 4, MAX_HASHED), np.int64)
        count = _ranking.number_values(self.values[:, column].view(np.int64), numbers, found)
        return found[:count].view(np.float64)

    def _number_sparse(self, column: int, numbers: NDArray[np.uint16]) -> Floats:
        own = slice(*self._cells.indptr[column : column + 2])
        found, places = np.unique(self._cells.data[own], return_inverse=True)
        numbers[:] = min(len(found), MAX_RANKS)
        numbers[self._cells.indices[own]] = places
        if len(places) < self.n_rows:
            found = np.append(found, 0.0)
        return found.astype(np.float64)

    def _sort(self, columns: Positions) -> None:
        if len(columns):
            n_values, n_known = sort_columns(self.values, self.coded, columns, self.words)
            self.n_values[columns] = n_values
            self._is_sorted[columns] = True
            self.has_ties[columns] |= n_values < n_known
            self.has_missing[columns] = n_known < self.n_rows

    def _ranked(self, counted: Flags, pool: WorkerPool) -> RankValues:
        offsets = np.append(0, np.cumsum(counted * (self.n_values + 1)))
        values = np.full(offsets[-1], np.nan)
        from_words = counted.copy()
        for column, own in self.distinct.items():
            if counted[column]:
                values[offsets[column] :][: len(own)] = own
                from_words[column] = False
        self._in_parts(
            np.flatnonzero(from_words),
            pool,
            lambda columns: _ranking.rank_words(
                self.values, self.words, columns, self.ranks, offsets, values
            ),
        )
        return RankValues(offsets, values)


def sort_columns(values: Floats, coded: Flags, columns: Positions, words: Positions) -> NDArray[np.int64]:
    """Write some columns' words. Return each one's number of ranks, and of rows that have a value."""
    _presort.write_keys(values, coded.view(np.uint8), words, columns)
    if columns[-1] - columns[0] == len(columns) - 1:
        words[columns[0] : columns[-1] + 1].sort(axis=1)
    else:
        for column in columns:
            words[column].sort()
    for column in columns[~coded[columns]].tolist():
        if not _presort.write_ranks(values, words, column, False):
            order = np.argsort(values[:, column], kind="stable")  # so unevenly spread that keys hardly help
            words[column] = order | np.isnan(values[order, column]) * (MISSING_RANK << RANK_SHIFT)
            _presort.write_ranks(values, words, column, True)
    return np.asarray(_presort.measure(words, columns))
