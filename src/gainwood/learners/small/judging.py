"""Scores trees on rows that they did not learn from, and chooses among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.learners.cart.complexity import loss_matrix
from gainwood.learners.small.objective import Objective
from gainwood.learners.small.smoothing import SHRINKAGES, smoothed
from gainwood.learners.training_set import TrainingSet
from gainwood.model.predictor import cheapest_class
from gainwood.model.routing import Router
from gainwood.model.tree import Floats, Records, Tree

Rows = NDArray[np.intp]

LEAST_PROBABILITY = 1e-15  # for a class that the training rows of a fold lack
ROUNDING = 1e-12
CLEARLY = 1.5  # standard errors
# Also in standard errors. A cost jumps with every row that changes label, so one size often leads by chance.
ALIKE_IN_COST, ALIKE_IN_RATES = 2.0, 0.75
# On many rows even a slight loss shows. A smaller tree may still lose this part of the best one's loss...
SLIGHT_FOR_CLASSES, SLIGHT_FOR_NUMBERS = 0.025, 0.22
SLIGHT_OF_GAIN = 0.06  # ...but no more than this part of what the best gains over the smallest


@dataclass(frozen=True)
class Answers:
    """One tree on one fold: the node where each test row ends, and its summed loss at each shrinkage."""

    tree: Tree
    ends: NDArray[np.int32]
    losses: Floats


@dataclass(frozen=True)
class Score:
    """The losses of each test row of all the folds. For a number, only its squared error counts."""

    description: str
    leaves: float  # the mean over the folds
    shrinkage: float
    costs: Floats
    squared_errors: Floats
    cross_entropy: float
    accuracy: float


class Judge:
    def __init__(
        self, training_set: TrainingSet, tests: list[Rows], objective: Objective, directions: Records
    ) -> None:
        self._set, self._tests, self._objective, self._directions = training_set, tests, objective, directions
        self._weights, tested = training_set.weighted_by(training_set.class_weights), np.concatenate(tests)
        self._targets, self._counts = training_set.targets[tested], training_set.row_weights[tested]
        self._shares = self._weights[tested] / self._weights[tested].sum()

    def answers(self, tree: Tree, fold: int, values: Floats) -> Answers:
        """`values` are the fold's test rows. Shrinkage is judged by cross-entropy, or by squared error."""
        ends, test = Router(tree).end_nodes(values), self._tests[fold]
        estimates, (n_nodes, width) = smoothed(tree, SHRINKAGES, self._directions), tree.weights.shape
        weights, targets = self._weights[test], self._set.targets[test]
        if self._set.n_classes:
            sums = np.bincount(ends * width + targets.astype(np.intp), weights, n_nodes * width)
            logs = np.log(np.maximum(estimates, LEAST_PROBABILITY))
            return Answers(tree, ends, -np.einsum("isk,ik->s", logs, sums.reshape(n_nodes, width)))
        return Answers(
            tree, ends, np.einsum("is,i->s", (estimates[ends, :, 0] - targets[:, None]) ** 2, weights)
        )

    def score(self, description: str, by_fold: Sequence[Answers]) -> Score:
        losses = np.sum([answers.losses for answers in by_fold], axis=0)
        best = SHRINKAGES[[np.argmax(losses <= losses.min() * (1 + ROUNDING))]]
        values = [smoothed(answers.tree, best, self._directions)[:, 0] for answers in by_fold]
        firsts = np.cumsum([0, *map(len, values)])
        ends = np.concatenate([first + answers.ends for first, answers in zip(firsts, by_fold, strict=False)])
        leaves = float(np.mean([answers.tree.n_leaves for answers in by_fold]))
        return self._scored(description, leaves, float(best[0]), np.vstack(values), ends)

    def score_of_estimates(self, description: str, leaves: float, estimates: Floats) -> Score:
        """`estimates` have a row a test row, and know no class weights."""
        if self._set.n_classes:
            estimates = estimates * self._set.class_weights
            estimates /= estimates.sum(axis=1, keepdims=True)
        return self._scored(description, leaves, 0.0, estimates, np.arange(len(estimates)))

    def _scored(self, description: str, leaves: float, shrinkage: float, values: Floats, ends: Rows) -> Score:
        if not self._set.n_classes:
            errors = (values[ends, 0] - self._targets) ** 2
            return Score(description, leaves, shrinkage, errors, errors, 0.0, 0.0)
        classes = self._targets.astype(np.intp)
        labels, of_truth = cheapest_class(values, self._set.costs)[ends], values[ends, classes]
        return Score(
            description,
            leaves,
            shrinkage,
            costs=loss_matrix(self._set)[classes, labels],
            squared_errors=np.einsum("ij,ij->i", values, values)[ends] - 2 * of_truth + 1,
            cross_entropy=self._mean(-np.log(np.maximum(of_truth, LEAST_PROBABILITY))),
            accuracy=self._mean(labels == classes),
        )

    def figures(self, score: Score, baseline: Score) -> dict[str, Any]:
        """What the findings keep of a score."""
        spread = self._mean(baseline.squared_errors)
        skill = 1 - self._mean(score.squared_errors) / spread if spread else 0.0
        figures = {
            "description": score.description,
            "leaves": score.leaves,
            "cost": self._mean(score.costs),
            "standard_error": self._standard_error(score.costs),
        }
        if self._set.n_classes:
            figures |= {
                "accuracy": score.accuracy,
                "brier_skill": skill,
                "cross_entropy": score.cross_entropy,
            }
        else:
            figures["r2"] = skill
        return figures | {"shrinkage": score.shrinkage}

    def clearly_beats(self, one: Score, other: Score) -> bool:
        return self._is_worse(self._loss(other), self._loss(one), CLEARLY)

    def smallest_of_the_best(self, scores: list[Score]) -> int:
        """Return the position of the first that is as good as the best, in its decisions and in its rates."""
        places = []
        if self._objective.minds_decisions:
            places.append(self._first_as_good([score.costs for score in scores], ALIKE_IN_COST))
        if self._objective.minds_rates:
            places.append(self._first_as_good([score.squared_errors for score in scores], ALIKE_IN_RATES))
        return max(places)

    def _first_as_good(self, losses: list[Floats], n_errors: float) -> int:
        means, part = (
            [self._mean(own) for own in losses],
            SLIGHT_FOR_CLASSES if self._set.n_classes else SLIGHT_FOR_NUMBERS,
        )
        best, slight = (
            losses[int(np.argmin(means))],
            min(part * min(means), SLIGHT_OF_GAIN * (means[0] - min(means))),
        )
        return next(
            k
            for k, own in enumerate(losses)
            if means[k] <= min(means) + slight or not self._is_worse(own, best, n_errors)
        )

    def largest_of_the_best(self, scores: list[Score]) -> int:
        """Return the position of the last that is within a standard error of the best."""
        losses = [self._loss(score) for score in scores]
        best = min(losses, key=self._mean)
        return max(k for k, own in enumerate(losses) if not self._is_worse(own, best))

    def _loss(self, score: Score) -> Floats:
        if not self._objective.minds_decisions:
            return score.squared_errors
        return score.costs / self._objective.unit + self._objective.brier_part * score.squared_errors

    def _is_worse(self, losses: Floats, others: Floats, n_errors: float = 1.0) -> bool:
        """The rows are the same, so the standard error is that of their differences."""
        excess = losses - others
        return self._mean(excess) > n_errors * self._standard_error(excess) + ROUNDING * self._mean(others)

    def _mean(self, losses: NDArray[Any]) -> float:
        return float(np.einsum("i,i->", self._shares, losses))

    def _standard_error(self, losses: Floats) -> float:
        """A row of weight 2 is two rows' worth of evidence."""
        return float(np.sqrt(((self._shares * (losses - self._mean(losses))) ** 2 / self._counts).sum()))
