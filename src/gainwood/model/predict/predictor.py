"""The one interface of trees, rule sets and ensembles, and how a single tree answers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data.schema import Column, Level, Schema
from gainwood.model.predict.routing import Router
from gainwood.model.rule_set import RuleSet
from gainwood.model.targets import TargetKind, kind_of
from gainwood.model.text.conditions import quote
from gainwood.model.text.listing import tree_lines
from gainwood.model.text.numbers import counted
from gainwood.model.text.summary import NO_EXTRAS, Extras, NodeFigures
from gainwood.model.tree import Tree

Classes = NDArray[np.intp]  # positions in the target's levels

TIE = 1e-9  # relative; wider than any rounding, so that the order of a sum cannot decide a label
MAJORITY = 0.5 + TIE  # of a shared row, that must end in overruled leaves for their class to hold


class Predictor(ABC):
    """A tree, a rule set or an ensemble, with its columns. `values` is a matrix of rows in those columns.

    A caller that must present each kind in its own way registers a function for it with `singledispatch`.
    """

    noun = "tree"  # what each member is
    is_boosted = False
    decides_by_vote = False  # whether its probabilities are shares of a vote

    def __init__(
        self,
        schema: Schema,
        target: Column,
        costs: Floats | None,
        class_weights: Floats | None,
        extras: Extras = NO_EXTRAS,
    ) -> None:
        self.schema = schema
        self.target = target
        self.costs = costs  # those by which it picks a class from its probabilities
        self.class_weights = class_weights
        self.extras = extras

    @cached_property
    def target_kind(self) -> TargetKind:
        return kind_of(self.target, self.extras.roles)

    @property
    def has_classes(self) -> bool:
        return self.target_kind.has_classes

    @property
    def members(self) -> Sequence[Predictor]:
        """An ensemble's trees or rule sets. A tree or a rule set is its own only member."""
        return (self,)

    @property
    def trees(self) -> Sequence[TreePredictor]:
        """The members, if they are trees."""
        return ()

    @property
    def rule_sets(self) -> Sequence[RuleSet]:
        """The members' rules, if they are rule sets."""
        return ()

    @property
    def only_tree(self) -> TreePredictor | None:
        """The tree that answers alone, if one does."""
        return None

    @property
    @abstractmethod
    def n_leaves(self) -> int:
        """Over all the members. A rule counts as one."""

    @property
    @abstractmethod
    def depth(self) -> int:
        """The most tests on any path or in any rule."""

    @abstractmethod
    def estimate(self, values: Floats, n_threads: int) -> Floats:
        """Each row's class probabilities, or its predicted number as a single column."""

    @abstractmethod
    def decide(self, values: Floats, n_threads: int) -> Classes:
        """Each row's class."""

    @abstractmethod
    def gains(self) -> Floats:
        """How much each column of the schema contributes, in any unit."""

    @abstractmethod
    def size(self) -> str:
        """How large the structure is, in a few words."""

    @abstractmethod
    def lines(self) -> list[str]:
        """The structure as text."""

    def listed(self, lines_of: Callable[[Predictor], list[str]]) -> list[str]:
        """Each member as `lines_of` writes it; in an ensemble, under its heading."""
        return lines_of(self)

    def answer_text(self, answer: Level) -> str:
        """A class, or a number with the digits that the first tree would give it."""
        if not self.trees:
            return quote(answer)
        return self.target_kind.answer_text(self.trees[0].figures, answer)


def cheapest_class(
    probabilities: Floats, costs: Floats | None, eligible: NDArray[np.bool_] | None = None
) -> Classes:
    """For each row, the class of least expected cost (without costs, the likeliest); the first on a tie."""
    loss = -probabilities if costs is None else probabilities @ costs
    if eligible is not None:
        loss = np.where(eligible, loss, np.inf)
    loss = np.asfortranarray(loss)  # NumPy is slow along short rows
    least = loss.min(axis=1, keepdims=True)
    classes: Classes = np.argmax(loss <= least + TIE * np.abs(least), axis=1)
    return classes


class TreePredictor(Predictor):
    """A single tree. Most rows end whole at one node, so each node's answer is worked out only once."""

    def __init__(
        self,
        tree: Tree,
        schema: Schema,
        target: Column,
        costs: Floats | None,
        class_weights: Floats | None = None,
        extras: Extras = NO_EXTRAS,
    ) -> None:
        super().__init__(schema, target, costs, class_weights, extras)
        self.tree = tree

    @property
    def trees(self) -> Sequence[TreePredictor]:
        return (self,)

    @property
    def only_tree(self) -> TreePredictor:
        return self

    @property
    def n_leaves(self) -> int:
        return self.tree.n_leaves

    @property
    def depth(self) -> int:
        return int(self.tree.depths.max())

    @cached_property
    def router(self) -> Router:
        return Router(self.tree)

    @cached_property
    def node_estimates(self) -> Floats:
        """The estimate for a row that ends whole at each node; where there is a formula, only the mean."""
        return self._finish(self.payload)

    @cached_property
    def end_estimates(self) -> Floats:
        """The same, as the router's steps look them up."""
        return self.node_estimates

    @cached_property
    def node_decisions(self) -> Classes:
        """The class of a row that ends whole at each node."""
        return self._decided(self.payload)

    def estimate(self, values: Floats, n_threads: int) -> Floats:
        ends = self.router.end_nodes(values, n_threads)
        if self.tree.formulas:  # such a tree never shares a row
            return self.tree.formulas.evaluate(values, ends, self.tree.values[:, 0])[:, None]
        estimates = self.node_estimates.take(ends, axis=0)
        shared = np.flatnonzero(ends < 0)
        if shared.size:
            estimates[shared] = self.blend(values[shared], n_threads)
        return estimates

    def decide(self, values: Floats, n_threads: int) -> Classes:
        ends = self.router.end_nodes(values, n_threads)
        decisions = self.node_decisions.take(ends)
        shared = np.flatnonzero(ends < 0)
        if shared.size:
            decisions[shared] = self._decided(self.router.blend(values[shared], self.payload, n_threads))
        return decisions

    def gains(self) -> Floats:
        return self.tree.gains_by_feature(len(self.schema.columns))

    def size(self) -> str:
        return f"{counted(self.n_leaves, 'leaf', 'leaves')}, depth {self.depth}"

    def lines(self) -> list[str]:
        return tree_lines(self.figures)

    @cached_property
    def figures(self) -> NodeFigures:
        tree = self.tree
        weights = tree.weights if self.class_weights is None else tree.weights / self.class_weights
        return NodeFigures(
            tree,
            self.schema,
            self.target,
            self.target_kind,
            self.node_estimates,
            self.node_decisions,
            tree.counts,
            weights,
            self.extras,
        )

    @cached_property
    def payload(self) -> Floats:
        """What is blended over a row's end nodes: their values; for each class that overrules some leaf,
        whether it does here; and, for smoothing, their weight."""
        tree = self.tree
        columns = [tree.values, *(tree.overruled == label for label in tree.overruling_classes)]
        if tree.smoothed:
            # An empty leaf takes its parent's weight, as well as its rates.
            weight = tree.nodes["weight"]
            columns.append(np.where(weight > 0, weight, weight[np.maximum(tree.parents, 0)]))
        return np.column_stack(columns) if columns[1:] else np.ascontiguousarray(tree.values)

    def blend(self, values: Floats, n_threads: int) -> Floats:
        return self._finish(self.router.blend(values, self.payload, n_threads))

    def _decided(self, blended: Floats) -> Classes:
        decisions = cheapest_class(self._finish(blended), self.costs)
        for place, label in enumerate(self.tree.overruling_classes, self.tree.values.shape[1]):
            decisions[blended[:, place] > MAJORITY] = label
        return decisions

    def _finish(self, blended: Floats) -> Floats:
        """Smoothing adds one row with the root's class rates to those behind the answer."""
        rates = blended[:, : self.tree.values.shape[1]]
        if not self.tree.smoothed:
            return np.ascontiguousarray(rates)
        support = blended[:, -1:]
        smoothed: Floats = (support * rates + self.tree.values[0]) / (support + 1)
        return smoothed
