"""How much a model uses each column: the share of training rows whose value of it goes into their answer."""

from collections.abc import Sequence

import numpy as np

from gainwood.engine.columns.presort import Presort
from gainwood.engine.pool import WorkerPool
from gainwood.learners.c50._trails import mark_usage
from gainwood.learners.c50.classifying import covers
from gainwood.model._walk import Trail
from gainwood.model.routing import ROWS_A_CALL, Router
from gainwood.model.rule_set import RuleSet
from gainwood.model.tree import Floats, Tree


def column_usage(
    members: Sequence[Tree | RuleSet], presort: Presort, weights: Floats, pool: WorkerPool
) -> Floats:
    first, values = members[0], presort.values
    if len(members) == 1 and isinstance(first, Tree) and _knows_its_rows(first, presort, weights):
        return _usage_by_counts(first, values.shape[1])
    used = np.zeros(values.shape, np.uint8)
    walkers = [Router(member).walker for member in members if isinstance(member, Tree)]

    def mark(_: int, span: tuple[int, int]) -> None:
        for walker in walkers:
            mark_usage(Trail(walker, values[slice(*span)]), used[slice(*span)])

    pool.share(pool.spans(len(values), ROWS_A_CALL), mark)
    for rule_set in (member for member in members if isinstance(member, RuleSet)):
        for rule, rows in covers(rule_set, presort):
            pool.check()
            used[rows[:, None], np.unique(rule_set.tests["feature"][rule_set.tests_of(rule)])] = True
    return np.asarray(np.einsum("i,ij->j", weights, used) / weights.sum())


def _knows_its_rows(tree: Tree, presort: Presort, weights: Floats) -> bool:
    """Say whether a node's counts are just the weight of the rows that pass it."""
    return bool(
        (weights == 1).all()
        and tree.counts[0].sum() == len(weights)
        and not presort.has_gaps[tree.tests["feature"]].any()
        and (tree.tests["soft_low"] >= tree.tests["soft_high"]).all()
    )


def _usage_by_counts(tree: Tree, n_columns: int) -> Floats:
    """Add up the rows of the nodes that are the first on their path to test a column."""
    inner = np.flatnonzero(tree.nodes["n_children"])
    tested = np.full(len(tree.nodes), -1)
    tested[inner] = tree.tests["feature"][tree.nodes["first_test"][inner]]
    first, ancestors = np.ones(len(inner), bool), tree.parents[inner]
    while (ancestors >= 0).any():
        first &= (ancestors < 0) | (tested[ancestors] != tested[inner])
        ancestors = tree.parents[np.maximum(ancestors, 0)]
    counts = tree.counts.sum(axis=1)
    return np.asarray(np.bincount(tested[inner[first]], counts[inner[first]], n_columns) / counts[0])
