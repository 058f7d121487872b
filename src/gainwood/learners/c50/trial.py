"""One C5.0 tree: grown, pruned locally and globally, and tidied."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.engine import params as engine
from gainwood.engine._growing_tree import GrowingTree
from gainwood.engine.growth.finishing import finish, light_leaves
from gainwood.engine.growth.from_rows import grow
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.prune._pessimistic import Pessimism
from gainwood.engine.prune.pessimistic import collapse, prune
from gainwood.engine.tolerances import EMPTY_BRANCH
from gainwood.learners.c50.global_pruning import prune_globally
from gainwood.learners.c50.sorted_rows import SortedRows
from gainwood.learners.c50.tidying import tidy
from gainwood.model.tree import Tree

# C5.0 reads its normal deviate from this table, between whose points it interpolates.
CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)


@dataclass(frozen=True)
class Trial:
    """Everything that one tree is made from. Winnowing and boosting vary it."""

    task: GrowthTask
    sorted_rows: SortedRows
    costs: Floats | None
    confidence: float
    global_pruning: bool
    merges_levels: bool  # whether leaves of a test with a branch a level are merged when they agree
    regrows: bool = True
    growing_rows: NDArray[np.bool_] | None = None  # if not all; the rest still take part in pruning
    dropped: float = 0.0  # the weight of the rows that boosting gave up on, which still counts in every total

    @property
    def total(self) -> float:
        return float(self.task.weights.sum()) + self.dropped

    def with_params(self, **changes: float) -> "Trial":
        return replace(self, task=replace(self.task, params=replace(self.task.params, **changes)))  # type: ignore[arg-type]

    def with_weights(self, weights: Floats) -> "Trial":
        return replace(self, task=replace(self.task, weights=weights))

    def without(self, columns: NDArray[np.bool_]) -> "Trial":
        features = self.task.features.copy()
        features["role"][columns] = engine.UNUSED
        return replace(self, task=replace(self.task, features=features))

    def grown(self, pool: WorkerPool) -> GrowingTree:
        task = self.task
        if self.growing_rows is not None:
            task = replace(task, weights=task.weights * self.growing_rows)
        growing = grow(task, pool)
        collapse(task, growing)
        return growing

    def pruned(self, growing: GrowingTree, pool: WorkerPool) -> Tree:
        """Return the finished tree, but for its thresholds, which are still midpoints."""
        pessimism = Pessimism(self.confidence, float(np.interp(self.confidence, CONFIDENCES, DEVIATES)), True)
        prune(self.task, growing, pessimism, pool, raising=True, regrowing=self.regrows)
        tree, place = finish(self.task, growing, self.task.inverse_class_weight)
        empty = light_leaves(tree, EMPTY_BRANCH)
        tree.weights[empty] = tree.nodes["weight"][empty] = 0
        tree.values[empty] = tree.values[tree.parents[empty]]
        if self.global_pruning and self.costs is None:
            prune_globally(tree, place("origin"), self.task, self.total, pool)
        tree = tidy(tree, place("label"), self.task.features, self.costs, self.merges_levels)
        return replace(tree, smoothed=True)
