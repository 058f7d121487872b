"""Sets the search to work on a teacher's softened targets, and turns its plans into trees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Records
from gainwood.engine import params as engine
from gainwood.engine.columns._histograms import NodeHistograms, RowTargets
from gainwood.engine.columns.binning import Codes, ColumnBins, LevelBins, RangeBins, bin_columns
from gainwood.engine.criteria import Gini, SquaredError
from gainwood.engine.growth.reopening import Split, skeleton
from gainwood.engine.pool import WorkerPool
from gainwood.engine.split._levels import Bins
from gainwood.learners.auto._search import Search
from gainwood.learners.auto._split_finder import SplitFinder
from gainwood.learners.auto.greedy import GreedyTrees
from gainwood.learners.auto.objective import Objective
from gainwood.learners.auto.teacher import Teacher
from gainwood.learners.training.duplicates import Rows
from gainwood.model.tree import Tree

MAX_WIDTH = 8  # tests on a shortlist; more only fit noise
# A search's width, times the cells of its rows or times the sums of its leaves, stays within these.
MAX_CELLS = 5e6
MAX_SUMS = 24_000
MAX_DEPTH = 62
MAX_COLUMNS = 48
MAX_LEVELS = 255  # so that a bin's number is one byte
N_BINS = 32  # of equal counts; as many of the greedy tree's best thresholds come on top
CLASSES_A_ROW = 4  # the likeliest; the others' probability is shared out among them
SPLITS_A_LEAF = 1.5  # a greedy subtree goes on until it has so many times the leaves to choose from


def search_width(greedy: GreedyTrees, max_leaves: int, share: float = 1.0) -> int:
    """How many tests a node may try, with a share of the work; 0 if the greedy trees must do."""
    training_set = greedy.training_set
    if training_set.events is not None:
        return 0  # the search minimises squared error, and events are judged by their deviance
    n_leaves = min(max_leaves, greedy.largest.n_leaves)
    n_columns = min(len(training_set.schema.columns), MAX_COLUMNS)
    by_sums = MAX_SUMS // (n_leaves * n_columns * _n_sums(training_set.n_classes))
    if n_leaves == 1 or by_sums < 2:
        return 0
    tree = greedy.of_size(n_leaves)
    if (
        tree.depths.max() > MAX_DEPTH
        or np.bincount(tree.tests["feature"]).max() > MAX_LEVELS - 2 * N_BINS - 2
    ):
        return 0  # the search could not even hold the greedy tree
    by_cells = int(share * MAX_CELLS / (n_columns * training_set.n_rows))
    return min(MAX_WIDTH, by_sums, max(2, by_cells))


def _n_sums(n_classes: int) -> int:
    """One sum stands for both of two classes."""
    return n_classes if n_classes > 2 else 1


class SoftTargets(NamedTuple):
    """As `RowTargets` takes them: a row's weight is shared among its labels in proportion to its targets."""

    weights: Floats
    labels: NDArray[np.int16]
    targets: Floats

    def squared_error(self) -> float:
        weighted = self.targets * self.weights[:, None]
        sums = np.bincount(self.labels.ravel(), weighted.ravel())
        return float((weighted * self.targets).sum() - (sums**2).sum() / self.weights.sum())


class SearchedTrees:
    """Searches when it is made. The greedy tree's limits and rows hold here too."""

    def __init__(
        self,
        greedy: GreedyTrees,
        objective: Objective,
        teacher: Teacher,
        max_leaves: int,
        width: int,
        pool: WorkerPool,
    ) -> None:
        self._set = greedy.training_set
        self._task = greedy.task
        max_leaves = min(max_leaves, greedy.largest.n_leaves)
        forced = self._task.params.first_split
        gains = teacher.gains.copy()
        if forced >= 0:
            gains[forced] = np.inf
        self._features = np.sort(np.argsort(-gains, kind="stable")[:MAX_COLUMNS]).tolist()

        rows = np.flatnonzero(self._set.row_weights)
        needed = greedy.of_size(max_leaves).tests
        self._bins = [
            self._bins_of(feature, rows, needed, greedy.largest.tests) for feature in self._features
        ]
        columns = (self._set.presort.column(feature)[rows] for feature in self._features)
        codes, bin_values = bin_columns(columns, self._bins, len(rows))
        targets = self._soft_targets(rows, teacher, objective)
        row_targets = RowTargets(*targets, _n_sums(self._set.n_classes))
        histograms = NodeHistograms(row_targets, codes, bin_values.offsets, 2 * MAX_DEPTH + 4)
        finder = self._finder(histograms, objective)
        root = self._features.index(forced) if forced >= 0 else -1
        search = Search(finder, max_leaves, min(self._task.params.max_depth, MAX_DEPTH), root, pool.check)

        min_gain, price = _calibrate(search, max_leaves, targets.squared_error())
        self._losses, self._roots = search.run(width, min_gain, price)
        if forced >= 0 and len(self._losses) > 1:
            self._losses[0] = np.inf
        self._tests, self._sides, self._plans = search.arrays
        self._splits: dict[int, Split] = {}
        self._trees: dict[int, Tree] = {}

    def of_size(self, max_leaves: int) -> Tree:
        """Return the tests of the best tree of at most so many leaves. Its nodes have no rows yet."""
        root = int(self._roots[self._losses[:max_leaves].argmin()])
        if root not in self._trees:
            self._trees[root] = self._tree(root)
        return self._trees[root]

    def _tree(self, root: int) -> Tree:
        splits: list[Split | None] = []
        queue = [root]
        for plan in queue:
            if plan < 0:
                splits.append(None)
                continue
            test, low, high = self._plans[plan].tolist()
            splits.append(self._split(test))
            queue += [low, high]
        return skeleton(splits, len(self._set.class_weights))

    def _split(self, test: int) -> Split:
        if test not in self._splits:
            column = int(self._tests["column"][test])
            first = int(self._tests["first_side"][test])
            bins = self._bins[column]
            self._splits[test] = _split_of(
                bins, self._features[column], self._sides[first : first + len(bins)]
            )
        return self._splits[test]

    def _bins_of(self, feature: int, rows: Rows, needed: Records, optional: Records) -> ColumnBins:
        """Bins end at the thresholds of the `needed` tests, and of the best `optional` ones."""
        values = self._set.presort.column(feature)[rows]
        if self._task.features["role"][feature] == engine.GROUPED:
            return LevelBins.of_commonest(values, MAX_LEVELS)
        tests = optional[optional["feature"] == feature]
        best = np.argsort(-tests["gain"], kind="stable")[:N_BINS]
        thresholds = np.append(tests["threshold"][best], needed["threshold"][needed["feature"] == feature])
        return RangeBins.of_equal_counts(values, N_BINS, thresholds)

    def _soft_targets(self, rows: Rows, teacher: Teacher, objective: Objective) -> SoftTargets:
        targets = teacher.softened_targets(self._set, rows)
        weights = self._set.row_weights[rows]
        labels = np.zeros((len(rows), 1), np.int16)
        if self._set.n_classes:
            targets *= self._set.class_weights * objective.factors
            weights = weights * targets.sum(axis=1)
            if self._set.n_classes > 2:
                labels = np.argsort(-targets, axis=1, kind="stable")[:, :CLASSES_A_ROW].astype(np.int16)
                targets = np.take_along_axis(targets, labels, axis=1)
            targets /= targets.sum(axis=1, keepdims=True)
            targets = targets[:, -labels.shape[1] :]
        else:
            targets -= np.average(targets, 0, weights)
        return SoftTargets(weights, np.ascontiguousarray(labels), np.ascontiguousarray(targets))

    def _finder(self, histograms: NodeHistograms, objective: Objective) -> SplitFinder:
        criterion = Gini(self._set.n_classes) if self._set.n_classes > 2 else SquaredError(0)
        bins = Bins(criterion, self._task.params, MAX_LEVELS + 1)
        brier_part = 2.0 if self._set.n_classes == 2 else 1.0  # one sum stands for both classes
        features = self._task.features[self._features]
        return SplitFinder(
            histograms,
            features,
            bins,
            objective.costs(self._set),
            brier_part,
            self._task.params.min_leaf_rows,
        )


def _split_of(bins: ColumnBins, feature: int, sides: Codes) -> Split:
    """Return the test that sends each bin to its side, as `SplitFinder` numbers them."""
    missing_side = int(sides[-1] & 1)
    if isinstance(bins, LevelBins):
        is_present = sides[:-1] < 2
        return Split.on_levels(feature, bins.levels[is_present], sides[:-1][is_present], missing_side)
    n_low = np.count_nonzero(sides[:-1] == 0)
    edge = bins.edges[n_low - 1] if n_low <= len(bins.edges) else np.inf
    return Split.between(feature, edge, edge, missing_side)


def _calibrate(search: Search, max_leaves: int, squared_error: float) -> tuple[float, float]:
    """Find, by greedy runs, how little a test may gain and still matter, and what the last leaves gain."""
    min_gain = squared_error / max_leaves
    for _ in range(8):
        min_gain /= 3
        losses, _roots = search.run(1, min_gain, 0.0)
        if search.n_tests >= SPLITS_A_LEAF * max_leaves:
            break
    n_last = len(losses) // 2
    if n_last == 0:
        return min_gain, 0.0
    price = (losses[-1 - n_last] - losses[-1]) / n_last
    return min_gain, max(0.0, float(price))
