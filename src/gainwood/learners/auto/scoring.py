"""Scores trees on rows that they did not learn from."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.engine.pool import WorkerPool
from gainwood.learners.auto.objective import Objective
from gainwood.learners.auto.smoothing import tempered
from gainwood.learners.auto.teacher import Teacher
from gainwood.learners.cart.complexity import loss_matrix
from gainwood.learners.training.duplicates import Rows
from gainwood.learners.training.events import Events
from gainwood.learners.training.folds import Fold, standard_error
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.predict.predictor import cheapest_class
from gainwood.model.predict.routing import Router
from gainwood.model.targets.event_measures import concordance, deviances
from gainwood.model.tree import Tree

MIN_PROBABILITY = 1e-15  # for a class that the training rows of a fold lack
ROUNDING = 1e-12  # of a loss


@dataclass(frozen=True)
class Losses:
    """How one model does on each test row. Without classes, `cost` is the squared error or deviance."""

    n_leaves: float
    loss: Floats  # what the size is chosen by
    cost: Floats
    squared_error: Floats
    is_right: Floats
    cross_entropy: Floats

    @staticmethod
    def joined(folds: list["Losses"]) -> "Losses":
        names = [field.name for field in fields(Losses)[1:]]
        columns = [np.concatenate([getattr(fold, name) for fold in folds]) for name in names]
        return Losses(float(np.mean([fold.n_leaves for fold in folds])), *columns)


@dataclass(frozen=True)
class FoldScores:
    trees: dict[int, Losses]  # by the limit on their leaves
    forest: Losses
    finished: Callable[[int], Losses]  # for a size, of its tree as the learner would hand it over


class CVScorer:
    """`clipped` are the targets that sizes are compared on. The figures for people are of the true ones.

    Rows of one of the `units` were held out together. Without units, a row's count was spread over the folds.
    """

    def __init__(
        self,
        training_set: TrainingSet,
        clipped: Floats,
        objective: Objective,
        folds: list[Fold],
        units: Rows | None,
    ) -> None:
        self._set = training_set
        self._clipped = clipped
        self._objective = objective
        self._classes = training_set.targets.astype(np.intp) if training_set.n_classes else None
        self._costs = loss_matrix(training_set)
        tested = np.concatenate([np.flatnonzero(fold.test) for fold in folds])
        self._counts = np.concatenate([fold.test[fold.test > 0] for fold in folds])
        weights = self._counts
        if self._classes is not None:
            weights = weights * training_set.class_weights[self._classes[tested]]
        self._shares = weights / weights.sum()
        self._units = None if units is None else units[tested]

    def of_fold(
        self,
        fold: Fold,
        values: Floats,
        trees: dict[int, Tree],
        finish: Callable[[Tree], Tree],
        teacher: Teacher,
        pool: WorkerPool,
    ) -> FoldScores:
        """`values` are all the rows. Only the trees' tests are used: their answers are worked out here."""
        test = np.flatnonzero(fold.test)
        losses: dict[int, Losses] = {}
        previous = 0
        for size, tree in trees.items():
            pool.check()
            if previous and tree is trees[previous]:
                losses[size] = losses[previous]
            else:
                losses[size] = self._of_tree(tree, values, fold.train, test)
            previous = size

        def finished(size: int) -> Losses:
            return self._of_tree(finish(trees[size]), values, fold.train, test)

        return FoldScores(losses, self._of_forest(teacher, test), finished)

    def _of_tree(self, tree: Tree, values: Floats, weights: Floats, test: Rows) -> Losses:
        ends = Router(tree).apply(values)
        n_nodes = len(tree.nodes)
        if (events := self._set.events) is not None:
            counts = np.bincount(ends, weights * events.counts, n_nodes)
            exposures = np.bincount(ends, weights * events.exposures, n_nodes)
            rates = (counts + 1) / (exposures + exposures.sum() / (counts.sum() or 1))  # shrunk, as in Rate
            return self._of_numbers(tree.n_leaves, rates[ends[test]], rates[ends[test]], test)
        if self._classes is None:
            totals = np.maximum(np.bincount(ends, weights, n_nodes), np.finfo(float).tiny)
            means = np.bincount(ends, weights * self._set.targets, n_nodes) / totals
            clipped_means = np.bincount(ends, weights * self._clipped, n_nodes) / totals
            return self._of_numbers(tree.n_leaves, means[ends[test]], clipped_means[ends[test]], test)
        n_classes = self._set.n_classes
        sums = np.bincount(ends * n_classes + self._classes, weights, n_nodes * n_classes)
        by_class = sums.reshape(n_nodes, n_classes) * self._set.class_weights
        rates = tempered(by_class, tree.nodes["n_children"] == 0, self._set.costs)
        return self._of_rates(tree.n_leaves, rates, ends[test], test)

    def _of_forest(self, teacher: Teacher, test: Rows) -> Losses:
        estimates = teacher.estimates(test)
        if self._classes is None:
            return self._of_numbers(teacher.n_leaves, estimates[:, 0], estimates[:, 0], test)
        estimates *= self._set.class_weights
        estimates /= estimates.sum(axis=1, keepdims=True)
        return self._of_rates(teacher.n_leaves, estimates, np.arange(len(test)), test)

    def _of_numbers(self, n_leaves: int, answers: Floats, clipped_answers: Floats, test: Rows) -> Losses:
        if (events := self._set.events) is not None:
            expected = np.maximum(answers * events.exposures[test], MIN_PROBABILITY)
            errors = deviances(events.counts[test], expected)
            loss = self._discordances(events, answers, test) if self._set.has_survival_times else errors
            return Losses(n_leaves, loss, errors, errors, np.empty(0), np.empty(0))
        errors = (answers - self._set.targets[test]) ** 2
        loss = (clipped_answers - self._clipped[test]) ** 2
        return Losses(n_leaves, loss, errors, errors, np.empty(0), np.empty(0))

    def _discordances(self, events: Events, hazards: Floats, test: Rows) -> Floats:
        """A figure for each row, whose mean is 1 less the concordance, and whose spread gives its error."""
        weights = self._set.row_weights[test]
        ranked = concordance(events.target.values[test], events.counts[test], hazards, weights)
        if ranked is None:
            return np.full(len(test), 0.5)
        return np.asarray(1 - ranked.figure - ranked.influences * weights.sum() / weights)

    def _of_rates(self, n_leaves: int, rates: Floats, ends: Rows, test: Rows) -> Losses:
        """Each test row gets the row of `rates` that `ends` names."""
        classes = self._set.targets[test].astype(np.intp)
        labels = cheapest_class(rates, self._set.costs)[ends]
        of_truth = rates[ends, classes]
        cost = self._costs[classes, labels]
        squared_error = np.einsum("ij,ij->i", rates, rates)[ends] - 2 * of_truth + 1
        return Losses(
            n_leaves,
            loss=squared_error if self._objective.sizes_by_rates else cost,
            cost=cost,
            squared_error=squared_error,
            is_right=1.0 * (labels == classes),
            cross_entropy=-np.log(np.maximum(of_truth, MIN_PROBABILITY)),
        )

    def figures(self, losses: Losses, baseline: Losses) -> dict[str, Any]:
        """What the findings keep."""
        spread = self.mean(baseline.squared_error)
        skill = 1 - self.mean(losses.squared_error) / spread if spread else 0.0
        figures = {
            "leaves": losses.n_leaves,
            "cost": self.mean(losses.cost),
            "standard_error": self.standard_error(losses.cost),
        }
        gains = baseline.squared_error - losses.squared_error
        figures["skill_error"] = self.standard_error(gains) / spread if spread else 0.0
        if self._set.has_survival_times:
            figures["concordance"] = 1 - self.mean(losses.loss)
            figures["skill_error"] = self.standard_error(losses.loss)
        if self._set.events is not None:
            return figures | {"deviance_explained": skill}
        if self._classes is None:
            return figures | {"r2": skill}
        return figures | {
            "accuracy": self.mean(losses.is_right),
            "brier_skill": skill,
            "cross_entropy": self.mean(losses.cross_entropy),
        }

    def gain(self, one: Losses, other: Losses, row_mask: NDArray[np.bool_] | bool = True) -> float:
        """How much lower the first's loss is, on the rows that count; 0 if they differ only by rounding."""
        gain = self.mean((other.loss - one.loss) * row_mask)
        return gain if abs(gain) > ROUNDING * self.mean(other.loss) else 0.0

    def mean(self, by_row: NDArray[Any]) -> float:
        return float(np.einsum("i,i->", self._shares, by_row))

    def standard_error(self, by_row: Floats) -> float:
        return standard_error(by_row, self._shares, self._counts, self._units)
