"""How a `CompactTree` answers. It is widened only for what its steps cannot tell."""

from __future__ import annotations

import numpy as np

from gainwood.arrays import Floats, Indices
from gainwood.caching import cached_property
from gainwood.data.schema import Column, Schema
from gainwood.model.compact import CompactTree
from gainwood.model.predict._steps import Steps
from gainwood.model.predict._walk import Walker
from gainwood.model.predict.predictor import Classes, Predictor, TreePredictor, cheapest_class
from gainwood.model.predict.routing import Router
from gainwood.model.text.summary import Extras
from gainwood.model.tree import Tree


class RestingTree:
    """All that a forest keeps of a tree: its compact form and, from the first prediction on, its steps."""

    def __init__(self, compact: CompactTree) -> None:
        self.compact = compact
        self.is_packed = False

    @cached_property
    def steps(self) -> Steps:
        steps = Steps(Walker(*self.compact.wide_records()))
        steps.rest_on(self.compact.walker, self.answers[0])
        self.is_packed = True
        return steps

    @cached_property
    def answers(self) -> tuple[Indices | None, Floats]:
        """Each leaf's place in a table of estimates, and the table. Without places, it has a row a node.

        Most leaves hold one class, and those of a class share a row.
        """
        compact = self.compact
        if compact.own_values is not None:
            return None, np.ascontiguousarray(compact.own_values)
        leaves = np.flatnonzero(compact.links < 0)
        weights = compact.weights.take(leaves, axis=0)
        totals = compact.totals.take(leaves)
        labels = weights.argmax(axis=1)
        is_pure = (weights[np.arange(len(leaves)), labels] == totals) & (
            np.einsum("ij->i", weights != 0, dtype=np.intp) == 1
        )
        # Each leaf stands for itself, but for the pure ones: one of each class stands for all.
        stand_ins = np.arange(len(leaves))
        by_class = np.zeros(weights.shape[1], np.intp)
        by_class[labels[is_pure]] = stand_ins[is_pure]
        stand_ins[is_pure] = by_class[labels[is_pure]]
        is_kept = stand_ins == np.arange(len(leaves))
        places = np.zeros(len(compact.links), np.int32)
        places[leaves] = (np.cumsum(is_kept) - 1)[stand_ins]
        return places, weights[is_kept] / totals[is_kept, None]


class RestingRouter(Router):
    def __init__(self, resting: RestingTree) -> None:
        self._resting = resting

    @cached_property
    def tree(self) -> Tree:
        return self._resting.compact.widened()

    @cached_property
    def walker(self) -> Walker:
        return Walker(self.tree.nodes, self.tree.tests, self.tree.levels)

    @property
    def is_packed(self) -> bool:
        return self._resting.is_packed

    def steps(self) -> Steps:
        return self._resting.steps


class RestingPredictor(TreePredictor):
    """It keeps the wide tree once that has been asked for, so whoever asks should get a `fresh` one."""

    def __init__(
        self,
        resting: RestingTree,
        schema: Schema,
        target: Column,
        costs: Floats | None,
        class_weights: Floats | None,
        extras: Extras,
    ) -> None:
        # TreePredictor's own would need the wide tree.
        Predictor.__init__(self, schema, target, costs, class_weights, extras)
        self._resting = resting

    def fresh(self) -> RestingPredictor:
        return RestingPredictor(
            self._resting, self.schema, self.target, self.costs, self.class_weights, self.extras
        )

    @property
    def tree(self) -> Tree:  # type: ignore[override]
        return self.router.tree

    @cached_property
    def router(self) -> RestingRouter:
        return RestingRouter(self._resting)

    @cached_property
    def end_estimates(self) -> Floats:
        return self._resting.answers[1]

    @property
    def n_leaves(self) -> int:
        return self._resting.compact.n_leaves

    @property
    def depth(self) -> int:
        return int(self._resting.compact.walker.depth())

    def estimate(self, values: Floats, n_threads: int) -> Floats:
        places, estimates = self._resting.answers
        ends = self.router.end_nodes(values, n_threads)
        return estimates.take(ends if places is None else places.take(ends), axis=0)

    def decide(self, values: Floats, n_threads: int) -> Classes:
        return cheapest_class(self.estimate(values, n_threads), self.costs)

    def gains(self) -> Floats:
        return self._resting.compact.gains_by_feature(len(self.schema.columns))
