"""Leaves out the columns that a tree on half the rows does not use, or does better without."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gainwood.engine.growth.finishing import finish
from gainwood.engine.pool import WorkerPool
from gainwood.learners.c50.classifying import classify
from gainwood.learners.c50.trial import Trial
from gainwood.model.tree import Tree

Mask = NDArray[np.bool_]


def winnow(trial: Trial, pool: WorkerPool) -> Mask:
    """Return a mask of the columns to leave out."""
    task = trial.task
    building = _first_half(task.targets, task.weights > 0)
    checking = (task.weights > 0) & ~building
    dropped = np.ones(len(task.features), bool)
    if not building.any():
        return dropped
    half = replace(
        trial, task=replace(task, weights=task.weights * building, trace=None), global_pruning=False
    )
    half = half.with_params(
        min_cases=max(task.params.min_cases / 2, 2), average_part=0, mdl_part=0, first_split=-1
    )
    values = task.presort.values[checking]
    classes = task.targets[checking].astype(np.intp)
    losses = 1 - np.eye(len(task.inverse_class_weight)) if trial.costs is None else trial.costs

    def loss(tree: Tree) -> float:
        return float(losses[classes, classify(tree, values, trial.costs, pool)[0]].sum())

    with pool.stage(0.0, 0.5):
        growing = half.grown(pool)
    dropped[finish(half.task, growing, task.inverse_class_weight)[0].tests["feature"]] = False
    tree = half.pruned(growing, pool)
    base = loss(tree)
    harmful = np.zeros(len(dropped), bool)
    for feature in np.unique(tree.tests["feature"]):
        column = values[:, feature].copy()
        values[:, feature] = np.nan
        harmful[feature] = loss(tree) < base
        values[:, feature] = column
    if harmful.any():
        with pool.stage(0.5, 1.0):
            second = half.without(harmful)
            dropped |= harmful & (loss(second.pruned(second.grown(pool), pool)) <= base)
    return dropped


def _first_half(targets: NDArray[np.float64], used: Mask) -> Mask:
    """Take every other row of each class, in order, until that makes half of them."""
    rows = np.flatnonzero(used)
    by_class = rows[np.argsort(targets[rows], kind="stable")]
    numbers = np.arange(len(rows)) - np.searchsorted(targets[by_class], targets[by_class])
    half = np.zeros(len(used), bool)
    half[np.sort(by_class[numbers % 2 == 0])[: len(rows) // 2]] = True
    return half
