"""The figures that people read of a node or a rule, worked out once for every text and picture.

A count is unweighted. A share has the sample weights in it, and not the class weights. A probability is
what `predict_proba` gives. In a tree whose rates are smoothed, shrunk or bounded, it is stated wherever it
is 3 points or more from the share. Likewise the rows' mean is stated wherever it is not the node's answer.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data.schema import Column, Level, Schema
from gainwood.model.end_statistics import subtree_totals
from gainwood.model.formulas import CONSTANT
from gainwood.model.roles import Roles
from gainwood.model.rule_set import RuleSet
from gainwood.model.survival import Curve, LifeTable
from gainwood.model.text.conditions import class_text, quote
from gainwood.model.text.numbers import (
    count_text,
    counted,
    estimate_text,
    p_value_text,
    percent,
    rounded_text,
)
from gainwood.model.tree import Tree

MIN_COUNT = 0.05  # less prints as no rows
NOISE = 1e-13  # relative; means that are closer differ only by the order of a sum
MAX_MORE_DIGITS = 10
MIN_PROBABILITY_GAP = 0.03


class Extras(NamedTuple):
    """What a model adds to the figures of its trees or rule sets."""

    roles: Roles = Roles()
    positive: int | None = None  # the class of interest, if one was named
    end_means: Floats | None = None  # in regression, of the rows that end at each node; NaN if not known
    life_table: LifeTable | None = None  # of survival times


NO_EXTRAS = Extras()


@dataclass(frozen=True)
class Support:
    """How a class fares on some rows."""

    rows: float
    right: float  # the rows that have the class
    share: float
    probability: float | None = None
    more_places: int = 0
    is_overruled: bool = False
    positive_rate: str = ""  # such as "5% yes", if a class of interest was named
    is_positive: bool = False  # whether this is that class

    @property
    def is_weighted(self) -> bool:
        """Whether weights make the share read differently from that of the unweighted rows."""
        return self.rows > 0 and self._percent(self.share) != self._percent(self.right / self.rows)

    def phrases(self, short: bool = False) -> list[str]:
        """The rows with their share, and then any probability that is far from it."""
        phrases = ["no rows"] if self.rows < MIN_COUNT else self._figure_phrases(short)
        if self.is_overruled:
            phrases.append("overruled")
        return phrases

    def _figure_phrases(self, short: bool) -> list[str]:
        rows = counted(self.rows)
        share = self._percent(self.share)
        named_share = self.positive_rate if self.is_positive else share
        if self.is_weighted:
            phrases = [f"{rows}, {named_share} by weight"]
        else:
            phrases = [f"{named_share} of {rows}" if short else f"{self.fraction()}, {named_share}"]
        if self.probability is not None and abs(self.probability - self.share) >= MIN_PROBABILITY_GAP:
            phrases.append(f"probability {self._percent(self.probability)}")
        if self.positive_rate and not self.is_positive:
            phrases.append(self.positive_rate)
        return phrases

    def with_positive(self, label: Level, rate: float, is_positive: bool = False) -> Support:
        positive_rate = f"{self._percent(rate)} {class_text(label)}"
        return replace(self, positive_rate=positive_rate, is_positive=is_positive)

    def fraction(self) -> str:
        """Such as "5 of 6 rows". Parts of rows get more decimals where 99% would read as 4 of 4."""
        for places in (1, 2, 3):
            right = count_text(self.right, places)
            rows = count_text(self.rows, places)
            if right != rows:
                return f"{right} of {rows} {'row' if rows == '1' else 'rows'}"
        return f"{count_text(self.right)} of {counted(self.rows)}"

    def _percent(self, rate: float) -> str:
        return percent(rate, self.more_places)

    def __str__(self) -> str:
        return "; ".join(self.phrases())


def _in_proportion(first: Floats, second: Floats) -> bool:
    """Whether two sets of nodes' weights are the same but for their unit."""
    return np.allclose(first / first[0].sum(), second / second[0].sum(), 1e-6, 0)


class NodeWording(ABC):
    """How a kind of target words a node. Read it through `NodeFigures.summary`."""

    @abstractmethod
    def answer_text(self, figures: NodeFigures, answer: Level) -> str:
        """A prediction of the tree that has these figures."""

    @abstractmethod
    def outcome(self, figures: NodeFigures, node: int) -> str:
        """The node's answer: a class, a number or a formula."""

    @abstractmethod
    def phrases(self, figures: NodeFigures, node: int, short: bool) -> list[str]:
        """What to say of the rows behind the answer. The first phrase gives their number."""

    @abstractmethod
    def inner_phrases(self, figures: NodeFigures, node: int) -> list[str]:
        """What a picture says of a test's rows, beside their number."""

    @abstractmethod
    def decision(self, figures: NodeFigures, node: int) -> int | None:
        """The answer's position among the classes, if it is a class."""


@dataclass(frozen=True, eq=False)
class NodeFigures:
    """What each node of a tree answers, and the rows behind that. Arrays have a row a node."""

    tree: Tree
    schema: Schema
    target: Column
    wording: NodeWording
    estimates: Floats
    decisions: NDArray[np.intp]
    counts: Floats
    weights: Floats  # without class weights; NaN if those are not known
    extras: Extras = NO_EXTRAS
    is_rounded: bool = False  # whether numbers are written as on a slide

    def summary(self, node: int) -> NodeSummary:
        return NodeSummary(self, node)

    def recounted(self, counts: Floats, weights: Floats | None) -> NodeFigures:
        """The same answers, with the figures of other rows."""
        is_training = np.allclose(counts, self.counts, 0, 1e-6)  # whose weights are known
        if is_training and (weights is None or _in_proportion(weights, self.weights)):
            return self
        weights = counts if weights is None else weights
        return replace(
            self, counts=counts, weights=weights, extras=self.extras._replace(end_means=None, life_table=None)
        )

    @cached_property
    def stopped(self) -> NodeFigures:
        """The figures of each node's rows that are in none of its children."""

        def left_over(amounts: Floats) -> Floats:
            rest = amounts.copy()
            np.subtract.at(rest, self.tree.parents[1:], amounts[1:])
            return np.maximum(rest, 0)

        return replace(self, counts=left_over(self.counts), weights=left_over(self.weights))

    @cached_property
    def with_rows(self) -> NDArray[np.bool_]:
        return np.asarray(self.counts.sum(axis=1) >= MIN_COUNT)

    @property
    def amounts(self) -> Floats:
        """The weights or, if those are not known, the unweighted rows."""
        return self.counts if np.isnan(self.weights[0]).any() else self.weights

    def rows(self, node: int) -> float:
        return float(self.counts[node].sum())

    def has_rows(self, node: int) -> bool:
        return self.rows(node) >= MIN_COUNT

    def counts_in_part(self, nodes: Any = slice(None)) -> bool:
        """Whether some row of these nodes was shared among branches."""
        return bool(np.abs(self.counts[nodes] - self.counts[nodes].round()).max() >= MIN_COUNT)

    def shares(self, node: int) -> Floats:
        """By class; all 0 without rows."""
        amounts = self.weights[node] if self.weights[node].sum() > 0 else self.counts[node]
        shares: Floats = amounts / amounts.sum() if self.has_rows(node) else np.zeros(len(amounts))
        return shares

    def rates(self, label: int) -> Floats:
        """One class's share of each node; 0 without rows."""
        totals = self.amounts.sum(axis=1)
        return np.asarray(self.amounts[:, label] / np.where(totals > 0, totals, 1))

    def support(self, node: int) -> Support:
        label = self.decisions[node]
        right = float(self.counts[node, label])
        share = float(self.shares(node)[label])
        probability = float(self.estimates[node, label]) if self._adjusts_rates else None
        support = Support(
            self.rows(node), right, share, probability, self._more_places(node), self.is_overruled(node)
        )
        if (positive := self.extras.positive) is None:
            return support
        return support.with_positive(
            self.target.levels[positive], self.shares(node)[positive], label == positive
        )

    def mean(self, node: int) -> float:
        """That of the rows that these figures count at the node; NaN if it is not known."""
        if self.extras.end_means is None or not self.has_rows(node):
            return math.nan
        if self.tree.children(node) and self.rows(node) == self.tree.counts[node].sum():
            return float(self._subtree_means[node])
        return float(self.extras.end_means[node])

    def curve(self, node: int) -> Curve | None:
        """The Kaplan-Meier curve of the rows that these figures count at the node, if it is known."""
        table = self.extras.life_table
        if table is None or not self.has_rows(node):
            return None
        if self.rows(node) == self.tree.counts[node].sum():
            return table.passing(self.tree, node)
        return table.ending_at(node)

    @cached_property
    def _subtree_means(self) -> Floats:
        assert self.extras.end_means is not None
        weights = self.stopped.weights[:, 0] * self.stopped.with_rows
        sums = subtree_totals(self.tree, np.where(weights > 0, weights * self.extras.end_means, 0))
        return sums / np.where(self.weights[:, 0] > 0, self.weights[:, 0], np.nan)

    @cached_property
    def largest_answer(self) -> float:
        return float(np.abs(self.tree.values).max())

    def is_overruled(self, node: int) -> bool:
        return self.tree.overruled is not None and bool(self.tree.overruled[node] >= 0)

    def number_text(self, value: float, fewer_digits: int = 0) -> str:
        """A predicted number, with enough digits to tell it from the other leaves' numbers."""
        numbers = self._leaf_numbers
        noise = NOISE * abs(value)
        first = numbers.searchsorted(value - noise)
        end = numbers.searchsorted(value + noise, "right")
        neighbours = [*numbers[:first][-1:].tolist(), *numbers[end:][:1].tolist()]
        if self.is_rounded and not self.tree.formulas and self.target.kind == "number":
            return rounded_text(value, neighbours, float(np.ptp(numbers)))
        for more in range(-fewer_digits if abs(value) < 1e3 else 0, MAX_MORE_DIGITS + 1):
            text = estimate_text(value, self.target, more)
            if all(text != estimate_text(other, self.target, more) for other in neighbours):
                break
        return text

    @cached_property
    def _adjusts_rates(self) -> bool:
        totals = self.tree.weights.sum(axis=1, keepdims=True)
        return not np.allclose(self.estimates * totals, self.tree.weights, 1e-9, 0)

    @cached_property
    def _leaf_numbers(self) -> Floats:
        numbers = self.tree.values[:, 0].copy()
        if self.tree.formulas:
            constants = self.tree.formulas.terms[self.tree.formulas.terms["feature"] == CONSTANT]
            numbers[constants["node"]] = constants["coefficient"]
        return np.unique(numbers[self.tree.nodes["n_children"] == 0])

    def _more_places(self, node: int) -> int:
        """A decimal more, where the two leaves of a test would otherwise read alike."""
        pair = self.tree.children(self.tree.parents[node]) if node else range(0)
        if len(pair) != 2 or any(map(self.tree.children, pair)) or np.ptp(self.decisions[pair]):
            return 0
        first, second = (self.shares(leaf)[self.decisions[leaf]] for leaf in pair)
        return int(percent(first) == percent(second) and percent(first, 1) != percent(second, 1))


class NodeSummary:
    """What any text or picture says of a node. An inner node has an answer too, for a row that stops there.

    `str()` gives the answer with its support, such as "yes (5 of 6 rows, 83%)".
    """

    def __init__(self, figures: NodeFigures, node: int) -> None:
        self.figures = figures
        self.node = node
        self.rows = figures.rows(node)

    @cached_property
    def test(self) -> str:
        """The name of the column tested; empty in a leaf."""
        tree = self.figures.tree
        if not tree.children(self.node):
            return ""
        feature = tree.tests["feature"][tree.nodes["first_test"][self.node]]
        return quote(self.figures.schema.columns[feature].name)

    @property
    def significance(self) -> list[str]:
        """A line with the test's p-value, such as "p < 0.001", if it has one."""
        p_value = self.figures.tree.p_value(self.node)
        return [] if p_value is None else [p_value_text(p_value)]

    @property
    def outcome(self) -> str:
        """The class, the number or the formula."""
        return self.figures.wording.outcome(self.figures, self.node)

    @property
    def decision(self) -> int | None:
        """The outcome's position among the classes, if it is a class."""
        return self.figures.wording.decision(self.figures, self.node)

    @property
    def outcome_beside_figure(self) -> str:
        """The outcome, worded so that a class called `1` cannot be taken for a count."""
        decision = self.decision
        return self.outcome if decision is None else class_text(self.figures.target.levels[decision])

    @property
    def verdict(self) -> str:
        """Such as "predicts yes"."""
        verb = "overruled to" if self.figures.is_overruled(self.node) else "predicts"
        return f"{verb} {self.outcome}"

    @property
    def support(self) -> str:
        """Such as "58 of 59 rows, 98%; probability 97%"."""
        return "; ".join(self.figures.wording.phrases(self.figures, self.node, short=False))

    @property
    def support_lines(self) -> list[str]:
        """The same for a small box: "98% of 59 rows" and "probability 97%"."""
        return self.figures.wording.phrases(self.figures, self.node, short=True)

    @property
    def inner_lines(self) -> list[str]:
        """For the box of a test: its rows, and then such as "mean 3.2"."""
        return [counted(self.rows), *self.figures.wording.inner_phrases(self.figures, self.node)]

    def __str__(self) -> str:
        return f"{self.outcome} ({self.support})"


def rule_supports(
    rule_set: RuleSet, class_weights: Floats | None, target: Column, positive: int | None = None
) -> list[Support]:
    rules = rule_set.rules
    right = rules["correct"]
    total = rules["cover"]
    if class_weights is not None:
        right = rules["correct_rows"]
        total = rules["rows"]
        if rule_set.weights is not None:
            weights = rule_set.weights / class_weights
            right = weights[np.arange(len(rules)), rules["label"]]
            total = weights.sum(axis=1)
    shares = right / np.where(total > 0, total, 1)
    figures = zip(rules["rows"].tolist(), rules["correct_rows"].tolist(), shares.tolist(), strict=True)
    supports = [Support(*each) for each in figures]
    if positive is None or rule_set.weights is None:
        return supports
    by_class = rule_set.weights if class_weights is None else rule_set.weights / class_weights
    return [
        support.with_positive(target.levels[positive], own[positive] / own.sum()) if own.any() else support
        for support, own in zip(supports, by_class, strict=True)
    ]
