"""The rows of a leaf table, a tree's ends or a rule set's rules, with what training and new rows put in
each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gainwood.analysis.new_rows import training_record
from gainwood.data.cells import Array
from gainwood.errors import GainwoodError
from gainwood.learners.small.smoothing import unsmoothed
from gainwood.model.conditions import MAX_LEVELS, Condition, all_of, rule_conditions
from gainwood.model.ends import ends_of
from gainwood.model.model import Model
from gainwood.model.predictor import TreePredictor
from gainwood.model.tree import Floats

Positions = NDArray[np.intp]
MEANS_OF_SQUARES = (None, "squared_error", "friedman_mse")  # criteria whose impurity gives the spread


@dataclass(frozen=True)
class Tally:
    """An item for each segment, and NaN for what is not known. A sum is of events, or of a number."""

    rows: Floats
    weights: Floats
    worth: Floats  # in rows of equal weight (Kish's effective size)
    events: Floats  # plain rows
    sums: Floats  # by weight
    squares: Floats  # by weight, about the segment's mean

    @property
    def means(self) -> Floats:
        return self.sums / np.where(self.weights > 0, self.weights, np.nan)

    @property
    def variances(self) -> Floats:
        return (
            self.squares / self.weights * self.worth / np.where(self.worth > 1 + 1e-9, self.worth - 1, np.nan)
        )

    def take(self, places: Positions) -> "Tally":
        return Tally(*(figures[places] for figures in vars(self).values()))


@dataclass(frozen=True)
class Segments:
    numbers: Positions  # of the nodes, or of the rules as they print
    conditions: list[list[Condition]]
    remarks: list[list[str]]  # what the conditions leave unsaid
    predictions: Array
    trained: Tally
    total_weight: float  # in training
    overlap: bool
    overruled: frozenset[int] = frozenset()

    def rules(self, max_levels: int | None = MAX_LEVELS) -> list[str]:
        # Leaves share the conditions above them, so each is worded once.
        distinct = {id(each): each for conditions in self.conditions for each in conditions}
        words = {key: each.text(max_levels) for key, each in distinct.items()}
        return [
            all_of([*(words[id(each)] for each in conditions), *remarks]) or "every row"
            for conditions, remarks in zip(self.conditions, self.remarks, strict=True)
        ]

    def by_training_rate(self) -> "Segments":
        means = self.trained.means
        if self.predictions.dtype.kind == "f" and np.isnan(means).all():
            means = self.predictions
        order = np.lexsort((self.numbers, -means))
        return replace(
            self,
            numbers=self.numbers[order],
            conditions=[self.conditions[place] for place in order],
            remarks=[self.remarks[place] for place in order],
            predictions=self.predictions[order],
            trained=self.trained.take(order),
        )


def tree_segments(
    model: Model, alone: TreePredictor, positive: int | None, is_reached: NDArray[np.bool_]
) -> Segments:
    """The leaves, and any inner node at which training rows stopped, or that `is_reached` as an end."""
    tree, figures = alone.tree, alone.figures.stopped
    is_end = (tree.nodes["n_children"] == 0) | figures.with_rows | is_reached
    ends = [end for end in ends_of(alone, is_end) if is_end[end.node]]
    nodes = np.array([end.node for end in ends])
    rows, weights = (
        figures.counts[nodes].sum(axis=1),
        figures.amounts[nodes].sum(axis=1) * figures.with_rows[nodes],
    )
    unknown = np.full(len(nodes), np.nan)
    if positive is None:
        means, variances = (each[nodes] for each in _training_moments(model, alone))
        trained, predictions = (
            Tally(rows, weights, rows, unknown, means * weights, variances * weights),
            tree.values[nodes, 0],
        )
    else:
        trained = Tally(
            rows, weights, rows, figures.counts[nodes, positive], figures.amounts[nodes, positive], unknown
        )
        predictions = model.classes[alone.node_decisions[nodes]]
    conditions, remarks = [end.conditions for end in ends], [end.remarks for end in ends]
    return Segments(
        nodes,
        conditions,
        remarks,
        predictions,
        trained,
        float(weights.sum()),
        False,
        frozenset(filter(figures.is_overruled, nodes.tolist())),
    )


def _training_moments(model: Model, alone: TreePredictor) -> tuple[Floats, Floats]:
    """Each leaf's mean and variance, where its answer and its impurity tell them."""
    tree, criterion = alone.tree, model.settings.get("criterion")
    means, weights = (
        tree.values[:, 0].copy(),
        np.where(tree.nodes["weight"] > 0, tree.nodes["weight"], np.nan),
    )
    if type(added := model.findings.get("shrinkage")) is float:
        means = unsmoothed(tree, added)[:, 0]
    if model.settings.get("monotonic_cst") is not None or criterion == "absolute_error":
        means[:] = np.nan
    variances = tree.nodes["impurity"] / weights
    if criterion not in MEANS_OF_SQUARES or tree.formulas:
        variances[:] = np.nan
    means[tree.nodes["n_children"] > 0] = variances[tree.nodes["n_children"] > 0] = np.nan
    return means, variances


def rule_segments(model: Model, positive: int) -> Segments:
    (rule_set,), is_two = model._answers.rule_sets, len(model.target.levels) == 2
    rules, unknown = rule_set.rules, np.full(len(rule_set.rules), np.nan)
    if not len(rules):
        raise GainwoodError("the rule set has no rules, so it has no leaf table")
    others = rules["rows"] - rules["correct_rows"] if is_two else unknown
    events = np.where(rules["label"] == positive, rules["correct_rows"], others)
    weights, sums = rules["rows"], events
    if rule_set.weights is not None:
        by_class = rule_set.weights / (1 if model.class_weights is None else model.class_weights)
        weights, sums = by_class.sum(axis=1), by_class[:, positive]
        if np.allclose(weights, rules["rows"]):
            events = sums
    return Segments(
        np.arange(1, len(rules) + 1),
        [rule_conditions(rule_set, model.schema, rule) for rule in range(len(rules))],
        [[] for _ in rules],
        model.classes[rules["label"]],
        Tally(rules["rows"], weights, rules["rows"], events, sums, unknown),
        total_weight=float(training_record(model, "rows") or np.nan),
        overlap=True,
    )


def tally(
    places: Positions, size: int, targets: Floats | None, weights: Floats | None, are_events: bool
) -> Tally:
    """Sum up rows by their place. Targets of 1 and 0 may be events."""

    def total(amounts: Floats | None) -> Floats:
        return np.bincount(places, amounts, size).astype(np.float64)

    weighted: Callable[[Floats], Floats] = (lambda amounts: amounts) if weights is None else weights.__mul__
    rows, unknown = total(None), np.full(size, np.nan)
    sizes = rows if weights is None else total(weights)
    worth = rows if weights is None else sizes**2 / np.maximum(total(weights**2), np.finfo(float).tiny)
    counted = Tally(
        rows, sizes, worth, unknown, unknown if targets is None else total(weighted(targets)), unknown
    )
    if targets is None:
        return counted
    if are_events:
        return replace(counted, events=counted.sums if weights is None else total(targets))
    return replace(counted, squares=total(weighted((targets - counted.means[places]) ** 2)))
