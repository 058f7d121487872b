"""The base of a selector in plain Python, which the compiled engine calls back at every node."""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.params import GrowthParams
from gainwood.engine.problem import Problem

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import RowStore
    from gainwood.engine.columns._source import ColumnSource
    from gainwood.engine.params import OUTSCORED
    from gainwood.engine.selectors._selector import Selector
    from gainwood.engine.split._candidates import SplitCandidates


class PlainSelector(Selector):
    """Give `rank`. If the selector `screens`, give `figures_of` too."""

    def __init__(self, params: GrowthParams, candidates: SplitCandidates) -> None:
        super().__init__(params, candidates)
        self.ranking: list[int] = []

    def figures_of(self, values: Array, targets: Array, weights: Array, feature: int) -> Array:
        """Return a column's figures, one for each of `figure_names`, from the node's known rows."""
        raise NotImplementedError(f"{type(self).__name__} needs figures_of")

    def rank(self, columns: list[int], tests: Array, figures: Array) -> list[int]:
        """Return those of `columns` that may be chosen, best first. The first that has a test wins.

        `tests` (CANDIDATE records) and `figures` have an item for every column, and `figures` may be changed.
        A selector that screens must not read `tests`, since the cuts have not been searched for.
        """
        raise NotImplementedError(f"{type(self).__name__} needs rank")

    def attach(self, problem: Problem, store: RowStore) -> None:
        self.problem = problem
        self.store = store

    def test_column(self, source: ColumnSource, growing: GrowingTree, node: int, feature: int) -> int:
        with cython.gil:
            self._test_rows(growing.states[node].start, growing.states[node].length, feature)
        return 0

    def _test_rows(self, start: int, size: int, feature: int) -> None:
        rows, weights = self.store.entries(start, size)
        values = self.problem.presort.column(feature)[rows]
        known = ~np.isnan(values)
        targets = self.problem.targets[rows[known]]
        figures = np.asarray(self.candidates.figures)
        figures[feature] = self.figures_of(values[known], targets, weights[known], feature)

    def choose(self, weight: float, tolerance: float) -> int:
        with cython.gil:
            self._rank_columns()
        return self.choose_next()

    def _rank_columns(self) -> None:
        figures = np.asarray(self.candidates.figures)
        columns = []
        for k in range(self.candidates.n_entered):
            feature = self.candidates.entered[k]
            if self.screens:
                is_eligible = not np.isnan(figures[feature]).any()
            else:
                is_eligible = self.candidates.best[feature].verdict == OUTSCORED
            if is_eligible:
                columns.append(int(feature))
        self.ranking = list(self.rank(columns, self.candidates.entries, figures))
        if not set(self.ranking) <= set(columns):
            raise ValueError(f"{type(self).__name__}.rank returned a column that it was not given")

    def choose_next(self) -> int:
        with cython.gil:
            return self.ranking.pop(0) if self.ranking else -1
