"""Random forests (Breiman, 2001): CART trees on resampled rows and random columns, over the one presort."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.data import Table, Target
from gainwood.engine.growth.task import GrowerCache, GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError, advice, warn
from gainwood.learners import params
from gainwood.learners.base import Learned, Learner
from gainwood.learners.cart import CART
from gainwood.learners.cart.settings import seed_of
from gainwood.learners.training.columns import described, finish_thresholds
from gainwood.learners.training.duplicates import Rows, copy_groups
from gainwood.learners.training.folds import Mask
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.compact import CompactTree, in_full
from gainwood.model.ensemble import Ensemble
from gainwood.model.findings import Findings
from gainwood.model.predict.predictor import TreePredictor, cheapest_class
from gainwood.model.tree import Tree

MIN_SCORED = 0.5  # of the rows with copies, for an out-of-bag score to speak for them


SURVIVAL_FOREST: Mapping[str, Any] = {"max_features": "sqrt", "min_samples_leaf": 10}  # its own defaults


class Draws(NamedTuple):
    """All that it takes to draw each tree's rows again."""

    seed: int
    n_rows: int
    size: int | None  # None if every tree has every row
    rows: Rows | None  # those that take part, unless all do
    chances: Floats | None

    def of_tree(self, number: int) -> Rows:
        count = self.n_rows if self.rows is None else len(self.rows)
        random = np.random.default_rng([self.seed, number])
        if self.size is None:
            drawn = np.arange(count)
        elif self.chances is None:
            drawn = random.integers(count, size=self.size)
        else:
            drawn = random.choice(count, self.size, p=self.chances)
        return drawn if self.rows is None else self.rows[drawn]


@dataclass(frozen=True, kw_only=True)
class Forest(Learner):
    """With `oob_score`, the findings hold it: the model's score on the rows that each tree did not see."""

    name = "forest"
    title = "A forest"
    target_kinds = ("classes", "number", "rate", "survival")
    balances_rows = True

    class_weight: Mapping[Any, float] | str | None = params.FOREST_CLASS_WEIGHT.field
    n_estimators: int = params.N_ESTIMATORS.field
    criterion: str | None = params.CRITERION.field
    min_samples_split: float = params.MIN_SAMPLES_SPLIT.field
    min_samples_leaf: float = params.MIN_SAMPLES_LEAF.field
    min_weight_fraction_leaf: float = params.MIN_WEIGHT_FRACTION_LEAF.field
    max_features: float | str | None = params.FOREST_MAX_FEATURES.field
    max_leaf_nodes: int | None = params.MAX_LEAF_NODES.field
    min_impurity_decrease: float = params.MIN_IMPURITY_DECREASE.field
    ccp_alpha: float = params.CCP_ALPHA.field
    monotonic_cst: Any = params.MONOTONIC_CST.field
    bootstrap: bool = params.BOOTSTRAP.field
    max_samples: float | None = params.MAX_SAMPLES.field
    oob_score: bool = params.OOB_SCORE.field
    by_row: bool = False  # whether the findings hold "draws" and "oob_estimates", which no file takes
    random_state: Any = params.FOREST_RANDOM_STATE.field

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            needed = advice("bootstrap=True", f"rows drawn at random: leave out {params.BOOTSTRAP}")
            raise GainwoodError(f"{params.OOB_SCORE} and {params.MAX_SAMPLES} need {needed}")
        if self.oob_score and self.projection == "lda":
            raise GainwoodError(
                f"{params.OOB_SCORE} would be too optimistic, since LDA's components have seen every"
                f" row's class: use {advice('gainwood.evaluate', 'gainwood evaluate')}, which refits them"
            )
        self._tree_learner(True)

    @property
    def makes_one_tree(self) -> bool:
        return False

    def training_set(
        self, table: Table, target: Target, weights: Floats | None, pool: WorkerPool
    ) -> TrainingSet:
        return self._tree_learner(True).training_set(table, target, weights, pool)

    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        if self.oob_score and training_set.has_keys:
            raise GainwoodError(
                f"{params.OOB_SCORE} holds out single rows, so it would be too optimistic for groups or later"
                " rows: use gainwood evaluate"
            )
        draws = self.draws(training_set, seed_of(self.random_state))
        learner = self._member_learner(training_set)
        task_of = self._tasks(learner, training_set, draws, pool.size)
        schema = described(training_set, range(len(training_set.schema.columns)))
        trees: dict[int, Tree | CompactTree] = {}

        def finish_tests(tests: Records) -> None:
            finish_thresholds([tests], training_set, schema)

        def keep(member: int, number: int) -> None:
            trees[number] = learner.resting_tree(*task_of(member, number), pool.alone(), finish_tests)
            if member == 0:
                pool.report(len(trees) / self.n_estimators)

        pool.share(range(self.n_estimators), keep)
        members = tuple(trees[number] for number in range(self.n_estimators))
        findings = self._out_of_bag(training_set, draws, members, pool) if self.oob_score else Findings()
        if self.by_row:
            findings["draws"] = tuple(draws)
        return Learned(
            Ensemble(members, "mean"),
            findings,
            holds_class_weights=not self.bootstrap,
            has_final_thresholds=True,
        )

    def trees_in_turn(self, training_set: TrainingSet, pool: WorkerPool) -> Iterator[tuple[Tree, Floats]]:
        """Yield each tree with its rows' weights, in order. Only a few are held at a time."""
        draws = self.draws(training_set, seed_of(self.random_state))
        learner = self._member_learner(training_set)
        task_of = self._tasks(learner, training_set, draws, pool.size)
        waiting: dict[int, tuple[Tree, Floats]] = {}

        def keep(member: int, number: int) -> None:
            bag, task = task_of(member, number)
            waiting[number] = learner.learn_task(bag, task, pool.alone()).predictor, bag.row_weights

        for first in range(0, self.n_estimators, 2 * pool.size):
            numbers = range(first, min(first + 2 * pool.size, self.n_estimators))
            pool.share(numbers, keep)
            yield from map(waiting.pop, numbers)
            pool.report(numbers.stop / self.n_estimators)

    def _tasks(
        self, learner: CART, training_set: TrainingSet, draws: Draws, n_threads: int
    ) -> Callable[[int, int], tuple[TrainingSet, GrowthTask]]:
        """Return task_of(member of the pool, number of the tree), which gives the tree's rows and task."""
        features = learner.engine_features(training_set)
        grower_cache = [GrowerCache() for _ in range(n_threads)]
        all_rows = replace(self._bag(training_set, draws, 0), row_weights=training_set.row_weights)
        common_task = learner.task_on(all_rows, features, 0)
        differs_by_bag = learner.has_relative_limits or training_set.costs is not None

        def task_of(member: int, number: int) -> tuple[TrainingSet, GrowthTask]:
            bag = self._bag(training_set, draws, number)
            if differs_by_bag:
                task = learner.task_on(bag, features, 0)
            else:
                task = replace(common_task, weights=bag.weighted_by(bag.class_weights))
            seed = seed_of(draws.seed + number)
            return bag, replace(task, seed=seed, grower_cache=grower_cache[member])

        return task_of

    def _member_learner(self, training_set: TrainingSet) -> CART:
        learner = self._tree_learner(training_set.n_classes > 0)
        return replace(learner, level_noise=self._level_noise(training_set))

    def draws(self, training_set: TrainingSet, seed: int) -> Draws:
        """Class weights set a row's chance of being drawn: as weights, pure leaves would ignore them."""
        n_rows = len(training_set.targets)
        chances = None
        rows = None if training_set.n_rows == n_rows else np.flatnonzero(training_set.row_weights)
        if self.bootstrap and (training_set.class_weights != 1).any():
            targets = training_set.targets if rows is None else training_set.targets[rows]
            chances = training_set.class_weights[targets.astype(np.intp)]
            chances /= chances.sum()
        return Draws(seed, n_rows, self._n_drawn(training_set) if self.bootstrap else None, rows, chances)

    def _level_noise(self, training_set: TrainingSet) -> float:
        """A row that is drawn twice is no more evidence than once."""
        factors = training_set.cost_factors()
        if not self.bootstrap:
            return training_set.weight_a_row(factors * training_set.class_weights)
        return training_set.weight_a_row(factors) * (1 + self._n_drawn(training_set) / training_set.n_rows)

    def _n_drawn(self, training_set: TrainingSet) -> int:
        size = training_set.n_rows if self.max_samples is None else self.max_samples
        return int(size) if isinstance(size, Integral) else max(1, round(size * training_set.n_rows))

    def size_limits(self, training_set: TrainingSet) -> tuple[TrainingSet, dict[str, float], list[str]]:
        return replace(self._tree_learner(True), random_state=0).size_limits(
            self._bag(training_set, self.draws(training_set, 0), 0)
        )

    def _tree_learner(self, for_classes: bool) -> CART:
        settings = {
            name: getattr(self, name) for name in Forest.parameters().keys() & CART.parameters().keys()
        }
        if self.max_features == params.FOREST_MAX_FEATURES.default:
            settings["max_features"] = params.FOREST_MAX_FEATURES.for_task(for_classes).default
        # Rows are drawn by their class's weight, which balances every tree's own rows as well.
        if self.class_weight == "balanced_subsample":
            settings["class_weight"] = "balanced"
        return CART(**settings)

    def _bag(self, training_set: TrainingSet, draws: Draws, number: int) -> TrainingSet:
        if not self.bootstrap:
            return replace(training_set, trace=None)
        weights = training_set.row_weights * np.bincount(draws.of_tree(number), minlength=draws.n_rows)
        return replace(
            training_set,
            row_weights=weights,
            class_weights=np.ones_like(training_set.class_weights),
            trace=None,
        )

    def _out_of_bag(
        self, training_set: TrainingSet, draws: Draws, trees: tuple[Tree | CompactTree, ...], pool: WorkerPool
    ) -> Findings:
        totals = np.zeros((len(training_set.targets), len(training_set.class_weights)))
        counts = np.zeros(len(training_set.targets))
        groups = copy_groups(training_set)
        for number, tree in enumerate(trees):
            pool.check()
            seen = self._bag(training_set, draws, number).row_weights
            unseen = np.flatnonzero((seen if groups is None else np.bincount(groups, seen)[groups]) == 0)
            predictor = TreePredictor(in_full(tree), training_set.schema, training_set.target, None)
            totals[unseen] += predictor.estimate(training_set.presort.values[unseen], pool.size)
            counts[unseen] += 1
        estimates = totals / np.where(counts > 0, counts, np.nan)[:, None]
        scored = (counts > 0) & (training_set.row_weights > 0)
        if groups is not None:
            _check_copies(scored[np.bincount(groups)[groups] > 1])
        if not scored.any():
            raise GainwoodError(f"{params.OOB_SCORE}: every tree saw every row; use more trees or more rows")
        targets = training_set.targets[scored]
        weights = training_set.row_weights[scored]
        if training_set.n_classes:
            score = np.average(
                cheapest_class(estimates[scored], training_set.costs) == targets, weights=weights
            )
        elif training_set.events is not None:
            score = training_set.events.score(scored, estimates[scored, 0], weights)
        else:
            spread = np.average((targets - np.average(targets, weights=weights)) ** 2, weights=weights)
            error = np.average((estimates[scored, 0] - targets) ** 2, weights=weights)
            score = 1 - error / spread if spread else float(error == 0)
        findings = Findings(oob_score=float(score))
        if self.by_row:
            findings["oob_estimates"] = estimates
        return findings


def _check_copies(scored: Mask) -> None:
    """`scored` marks, among the rows that have copies, those that some tree saw no copy of."""
    way_out = f"drop the copies, or use {advice('gainwood.evaluate', 'gainwood evaluate')}"
    if scored.mean() < MIN_SCORED:
        raise GainwoodError(f"there is no out-of-bag score, as every tree saw a copy of many rows: {way_out}")
    warn(
        "some rows are copies of others, so each is scored out of bag by the few trees that saw no copy of"
        f" it; for a closer figure, {way_out}"
    )
