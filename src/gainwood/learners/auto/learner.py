"""The automatic tree: folds score each size, a rule picks one, and a search finds the best tree of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from gainwood.engine.growth.from_rows import NoFirstSplitError
from gainwood.engine.growth.reopening import recounted
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.learners import params
from gainwood.learners.auto.greedy import GreedyTrees, weighing_levels
from gainwood.learners.auto.objective import Objective
from gainwood.learners.auto.preparing import far_values_warning, for_choosing_tests
from gainwood.learners.auto.scoring import CVScorer, FoldScores
from gainwood.learners.auto.searching import SearchedTrees, search_width
from gainwood.learners.auto.sizes import SizeChoice, default_max_leaves, larger_sizes, sizes_up_to
from gainwood.learners.auto.smoothing import with_answers
from gainwood.learners.auto.teacher import Teacher
from gainwood.learners.auto.thresholds import settled
from gainwood.learners.auto.trimming import without_chance_splits, without_pooled_splits
from gainwood.learners.auto.working import trace_of
from gainwood.learners.base import Growth, Learned
from gainwood.learners.cart import CART
from gainwood.learners.training.duplicates import Rows, copy_groups
from gainwood.learners.training.folds import (
    Fold,
    counts_by_fold,
    folds,
    held_out_units,
    is_number_of_folds,
    own_folds,
    with_own_components,
)
from gainwood.learners.training.training_set import TrainingSet
from gainwood.learners.training.weights import CountingLearner, as_counts
from gainwood.model.model import Model
from gainwood.model.tree import Tree

MIN_LEAF_ROWS = 3  # by default; a search would spend its last leaves on single odd rows
ENOUGH_TEST_ROWS = 5000  # the standard error of an error rate is then under one point
FOLDS_SHARE = 0.25  # of the last search's work, which matters more


@dataclass(frozen=True, kw_only=True)
class Auto(CountingLearner):
    """The findings hold each size "tried", the one "chosen", the "baseline", and what would do better."""

    name = "auto"

    max_leaves: int | None = params.MAX_LEAVES.field
    objective: str = params.OBJECTIVE.field
    min_samples_leaf: float | None = params.AUTO_MIN_SAMPLES_LEAF.field
    monotonic_cst: Any = params.MONOTONIC_CST.field
    cv: Any = params.AUTO_CV.field

    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        trace = training_set.trace
        rows = replace(as_counts(training_set, self.weights_are), trace=None)
        task = replace(self.growth(training_set).task, trace=None)
        prepared = for_choosing_tests(rows, pool)
        objective = Objective.of(self.objective, rows)
        max_leaves = int(self.max_leaves or default_max_leaves(rows.n_classes))
        sizes = sizes_up_to(max_leaves)
        if self.max_leaves is None:
            sizes += larger_sizes(max_leaves)

        with pool.stage(0.0, 0.7):
            scorer, scores, teachers = self._cross_validate(
                rows, prepared, objective, sizes, max_leaves, pool
            )
        choice = SizeChoice(
            scorer,
            scores,
            max_leaves,
            is_default=self.max_leaves is None,
            must_split=self.first_split is not None,
        )
        with pool.stage(0.7, 1.0):
            n_grown = 1 if choice.size == 1 else max(sizes)
            greedy = GreedyTrees(prepared, self._grower(rows), objective, n_grown, pool)
            tree = greedy.of_size(choice.size)
            if width := search_width(greedy, choice.size):
                teacher = Teacher.joined(teachers, len(rows.targets))
                searched = SearchedTrees(greedy, objective, teacher, choice.size, width, pool)
                tree = searched.of_size(choice.size)
        tree = self._trimmed(tree, greedy)
        tree = recounted(tree, task, task.plain * rows.class_weights)
        tree = without_pooled_splits(settled(tree, task, rows.schema), task)
        if trace is not None:
            trace.append(trace_of(tree, task, pool))
        return Learned(self.with_answers(tree, rows, task), choice.findings())

    def with_answers(self, tree: Tree, training_set: TrainingSet, task: GrowthTask) -> Tree:
        return with_answers(tree, training_set.costs, task.features["direction"])

    def growth(self, training_set: TrainingSet) -> Growth:
        rows = as_counts(training_set, self.weights_are)
        objective = Objective.of(self.objective, rows)
        return weighing_levels(self._grower(rows), rows, objective).growth(rows)

    def fit_warnings(self, training_set: TrainingSet, model: Model | None = None) -> Iterator[str]:
        yield from super().fit_warnings(training_set, model)
        yield far_values_warning(training_set)

    def _size_limits(self, training_set: TrainingSet) -> tuple[TrainingSet, dict[str, float], list[str]]:
        return self._grower(training_set)._size_limits(training_set)

    def _grower(self, training_set: TrainingSet) -> CART:
        return CART(
            max_depth=self.max_depth,
            first_split=self.first_split,
            min_samples_leaf=self.min_samples_leaf or self._default_leaf_rows(training_set),
            monotonic_cst=self.monotonic_cst,
        )

    def _default_leaf_rows(self, training_set: TrainingSet) -> int:
        """One row may be a leaf if it stands for many, or if its class has hardly any others."""
        if self.weights_are == "counts" and training_set.row_weights.max() > 1:
            return 1
        if training_set.n_rows < MIN_LEAF_ROWS**2 * training_set.n_classes:
            return 1
        return MIN_LEAF_ROWS

    def _folds(self, training_set: TrainingSet) -> tuple[list[Fold], Rows | None]:
        """Return the folds, and the unit of each row that is held out whole; None if rows are counts."""
        if training_set.n_rows < 2:
            raise GainwoodError("cross-validation needs at least 2 rows to learn from, and there is 1 sample")
        weights = training_set.row_weights
        is_ours = is_number_of_folds(self.cv)
        are_counts = self.weights_are == "counts" and weights.max() > 1
        copies = copy_groups(training_set, weights if are_counts else None)
        if is_ours and are_counts and copies is None and not training_set.has_keys:
            return [Fold(weights - test, test) for test in counts_by_fold(training_set, int(self.cv))], None

        units = held_out_units(training_set, copies)
        masks = own_folds(training_set, int(self.cv), units) if is_ours else folds(self.cv, training_set)
        kept: list[Fold] = []
        n_tested = 0
        for train, test in reversed(masks):  # so that a large table tests its latest periods
            if is_ours and n_tested >= ENOUGH_TEST_ROWS:
                break
            if test.any():
                kept.append(Fold(weights * train, weights * test))
                n_tested += int(np.count_nonzero(test))
        if units is None:
            units = np.arange(len(weights))
        return kept, units

    def _cross_validate(
        self,
        rows: TrainingSet,
        prepared: TrainingSet,
        objective: Objective,
        sizes: list[int],
        max_leaves: int,
        pool: WorkerPool,
    ) -> tuple[CVScorer, list[FoldScores], list[Teacher]]:
        """Score each size in each fold: by a search up to `max_leaves`, and greedily beyond.

        The folds' forests together are the teacher of the last search.
        """
        splits, units = self._folds(rows)
        scorer = CVScorer(rows, prepared.targets, objective, splits, units)
        scores: dict[int, FoldScores] = {}
        teachers: dict[int, Teacher] = {}

        def score_fold(member: int, number: int) -> None:
            own_pool = pool if len(splits) == 1 else pool.for_turn(member, len(scores), len(splits))
            fold = splits[number]
            part = with_own_components(prepared, fold.train > 0, self.projection, own_pool)
            part = replace(part, row_weights=fold.train)
            greedy = self._greedy_in_fold(part, rows, objective, max(sizes), own_pool)
            width = search_width(greedy, max_leaves, share=FOLDS_SHARE / len(splits))
            asked = np.flatnonzero(fold.train + fold.test if width else fold.test)
            teacher = Teacher.of(part, asked, len(splits), own_pool)
            best: GreedyTrees | SearchedTrees = greedy
            if width:
                best = SearchedTrees(greedy, objective, teacher, max_leaves, width, own_pool)
            trees = {size: (best if size <= max_leaves else greedy).of_size(size) for size in sizes}
            teachers[number] = teacher
            scores[number] = scorer.of_fold(
                fold, part.presort.values, trees, partial(self._trimmed, greedy=greedy), teacher, own_pool
            )

        pool.share(range(len(splits)), score_fold)
        in_order = range(len(splits))
        return scorer, [scores[k] for k in in_order], [teachers[k] for k in in_order]

    def _greedy_in_fold(
        self, part: TrainingSet, whole: TrainingSet, objective: Objective, max_leaves: int, pool: WorkerPool
    ) -> GreedyTrees:
        grower = self._grower(whole)
        if isinstance(grower.min_samples_leaf, Integral):  # the same share of fewer rows
            leaf_rows = np.ceil(grower.min_samples_leaf * part.n_rows / whole.n_rows)
            grower = replace(grower, min_samples_leaf=int(leaf_rows))
        try:
            return GreedyTrees(part, grower, objective, max_leaves, pool)
        except NoFirstSplitError:  # whether the whole table allows it is for the last fit to say
            return GreedyTrees(part, replace(grower, first_split=None), objective, max_leaves, pool)

    def _trimmed(self, tree: Tree, greedy: GreedyTrees) -> Tree:
        """By default, a tree loses the splits that the rows which it was chosen on do not bear out."""
        if self.max_leaves is not None:
            return tree
        factors = greedy.task.plain * greedy.training_set.class_weights
        return without_chance_splits(recounted(tree, greedy.task, factors), greedy.task)
