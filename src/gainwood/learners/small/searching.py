"""Sets the search to work on a teacher's lessons, and turns its plans into trees."""

from collections.abc import Sequence

import numpy as np

from gainwood.engine import params as engine
from gainwood.engine.growth.reopening import Split, recounted, skeleton
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.split._criterion import Criterion
from gainwood.engine.split._levels import Bins
from gainwood.learners.small._histograms import Histograms
from gainwood.learners.small._search import Search
from gainwood.learners.small._tests import TestFinder
from gainwood.learners.small.binning import MOST_LEVELS, Levels, Ranges
from gainwood.learners.small.objective import Objective
from gainwood.learners.small.teacher import Lessons, Teacher
from gainwood.learners.training_set import TrainingSet
from gainwood.model.tree import Floats, Tree

WIDELY_SEARCHED = 32  # leaves
MOST_SEARCHED_LEAVES = 512
NARROW = [3, 2]  # the widths for a tree that is not searched widely
MOST_DEPTH = 62
MOST_CLASSES = 64
MOST_COLUMNS = 48
N_BINS = 48  # of equal counts; the greedy tree's best thresholds come on top
N_GREEDY_EDGES = 32
CLASSES_A_ROW = 4  # the likeliest; the others' probability is shared out among them
# By the most real cells. On few, a wider search only fits noise; on many, each test is a long pass.
WIDTHS = {3e4: [10, 4, 2], 1e6: [12, 6, 3], 3e6: [10, 4, 2], 1e7: [6, 3], np.inf: [4]}
SPLITS_A_LEAF = 1.5  # a greedy subtree goes on until it has so many times the budget to choose from


class _Found:
    """The loss and the plan of each size. Greedy runs first find how little a test may gain and still
    matter."""

    def __init__(self, search: Search, budget: int, widths: list[int], error: float, is_forced: bool) -> None:
        least_gain = error / budget
        for _ in range(8):
            least_gain /= 3
            search.run([], least_gain)
            if search.n_tests >= SPLITS_A_LEAF * budget:
                break
        self.losses, self.firsts = search.run(widths, least_gain)
        self.losses[: is_forced and len(self.losses) > 1] = np.inf
        self.tests, self.sides, self.plans = search.arrays
        self.splits: dict[int, Split] = {}


class Searcher:
    """Searches when it is made. `task` is the `greedy` tree's, whose limits and rows hold here too."""

    def __init__(
        self,
        training_set: TrainingSet,
        task: GrowthTask,
        objective: Objective,
        teacher: Teacher,
        greedy: Tree,
        budget: int,
        pool: WorkerPool,
    ) -> None:
        self._set, self._task, forced = training_set, task, task.params.first_split
        gains = teacher.gains()
        gains[[forced] * (forced >= 0)] = np.inf
        self._features = np.sort(np.argsort(-gains, kind="stable")[:MOST_COLUMNS]).tolist()
        lessons = teacher.lessons()
        self._bins = [self._binned(lessons, feature, greedy) for feature in self._features]
        finder, error = self._finder(lessons, objective)
        root, n_cells = (
            self._features.index(forced) if forced >= 0 else -1,
            lessons.n_real * len(self._features),
        )
        wide = next(WIDTHS[most] for most in WIDTHS if n_cells <= most)
        self._found = [
            _Found(
                Search(finder, most, min(task.params.max_depth, MOST_DEPTH), root, pool.check),
                most,
                widths,
                error,
                root >= 0,
            )
            for most, widths in ({budget: NARROW} | {min(budget, WIDELY_SEARCHED): wide}).items()
        ]

    def tree(self, max_leaves: int) -> Tree:
        """The best tree of at most so many leaves, with the real rows' statistics."""
        found = min(self._found, key=lambda each: each.losses[:max_leaves].min())
        plans, splits = [int(found.firsts[found.losses[:max_leaves].argmin()])], []
        for plan in plans:
            test, *sides = found.plans[plan].tolist() if plan >= 0 else [-1]
            splits.append(self._split(found, test) if sides else None)
            plans += sides
        factors = self._task.plain * self._set.class_weights
        return recounted(skeleton(splits, len(factors)), self._task, factors)

    def _split(self, found: _Found, test: int) -> Split:
        if test not in found.splits:
            column, _, first, *_ = found.tests[test].tolist()
            bins = self._bins[column]
            found.splits[test] = bins.split(self._features[column], found.sides[first:][: len(bins)])
        return found.splits[test]

    def _binned(self, lessons: Lessons, feature: int, greedy: Tree) -> Ranges | Levels:
        cells = lessons.values[: lessons.n_real, feature]
        if self._task.features["role"][feature] == engine.GROUPED:
            return Levels.of(cells)
        tests = greedy.tests[greedy.tests["feature"] == feature]
        best = np.argsort(-tests["gain"], kind="stable")[:N_GREEDY_EDGES]
        return Ranges.of(cells, N_BINS, tests["threshold"][best])

    def _finder(self, lessons: Lessons, objective: Objective) -> tuple[TestFinder, float]:
        """Return it with the squared error of all the lessons."""
        labels, amounts = _amounts(lessons, self._set, objective)
        n_sums = self._set.n_classes if self._set.n_classes > 2 else 1
        counts = Histograms(
            _codes(lessons.values, self._features, self._bins),
            np.cumsum([0, *map(len, self._bins)]),
            amounts,
            labels,
            n_sums,
            2 * MOST_DEPTH + 4,
        )
        evidence = engine.GrowthParams(engine.Policies(), level_noise=self._task.params.level_noise)
        bins = Bins(Criterion(engine.GINI, n_sums, np.empty(0)), evidence, MOST_LEVELS + 1)
        finder = TestFinder(
            counts,
            self._task.features[self._features],
            bins,
            objective.costs(self._set),
            objective.brier_part * (1 + (self._set.n_classes == 2)),  # one sum stands for both classes
            self._task.params.min_leaf_rows,
        )
        sums = np.bincount(labels.ravel(), amounts[:, 3:].ravel())
        return finder, float(amounts[:, 2].sum() - (sums**2).sum() / amounts[:, 1].sum())


def _codes(values: Floats, features: list[int], bins: Sequence[Ranges | Levels]) -> np.ndarray:
    return np.column_stack([own.codes(values[:, k]) for k, own in zip(features, bins, strict=True)])


def _amounts(lessons: Lessons, training_set: TrainingSet, objective: Objective) -> tuple[np.ndarray, Floats]:
    """Return the rows as `Histograms` takes them. Together they weigh what the real rows do."""
    targets, weights = lessons.targets, lessons.weights
    labels = np.zeros((len(weights), 1), np.uint8)
    if training_set.n_classes:
        targets = targets * (training_set.class_weights * objective.factors)
        weights = weights * targets.sum(axis=1)
        if training_set.n_classes > 2:
            labels = np.argsort(-targets, axis=1, kind="stable")[:, :CLASSES_A_ROW].astype(np.uint8)
            targets = np.take_along_axis(targets, labels, axis=1)
        targets = (targets / targets.sum(axis=1, keepdims=True))[:, -labels.shape[1] :]
    else:
        targets = targets - np.average(targets, 0, weights)
    weights = weights * (weights[: lessons.n_real].sum() / weights.sum())
    is_real = np.arange(len(weights)) < lessons.n_real
    squares = weights * (targets**2).sum(axis=1)
    return labels, np.ascontiguousarray(
        np.column_stack([is_real, weights, squares, targets * weights[:, None]])
    )
