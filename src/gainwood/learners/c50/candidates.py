"""The rules that a tree suggests: one for each node, simplified, with the bits that it takes to state."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.engine import params as engine
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.tolerances import WEIGHT_SLACK
from gainwood.learners.c50._conditions import PathRows
from gainwood.learners.c50._row_sets import RowSets
from gainwood.learners.c50.classifying import labels_of
from gainwood.learners.c50.tidying import descents
from gainwood.learners.c50.trial import Trial
from gainwood.model.predict.routing import Router
from gainwood.model.tree import Tree

MIN_COVER = 0.99  # one row, with C5.0's room for rounding
MIN_LIFT = 0.95  # a rule's confidence may fall this far short of its class's base rate


@dataclass(frozen=True)
class Condition:
    """A side of a threshold, or a set of levels."""

    feature: int
    levels: tuple[int, ...] = ()
    high: bool = False
    threshold: float = 0.0
    above: float = 0.0  # the next training value


@dataclass(frozen=True)
class Candidate:
    conditions: tuple[Condition, ...]
    label: int
    rows: NDArray[np.intc]  # those that it covers
    weights: Floats  # theirs by class, without cost factors
    cover: float  # the total of those
    correct: float

    @property
    def confidence(self) -> float:
        return (self.correct + 1) / (self.cover + 2)


class ConditionBits:
    """The bits that it takes to state a condition, given the training rows."""

    def __init__(self, task: GrowthTask, n_columns: int) -> None:
        self._task = task
        self._column_bits = math.log2(max(n_columns, 1))
        self._counts: dict[int, NDArray[np.intp]] = {}
        self.free_thresholds = np.zeros(len(task.features), bool)  # columns whose thresholds cost no bits

    def __call__(self, condition: Condition) -> float:
        feature = self._task.features[condition.feature]
        n_levels = len(condition.levels)
        counts = self._value_counts(condition.feature)
        if feature["role"] == engine.THRESHOLD:
            free = len(counts) <= 2 or self.free_thresholds[condition.feature]
            bits = 0.0 if free else 1 + math.log2(len(counts) - 1) / 2
        elif feature["role"] == engine.ORDERED_CUT:
            bits = 1 + math.log2(feature["n_levels"]) / 2
        elif n_levels == 1:
            shares = counts / len(self._task.rows)
            bits = float(-(shares * np.log2(shares)).sum())
        else:
            bits = math.log2(math.comb(len(counts), min(n_levels, len(counts) - 1)))
        return self._column_bits + bits

    def _value_counts(self, feature: int) -> NDArray[np.intp]:
        if feature not in self._counts:
            column = self._task.presort.values[:, feature][self._task.rows]
            self._counts[feature] = np.unique(column[~np.isnan(column)], return_counts=True)[1]
        return self._counts[feature]


def candidates(
    tree: Tree, trial: Trial, losses: Floats, bits_of: ConditionBits, pool: WorkerPool
) -> list[Candidate]:
    """Return the distinct rules that pay for themselves and beat their class's base rate, children first."""
    task = trial.task
    costs = trial.costs
    classes = task.targets.astype(np.intc)
    own_weights = task.weights * task.inverse_class_weight[classes]
    weigh = _weigher(own_weights, classes, len(task.inverse_class_weight))
    totals = np.bincount(classes, task.weights, len(task.inverse_class_weight))
    base_rates = totals * task.inverse_class_weight / (own_weights.sum() + trial.dropped)
    labels = labels_of(tree.values, costs)
    order = _alike_together(tree, task, classes)
    row_sets = RowSets(trial.sorted_rows, order)
    path_rows = PathRows(
        row_sets, task.weights[order], trial.total, classes[order], losses, int(tree.depths.max())
    )
    found: dict[tuple[int, frozenset[Condition]], Candidate] = {}
    for node, path, bits in _paths(tree, task, path_rows, bits_of):
        pool.check()
        label = int(labels[node])
        kept = np.ones(len(path), np.uint8)
        if tree.nodes["weight"][node] < 1 - WEIGHT_SLACK or not path_rows.simplify(
            kept, np.array(bits), label, totals[label]
        ):
            continue
        conditions = tuple(condition for condition, keep in zip(path, kept, strict=True) if keep)
        if (label, frozenset(conditions)) not in found:
            rows = path_rows.covered()
            rule = Candidate(conditions, label, rows, *weigh(rows, label))
            if rule.cover > MIN_COVER and rule.confidence >= MIN_LIFT * base_rates[label]:
                found[label, frozenset(conditions)] = rule
    return list(found.values())


def _weigher(
    weights: Floats, classes: NDArray[np.intc], n_classes: int
) -> Callable[[NDArray[np.intc], int], tuple[Floats, float, float]]:
    """Return a function that gives the weight of some rows: by class, in all, and in one class."""
    are_ones = (weights == 1).all()

    def weigh(rows: NDArray[np.intc], label: int) -> tuple[Floats, float, float]:
        own_classes = classes.take(rows)
        if are_ones:
            counts = np.bincount(own_classes, minlength=n_classes).astype(np.float64)
            return counts, len(rows), counts[label]
        own = weights.take(rows)
        return (
            np.bincount(own_classes, own, n_classes).astype(np.float64),
            own.sum(),
            own.sum(where=own_classes == label),
        )

    return weigh


def _alike_together(tree: Tree, task: GrowthTask, classes: NDArray[np.intc]) -> NDArray[np.intp]:
    """Return the rows by class and leaf, so that those near a rule fill few words. Any order would do."""
    nodes = tree.nodes.copy()
    nodes["missing"] = 0
    keys = classes.astype(np.int64) * len(nodes) + Router(replace(tree, nodes=nodes)).end_nodes(
        task.presort.values
    )
    return np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")  # small types sort by radix


def _paths(
    tree: Tree, task: GrowthTask, path_rows: PathRows, bits_of: ConditionBits
) -> Iterator[tuple[int, list[Condition], list[float]]]:
    """Yield each node after its children, with its path's conditions (set in `path_rows`) and bits."""
    nodes: list[int] = []
    path: list[Condition] = []
    bits: list[float] = []
    for node, depth, levels in (*descents(tree, task.features), (0, 1, None)):
        while len(nodes) >= depth:
            yield nodes.pop(), path, bits
            del path[-1], bits[-1]
        if node == 0:
            return
        parent = tree.nodes[tree.parents[node]]
        test = tree.tests[parent["first_test"]]
        if levels is None:
            high = bool(node > parent["first_child"])
            condition = Condition(
                int(test["feature"]), (), high, float(test["threshold"]), float(test["above"])
            )
        else:
            condition = Condition(int(test["feature"]), tuple(np.flatnonzero(levels).tolist()))
        mask = np.zeros(0, np.uint8) if levels is None else levels.view(np.uint8)
        path_rows.set_condition(depth - 1, condition.feature, condition.threshold, condition.high, mask)
        nodes.append(node)
        path.append(condition)
        bits.append(bits_of(condition))


def narrowed(rules: list[Candidate], values: Floats) -> list[Candidate]:
    """Return the rules with each set of levels cut down to those of the rows that the rule covers."""

    @cache
    def codes(feature: int) -> NDArray[np.intc]:
        return np.fmax(values[:, feature], 0).astype(np.intc)  # no covered row is missing there

    def narrow(condition: Condition, rows: NDArray[np.intc]) -> Condition:
        if len(condition.levels) <= 1:
            return condition
        counts = np.bincount(codes(condition.feature).take(rows))
        return replace(condition, levels=tuple(np.flatnonzero(counts).tolist()))

    return [
        replace(rule, conditions=tuple(narrow(condition, rule.rows) for condition in rule.conditions))
        for rule in rules
    ]
