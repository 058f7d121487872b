"""A small forest. It shows what a forest would gain, and its estimates soften the targets of the search.

A search fits noise more eagerly than greedy growth does. Targets that are partly a row's own, and partly
what trees that never saw the row make of it, have less noise to fit.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from gainwood.arrays import Floats
from gainwood.engine.pool import WorkerPool
from gainwood.learners.forest import Forest
from gainwood.learners.training.duplicates import Rows
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.predict.routing import Router

N_TREES = 20
MAX_TAUGHT_PART = 0.75  # of a softened target
HALVING_ROWS = 5000  # on so many rows it is half of that, since their noise averages out unaided
DRAWN_SHARE = 2 / 3  # of the rows, so that each is left to half of the trees
MAX_DRAWN = 20_000  # rows, for one tree of every fold together
# A tree's leaves hold enough rows that it has no more of them than this, nor leaves times classes.
MAX_LEAVES = 3000
MAX_SUMS = 150_000


@dataclass(frozen=True)
class Teacher:
    """It knows no class weights or costs, so its probabilities are the true rates."""

    rows: Rows  # those that it answers for, ascending
    totals: Floats  # [row, class], of the answers of the trees that did not learn from the row
    n_answers: Floats  # by row
    gains: Floats  # by column
    n_leaves: int

    @staticmethod
    def of(training_set: TrainingSet, rows: Rows, n_folds: int, pool: WorkerPool) -> "Teacher":
        unweighted = replace(training_set, class_weights=np.ones_like(training_set.class_weights), costs=None)
        n_drawn = math.ceil(min(DRAWN_SHARE * unweighted.n_rows, MAX_DRAWN / n_folds))
        max_leaves = min(MAX_LEAVES, MAX_SUMS // len(unweighted.class_weights))
        forest = Forest(
            n_estimators=N_TREES,
            max_samples=n_drawn,
            min_samples_leaf=1 + n_drawn // max_leaves,
            max_features="sqrt" if unweighted.n_classes else 0.5,
        )
        values = np.asfortranarray(unweighted.presort.values[rows])
        totals = np.zeros((len(rows), len(unweighted.class_weights)))
        n_answers = np.zeros(len(rows))
        gains = np.zeros(len(unweighted.schema.columns))
        n_leaves = 0
        for tree, weights in forest.trees_in_turn(unweighted, pool):
            is_unseen = weights[rows] == 0
            answers = tree.values.take(Router(tree).end_nodes(values), axis=0)
            answers *= is_unseen[:, None]
            totals += answers
            n_answers += is_unseen
            gains += tree.gains_by_feature(len(gains))
            n_leaves += tree.n_leaves
        return Teacher(rows, totals, n_answers, gains, n_leaves)

    @staticmethod
    def joined(teachers: list["Teacher"], n_rows: int) -> "Teacher":
        """One that answers for every row, with all of their trees."""
        totals = np.zeros((n_rows, teachers[0].totals.shape[1]))
        n_answers = np.zeros(n_rows)
        for teacher in teachers:
            totals[teacher.rows] += teacher.totals
            n_answers[teacher.rows] += teacher.n_answers
        gains = np.sum([teacher.gains for teacher in teachers], axis=0)
        n_leaves = sum(teacher.n_leaves for teacher in teachers)
        return Teacher(np.arange(n_rows), totals, n_answers, gains, n_leaves)

    def estimates(self, rows: Rows) -> Floats:
        """Class probabilities, or one number, for each of these rows; NaN if every tree saw it."""
        places = self.rows.searchsorted(rows)
        n_answers = self.n_answers[places, None]
        return self.totals[places] / np.where(n_answers > 0, n_answers, np.nan)

    def softened_targets(self, training_set: TrainingSet, rows: Rows) -> Floats:
        truth = training_set.targets[rows, None]
        if training_set.n_classes:
            truth = 1.0 * (truth == np.arange(training_set.n_classes))
        estimates = self.estimates(rows)
        part = MAX_TAUGHT_PART / (1 + len(rows) / HALVING_ROWS)
        return np.where(np.isnan(estimates), truth, truth + part * (estimates - truth))
