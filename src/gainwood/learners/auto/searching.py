"""Sets the search to work on a teacher's softened targets, and turns its plans into trees."""

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.engine import params as engine
from gainwood.engine.growth.reopening import Split, skeleton
from gainwood.engine.pool import WorkerPool
from gainwood.engine.split._criterion import Criterion
from gainwood.engine.split._levels import Bins
from gainwood.learners.auto._histograms import Histograms
from gainwood.learners.auto._search import Search
from gainwood.learners.auto._tests import TestFinder
from gainwood.learners.auto.binning import MAX_LEVELS, Levels, Ranges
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
N_BINS = 32  # of equal counts; as many of the greedy tree's best thresholds come on top
CLASSES_A_ROW = 4  # the likeliest; the others' probability is shared out among them
SPLITS_A_LEAF = 1.5  # a greedy subtree goes on until it has so many times the leaves to choose from


def search_width(greedy: GreedyTrees, max_leaves: int, share: float = 1.0) -> int:
    """How many tests a node may try, with a share of the work; 0 if the greedy trees must do."""
    training_set = greedy.training_set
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
        codes = self._bin_columns(rows, greedy.of_size(max_leaves).tests, greedy.largest.tests)
        labels, amounts = self._amounts(rows, teacher, objective)
        finder = self._finder(codes, labels, amounts, objective)
        root = self._features.index(forced) if forced >= 0 else -1
        search = Search(finder, max_leaves, min(self._task.params.max_depth, MAX_DEPTH), root, pool.check)

        min_gain, price = _calibrate(search, max_leaves, _squared_error(labels, amounts))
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
            self._splits[test] = bins.split(self._features[column], self._sides[first : first + len(bins)])
        return self._splits[test]

    def _bin_columns(self, rows: Rows, needed: Records, offered: Records) -> np.ndarray:
        """Return the bin of each cell. Bins end at the `needed` tests, and at the best of those `offered`."""
        self._bins: list[Ranges | Levels] = []
        codes = np.empty((len(rows), len(self._features)), np.uint8)
        for column, feature in enumerate(self._features):
            cells = self._set.presort.column(feature)[rows]
            bins: Ranges | Levels
            if self._task.features["role"][feature] == engine.GROUPED:
                bins = Levels.of(cells)
            else:
                tests = offered[offered["feature"] == feature]
                best = np.argsort(-tests["gain"], kind="stable")[:N_BINS]
                edges = np.append(tests["threshold"][best], needed["threshold"][needed["feature"] == feature])
                bins = Ranges.of(cells, N_BINS, edges)
            self._bins.append(bins)
            codes[:, column] = bins.codes(cells)
        return codes

    def _amounts(self, rows: Rows, teacher: Teacher, objective: Objective) -> tuple[np.ndarray, Floats]:
        """Return the rows' labels and amounts, as `Histograms` takes them."""
        targets = teacher.softened_targets(self._set, rows)
        weights = self._set.row_weights[rows]
        labels = np.zeros((len(rows), 1), np.uint8)
        if self._set.n_classes:
            targets *= self._set.class_weights * objective.factors
            weights = weights * targets.sum(axis=1)
            if self._set.n_classes > 2:
                labels = np.argsort(-targets, axis=1, kind="stable")[:, :CLASSES_A_ROW].astype(np.uint8)
                targets = np.take_along_axis(targets, labels, axis=1)
            targets /= targets.sum(axis=1, keepdims=True)
            targets = targets[:, -labels.shape[1] :]
        else:
            targets -= np.average(targets, 0, weights)
        squares = weights * (targets**2).sum(axis=1)
        return labels, np.column_stack([np.ones(len(rows)), weights, squares, targets * weights[:, None]])

    def _finder(
        self, codes: np.ndarray, labels: np.ndarray, amounts: Floats, objective: Objective
    ) -> TestFinder:
        n_sums = _n_sums(self._set.n_classes)
        offsets = np.cumsum([0, *map(len, self._bins)])
        counts = Histograms(codes, offsets, np.ascontiguousarray(amounts), labels, n_sums, 2 * MAX_DEPTH + 4)
        evidence = engine.GrowthParams(engine.Policies(), level_noise=self._task.params.level_noise)
        bins = Bins(Criterion(engine.GINI, n_sums, np.empty(0)), evidence, MAX_LEVELS + 1)
        brier_part = 2.0 if self._set.n_classes == 2 else 1.0  # one sum stands for both classes
        features = self._task.features[self._features]
        return TestFinder(
            counts, features, bins, objective.costs(self._set), brier_part, self._task.params.min_leaf_rows
        )


def _squared_error(labels: np.ndarray, amounts: Floats) -> float:
    sums = np.bincount(labels.ravel(), amounts[:, 3:].ravel())
    return float(amounts[:, 2].sum() - (sums**2).sum() / amounts[:, 1].sum())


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
