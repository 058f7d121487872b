"""C5.0's boosting: each trial gives more weight to the rows that the last got wrong."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.engine import params as engine
from gainwood.engine.pool import WorkerPool
from gainwood.learners.c50.classifying import classify, classify_by_rules
from gainwood.learners.c50.tidying import descents
from gainwood.learners.c50.trial import Trial
from gainwood.model.rule_set import RuleSet
from gainwood.model.tree import Tree

Member = Tree | RuleSet

# C5.0's limits, for weights that average 1.
MIN_WEIGHT = 0.001  # no row gets lighter, and two that differ by less weigh the same
FEW_ERRORS = 0.1  # a trial that makes fewer leaves nothing for the next to put right
TOO_INACCURATE = 0.49  # an error rate so near a half that the trial's vote is worthless
TRIM_ABOVE_ROWS = 4001  # a larger table grows its trees without the rows that have always been right,
TRIM_UNDER_WEIGHT = 0.2  # once they are this light


def boost(
    first: Trial,
    build: Callable[[Trial], tuple[Tree, Member]],
    n_trials: int,
    stops_early: bool,
    pool: WorkerPool,
) -> tuple[list[Member], str | None]:
    """Return the members, and why if there are too few. `build` gives a trial's tree and its member."""
    task = first.task
    trial = first
    unit = task.weights.sum() / len(task.rows)
    lightest = unit * (1 / task.inverse_class_weight).min()  # the weight of a row that has always been right
    votes = np.zeros((len(task.weights), len(task.inverse_class_weight)))
    rows = np.arange(len(votes))
    classes = task.targets.astype(np.intp)
    members: list[Member] = []
    for number in range(n_trials):
        with pool.stage(number / n_trials, (number + 1) / n_trials):
            tree, member = build(trial)
        members.append(member)
        if number == n_trials - 1:
            break
        if number == 0:
            cap = 1.1 * _count_leaves(tree, task.features, member) / task.weights.sum()
            trial = replace(
                trial.with_params(leaves_per_weight=cap, first_split=-1), merges_levels=False, regrows=False
            )
        labels, confidences = (
            classify_by_rules(member, first.sorted_rows)
            if isinstance(member, RuleSet)
            else classify(member, task.presort.values, first.costs, pool)
        )
        votes[rows, labels] += confidences
        weights = trial.task.weights
        if number + 1 > n_trials / 2:  # drop the rows that the trials to come could not put right
            weights = weights * (votes.max(axis=1) - votes[rows, classes] <= n_trials - 1 - number)
        wrong = (labels != classes) & (weights > 0)
        errors = weights[wrong].sum()
        total = unit * np.count_nonzero(weights)
        if stops_early and errors < FEW_ERRORS * unit:
            return _stopped(members, "the last trial made almost no errors")
        if stops_early and (errors >= TOO_INACCURATE * total or (number > 0 and _is_trivial(member))):
            return _stopped(members[: max(number, 1)], "the last trial was too inaccurate")
        if 0 < errors < weights.sum():
            weights, shrinkage = _reweighted(weights, wrong, total, MIN_WEIGHT * unit)
            lightest *= shrinkage
        trial = trial.with_weights(weights if weights.any() else trial.task.weights)
        trial = replace(trial, dropped=unit * (len(task.rows) - len(trial.task.rows)))
        if len(task.rows) > TRIM_ABOVE_ROWS and lightest <= TRIM_UNDER_WEIGHT * unit:
            heavy = weights > lightest + MIN_WEIGHT * unit
            trial = replace(trial, growing_rows=heavy if heavy.any() else None)
    if stops_early and n_trials == 2:
        return _stopped(members, "two trials cannot outvote each other")
    return members, None


def _stopped(members: list[Member], reason: str) -> tuple[list[Member], str]:
    return members if len(members) > 2 else members[:1], reason


def _reweighted(weights: Floats, wrong: Records, total: float, min_weight: float) -> tuple[Floats, float]:
    """Move a quarter of the right rows' excess weight, evenly, to the wrong ones. Also return the factor on
    a right row's weight."""
    errors = weights[wrong].sum()
    right = weights[~wrong].sum()
    moved = (right - errors) / 4
    scale = total / (right + errors)
    shrinkage = scale * (1 - moved / right)
    changed = np.where(wrong, scale * (weights + moved / wrong.sum()), shrinkage * weights)
    return np.maximum(changed, min_weight) * (weights > 0), shrinkage


def _is_trivial(member: Member) -> bool:
    return len(member.tests) == 0


def _count_leaves(tree: Tree, features: Records, member: Member) -> int:
    """Where levels are not grouped, a leaf of a tree counts once for each level that leads to it."""
    if isinstance(member, RuleSet) or (features["role"] == engine.GROUPED).any() or tree.n_leaves == 1:
        return tree.n_leaves
    leaves = tree.nodes["n_children"] == 0
    return sum(
        1 if levels is None else int(levels.sum())
        for node, _, levels in descents(tree, features)
        if leaves[node]
    )
