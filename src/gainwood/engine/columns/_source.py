"""What the search asks of a node's columns, however they are stored.

Terms
    source   shows one column of one node at a time, as its rows in order of value, with missing values last.
    cut      is known by the number of rows on its low side.

Steps of the search
    1. Set up the criterion's sums for a node, and `open` it.
    2. If the source `batches`, tell it which columns to `expect`. Then `select` one.
       If its missing values are left out, take their sums from `sum_missing`.
    3. For levels, `fill_bins`, and search those.
    4. For numbers, `line_up` the rows, and ask for the `best_cut`.
    5. Read the values `below` and `above` the cut that won.

Each call covers a whole column, so a source's own loops run with no dispatch in them.
"""

from __future__ import annotations

import cython

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.criteria._criterion import Criterion
    from gainwood.engine.split._levels import Bins


class ColumnSource:
    """Answers go into the `bins` and their `criterion`. Each thread has its own.

    A `count` is the node's `size`, to take missing values in, or the column's `n_known`, to leave them out.
    """

    def __init__(self, bins: Bins) -> None:
        self.bins = bins
        self.criterion: Criterion = self.bins.criterion
        self.size = self.n_known = 0
        self.differs = self.batches = False

    def open(self, growing: GrowingTree, node: int) -> int:
        """Get ready to search a node's columns. Set `batches` if `expect` is worth calling."""
        return 0

    def expect(self, feature: int) -> None:
        """Take note of a column that will be selected."""

    def count_expected(self) -> None:
        """Do the work that is quicker for those columns together."""

    def select(self, feature: int) -> None:
        """Set `size` and `n_known`, and whether any value `differs` from another."""

    def varies(self, with_missing: bool) -> bool:
        return self.differs or (with_missing and 0 < self.n_known < self.size)

    def sum_missing(self) -> None:
        """Put the sums of the rows without a value, of which there are some, on the criterion's left."""

    def fill_bins(self, count: int) -> None:
        """Give each level among the rows a bin, and missing values the last."""

    def line_up(self, count: int, missing_low: bool, least_weight: float) -> int:
        """Set the criterion's `first_cut` and `last_cut` to those that leave this weight on each side.

        `missing_low` puts missing values first. Only `best_cut` may follow that, until a column is selected.
        """
        return 0

    def line_up_bins(self, least_weight: float) -> int:
        """The same, for the rows of the bins in their `order`. Only medians need it."""
        return 0

    def count_cuts(self) -> int:
        """Return how many of the cuts from `first_cut` to `last_cut` part two different values."""
        return 0

    def best_cut(self, best_gain: float, floor: float) -> None:
        """Offer the criterion every cut that may beat `best_gain`. Those under `floor` may be left out."""

    def rank_below(self, cut: int) -> int:
        """Return the last rank on the low side, by which a counted column's rows are routed."""
        return 0

    def below(self, cut: int) -> float:
        return 0.0

    def above(self, cut: int) -> float:
        """It is NaN where only missing values are above."""
        return 0.0
