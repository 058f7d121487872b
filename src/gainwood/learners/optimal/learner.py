"""Starts from the greedy tree and makes ever taller subtrees optimal, until the root's is or time is up."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from gainwood.engine.growth.finishing import send_unforeseen_missing
from gainwood.engine.growth.reopening import OpenTree, impurity_removed
from gainwood.engine.pool import WorkerPool
from gainwood.learners import params
from gainwood.learners.base import GrowthSetup, Learned, Learner
from gainwood.learners.cart import CART
from gainwood.learners.cart.complexity import node_risks
from gainwood.learners.optimal.solver import RowsByNode, Solver
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.tree import Tree

SECONDS_A_REPORT = 0.1


@dataclass(frozen=True, kw_only=True)
class Optimal(Learner):
    """The findings hold "proven_optimal", and the "training_loss": errors, or their cost, by weight."""

    name = "optimal"
    title = "An optimal tree"

    max_depth: int = params.OPTIMAL_MAX_DEPTH.field
    time_limit: float | None = params.TIME_LIMIT.field

    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        start = time.monotonic()
        training_set = replace(training_set, trace=None)
        solver = Solver(training_set, self.max_depth, pool)
        greedy = [
            CART(criterion=criterion, max_depth=self.max_depth, first_split=self.first_split)
            for criterion in ("gini", "entropy")
        ]
        task = greedy[0].task(training_set)
        starts = []
        for learner in greedy:
            tree = learner.learn(training_set, pool.alone()).predictor
            opened = OpenTree(tree, task, task.inverse_class_weight * training_set.class_weights)
            found = opened.rows_at(range(len(tree.nodes)))
            starts.append((opened, {node: rows for node, (rows, _) in found.items()}))
        opened, rows = min(starts, key=lambda pair: solver.errors(pair[0], 0, pair[1]))

        # The search runs on another thread, so that this one can watch the clock and feel Ctrl-C.
        with ThreadPoolExecutor(1) as executor:
            search = executor.submit(self._improve, opened, rows, solver)
            try:
                while not search.done() and (left := self._seconds_left(start)) > 0:
                    wait([search], min(left, SECONDS_A_REPORT))
                    pool.check()
                    pool.report((time.monotonic() - start) / self.time_limit if self.time_limit else 0.0)
                proven = search.done()
            finally:
                solver.stop[0] = True
            search.result()
        tree = _closed(opened)
        loss = node_risks(tree, training_set)[tree.nodes["n_children"] == 0].sum()
        return Learned(tree, {"proven_optimal": proven, "training_loss": float(loss)})

    def growth_setup(self, training_set: TrainingSet) -> GrowthSetup:
        return CART().growth_setup(training_set)

    def _seconds_left(self, start: float) -> float:
        return float("inf") if self.time_limit is None else start + self.time_limit - time.monotonic()

    def _improve(self, tree: OpenTree, rows: RowsByNode, solver: Solver) -> None:
        levels = [[0]]
        while len(levels) < self.max_depth:
            levels.append([child for node in levels[-1] for child in tree.children(node)])
        for height in range(1, self.max_depth + (self.first_split is None)):
            for node in levels[self.max_depth - height]:
                if not solver.stop[0]:
                    solver.improve(tree, node, rows, height)


def _closed(opened: OpenTree) -> Tree:
    """All gains are by Gini, wherever a test came from."""
    tree = opened.close(recount=True)[0]
    tree.tests["gain"] = impurity_removed(tree)
    send_unforeseen_missing(tree)
    return tree
