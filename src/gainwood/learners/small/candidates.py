"""The trees that some rows give at each size: the searched ones, and the greedy tree cut back."""

from dataclasses import replace

from gainwood.engine.growth.from_rows import NoFirstSplitError
from gainwood.engine.pool import WorkerPool
from gainwood.learners.cart import CART
from gainwood.learners.small.cutting import Cutter
from gainwood.learners.small.objective import Objective
from gainwood.learners.small.searching import MOST_CLASSES, MOST_SEARCHED_LEAVES, Searcher
from gainwood.learners.small.teacher import Teacher
from gainwood.learners.training_set import TrainingSet
from gainwood.model.tree import Tree

MOST_SUMS = 1 << 20  # leaves times classes
MOST_LEAVES = 8192  # unless more are asked for


class Candidates:
    """With very many classes a search costs too much, so there is no `teacher`, and only greedy trees."""

    def __init__(
        self,
        training_set: TrainingSet,
        grower: CART,
        objective: Objective,
        max_leaves: int | None,
        pool: WorkerPool,
    ) -> None:
        most = max_leaves or min(MOST_LEAVES, MOST_SUMS // len(training_set.class_weights))
        is_searched = training_set.n_classes <= MOST_CLASSES
        growth_set = training_set if objective.minds_decisions else replace(training_set, costs=None)
        grower = replace(
            grower_for(growth_set, grower, objective), max_leaf_nodes=None if is_searched else 2 * most
        )
        self.task = grower.task(growth_set)
        grown = grower.learn_task(growth_set, self.task, pool).predictor
        self.greedy = Cutter(
            grown, objective.node_losses(grown, training_set), grower.first_split is not None, most
        )
        self.most_leaves = min(most, grown.n_leaves)
        self.teacher = Teacher(training_set, pool) if is_searched else None
        self.searched = self.teacher and Searcher(
            training_set,
            self.task,
            objective,
            self.teacher,
            self.greedy.tree(MOST_SEARCHED_LEAVES),
            min(self.most_leaves, MOST_SEARCHED_LEAVES),
            pool,
        )

    @staticmethod
    def of_fold(
        training_set: TrainingSet,
        grower: CART,
        objective: Objective,
        max_leaves: int | None,
        pool: WorkerPool,
    ) -> "Candidates":
        try:
            return Candidates(training_set, grower, objective, max_leaves, pool)
        except NoFirstSplitError:  # whether the whole table allows it is for the final fit to say
            return Candidates(training_set, replace(grower, first_split=None), objective, max_leaves, pool)

    def tree(self, size: int, searched: bool) -> Tree:
        return (self.searched if searched and self.searched else self.greedy).tree(size)


def grower_for(training_set: TrainingSet, grower: CART, objective: Objective) -> CART:
    """Return it set to weigh levels by their evidence. A row's own weight is a count; its class's factor is
    not."""
    counts, weights = (
        training_set.row_weights,
        training_set.weighted_by(training_set.class_weights * objective.factors),
    )
    noise = float((weights[counts > 0] ** 2 / counts[counts > 0]).sum() / weights.sum())
    return replace(grower, criterion="entropy" if training_set.n_classes else None, level_noise=noise)


def sizes_up_to(most: int) -> list[int]:
    """Return 1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, ..., and the limit itself."""
    ladder = {1, 2, 3} | {step << power for power in range(most.bit_length()) for step in (4, 5, 6)}
    return sorted(size for size in ladder | {most} if size <= most)
