"""Cuts off the splits of a finished tree that its own rows do not bear out."""

import math

import numpy as np

from gainwood.engine.growth.finishing import cut_off
from gainwood.engine.growth.task import GrowthTask
from gainwood.learners.auto.smoothing import with_answers
from gainwood.model.tree import Tree


def without_chance_splits(tree: Tree, task: GrowthTask) -> Tree:
    """Cut off each subtree that gains no more than the best of many tests would by chance.

    A column offers a test between each two of its values. A split that won among n tests must make the rows
    n times as likely, as in minimum description length.
    """
    is_leaf = tree.nodes["n_children"] == 0
    surplus = np.zeros(len(is_leaf))
    for node in np.flatnonzero(~is_leaf)[::-1].tolist():
        n_tests = np.clip(task.presort.n_values - 1, 1, max(1, tree.counts[node].sum() - 1)).sum()
        own = _log_likelihood_gain(tree, node, task) - math.log(n_tests)
        surplus[node] = max(0.0, own + surplus[tree.children(node)].sum())
    is_leaf |= surplus == 0
    if task.params.first_split >= 0:
        is_leaf[0] = False
    return cut_off(tree, is_leaf)


def _log_likelihood_gain(tree: Tree, node: int, task: GrowthTask) -> float:
    """Impurities are entropies in bits, or squared errors, whose errors are taken to be normal."""
    before = float(tree.nodes["impurity"][node])
    after = float(tree.nodes["impurity"][tree.children(node)].sum())
    if tree.values.shape[1] > 1:
        return math.log(2) * (before - after) / task.params.level_noise
    if before == 0:
        return 0.0
    if after == 0:
        return math.inf
    return 0.5 * float(tree.nodes["weight"][node]) * math.log(before / after)


def without_pooled_splits(tree: Tree, task: GrowthTask) -> Tree:
    """Cut off the splits whose two leaves a monotonic constraint gives one answer."""
    directions = task.features["direction"]
    while directions.any():
        answers = with_answers(tree, None, directions).values[:, -1]
        is_leaf = tree.nodes["n_children"] == 0
        inner = np.flatnonzero(~is_leaf)
        if task.params.first_split >= 0:
            inner = inner[1:]
        low = tree.nodes["first_child"][inner]
        pooled = inner[is_leaf[low] & is_leaf[low + 1] & (answers[low] == answers[low + 1])]
        if not len(pooled):
            break
        is_leaf[pooled] = True
        tree = cut_off(tree, is_leaf)
    return tree
