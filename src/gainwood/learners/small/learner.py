"""Finds the best tree of each size, in each fold and on all the rows. The folds then choose the size."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.learners import params
from gainwood.learners.base import Growth, Learned
from gainwood.learners.cart import CART
from gainwood.learners.folds import Mask, folds, with_own_components
from gainwood.learners.small.candidates import Candidates, grower_for, sizes_up_to
from gainwood.learners.small.judging import Answers, Judge, Rows, Score
from gainwood.learners.small.objective import Objective
from gainwood.learners.small.searching import MOST_SEARCHED_LEAVES
from gainwood.learners.small.smoothing import smoothed
from gainwood.learners.small.teacher import N_TREES
from gainwood.learners.small.thresholds import settled
from gainwood.learners.small.working import chapter_of
from gainwood.learners.training_set import TrainingSet
from gainwood.learners.weights import CountingLearner, as_counts
from gainwood.model.findings import Findings
from gainwood.model.text import counted
from gainwood.model.tree import Floats

LEAST_LEAF = 3  # rows, by default; a search would spend its last leaves on single odd rows
ENOUGH_TEST_ROWS = 5000  # the standard error of an error rate is then under one point
MOST_TEST_ROWS = 50_000  # of one fold


@dataclass(frozen=True)
class _Fold:
    """The answers of each tree, by its size and whether it was searched, and those of the forest."""

    answers: dict[tuple[int, bool], Answers]
    forest: Floats | None
    forest_leaves: int

    def at(self, size: int, searched: bool) -> Answers:
        """A tree that is within a size counts whole."""
        searched = searched and self.forest is not None
        return self.answers[max(key for key in self.answers if key[0] <= size and key[1] == searched)]


@dataclass(frozen=True, kw_only=True)
class Auto(CountingLearner):
    """The findings hold each size "tried", which was "chosen", the "baseline" and a "forest"."""

    name = "auto"

    max_leaves: int | None = params.MAX_LEAVES.field
    objective: str = params.OBJECTIVE.field
    min_samples_leaf: float | None = params.AUTO_MIN_SAMPLES_LEAF.field
    monotonic_cst: Any = params.MONOTONIC_CST.field
    cv: Any = params.AUTO_CV.field

    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        trace, training_set = (
            training_set.trace,
            replace(as_counts(training_set, self.weights_are), trace=None),
        )
        objective, splits = Objective.of(self.objective, training_set), self._splits(training_set)
        directions = self._grower(training_set).engine_features(training_set)["direction"]
        judge = Judge(training_set, [test for _, test in splits], objective, directions)
        final, tested = self._contest(training_set, objective, splits, judge, pool)

        sizes = sizes_up_to(final.most_leaves)[self.first_split is not None :]
        searched, scores = zip(*(_better_at(size, tested, judge) for size in sizes), strict=True)
        choose = judge.smallest_of_the_best if self.max_leaves is None else judge.largest_of_the_best
        chosen = choose(list(scores))
        tree = settled(final.tree(sizes[chosen], searched[chosen]), final.task, training_set.schema)
        values = smoothed(tree, np.array([scores[chosen].shrinkage]), directions)[:, 0]
        if trace is not None:
            trace.append(chapter_of(tree, final.task, pool))
        return Learned(
            replace(tree, values=values),
            _findings(dict(zip(sizes, scores, strict=True)), chosen, tested, judge),
        )

    def _grower(self, training_set: TrainingSet) -> CART:
        rows_a_class = training_set.n_rows // len(training_set.class_weights)
        return CART(
            max_depth=self.max_depth,
            first_split=self.first_split,
            min_samples_leaf=self.min_samples_leaf or min(LEAST_LEAF, 1 + rows_a_class // 50),
            monotonic_cst=self.monotonic_cst,
        )

    def growth(self, training_set: TrainingSet) -> Growth:
        rows = as_counts(training_set, self.weights_are)
        return grower_for(rows, self._grower(rows), Objective.of(self.objective, rows)).growth(rows)

    def _size_limits(self, training_set: TrainingSet) -> tuple[TrainingSet, dict[str, float], list[str]]:
        return self._grower(training_set)._size_limits(training_set)

    def _splits(self, training_set: TrainingSet) -> list[tuple[Mask, Rows]]:
        """Of our own folds, a large table uses only the first few. The user's are all used."""
        if training_set.n_rows < 2:
            raise GainwoodError("cross-validation needs at least 2 rows to learn from, and there is 1 sample")
        splits, n_tested = [], 0
        for train, test in folds(self.cv, training_set):
            rows = np.flatnonzero(test)
            if isinstance(self.cv, Integral):
                if n_tested >= ENOUGH_TEST_ROWS:
                    break
                rows = rows[:: -(-len(rows) // MOST_TEST_ROWS)]
            if len(rows):
                splits.append((train, rows))
                n_tested += len(rows)
        return splits

    def _contest(
        self,
        training_set: TrainingSet,
        objective: Objective,
        splits: list[tuple[Mask, Rows]],
        judge: Judge,
        pool: WorkerPool,
    ) -> tuple[Candidates, list[_Fold]]:
        """Each thread takes all the rows, or one fold, at a time."""
        max_leaves, whole = self.max_leaves and int(self.max_leaves), self._grower(training_set)
        final: list[Candidates] = []
        tested: dict[int, _Fold] = {}

        def take_turn(member: int, fold: int) -> None:
            alone = pool.for_turn(member, len(final) + len(tested), len(splits) + 1)
            if fold < 0:
                final.append(Candidates(training_set, whole, objective, max_leaves, alone))
                return
            train, test = splits[fold]
            own = with_own_components(training_set, train, self.projection, alone)
            own, grower = replace(own, row_weights=own.row_weights * train), whole
            if isinstance(least := whole.min_samples_leaf, Integral):  # the same share of fewer rows
                grower = replace(grower, min_samples_leaf=-(-int(least) * own.n_rows // training_set.n_rows))
            candidates = Candidates.of_fold(own, grower, objective, max_leaves, alone)
            tested[fold] = _tested(candidates, judge, fold, own.presort.values[test], alone)

        pool.share(range(-1, len(splits)), take_turn)
        return final[0], [tested[fold] for fold in range(len(splits))]


def _tested(candidates: Candidates, judge: Judge, fold: int, values: Floats, pool: WorkerPool) -> _Fold:
    answers, teacher = {}, candidates.teacher
    for size in sizes_up_to(candidates.most_leaves):
        for searched in (False, True)[: 1 + bool(teacher and size <= MOST_SEARCHED_LEAVES)]:
            pool.check()
            answers[size, searched] = judge.answers(candidates.tree(size, searched), fold, values)
    if teacher is None:
        return _Fold(answers, None, 0)
    return _Fold(answers, teacher.estimate(values), sum(tree.n_leaves for tree in teacher.trees))


def _better_at(size: int, tested: list[_Fold], judge: Judge) -> tuple[bool, Score]:
    """Say if the searched tree stands for a size, as it does unless the greedy one is clearly better."""

    def score(kind: str, searched: bool) -> Score:
        description = f"the {kind} tree of at most {counted(size, 'leaf', 'leaves')}"
        return judge.score(description, [fold.at(size, searched) for fold in tested])

    greedy = score("greedy", False)
    if size > MOST_SEARCHED_LEAVES or tested[0].forest is None:
        return False, greedy
    searched = score("searched", True)
    return (False, greedy) if judge.clearly_beats(greedy, searched) else (True, searched)


def _findings(scores: dict[int, Score], chosen: int, tested: list[_Fold], judge: Judge) -> Findings:
    baseline = judge.score("one leaf", [fold.at(1, False) for fold in tested])
    findings = Findings(
        tried=[judge.figures(score, baseline) | {"max_leaves": size} for size, score in scores.items()],
        chosen=chosen,
        shrinkage=list(scores.values())[chosen].shrinkage,
        baseline=judge.figures(baseline, baseline) | {"max_leaves": 1},
    )
    if estimates := [fold.forest for fold in tested if fold.forest is not None]:
        leaves = float(np.mean([fold.forest_leaves for fold in tested]))
        forest = judge.score_of_estimates(f"a forest of {N_TREES} trees", leaves, np.vstack(estimates))
        findings["forest"] = judge.figures(forest, baseline)
    return findings
