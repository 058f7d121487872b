"""One tree to be grown: the kernels that suit its problem, and how its rows are loaded."""

from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Records
from gainwood.caching import cached_property
from gainwood.engine import params as engine
from gainwood.engine._growing_tree import GrowingTree
from gainwood.engine.columns._partitioner import RowStore, weighted_rows
from gainwood.engine.columns._ranked import RankedColumns
from gainwood.engine.columns._sorted import SortedColumns
from gainwood.engine.columns.presort import Flags, RankValues, sort_columns
from gainwood.engine.criteria import Criterion
from gainwood.engine.criteria.entropy_table import EntropyTable, entropy_table
from gainwood.engine.growth import ways
from gainwood.engine.growth._grower import Grower
from gainwood.engine.growth._summary import Summariser
from gainwood.engine.pool import WorkerPool
from gainwood.engine.problem import Problem
from gainwood.engine.split._candidates import SplitCandidates
from gainwood.engine.split._groups import Groups
from gainwood.engine.split._levels import Bins
from gainwood.engine.split._splitter import Splitter
from gainwood.engine.split._subsets import Subsets
from gainwood.engine.trace import FitTrace

Rows = NDArray[np.integer]
GrowerCache = dict[object, Grower]

# Sharing rows among branches may take this many words (2 GiB), or 16 times the table if that is more.
MAX_SHARED_WORDS = 1 << 28
MAX_RESERVED = 1 << 25  # numbers in a new tree's nodes
MAX_STIRLING = 1030  # with more levels, even the ways to make two groups overflow a float


@dataclass(frozen=True)
class GrowthTask(Problem):
    """A problem, and the means to make its kernels. It writes to the trace, if there is one."""

    trace: FitTrace | None = None
    # A series of trees on one thread, which differ only in their rows' weights, keeps its grower here.
    grower_cache: GrowerCache | None = None

    @staticmethod
    def of(problem: Problem) -> "GrowthTask":
        return GrowthTask(**{item.name: getattr(problem, item.name) for item in fields(Problem)})

    @cached_property
    def rows(self) -> Rows:
        return self.entries[0]

    @cached_property
    def entries(self) -> tuple[Rows, Floats]:
        """The rows that have weight, and their weights."""
        return weighted_rows(self.weights)

    @cached_property
    def is_rank_counted(self) -> Flags:
        return ways.worth_counting(self)

    @cached_property
    def columns(self) -> Records:
        return self.features_as(self.is_rank_counted)

    def features_as(self, counted: Flags) -> Records:
        """Return the features, with what the engine adds to them."""
        has_multiway = (self.features["role"] == engine.MULTIWAY).any()
        merges = self.params.policies.grouping == engine.MERGED_PAIRS
        if not self.criterion.in_bits and (
            has_multiway or merges or self.params.missing == engine.OWN_BRANCH
        ):
            raise ValueError(f"the {self.params.criterion} criterion scores only two-way tests")
        if self.params.needs_two_branches and has_multiway:
            raise ValueError("surrogates and a learned side for missing values need two-way tests")
        features = self.features.copy()
        features["first_level"] = np.cumsum(features["n_levels"]) - features["n_levels"]
        features["has_ties"] = self.presort.has_ties
        features["has_missing"] = self.presort.has_missing
        features["slot"] = np.where(counted, -1, np.cumsum(~counted) - 1)
        return features

    def arrange(self, pool: WorkerPool) -> RankValues:
        return self.presort.arranged(self.is_rank_counted, pool)

    @property
    def _values(self) -> Floats:
        """The table, of which growth reads only the sorted columns."""
        return np.empty((0, 0)) if self.is_rank_counted.all() else self.presort.values

    @cached_property
    def summariser(self) -> Summariser:
        losses = np.zeros((1, 1)) if self.losses is None else self.losses
        return Summariser(self.params, self.new_criterion(), self.weights, losses)

    @cached_property
    def _entropy_table(self) -> EntropyTable:
        if not self.criterion.in_bits:
            return entropy_table()
        n_rows = len(self.weights)
        return entropy_table(max(n_rows, min(self.weights.sum(), 4 * n_rows)) + 4)

    def new_criterion(self, table: EntropyTable | None = None) -> Criterion:
        criterion = self.criterion(len(self.inverse_class_weight), table)
        criterion.start_tree(self.params, self.targets, self.weights)
        return criterion

    def first_grower(self, pool: WorkerPool) -> Grower:
        """Return the grower that the root goes into."""
        key = self.params, self.inverse_class_weight.tobytes(), self.summariser.has_unit_weights
        if self.grower_cache and key in self.grower_cache:
            self.grower_cache[key].restart(self.summariser)
            return self.grower_cache[key]
        self.arrange(pool)
        if self.grower_cache is None:
            return self.grower(len(self.rows), exhaustive=self.trace is not None)
        self.grower_cache.clear()
        return self.grower_cache.setdefault(
            key, self.grower(min(len(self.weights), round(1.05 * len(self.rows))))
        )

    def grower(self, n_rows: int, exhaustive: bool = False) -> Grower:
        n_columns = int((~self.is_rank_counted).sum()) + self.criterion.needs_sorted_targets
        limit = max(MAX_SHARED_WORDS // (len(self.features) + 4), 16 * len(self.weights))
        is_shared = self.params.missing == engine.SHARED and self.presort.has_missing.any()
        store = RowStore(n_columns, min(4 * n_rows, limit) if is_shared else n_rows, limit)
        splitter = self.splitter(store, SplitCandidates(self.params, self.columns, exhaustive))
        # A full tree of a number has a leaf a row, and one of classes seldom more than one in eight.
        n_leaves = n_rows // 8 if len(self.inverse_class_weight) > 1 else n_rows
        n_tests = 64 + min(
            n_leaves,
            1 << min(self.params.max_depth, 30),
            MAX_RESERVED // (len(self.inverse_class_weight) + 8),
        )
        growing = GrowingTree(
            len(self.inverse_class_weight), self.summariser.has_unit_weights, 2 * n_tests, n_tests
        )
        return Grower(
            self.params,
            splitter,
            self.summariser,
            growing,
            self.columns,
            self._values,
            self.inverse_class_weight,
            ways.twig_rows(self),
            self.exposures,
        )

    def splitter(self, store: RowStore, candidates: SplitCandidates) -> Splitter:
        rank_values = self.arrange(WorkerPool())
        max_bins = max(self.features["n_levels"].max(), np.diff(rank_values.offsets).max())
        bins = self.bins(self.new_criterion(self._entropy_table), int(min(max_bins, len(self.weights))) + 2)
        counts_rows = candidates.exhaustive or self.params.min_leaf_rows > 1
        ranked = RankedColumns(
            bins, store, self.presort.ranks, rank_values.offsets, rank_values.values, counts_rows
        )
        splitter = Splitter(
            self.params, candidates, ranked, SortedColumns(bins, store, self.columns, self._values)
        )
        splitter.selector.attach(self, store)
        return splitter

    def bins(self, criterion: Criterion, max_bins: int) -> Bins:
        if self.params.policies.grouping == engine.MERGED_PAIRS:
            return Groups(
                criterion,
                self.params,
                max_bins,
                _log_stirling(min(int(self.features["n_levels"].max()) + 1, max_bins, MAX_STIRLING)),
            )
        return Subsets(criterion, self.params, max_bins)

    def load_rows(self, grower: Grower, rows: Rows, weights: Floats) -> None:
        """Put some rows, with these weights, at the start of a grower's store: enough to describe them."""
        store = grower.store
        if len(rows) >= store.capacity:
            store.reserve(len(rows), 0)
        store.load_rows(rows.astype(np.int64, copy=False), weights, self.targets)
        if self.criterion.needs_sorted_targets:
            store.load_last_column(np.argsort(self.targets[rows], kind="stable"))

    def load(self, grower: Grower, rows: Rows, weights: Floats, pool: WorkerPool) -> None:
        """Load the rows and their sorted columns."""
        self.load_rows(grower, rows, weights)
        store = grower.store
        words = self.presort.words
        columns = grower.sorted_columns
        if not len(columns):
            return
        pool = pool.for_cells(len(columns) * len(self.weights))
        spans = pool.spans(len(columns))
        tags = store.tags(len(rows), len(self.weights), not self.criterion.for_numbers)
        if 8 * len(rows) < len(self.weights):  # so few that sorting them is quicker than picking them out
            values = self.presort.values[rows[:, None], columns]
            coded = self.presort.coded[columns]
            words = np.empty((len(columns), len(rows)), np.int64)
            columns = np.arange(len(columns))
            sort_columns(values, coded, columns, words)
            tags = tags[rows]
        pool.share(spans, lambda _, span: store.load_columns(words, columns, tags, *span))


@lru_cache(4)
def _log_stirling(size: int) -> Floats:
    """Return log2 of the Stirling numbers of the second kind up to `size`; infinite where they overflow."""
    ways = np.zeros((size + 1, size + 1))
    ways[0, 0] = 1
    with np.errstate(over="ignore", divide="ignore"):
        for n in range(1, size + 1):
            ways[n, 1:] = np.arange(1, size + 1) * ways[n - 1, 1:] + ways[n - 1, :-1]
        return np.log2(ways)
