"""How rule sets, boosted ensembles and forests answer."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data.schema import Column, Level, Schema
from gainwood.model.compact import in_full
from gainwood.model.ensemble import Ensemble
from gainwood.model.predict._batches import BatchRouter
from gainwood.model.predict.predictor import Classes, Predictor, TreePredictor, cheapest_class
from gainwood.model.predict.resting import RestingPredictor, RestingTree
from gainwood.model.predict.routing import in_batches, pack
from gainwood.model.rule_set import RuleSet, count_votes, first_best
from gainwood.model.text.conditions import MAX_LEVELS
from gainwood.model.text.listing import ensemble_lines, rule_lines
from gainwood.model.text.numbers import counted
from gainwood.model.text.summary import NO_EXTRAS, Extras, Support, rule_supports
from gainwood.model.tree import Tree

Structure = Tree | RuleSet | Ensemble

TREES_A_CALL = 128  # of a forest, so that a thread soon ends after Ctrl-C
MIN_SHARE = 1e-6  # of a row; less is dropped at a threshold, so that it cannot make a class eligible


def predictor_for(
    structure: Structure,
    schema: Schema,
    target: Column,
    costs: Floats | None,
    class_weights: Floats | None,
    extras: Extras = NO_EXTRAS,
) -> Predictor:
    if isinstance(structure, Ensemble):
        if structure.voting == "mean":
            return ForestPredictor(structure, schema, target, costs, class_weights, Extras(extras.roles))
        return BoostedPredictor(structure, schema, target, costs, class_weights)
    if isinstance(structure, RuleSet):
        return RulePredictor(structure, schema, target, class_weights, extras)
    return TreePredictor(structure, schema, target, costs, class_weights, extras)


class RulePredictor(Predictor):
    """A rule set, alone or in an ensemble. Costs shaped its rules, and play no part in prediction."""

    noun = "rule set"
    decides_by_vote = True

    def __init__(
        self,
        rule_set: RuleSet,
        schema: Schema,
        target: Column,
        class_weights: Floats | None,
        extras: Extras = NO_EXTRAS,
    ) -> None:
        super().__init__(schema, target, None, class_weights, extras)
        self.rule_set = rule_set
        self.favourite = rule_set.default

    @property
    def rule_sets(self) -> Sequence[RuleSet]:
        return (self.rule_set,)

    @property
    def n_leaves(self) -> int:
        return len(self.rule_set.rules)

    @property
    def depth(self) -> int:
        return int(self.rule_set.rules["n_tests"].max(initial=0))

    def estimate(self, values: Floats, n_threads: int) -> Floats:
        scores = count_votes(self.rule_set, values, n_threads).scores
        scores[~scores.any(axis=1)] = self.rule_set.default_rates
        return _normalised(scores)

    def decide(self, values: Floats, n_threads: int) -> Classes:
        return count_votes(self.rule_set, values, n_threads).labels

    def vote(self, values: Floats, n_threads: int) -> tuple[Classes, Floats]:
        """Each row's class, and that class's score; ½ if no rule applies."""
        labels, scores, _ = count_votes(self.rule_set, values, n_threads)
        own = scores[np.arange(len(values)), labels]
        return labels, np.where(own > 0, own, 0.5)

    def gains(self) -> Floats:
        """Rules overlap, so they remove no impurity. Each divides its correct weight among its columns."""
        gains = np.zeros(len(self.schema.columns))
        for rule, correct in enumerate(self.rule_set.rules["correct"]):
            features = np.unique(self.rule_set.tests["feature"][self.rule_set.tests_of(rule)])
            gains[features] += correct / len(features)
        return gains

    def size(self) -> str:
        return counted(self.n_leaves, "rule", "rules")

    def lines(self, max_levels: int | None = MAX_LEVELS) -> list[str]:
        return rule_lines(self.rule_set, self.supports, self.schema, self.target, max_levels)

    @cached_property
    def supports(self) -> list[Support]:
        return rule_supports(self.rule_set, self.class_weights, self.target, self.extras.positive)


class TreeVoter(TreePredictor):
    """A boosted tree. It picks its class by the rates before smoothing, and backs it with the probability."""

    @cached_property
    def favourite(self) -> int:
        return int(cheapest_class(self.tree.values[:1], self.costs)[0])

    @cached_property
    def node_decisions(self) -> Classes:
        return self._labels(self.tree.values)

    def vote(self, values: Floats, n_threads: int) -> tuple[Classes, Floats]:
        """Each row's class, and that class's probability."""
        ends = self.router.end_nodes(values, n_threads)
        labels = self.node_decisions.take(ends)
        votes = self.node_estimates[ends, labels]
        shared = np.flatnonzero(ends < 0)
        if shared.size:
            blended = self.router.blend(values[shared], self.payload, n_threads, MIN_SHARE)
            labels[shared] = self._labels(blended[:, : len(self.target.levels)])
            votes[shared] = self._finish(blended)[np.arange(shared.size), labels[shared]]
        return labels, votes

    def _labels(self, rates: Floats) -> Classes:
        if self.costs is None:
            return first_best(rates, self.favourite)
        return cheapest_class(rates, self.costs, eligible=rates > 0)


class EnsemblePredictor(Predictor):
    """The base of boosted models and forests."""

    _members: Sequence[Predictor]

    @property
    def members(self) -> Sequence[Predictor]:
        return self._members

    @property
    def trees(self) -> Sequence[TreePredictor]:
        return [tree for member in self.members for tree in member.trees]

    @property
    def rule_sets(self) -> Sequence[RuleSet]:
        return [rule_set for member in self.members for rule_set in member.rule_sets]

    @property
    def n_leaves(self) -> int:
        return sum(member.n_leaves for member in self.members)

    @property
    def depth(self) -> int:
        return max(member.depth for member in self.members)

    def gains(self) -> Floats:
        return reduce(np.add, (member.gains() for member in self.members))

    def size(self) -> str:
        parts = ("leaf", "leaves") if self.trees else ("rule", "rules")
        noun = f"boosted {self.noun}" if self.is_boosted else self.noun
        members = counted(len(self.members), noun, f"{noun}s")
        return f"{members}, {counted(self.n_leaves, *parts)} in all"

    def lines(self) -> list[str]:
        return self.listed(lambda member: member.lines())

    def listed(self, lines_of: Callable[[Predictor], list[str]]) -> list[str]:
        return ensemble_lines(self.noun, [(member.size(), lines_of(member)) for member in self.members])

    @abstractmethod
    def poll(self, values: Floats, answers: NDArray[Any]) -> Iterator[tuple[NDArray[Any], Floats]]:
        """Each member's own answers, and the strength of each. `answers` are the ensemble's."""


class BoostedPredictor(EnsemblePredictor):
    """Each member votes for one class. Costs act within a tree and, if the ensemble says so, on the total.

    A member that picks a costly class is seldom sure of it, so by the plain total that class is outvoted.
    """

    _members: Sequence[RulePredictor | TreeVoter]
    is_boosted = decides_by_vote = True

    def __init__(
        self,
        ensemble: Ensemble,
        schema: Schema,
        target: Column,
        costs: Floats | None,
        class_weights: Floats | None,
    ) -> None:
        deciding_costs = costs if ensemble.voting == "boosted_costs" else None
        super().__init__(schema, target, deciding_costs, class_weights)
        self._members = [
            RulePredictor(member, schema, target, class_weights)
            if isinstance(member, RuleSet)
            else TreeVoter(in_full(member), schema, target, costs, class_weights)
            for member in ensemble.members
        ]
        self.noun = self._members[0].noun

    def estimate(self, values: Floats, n_threads: int) -> Floats:
        totals = np.zeros((len(values), len(self.target.levels)))
        rows = np.arange(len(values))
        for member in self._members:
            labels, votes = member.vote(values, n_threads)
            totals[rows, labels] += votes
        return _normalised(totals)

    def decide(self, values: Floats, n_threads: int) -> Classes:
        shares = self.estimate(values, n_threads)
        if self.costs is None:
            return first_best(shares, self._members[0].favourite)
        return cheapest_class(shares, self.costs)

    def poll(self, values: Floats, answers: NDArray[Any]) -> Iterator[tuple[NDArray[Any], Floats]]:
        return (member.vote(values, 1) for member in self._members)


class ForestPredictor(EnsemblePredictor):
    """The mean of the trees' answers. Costs act on that mean.

    Threads share the rows, and each row adds up its trees in order, so their number cannot change a sum.
    """

    _members: Sequence[TreePredictor]

    def __init__(
        self,
        ensemble: Ensemble,
        schema: Schema,
        target: Column,
        costs: Floats | None,
        class_weights: Floats | None,
        extras: Extras,
    ) -> None:
        super().__init__(schema, target, costs, class_weights, extras)
        shared = schema, target, costs, class_weights, extras
        self._members = [
            TreePredictor(tree, *shared)
            if isinstance(tree, Tree)
            else RestingPredictor(RestingTree(tree), *shared)
            for tree in ensemble.members
            if not isinstance(tree, RuleSet)
        ]

    @property
    def members(self) -> Sequence[TreePredictor]:
        """A compact tree that is widened to be looked at stays so only while the caller holds it."""
        return [tree.fresh() if isinstance(tree, RestingPredictor) else tree for tree in self._members]

    def answer_text(self, answer: Level) -> str:
        return self._members[0].answer_text(answer)

    def estimate(self, values: Floats, n_threads: int) -> Floats:
        totals = np.full((len(values), max(len(self.target.levels), 1)), -0.0)  # adds nothing to -0.0
        for first in range(0, len(self._members), TREES_A_CALL):
            trees = self._members[first : first + TREES_A_CALL]
            pack([tree.router for tree in trees], n_threads)
            in_batches(partial(_add_estimates, trees, values, totals), len(values), n_threads, len(trees))
        totals /= len(self._members)
        return totals

    def decide(self, values: Floats, n_threads: int) -> Classes:
        return cheapest_class(self.estimate(values, n_threads), self.costs)

    def poll(self, values: Floats, answers: NDArray[Any]) -> Iterator[tuple[NDArray[Any], Floats]]:
        """A tree's strength is its probability of the forest's class, or its nearness to the number."""
        for member in self.members:
            estimates = member.estimate(values, 1)
            if self.has_classes:
                yield member.decide(values, 1), estimates[np.arange(len(values)), answers]
            else:
                yield estimates[:, 0], -np.abs(estimates[:, 0] - answers)


def _add_estimates(
    trees: Sequence[TreePredictor], values: Floats, totals: Floats, first: int, end: int
) -> None:
    """An ensemble's trees have no formulas, so a row that ends whole takes its node's estimate."""
    values = values[first:end]
    totals = totals[first:end]
    ends = np.empty(len(values), np.int32)
    router = BatchRouter(values, ends, len(trees))
    for tree in trees:
        router.find_ends(tree.router.steps())
        if router.add_payloads(tree.end_estimates, totals):
            shared = np.flatnonzero(ends < 0)
            totals[shared] += tree.blend(values[shared], 1)


def _normalised(scores: Floats) -> Floats:
    shares: Floats = scores / scores.sum(axis=1, keepdims=True)
    return shares
