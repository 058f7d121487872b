"""Cost-complexity pruning, in scikit-learn's way (on impurity) and in rpart's (on risk).

A split's *complexity* is the price of a split at which it is pruned away.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Floats, Indices
from gainwood.data.target import are_whole
from gainwood.engine.criteria import Criterion
from gainwood.engine.growth.finishing import cut_off
from gainwood.engine.prune import _complexity
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.predict.predictor import cheapest_class
from gainwood.model.predict.routing import Router
from gainwood.model.tree import STOP, Tree

TIE = 1e-12  # of the root's risk


def impurity_rates(tree: Tree) -> tuple[Floats, Floats]:
    """Return the `ccp_alpha` at which each split would go by itself, and the impurity that would return."""
    rates, savings = np.empty((2, len(tree.nodes)))
    impurities = tree.nodes["impurity"] / tree.nodes["weight"][0]
    _complexity.exact_rates(records(tree.nodes), impurities, rates, savings)
    return rates, savings


def impurity_path(tree: Tree) -> tuple[Floats, Floats]:
    """Return each `ccp_alpha` at which the tree shrinks, from 0 on, and its leaves' impurity from then."""
    total = tree.nodes["weight"][0]
    rates, savings = impurity_rates(tree)
    steps = np.flatnonzero(savings >= 0)
    steps = steps[np.argsort(rates[steps], kind="stable")]
    grown = tree.nodes["impurity"][tree.nodes["n_children"] == 0].sum() / total
    return np.append(0.0, rates[steps]), np.cumsum(np.append(grown, savings[steps]))


def loss_matrix(training_set: TrainingSet) -> Floats:
    return 1 - np.eye(max(training_set.n_classes, 1)) if training_set.costs is None else training_set.costs


class FoldErrors(NamedTuple):
    sums: Floats  # of the test rows' errors, and of their squares, at each step
    weight: float  # of the test rows


class RiskPath:
    """The nested prunings of a grown tree by rpart's rule, down from the complexity `alpha`."""

    def __init__(
        self, tree: Tree, training_set: TrainingSet, alpha: float, tolerance: float, keep_root: bool
    ) -> None:
        self.tree = tree
        self.training_set = training_set
        self.alpha = alpha
        self.tolerance = tolerance
        self.risks = node_risks(tree, training_set)
        self.seconds = _second_children(tree)
        self.complexities = np.empty(len(tree.nodes))
        nodes = records(tree.nodes)
        _complexity.rpart_rates(nodes, self.risks, self.seconds, alpha, tolerance, self.complexities)
        if keep_root:
            self.complexities[0] = np.inf
        _complexity.cap_at_parents(nodes, self.complexities)

    def pruned(self, complexity: float) -> Tree:
        return cut_off(self.tree, self.complexities <= complexity + self.tolerance)

    def steps(self) -> Floats:
        """Return the distinct complexities, falling, with alpha last: one for each pruning."""
        rising = np.unique(np.append(self.complexities[np.isfinite(self.complexities)], self.alpha))
        return np.asarray(rising[np.append(np.diff(rising) > self.tolerance, True)][::-1])

    def typical_steps(self) -> Floats:
        """A pruning is the best between two complexities, and folds try it at their geometric mean."""
        steps = self.steps()
        return np.append(10 * steps[0], np.sqrt(steps[:-1]) * np.sqrt(steps[1:]))

    def totals(self, steps: Floats, as_leaf: Floats) -> Floats:
        """Return for each falling step the sum of `as_leaf` over the leaves of the tree pruned there."""
        inner = np.flatnonzero(self.tree.nodes["n_children"])
        low = self.tree.nodes["first_child"][inner]
        changes = as_leaf[low] + as_leaf[low + 1] - as_leaf[inner]
        return np.asarray(as_leaf[0] + self.over_splits(steps, changes))

    def over_splits(self, steps: Floats, amounts: Floats | None = None) -> Floats:
        """Return for each falling step the number of splits left, or the sum of an amount for each."""
        complexities = self.complexities[self.tree.nodes["n_children"] > 0]
        first_kept = np.searchsorted(-steps, self.tolerance - complexities, side="right")
        return np.asarray(np.cumsum(np.bincount(first_kept, amounts, len(steps) + 1))[:-1], np.float64)

    def held_out_errors(self, test_weights: Floats, steps: Floats, criterion: Criterion) -> FoldErrors:
        training_set = self.training_set
        test = test_weights > 0
        nodes = self.tree.nodes.copy()
        nodes["missing"] = np.where(nodes["missing"] == STOP, self.seconds, nodes["missing"])
        ends = Router(replace(self.tree, nodes=nodes)).end_nodes(training_set.presort.values[test])
        answers = (
            cheapest_class(self.tree.values, training_set.costs)
            if training_set.n_classes
            else self.tree.values[:, 0]
        )

        def error_sums(weights: Floats) -> Floats:
            sums = np.zeros((len(nodes), 2))
            _complexity.add_errors(
                self.tree.parents,
                ends,
                training_set.targets[test],
                weights[test],
                answers.astype(np.float64),
                loss_matrix(training_set) * training_set.class_weights[:, None],
                criterion,
                sums,
            )
            return sums

        exposures = training_set.exposures
        if exposures is None:
            sums = error_sums(test_weights)
        else:  # a row's error is its exposure times the loss of its rate
            sums = error_sums(test_weights * exposures)
            sums[:, 1] = error_sums(test_weights * exposures**2)[:, 1]
        return FoldErrors(
            np.array([self.totals(steps, column) for column in sums.T]), test_weights[test].sum()
        )


def node_risks(tree: Tree, training_set: TrainingSet) -> Floats:
    """Return each node's loss as a leaf: its least cost or, in regression, its impurity."""
    if not training_set.n_classes:
        return tree.nodes["impurity"].copy()
    if training_set.costs is None:
        return np.asarray(tree.nodes["weight"] - tree.weights.max(axis=1))
    return np.asarray((tree.weights @ training_set.costs).min(axis=1))


def _second_children(tree: Tree) -> Indices:
    """rpart's second child, which wins its ties, is the one of higher mean target or class position."""
    means = tree.values[:, 0] if tree.values.shape[1] == 1 else tree.values @ np.arange(tree.values.shape[1])
    low = tree.nodes["first_child"]
    return np.asarray(means[low] < means[np.minimum(low + 1, len(means) - 1)], np.int32)


def cross_validated(training_set: TrainingSet, folds: list[FoldErrors]) -> Floats:
    """Return the error and its standard error at each step."""
    weights = training_set.row_weights
    by_fold = [fold.sums for fold in folds]
    tested = [fold.weight for fold in folds]
    scale = weights.sum() / sum(tested)
    errors, squares = np.sum(by_fold, axis=0) * scale
    one_row = 1.0 if are_whole(weights) else weights[weights > 0].mean()  # only whole weights are counts
    variances = one_row * np.maximum(squares - errors**2 / weights.sum(), 0)
    if training_set.has_keys and len(tested) > 1:  # rows of a group err together, as the folds show
        deviations = np.array(by_fold)[:, 0] * scale - np.outer(tested, errors) / sum(tested)
        variances = np.maximum(variances, (deviations**2).sum(axis=0) * len(tested) / (len(tested) - 1))
    return np.array([errors, np.sqrt(variances)])
