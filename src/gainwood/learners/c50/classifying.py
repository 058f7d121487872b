"""How C5.0 classifies its own training rows, which is a little rougher than its predictions."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.engine.pool import WorkerPool
from gainwood.engine.tolerances import TINY
from gainwood.learners.c50._row_sets import RowSets
from gainwood.learners.c50.sorted_rows import SortedRows
from gainwood.model.predict.predictor import cheapest_class
from gainwood.model.predict.routing import Router
from gainwood.model.rule_set import RuleSet, first_best, narrowest_first
from gainwood.model.tree import Tree

Labels = NDArray[np.intp]

MIN_SHARE = 0.01  # a smaller share of a row is dropped at a threshold


def labels_of(rates: Floats, costs: Floats | None) -> Labels:
    return first_best(rates) if costs is None else cheapest_class(rates, costs)


def classify(tree: Tree, values: Floats, costs: Floats | None, pool: WorkerPool) -> tuple[Labels, Floats]:
    """Return each row's class and the confidence in it."""
    router = Router(tree)
    ends = router.end_nodes(values, pool.size)
    shared = np.flatnonzero(ends < 0)
    ends[shared] = len(tree.nodes) + np.arange(len(shared))
    rates = np.vstack([tree.values, router.blend(values[shared], tree.values, pool.size, MIN_SHARE)])
    labels = labels_of(rates, costs)
    if costs is None:
        return labels.take(ends), rates[np.arange(len(labels)), labels].take(ends)
    expected = rates[ends] @ costs
    return labels.take(ends), 1 - expected.min(axis=1) / np.maximum(expected.sum(axis=1), TINY)


def classify_by_rules(rule_set: RuleSet, sorted_rows: SortedRows) -> tuple[Labels, Floats]:
    """The confidence is that of the narrowest rule for the row's class, or ½ if no rule applies."""
    shape = len(sorted_rows.table), len(rule_set.default_rates)
    totals = np.zeros(shape)
    confidences = np.full(shape, 0.5)
    row_sets = RowSets(sorted_rows, np.arange(shape[0]))
    for rule, failing in failures(rule_set, row_sets):
        rows = row_sets.rows_outside(failing)
        label = rule_set.rules["label"][rule]
        vote = rule_set.rules["vote"][rule]
        totals[rows, label] += vote
        confidences[rows, label] = vote / 1000
    labels = first_best(totals, rule_set.default)
    return labels, confidences[np.arange(len(labels)), labels]


def failures(rule_set: RuleSet, row_sets: RowSets) -> Iterator[tuple[int, NDArray[np.int64]]]:
    """Yield each rule, the narrowest last, with the set of training rows that it does not apply to."""
    conditions = rule_set.tests[["feature", "threshold", "low_branch"]].tolist()
    for rule in narrowest_first(rule_set)[::-1].tolist():
        tests = rule_set.tests_of(rule)
        failing = np.empty((len(tests), row_sets.n_words), np.int64)
        for test, bits in zip(tests, failing, strict=True):
            levels = np.bincount(rule_set.level_map(test)["level"]).astype(np.uint8)
            feature, threshold, high = conditions[test]
            row_sets.find_failing(feature, threshold, high, levels, bits)
        yield rule, np.bitwise_or.reduce(failing)


def node_errors(tree: Tree, costs: Floats | None) -> Floats:
    """Return the weight that each node gets wrong as a leaf."""
    right = tree.weights[np.arange(len(tree.nodes)), labels_of(tree.values, costs)]
    return np.asarray(np.maximum(tree.nodes["weight"] - right, 0))
