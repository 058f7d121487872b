"""Steers the grower: depth first, best first, or on several threads. The tree is the same on any number."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, islice
from typing import TypeVar

import numpy as np

from gainwood._compiled import COMPILED
from gainwood.engine._growing_tree import GrowingTree, breadth_first
from gainwood.engine.columns._partitioner import ColumnMover
from gainwood.engine.growth._grower import Grower
from gainwood.engine.growth.finishing import finish
from gainwood.engine.growth.recording import scoring_at
from gainwood.engine.growth.subtrees import grow_subtrees
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.params import TWIG_ROWS
from gainwood.engine.pool import CELLS_WORTH_SHARING, WorkerPool
from gainwood.engine.trace import Scoring, TreeTrace
from gainwood.errors import GainwoodError, option

Leaf = TypeVar("Leaf")

CELLS_A_CALL = 1 << 22 if COMPILED else 1 << 10  # some tens of milliseconds
CELLS_WORTH_SUBTREES = 1 << 16
MAX_SUBTREE_WORDS = 1 << 20  # a thread works on a copy, which should stay small
WORDS_A_ROW = 4  # in the store, beside one for each sorted column
BY_SIZE_LIMITS = "that column cannot split these rows within the size limits; lower them, or name another"


def grow(task: GrowthTask, pool: WorkerPool, max_leaves: int | None = None) -> GrowingTree:
    """Grow a tree on the task's rows. With `max_leaves`, always split the leaf that gains most."""
    grower = task.first_grower(pool)
    task.load(grower, *task.entries, pool)
    grower.add_root(len(task.rows), 0, task.seed)
    if task.trace is not None:
        task.trace.append(_grow_on_record(task, _RecordingTeam(task, grower, pool.alone()), max_leaves))
    elif max_leaves is not None:
        _grow_best_first(_Team(task, grower, pool), max_leaves)
    elif pool.size > 1 and len(task.rows) * len(task.features) >= CELLS_WORTH_SUBTREES:
        most_rows = max(MAX_SUBTREE_WORDS // (grower.store.n_columns + WORDS_A_ROW), TWIG_ROWS)
        if len(task.rows) > most_rows:
            grower.take_back(_grow_down_to(_Team(task, grower, pool), most_rows))
        grow_subtrees(task, grower, pool, min(most_rows, len(task.rows)))
    else:
        total = grower.growing.arrays["nodes"]["weight"][0]
        while grower.run(CELLS_A_CALL):
            pool.check()
            pool.report(grower.settled / total)
    if task.params.first_split >= 0 and grower.growing.n_nodes == 1:
        raise NoFirstSplitError(_why_no_first_split(task, pool))
    return grower.growing


class NoFirstSplitError(GainwoodError):
    def __init__(self, cause: str = BY_SIZE_LIMITS) -> None:
        super().__init__(f"{option('first_split')}: {cause}")


def _why_no_first_split(task: GrowthTask, pool: WorkerPool) -> str:
    feature = task.params.first_split
    if np.ptp(task.targets[task.rows]) == 0:
        return "these rows all have the same target, so there is nothing to split; leave the option out"
    if len(np.unique(task.presort.column(feature)[task.rows])) == 1:
        return "that column is the same in all these rows, so it cannot split them; name another"
    if not task.features["direction"][feature]:
        return BY_SIZE_LIMITS
    features = task.features.copy()
    features["direction"] = 0
    stump = replace(
        task, features=features, params=replace(task.params, max_depth=1), trace=None, grower_cache=None
    )
    grow(stump, pool)  # if this fails too, the constraint is not the cause
    return (
        "every split of that column goes against its monotonic constraint; reverse or drop the constraint,"
        " or name another column"
    )


class _Team:
    """Takes one node at a time through the grower's steps, with its columns shared among the pool."""

    def __init__(self, task: GrowthTask, grower: Grower, pool: WorkerPool) -> None:
        self.grower = grower
        self.pool = pool
        helpers = range(1, pool.size)
        self._scorers = [grower.splitter, *(task.splitter(grower.store, grower.candidates) for _ in helpers)]
        self._movers = [grower.mover, *(ColumnMover(grower.partitioner) for _ in helpers)]

    def _spans(self, n_columns: int, size: int) -> list[tuple[int, int]]:
        if size * n_columns < CELLS_WORTH_SHARING:
            return [(0, n_columns)]
        return self.pool.spans(n_columns, max(1, CELLS_A_CALL // size))

    def propose(self, node: int, size: int) -> float:
        """Settle the node's test and return its gain, which is negative if there is none."""
        self.grower.open_candidates(node)
        self.pool.share(
            self._spans(self.grower.candidates.n_entered, size),
            lambda member, span: self._scorers[member].score_columns(self.grower.growing, node, *span),
        )
        return self.grower.propose(node)

    def divide(self, node: int, size: int) -> list[tuple[int, int]]:
        """Make the node's children, and return those that are open, with their sizes."""
        if self.grower.divide_rows(node):
            self.pool.share(
                self._spans(self.grower.store.n_columns, size),
                lambda member, span: self._movers[member].move_columns(*span),
            )
        self.grower.finish(node)
        return self.grower.take_open()


class _RecordingTeam(_Team):
    def __init__(self, task: GrowthTask, grower: Grower, pool: WorkerPool) -> None:
        super().__init__(task, grower, pool)
        self.scorings: dict[int, Scoring] = {}

    def propose(self, node: int, size: int) -> float:
        gain = super().propose(node, size)
        self.scorings[node] = scoring_at(self.grower, node, size)
        return gain


def _grow_on_record(task: GrowthTask, team: _RecordingTeam, max_leaves: int | None) -> TreeTrace:
    if max_leaves is None:
        _grow_down_to(team, 0)
    else:
        _grow_best_first(team, max_leaves)
    growing = team.grower.growing
    order = breadth_first(growing)
    growing.arrays["states"]["origin"][order] = range(len(order))
    scorings = {place: team.scorings[node] for place, node in enumerate(order) if node in team.scorings}
    return TreeTrace(task, finish(task, growing, np.ones(len(task.inverse_class_weight)))[0], scorings)


def _grow_down_to(team: _Team, small: int) -> list[int]:
    """Grow until the open nodes have no more than `small` rows. Return them."""
    stack = team.grower.take_open()
    left = []
    while stack:
        node, size = stack.pop()
        if size <= small:
            left.append(node)
        elif team.propose(node, size) >= 0:
            stack += team.divide(node, size)
    return left


def _grow_best_first(team: _Team, max_leaves: int) -> None:
    roots = team.grower.take_open()
    splits = split_best_first(roots, lambda leaf: team.propose(*leaf), lambda leaf: team.divide(*leaf))
    for n_splits, _ in enumerate(islice(splits, max_leaves - 1), 1):
        team.pool.report(n_splits / max_leaves)


def split_best_first(
    opened: list[Leaf], propose: Callable[[Leaf], float], divide: Callable[[Leaf], list[Leaf]]
) -> Iterator[Leaf]:
    """Divide and yield the leaf that gains most, again and again. Of those that tie, the oldest is first."""
    proposals: list[tuple[float, int, Leaf]] = []
    ages = count()
    while True:
        for leaf in opened:
            if (gain := propose(leaf)) >= 0:  # the last digits depend on the order of the sums
                heapq.heappush(proposals, (-float(f"{gain:.9e}"), next(ages), leaf))
        if not proposals:
            return
        leaf = heapq.heappop(proposals)[2]
        opened = divide(leaf)
        yield leaf
