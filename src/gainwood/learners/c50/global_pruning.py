"""C5.0's second pruning: weakest links go until the training errors have risen by one standard error."""

import math

import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Records
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.prune._complexity import prune_within_budget
from gainwood.learners.c50.classifying import classify, node_errors
from gainwood.model.tree import Tree


def prune_globally(tree: Tree, origins: Records, task: GrowthTask, total: float, pool: WorkerPool) -> None:
    """Turn nodes into leaves in place; what was below them stays in the arrays."""
    errors = node_errors(tree, None)
    if task.presort.has_missing[tree.tests["feature"]].any():
        # The leaves' own errors overstate those of rows that are shared among them.
        labels = classify(tree, task.presort.values, None, pool)[0]
        base = task.weights[labels != task.targets].sum()
    else:
        base = errors[tree.nodes["n_children"] == 0].sum()
    budget = math.sqrt(max(0.0, base * (1 - base / total)))
    before = tree.nodes.copy()
    parents = tree.parents
    prune_within_budget(records(tree.nodes), errors, budget, int(task.params.first_split >= 0))
    if task.trace is None:
        return
    below = errors * (before["n_children"] == 0)
    for node in range(len(below) - 1, 0, -1):
        below[parents[node]] += below[node]
    cut = before["n_children"] > tree.nodes["n_children"]
    for node in np.flatnonzero(cut & ~np.append(False, cut[parents[1:]])).tolist():
        task.trace.record_decision(
            origins[node], "global", "leaf", as_leaf=errors[node], as_tree=below[node], budget=budget
        )
