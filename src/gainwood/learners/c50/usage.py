"""How much a model uses each column: the share of training rows whose value of it goes into their answer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.engine.columns.presort import Presort
from gainwood.engine.pool import WorkerPool
from gainwood.learners.c50._row_sets import RowSets
from gainwood.learners.c50._trails import mark_usage
from gainwood.learners.c50.classifying import failures
from gainwood.learners.c50.sorted_rows import SortedRows
from gainwood.learners.c50.trial import Trial
from gainwood.model.predict._walk import Trail
from gainwood.model.predict.routing import ROWS_A_CALL, Router
from gainwood.model.rule_set import RuleSet
from gainwood.model.tree import Tree


def column_usage(
    members: Sequence[Tree | RuleSet], trial: Trial, weights: Floats, pool: WorkerPool
) -> Floats:
    presort = trial.task.presort
    trees = [member for member in members if isinstance(member, Tree)]
    if len(trees) == 1 and _knows_its_rows(trees[0], presort, weights):
        return _usage_by_counts(trees[0], presort.values.shape[1])
    if trees:
        used = _used_by_trees(trees, presort.values, pool)
    else:
        rule_sets = [member for member in members if isinstance(member, RuleSet)]
        used = _used_by_rules(rule_sets, trial.sorted_rows, pool)
    return np.asarray(np.einsum("i,ij->j", weights, used) / weights.sum())


def _used_by_trees(trees: list[Tree], values: Floats, pool: WorkerPool) -> NDArray[np.uint8]:
    used = np.zeros(values.shape, np.uint8)
    walkers = [Router(tree).walker for tree in trees]

    def mark(_: int, span: tuple[int, int]) -> None:
        rows = slice(*span)
        for walker in walkers:
            mark_usage(Trail(walker, values[rows]), used[rows])

    pool.share(pool.spans(len(values), ROWS_A_CALL), mark)
    return used


def _used_by_rules(rule_sets: list[RuleSet], sorted_rows: SortedRows, pool: WorkerPool) -> NDArray[np.uint8]:
    row_sets = RowSets(sorted_rows, np.arange(len(sorted_rows.table)))
    unused: dict[int, NDArray[np.int64]] = {}  # by column, the rows that fail every rule which reads it
    for rule_set in rule_sets:
        features = rule_set.tests["feature"].tolist()
        for rule, failing in failures(rule_set, row_sets):
            pool.check()
            for feature in {features[test] for test in rule_set.tests_of(rule)}:
                unused[feature] = failing & unused.get(feature, failing)
    used = np.zeros(sorted_rows.table.shape, np.uint8)
    for feature, rows in unused.items():
        used[row_sets.rows_outside(rows), feature] = True
    return used


def _knows_its_rows(tree: Tree, presort: Presort, weights: Floats) -> bool:
    """Say whether a node's counts are just the weight of the rows that pass it."""
    return bool(
        (weights == 1).all()
        and tree.counts[0].sum() == len(weights)
        and not presort.has_missing[tree.tests["feature"]].any()
        and (tree.tests["soft_low"] >= tree.tests["soft_high"]).all()
    )


def _usage_by_counts(tree: Tree, n_columns: int) -> Floats:
    """Add up the rows of the nodes that are the first on their path to test a column."""
    inner = np.flatnonzero(tree.nodes["n_children"])
    tested = np.full(len(tree.nodes), -1)
    tested[inner] = tree.tests["feature"][tree.nodes["first_test"][inner]]
    first = np.ones(len(inner), bool)
    ancestors = tree.parents[inner]
    while (ancestors >= 0).any():
        first &= (ancestors < 0) | (tested[ancestors] != tested[inner])
        ancestors = tree.parents[np.maximum(ancestors, 0)]
    counts = tree.counts.sum(axis=1)
    return np.asarray(np.bincount(tested[inner[first]], counts[inner[first]], n_columns) / counts[0])
