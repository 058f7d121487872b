"""Steers collapsing and pessimistic pruning, and the regrowth of raised subtrees."""

import numpy as np

from gainwood.engine._growing_tree import GrowingTree
from gainwood.engine.growth._grower import Grower
from gainwood.engine.growth.from_rows import CELLS_A_CALL
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.prune._pessimistic import Pessimism, Pruner


def prune(
    task: GrowthTask,
    growing: GrowingTree,
    pessimism: Pessimism,
    pool: WorkerPool,
    raising: bool,
    regrowing: bool = False,
) -> None:
    """Prune a growing tree on the task's rows, which need not be those that it was grown on."""
    classes = task.targets.astype(np.intc)
    task.arrange(pool)
    pruner = Pruner(
        task.params,
        growing,
        task.summariser,
        pessimism,
        task.columns,
        task.presort,
        classes,
        task.inverse_class_weight,
    )
    pruner.start(*task.entries, raising, regrowing, not task.presort.has_missing.any())
    pruner.telling = task.trace is not None
    grower: Grower | None = None
    while pruner.run(CELLS_A_CALL):
        pool.check()
        if pruner.regrow_at < 0:
            continue
        rows, weights, depth = pruner.rows_to_regrow()
        grower = grower or task.grower(len(rows))
        grower.growing.clear()
        if len(rows):
            task.load(grower, rows, weights, pool.alone())
        grower.add_root(len(rows), depth)
        while grower.run(CELLS_A_CALL):
            pool.check()
        grower.growing.collapse(task.params.policies.collapses_by_share, False)
        growing.graft(grower.growing, pruner.regrow_at)
    if task.trace is not None:
        for node, action, raised, as_leaf, as_tree, as_raised_child in pruner.told:
            tried = {"as_raised_child": as_raised_child} if as_raised_child < np.inf else {}
            task.trace.record_decision(
                node, "local", action, raised, as_leaf=as_leaf, as_tree=as_tree, **tried
            )


def collapse(task: GrowthTask, growing: GrowingTree) -> None:
    """Undo the tests that remove no training error."""
    inner = np.flatnonzero(growing.arrays["nodes"]["n_children"][: growing.n_nodes])
    compared = growing.collapse(task.params.policies.collapses_by_share, task.params.first_split >= 0)
    if task.trace is not None:
        for node in inner[growing.arrays["nodes"]["n_children"][inner] == 0]:
            as_leaf, as_tree = compared[node]
            task.trace.record_decision(
                growing.arrays["states"]["origin"][node], "collapse", "leaf", as_leaf=as_leaf, as_tree=as_tree
            )
