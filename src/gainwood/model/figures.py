"""The figures that people read of a node or a rule, worked out once for every text and picture.

A count is of plain rows. A share has the sample weights in it, and not the class weights. A probability is
what `predict_proba` gives. In a tree whose rates are smoothed, shrunk or bounded, it is stated wherever it
would not read as the share does.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.caching import cached_property
from gainwood.data.schema import Column, Schema
from gainwood.model.conditions import quote
from gainwood.model.formulas import CONSTANT
from gainwood.model.rule_set import RuleSet
from gainwood.model.text import count_text, counted, estimate_text, formula_text, percent
from gainwood.model.tree import Floats, Tree

LEAST_COUNT = 0.05  # less prints as no rows
NOISE = 1e-13  # relative; means that are closer differ only by the order of a sum
MOST_MORE_DIGITS = 10


@dataclass(frozen=True)
class Support:
    """How a class fares on some rows."""

    rows: float
    right: float  # the rows that have the class
    share: float
    probability: float | None = None
    more_places: int = 0
    is_overruled: bool = False

    @property
    def is_weighted(self) -> bool:
        """Whether weights make the share read differently from that of the plain rows."""
        return self.rows > 0 and self._percent(self.share) != self._percent(self.right / self.rows)

    def phrases(self, short: bool = False) -> list[str]:
        """The rows with their share, and then any probability that differs from it."""
        if self.rows < LEAST_COUNT:
            return ["no rows"] + ["overruled"] * self.is_overruled
        rows, share = counted(self.rows), self._percent(self.share)
        if self.is_weighted:
            phrases = [f"{rows}, {share} by weight"]
        else:
            phrases = [f"{share} of {rows}" if short else f"{self.fraction()}, {share}"]
        if self.probability is not None and self._percent(self.probability) != share:
            phrases.append(f"probability {self._percent(self.probability)}")
        return phrases + ["overruled"] * self.is_overruled

    def fraction(self) -> str:
        """Such as "5 of 6 rows". Parts of rows get more decimals where 99% would read as 4 of 4."""
        for places in (1, 2, 3):
            right, rows = count_text(self.right, places), count_text(self.rows, places)
            if right != rows:
                return f"{right} of {rows} {'row' if rows == '1' else 'rows'}"
        return f"{count_text(self.right)} of {counted(self.rows)}"

    def _percent(self, rate: float) -> str:
        return percent(rate, self.more_places)

    def __str__(self) -> str:
        return "; ".join(self.phrases())


@dataclass(frozen=True, eq=False)
class NodeFigures:
    """What each node of a tree answers, and the rows behind that. Arrays have a row a node."""

    tree: Tree
    schema: Schema
    target: Column
    estimates: Floats
    decisions: NDArray[np.intp]
    counts: Floats
    weights: Floats  # without class weights; NaN if those are not known

    def recounted(self, counts: Floats) -> NodeFigures:
        """The same answers, with the figures of other rows."""
        is_training = np.allclose(counts, self.counts, 0, 1e-6)  # whose weights are known
        return self if is_training else replace(self, counts=counts, weights=counts)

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
        return np.asarray(self.counts.sum(axis=1) >= LEAST_COUNT)

    @property
    def amounts(self) -> Floats:
        """The weights or, if those are not known, the plain rows."""
        return self.counts if np.isnan(self.weights[0]).any() else self.weights

    def rows(self, node: int) -> float:
        return float(self.counts[node].sum())

    def has_rows(self, node: int) -> bool:
        return self.rows(node) >= LEAST_COUNT

    def counts_in_part(self, nodes: Any = slice(None)) -> bool:
        """Whether some row of these nodes was shared among branches."""
        return bool(np.abs(self.counts[nodes] - self.counts[nodes].round()).max() >= LEAST_COUNT)

    def shares(self, node: int) -> Floats:
        """By class; all 0 without rows."""
        amounts = self.weights[node] if self.weights[node].sum() > 0 else self.counts[node]
        shares: Floats = amounts / amounts.sum() if self.has_rows(node) else np.zeros(len(amounts))
        return shares

    def support(self, node: int) -> Support:
        label = self.decisions[node]
        right, share = float(self.counts[node, label]), float(self.shares(node)[label])
        probability = float(self.estimates[node, label]) if self._adjusts_rates else None
        return Support(
            self.rows(node), right, share, probability, self._more_places(node), self.is_overruled(node)
        )

    def is_overruled(self, node: int) -> bool:
        return self.tree.overruled is not None and bool(self.tree.overruled[node] >= 0)

    def outcome(self, node: int) -> str:
        """The class, the number or the formula."""
        if self.target.has_levels:
            return quote(self.target.levels[self.decisions[node]])
        if self.tree.formulas and len(terms := self.tree.formulas.of(node)):
            return formula_text(self.number_text(float(terms["coefficient"][0])), terms, self.schema)
        return self.number_text(float(self.tree.values[node, 0]))

    def number_text(self, value: float) -> str:
        """A predicted number, with enough digits to tell it from the other leaves' numbers."""
        numbers, noise = self._leaf_numbers, NOISE * abs(value)
        first, end = numbers.searchsorted(value - noise), numbers.searchsorted(value + noise, "right")
        neighbours = [*numbers[:first][-1:].tolist(), *numbers[end:][:1].tolist()]
        for more in range(MOST_MORE_DIGITS + 1):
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


def rule_supports(rule_set: RuleSet, class_weights: Floats | None) -> list[Support]:
    rules = rule_set.rules
    right, total = rules["correct"], rules["cover"]
    if class_weights is not None:
        right, total = rules["correct_rows"], rules["rows"]
        if rule_set.weights is not None:
            weights = rule_set.weights / class_weights
            right, total = weights[np.arange(len(rules)), rules["label"]], weights.sum(axis=1)
    shares = right / np.where(total > 0, total, 1)
    figures = zip(rules["rows"].tolist(), rules["correct_rows"].tolist(), shares.tolist(), strict=True)
    return [Support(*each) for each in figures]
