"""The automatic tree: folds score each size, a rule picks one, and a search finds the best tree of it."""

import math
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
from gainwood.learners.auto.finishing import (
    with_rounded_thresholds,
    without_chance_splits,
    without_pooled_splits,
)
from gainwood.learners.auto.greedy import GreedyTrees, with_entropy_and_level_noise
from gainwood.learners.auto.objective import Objective
from gainwood.learners.auto.preparing import far_values_warning, for_choosing_tests
from gainwood.learners.auto.scoring import CVScorer, FoldScores
from gainwood.learners.auto.searching import SearchedTrees, search_width
from gainwood.learners.auto.sizes import SizeChoice, default_max_leaves, larger_sizes, sizes_up_to
from gainwood.learners.auto.smoothing import with_node_values
from gainwood.learners.auto.teacher import Teacher
from gainwood.learners.auto.working import trace_of
from gainwood.learners.base import GrowthSetup, Learned
from gainwood.learners.cart import CART
from gainwood.learners.training.duplicates import Rows
from gainwood.learners.training.folds import Fold, HoldOut, for_each_fold, is_number_of_folds
from gainwood.learners.training.training_set import TrainingSet
from gainwood.learners.training.weights import CountingLearner, as_counts
from gainwood.model.findings import Findings
from gainwood.model.model import Model
from gainwood.model.tree import Tree

MIN_LEAF_ROWS = 3  # by default; a search would spend its last leaves on single odd rows
MIN_LEAF_EVENTS = 10  # that a leaf's rows would have at the overall rate; its own rate is then within a third
MAX_LEAF_SHARE = 0.05  # of the rows, that this may ask of a leaf
ENOUGH_TEST_ROWS = 5000  # the standard error of an error rate is then under one point
FOLDS_SHARE = 0.25  # of the last search's work, which matters more
USUAL_FOLDS = params.AUTO_CV.default


@dataclass(frozen=True, kw_only=True)
class Auto(CountingLearner):
    """The findings hold each size "tried", the one "chosen", the "baseline", and what would do better."""

    name = "auto"
    title = "The automatic tree"
    target_kinds = ("classes", "number", "rate", "survival")

    max_leaves: int | None = params.MAX_LEAVES.field
    objective: str = params.OBJECTIVE.field
    min_samples_leaf: float | None = params.AUTO_MIN_SAMPLES_LEAF.field
    monotonic_cst: Any = params.MONOTONIC_CST.field
    cv: Any = params.AUTO_CV.field
    known_size: int | None = None  # a number of leaves that was chosen before, which spares the folds

    def sized_as(self, model: Model) -> "Auto":
        return replace(self, known_size=model.n_leaves)

    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        trace = training_set.trace
        rows = replace(as_counts(training_set, self.weights_are), trace=None)
        task = replace(self.growth_setup(training_set).task, trace=None)
        prepared = for_choosing_tests(rows, pool)
        objective = Objective.of(self.objective, rows)
        if self.known_size is None:
            tree, findings = self._of_best_size(rows, prepared, objective, pool)
        else:
            tree = self._of_known_size(self.known_size, rows, prepared, objective, pool)
            findings = Findings()
        tree = recounted(tree, task, task.inverse_class_weight * rows.class_weights)
        tree = without_pooled_splits(with_rounded_thresholds(tree, task, rows.schema), task)
        if trace is not None:
            trace.append(trace_of(tree, task, pool))
        return Learned(self.with_node_values(tree, rows, task), findings)

    def _of_best_size(
        self, rows: TrainingSet, prepared: TrainingSet, objective: Objective, pool: WorkerPool
    ) -> tuple[Tree, Findings]:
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
            greedy = GreedyTrees(prepared, self._cart_learner(rows), objective, n_grown, pool)
            tree = greedy.of_size(choice.size)
            if width := search_width(greedy, choice.size):
                teacher = Teacher.joined(teachers, len(rows.targets))
                searched = SearchedTrees(greedy, objective, teacher, choice.size, width, pool)
                tree = searched.of_size(choice.size)
        return self._trimmed(tree, greedy), choice.findings()

    def _of_known_size(
        self, size: int, rows: TrainingSet, prepared: TrainingSet, objective: Objective, pool: WorkerPool
    ) -> Tree:
        """Search with the teacher and the effort of one fold."""
        if self.first_split is not None:
            size = max(size, 2)
        greedy = GreedyTrees(
            prepared, self._cart_learner(rows), objective, max([size, *larger_sizes(size)]), pool
        )
        width = search_width(greedy, size, share=FOLDS_SHARE / USUAL_FOLDS)
        if not width:
            return greedy.of_size(size)
        teacher = Teacher.of(prepared, np.flatnonzero(rows.row_weights), USUAL_FOLDS, pool)
        return SearchedTrees(greedy, objective, teacher, size, width, pool).of_size(size)

    def with_node_values(self, tree: Tree, training_set: TrainingSet, task: GrowthTask) -> Tree:
        return with_node_values(tree, training_set.costs, task.features["direction"])

    def growth_setup(self, training_set: TrainingSet) -> GrowthSetup:
        rows = as_counts(training_set, self.weights_are)
        objective = Objective.of(self.objective, rows)
        return with_entropy_and_level_noise(self._cart_learner(rows), rows, objective).growth_setup(rows)

    def fit_warnings(self, training_set: TrainingSet, model: Model | None = None) -> Iterator[str]:
        yield from super().fit_warnings(training_set, model)
        yield far_values_warning(training_set)

    def size_limits(self, training_set: TrainingSet) -> tuple[TrainingSet, dict[str, float], list[str]]:
        return self._cart_learner(training_set).size_limits(training_set)

    def _cart_learner(self, training_set: TrainingSet) -> CART:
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
        if training_set.events is not None:
            n_events = training_set.events.counts[training_set.row_weights > 0].sum()
            expecting_enough = min(MIN_LEAF_EVENTS / n_events, MAX_LEAF_SHARE) * training_set.n_rows
            return max(MIN_LEAF_ROWS, math.ceil(expecting_enough))
        if training_set.n_rows < MIN_LEAF_ROWS**2 * training_set.n_classes:
            return 1
        return MIN_LEAF_ROWS

    def _folds(self, training_set: TrainingSet) -> tuple[list[Fold], Rows | None]:
        """Return the folds, and the unit of each row that is held out whole; None if rows are counts."""
        if training_set.n_rows < 2:
            raise GainwoodError("cross-validation needs at least 2 rows to learn from, and there is 1 sample")
        hold_out = HoldOut(training_set, self.weights_are)
        folds = hold_out.folds(self.cv)
        if hold_out.spreads_counts(self.cv):
            return list(folds), None
        kept: list[Fold] = []
        n_tested = 0
        for fold in reversed(folds):  # so that a large table tests its latest periods
            kept.append(fold)
            is_evidence = fold.test > 0
            if training_set.events is not None:  # a rate is as sure as its events are many
                is_evidence &= training_set.events.counts > 0
            n_tested += int(np.count_nonzero(is_evidence))
            if is_number_of_folds(self.cv) and n_tested >= ENOUGH_TEST_ROWS:
                break
        return kept, hold_out.units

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
        folds, units = self._folds(rows)
        scorer = CVScorer(rows, prepared.targets, objective, folds, units)

        def score_fold(fold: Fold, pool: WorkerPool) -> tuple[FoldScores, Teacher]:
            part = self.inner_fold_set(prepared, fold, pool)
            greedy = self._greedy_in_fold(part, rows, objective, max(sizes), pool)
            width = search_width(greedy, max_leaves, share=FOLDS_SHARE / len(folds))
            asked = np.flatnonzero(fold.train + fold.test if width else fold.test)
            teacher = Teacher.of(part, asked, len(folds), pool)
            best: GreedyTrees | SearchedTrees = greedy
            if width:
                best = SearchedTrees(greedy, objective, teacher, max_leaves, width, pool)
            trees = {size: (best if size <= max_leaves else greedy).of_size(size) for size in sizes}
            trim = partial(self._trimmed, greedy=greedy)
            return scorer.of_fold(fold, part.presort.values, trees, trim, teacher, pool), teacher

        outcomes = for_each_fold(folds, score_fold, pool, side_by_side=True)
        return scorer, [scores for scores, _ in outcomes], [teacher for _, teacher in outcomes]

    def _greedy_in_fold(
        self, part: TrainingSet, whole: TrainingSet, objective: Objective, max_leaves: int, pool: WorkerPool
    ) -> GreedyTrees:
        cart = self._cart_learner(whole)
        if isinstance(cart.min_samples_leaf, Integral):  # the same share of fewer rows
            leaf_rows = np.ceil(cart.min_samples_leaf * part.n_rows / whole.n_rows)
            cart = replace(cart, min_samples_leaf=int(leaf_rows))
        try:
            return GreedyTrees(part, cart, objective, max_leaves, pool)
        except NoFirstSplitError:  # whether the whole table allows it is for the last fit to say
            return GreedyTrees(part, replace(cart, first_split=None), objective, max_leaves, pool)

    def _trimmed(self, tree: Tree, greedy: GreedyTrees) -> Tree:
        """By default, a tree loses the splits that the rows which it was chosen on do not bear out."""
        if self.max_leaves is not None:
            return tree
        factors = greedy.task.inverse_class_weight * greedy.training_set.class_weights
        tree = recounted(tree, greedy.task, factors)
        trimmed = without_chance_splits(tree, greedy.task)
        if greedy.training_set.has_survival_times and trimmed.n_leaves > 1:
            return tree  # once it is beyond chance, even its weak splits rank rows better than ties do
        return trimmed
