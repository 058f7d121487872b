"""Replaces a subtree by the best one of its depth, on the pool's threads."""

import threading

import numpy as np
from numpy.typing import NDArray

from gainwood.engine.growth.reopening import OpenTree
from gainwood.engine.growth.task import Rows
from gainwood.engine.pool import WorkerPool
from gainwood.learners.optimal._search import Search
from gainwood.learners.optimal.plans import LEAF, SOME_STUMP
from gainwood.learners.optimal.views import Views
from gainwood.learners.training.training_set import TrainingSet

Whole = NDArray[np.int64]
RowsByNode = dict[int, Rows]

STAKE_IN_ALL = 1 << 50  # fractional weights are rounded on this scale
COST_STEPS = 1 << 16  # and costs that depend on the predicted class on this one


class Solver:
    """Once `stop[0]` is set, searches end at once with the best that they have."""

    def __init__(self, training_set: TrainingSet, depth: int, pool: WorkerPool) -> None:
        self.stop = np.zeros(1, np.uint8)
        self._pool = pool
        self._views = Views(training_set)
        self._classes = training_set.targets.astype(np.intc)
        self._weights, self._rewards = _whole_stakes(training_set)
        self._searches = [
            Search(self._views.ranks, self._weights, self._classes, self._rewards, depth, self.stop)
            for _ in range(pool.size if depth > 1 and self._views.views else 1)
        ]

    def errors(self, tree: OpenTree, node: int, rows: RowsByNode) -> int:
        """Return the errors of a node's leaves."""
        if children := tree.children(node):
            return sum(self.errors(tree, child, rows) for child in children)
        return self._leaf_errors(rows[node])

    def _leaf_errors(self, rows: Rows) -> int:
        stakes = np.zeros(len(self._rewards), np.int64)
        np.add.at(stakes, self._classes[rows], self._weights[rows])
        return int(stakes @ self._rewards.diagonal() - (stakes @ self._rewards).max())

    def improve(self, tree: OpenTree, node: int, rows: RowsByNode, depth: int) -> None:
        """Try each depth in turn. A tree that is shallower than `depth` also wins a tie.

        `rows` gains those of the new nodes.
        """
        if self._leaf_errors(rows[node]) <= self.errors(tree, node, rows):
            tree.cut(node)
        if not self._views.views:
            return
        words = self._views.words(rows[node])
        for search in self._searches:
            search.load(words)
        fewest = self.errors(tree, node, rows)
        shallower = 0
        best = None
        for height in range(1, depth + 1):
            if self.stop[0]:
                break
            budget = fewest
            if best is None and height < depth and tree.children(node):
                budget += 1
            if height == 1:
                shallower = self._searches[0].solve(1, budget)
                plan = self._searches[0].plan() if shallower < budget else None
            else:
                shallower, plan = self._search_views(height, shallower, budget)
            if plan is not None:
                fewest = shallower
                best = plan
        if best is not None:
            self._follow(best, 0, tree, node, rows)

    def _search_views(self, depth: int, shallower: int, budget: int) -> tuple[int, Whole | None]:
        """Return the fewest errors and their plan if they are under the budget, and else the budget.

        Of equal trees the earliest view wins, whichever thread finds its own first.
        """
        order = np.argsort(self._searches[0].stump_errors(), kind="stable")
        lock = threading.Lock()
        best = [(budget, -1)]
        plans = {}

        def search_view(member: int, turn: int) -> None:
            if self.stop[0]:  # even a search that ends at once first scans every view
                return
            errors, best_turn = best[0]
            limit = errors + 1 if turn < best_turn else errors
            search = self._searches[member]
            errors = search.search_view(order[turn], depth, shallower, limit, 0)
            if errors < limit:
                with lock:
                    best[0] = min(best[0], (errors, turn))
                    plans[turn] = search.plan()

        self._pool.share(range(len(order)), search_view)
        errors, turn = best[0]
        if turn < 0:
            return budget, None
        # Which of a view's equal cuts was met first depended on the other threads, so look again.
        again = self._searches[0].search_view(order[turn], depth, shallower, errors + 1, errors)
        return errors, self._searches[0].plan() if again == errors else plans[turn]

    def _follow(self, plan: Whole, place: int, tree: OpenTree, node: int, rows: RowsByNode) -> None:
        """Replace a node by the subtree at this place in a plan."""
        view, rank, low_places = plan[place]
        own = rows[node]
        if view == SOME_STUMP:
            self._searches[0].load(self._views.words(own))
            self._searches[0].solve(1, 0)
            self._follow(self._searches[0].plan(), 0, tree, node, rows)
        elif view == LEAF:
            tree.cut(node)
        else:
            split = self._views.split(view, rank, own)
            goes_low = self._views.ranks[view, own] <= rank
            low, high = tree.split(node, split)
            if self._views.views[view].missing_first and split.missing == 1:
                # The test "is missing" always sends missing values high.
                low, high = high, low
            rows[low] = own[goes_low]
            rows[high] = own[~goes_low]
            self._follow(plan, place + 1, tree, low, rows)
            self._follow(plan, place + 1 + low_places, tree, high, rows)


def _whole_stakes(training_set: TrainingSet) -> tuple[Whole, Whole]:
    """Return whole row weights, and each class's reward for each label: its worst cost less that one."""
    weights = training_set.weighted_by(training_set.class_weights)
    rewards = np.eye(training_set.n_classes)
    if training_set.costs is not None:
        worst = training_set.costs.max(axis=1)
        if ((training_set.costs == worst[:, None]) | (rewards == 1)).all():
            weights = weights * worst[training_set.targets.astype(np.intp)]
        else:
            rewards = worst[:, None] - training_set.costs
            if (rewards % 1).any() or rewards.max() > COST_STEPS:
                rewards = np.rint(rewards * (COST_STEPS / rewards.max()))
    room = STAKE_IN_ALL / rewards.max()
    if (weights % 1).any() or weights.sum() > room:
        weights = np.rint(weights / weights.sum() * room)
    return weights.astype(np.int64), rewards.astype(np.int64)
