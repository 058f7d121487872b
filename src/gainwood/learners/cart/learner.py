"""Grows and prunes a CART tree."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.data import Table, Target
from gainwood.engine._growing_tree import GrowingTree
from gainwood.engine.growth.finishing import cut_off, finish, finish_compact, has_whole_sums
from gainwood.engine.growth.from_rows import NoFirstSplitError, grow
from gainwood.engine.growth.probe import Probe
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.trace import Action
from gainwood.errors import GainwoodError
from gainwood.learners import params
from gainwood.learners.base import GrowthSetup, Learned
from gainwood.learners.cart import complexity
from gainwood.learners.cart.bounds import bounded_values
from gainwood.learners.cart.complexity import FoldErrors, RiskPath
from gainwood.learners.cart.design import without_rounding
from gainwood.learners.cart.linear import linear_tree
from gainwood.learners.cart.settings import CARTBase, seed_of
from gainwood.learners.training.folds import Fold, HoldOut, for_each_fold
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.compact import CompactTree, at_rest
from gainwood.model.findings import Findings
from gainwood.model.model import require_single_tree
from gainwood.model.tree import STOP, Tree


@dataclass(frozen=True, kw_only=True)
class CART(CARTBase):
    """Grows and prunes a binary tree. With `cp` or `cp_rule`, the findings hold rpart's "cp_table"."""

    name = "cart"
    title = "CART"
    target_kinds = ("classes", "number", "rate", "survival")
    balances_rows = True

    def training_set(
        self, table: Table, target: Target, weights: Floats | None, pool: WorkerPool
    ) -> TrainingSet:
        if self.missing == "surrogate" and len(table) == len(target.values):
            blank = np.isnan(table.values).all(axis=1)  # no test could ever send such a row on
            if blank.any() and not blank.all():
                weights = np.where(blank, 0.0, 1.0 if weights is None else weights)
        return super().training_set(table, target, weights, pool)

    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        if self.leaf == "linear":
            if training_set.events is not None:
                raise GainwoodError(f"{params.LEAF.given('linear')} takes no exposure or event")
            return self._with_linear_leaves(without_rounding(training_set, pool), pool)
        return self.learn_task(training_set, self.task(training_set), pool)

    def learn_task(self, training_set: TrainingSet, task: GrowthTask, pool: WorkerPool) -> Learned:
        if self.prunes_by_risk:
            learned = self._prune_by_risk(training_set, task, pool)
        else:
            learned = Learned(self._prune_by_impurity(self._grow(training_set, task, pool), task))
        if self.missing == "surrogate":
            _send_the_rest_with_most_rows(learned.predictor)
        return learned

    def resting_tree(
        self,
        training_set: TrainingSet,
        task: GrowthTask,
        pool: WorkerPool,
        finish_tests: Callable[[Records], None],
    ) -> CompactTree | Tree:
        """Return a forest's tree, in compact form if it can be. `finish_tests` changes them in place."""
        growing = self._growing(training_set, task, pool)
        is_as_grown = (
            self.ccp_alpha == 0
            and self.monotonic_cst is None
            and training_set.n_classes != 1
            and (task.inverse_class_weight * training_set.class_weights == 1).all()
        )
        if is_as_grown and has_whole_sums(growing):
            finish_tests(growing.arrays["tests"][: growing.n_tests])
            return finish_compact(task, growing)
        tree = self._prune_by_impurity(self._finished(training_set, task, growing), task)
        finish_tests(tree.tests)
        return at_rest(tree)

    def pruning_path(
        self, table: Table, target: Target, weights: Floats | None = None, n_threads: int = 1
    ) -> tuple[Floats, Floats]:
        """Return the values of `ccp_alpha` at which the grown tree shrinks, and its impurity from each."""
        if self.leaf == "linear":
            raise GainwoodError(
                f"{params.LEAF.given('linear')} takes no {params.CCP_ALPHA}, so it has no pruning path"
            )
        grower = replace(self, cp=None, cp_rule=None, ccp_alpha=0.0)
        tree = require_single_tree(grower.fit(table, target, weights, n_threads), "a pruning path").tree
        return complexity.impurity_path(tree)

    def growth_setup(self, training_set: TrainingSet) -> GrowthSetup:
        task = self.task_on(training_set, self.engine_features(training_set), 0)
        return GrowthSetup(training_set, task, task.inverse_class_weight * training_set.class_weights)

    def with_node_values(self, tree: Tree, training_set: TrainingSet, task: GrowthTask) -> Tree:
        directions = task.features["direction"]
        return replace(tree, values=bounded_values(tree, directions)) if directions.any() else tree

    def task(self, training_set: TrainingSet) -> GrowthTask:
        features = self.engine_features(training_set)
        draws = self.features_a_node(len(features)) < len(features)
        return self.task_on(training_set, features, seed_of(self.random_state) if draws else 0)

    def task_on(self, training_set: TrainingSet, features: Records, seed: int) -> GrowthTask:
        factors = training_set.cost_factors()
        growth_factors = factors * training_set.class_weights
        return GrowthTask(
            training_set.presort,
            training_set.targets,
            training_set.weighted_by(growth_factors),
            1 / growth_factors,
            features,
            self.growth_params(training_set),
            complexity.loss_matrix(training_set) / factors[:, None] if self.prunes_by_risk else None,
            seed,
            training_set.exposures,
            training_set.trace,
        )

    def _growing(self, training_set: TrainingSet, task: GrowthTask, pool: WorkerPool) -> GrowingTree:
        return grow(task, pool, self.max_leaf_nodes)

    def _root_impurity(self, training_set: TrainingSet, task: GrowthTask) -> float:
        return Probe(task).describe(*task.entries)[1]

    def _root_risk(self, training_set: TrainingSet, task: GrowthTask) -> float:
        """Growth stops at nodes of too little risk, so it must know the root's before it starts."""
        if training_set.n_classes and task.losses is not None:
            return float((training_set.class_totals(task.weights) @ task.losses).min())
        return self._root_impurity(training_set, task)

    def _grow(self, training_set: TrainingSet, task: GrowthTask, pool: WorkerPool) -> Tree:
        return self._finished(training_set, task, self._growing(training_set, task, pool))

    def _finished(self, training_set: TrainingSet, task: GrowthTask, growing: GrowingTree) -> Tree:
        factors = task.inverse_class_weight * training_set.class_weights
        tree, place = finish(task, growing, factors, consume=True)
        if not task.features["direction"].any() or training_set.n_classes == 1:
            return tree
        bounded = np.clip(place("value"), place("lower"), place("upper"))[:, None]
        if training_set.n_classes:
            bounded = np.hstack([1 - bounded, bounded]) * factors
            bounded /= bounded.sum(axis=1, keepdims=True)
        return replace(tree, values=bounded)

    def _with_linear_leaves(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        if training_set.n_classes:
            raise GainwoodError(
                f"{params.LEAF.given('linear')} predicts a number,"
                f" and {training_set.target.name!r} has classes"
            )

        def grown(task: GrowthTask) -> Tree:
            tree = self._grow(training_set, task, pool)
            if self.missing == "surrogate":
                _send_the_rest_with_most_rows(tree)
            return tree

        return linear_tree(training_set, self.task(training_set), pool, grown)

    def _prune_by_impurity(self, tree: Tree, task: GrowthTask) -> Tree:
        if self.ccp_alpha == 0:
            return tree
        rates = complexity.impurity_rates(tree)[0]
        if self.first_split is not None:
            rates[0] = np.inf
        _record_pruning(task, tree, rates, self.ccp_alpha)
        return cut_off(tree, rates <= self.ccp_alpha)

    def _prune_by_risk(self, training_set: TrainingSet, task: GrowthTask, pool: WorkerPool) -> Learned:
        root_risk = self._root_risk(training_set, task)
        folds = HoldOut(training_set).folds(self.cv) if self.cp_rule else []
        first_share = 1 / (len(folds) + 1)
        alpha = (self.cp or 0.0) * root_risk
        tolerance = complexity.TIE * root_risk
        with pool.stage(0.0, first_share):
            path = self._risk_path(training_set, task, alpha, tolerance, pool)
        steps = path.steps()
        scale = root_risk or 1.0
        table = {"cp": steps / scale, "nsplit": path.over_splits(steps).astype(int)}
        table["rel_error"] = path.totals(steps, path.risks) / scale
        chosen = len(steps) - 1
        if folds and len(path.tree.nodes) > 1:
            with pool.stage(first_share, 1.0):
                by_fold = for_each_fold(folds, partial(self._fold_errors, path, task), pool)
            errors, spreads = complexity.cross_validated(training_set, by_fold)
            table["xerror"] = errors / scale
            table["xstd"] = spreads / scale
            chosen = int(np.argmax(errors <= errors.min() + tolerance))
            if self.cp_rule == "1se":
                chosen = int(np.argmax(errors <= errors[chosen] + spreads[chosen] + tolerance))
        findings = Findings(cp_table={name: column.tolist() for name, column in table.items()}, cp_row=chosen)
        _record_pruning(task, path.tree, path.complexities / scale, (steps[chosen] + tolerance) / scale)
        return Learned(path.pruned(steps[chosen]), findings)

    def _risk_path(
        self, training_set: TrainingSet, task: GrowthTask, alpha: float, tolerance: float, pool: WorkerPool
    ) -> RiskPath:
        task = replace(task, params=replace(task.params, min_risk=alpha + tolerance))
        tree = self._grow(training_set, task, pool)
        return RiskPath(tree, training_set, alpha, tolerance, self.first_split is not None)

    def _fold_errors(self, path: RiskPath, task: GrowthTask, fold: Fold, pool: WorkerPool) -> FoldErrors:
        """Grow a fold's tree within the whole fit's limits, as rpart does, and test each of its prunings."""
        whole = path.training_set
        part = self.inner_fold_set(whole, fold, pool)
        if part.presort is not whole.presort:  # it has components of its own
            task = self.task(replace(part, row_weights=whole.row_weights))
        task = replace(task, weights=task.weights * (fold.train > 0), trace=None)
        share = fold.train[fold.train > 0].sum() / whole.row_weights.sum()
        try:
            own_path = self._risk_path(part, task, path.alpha * share, path.tolerance, pool)
        except NoFirstSplitError:  # the whole table allowed it, so the fit goes on
            own_path = self._risk_path(part, _root_only(task), path.alpha * share, path.tolerance, pool)
        return own_path.held_out_errors(fold.test, path.typical_steps() * share, task.new_criterion())


def _root_only(task: GrowthTask) -> GrowthTask:
    return replace(task, params=replace(task.params, max_depth=0, first_split=-1))


def _record_pruning(task: GrowthTask, tree: Tree, complexities: Floats, limit: float) -> None:
    if task.trace is not None:
        for node in np.flatnonzero(tree.nodes["n_children"]):
            action: Action = "leaf" if complexities[node] <= limit else "kept"
            task.trace.record_decision(
                int(node), "complexity", action, complexity=complexities[node], limit=limit
            )


def _send_the_rest_with_most_rows(tree: Tree) -> None:
    """In training, a row that no surrogate can send follows the weight; in prediction, the rows."""
    inner = np.flatnonzero(tree.nodes["n_children"])
    rows = tree.counts.sum(axis=1)
    low = tree.nodes["first_child"][inner]
    tree.nodes["missing"][inner] = np.where(rows[low] == rows[low + 1], STOP, rows[low] < rows[low + 1])
