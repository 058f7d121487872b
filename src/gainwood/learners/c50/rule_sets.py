"""Chooses a rule set from a tree's candidate rules."""

import math

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.tolerances import ERROR_SLACK, ROUNDING, WEIGHT_SLACK
from gainwood.learners.c50._selection import Selection
from gainwood.learners.c50.candidates import Candidate, ConditionBits, candidates, narrowed
from gainwood.learners.c50.classifying import labels_of, node_errors
from gainwood.learners.c50.trial import Trial
from gainwood.model.rule_set import RULE, RuleSet
from gainwood.model.tree import LEVEL, STOP, TEST, Tree

SCORED_RULE = np.dtype([("label", np.int32), ("vote", np.int32), ("length", np.float64)])
CLEAR_GAIN = 1e-4  # C5.0's margin, so that a rule which adds just `min_cases` is left out


def make_rules(tree: Tree, trial: Trial, bits_of: ConditionBits, narrows: bool, pool: WorkerPool) -> RuleSet:
    task = trial.task
    costs = trial.costs
    classes = task.targets.astype(np.intc)
    n_classes = len(task.inverse_class_weight)
    priors = np.bincount(classes, task.weights, n_classes) / trial.total
    many_costs = costs if n_classes > 2 else None  # the costs of two classes are in the weights already
    losses = _losses(many_costs, priors)
    found = candidates(tree, trial, losses, bits_of, pool)
    if narrows:
        found = narrowed(found, task.presort.values)
    chosen = _cover_each_class(found, task)
    if found:
        scored = np.array([(rule.label, _vote(rule), _length(rule, bits_of)) for rule in found], SCORED_RULE)
        covers = [rule.rows for rule in found]
        selection = Selection(scored, covers, chosen, classes, task.weights, losses, _error_rate(tree, trial))
        while selection.step():
            pool.check()
    found = sorted((found[k] for k in np.flatnonzero(chosen)), key=lambda rule: (rule.label, -_vote(rule)))

    uncovered = task.weights.copy()
    for rule in found:
        uncovered[rule.rows] = 0
    left = np.bincount(classes, uncovered, n_classes)
    default = labels_of(((left + 1) / (left.sum() + 2.001) + priors)[None], many_costs)[0]
    default_rates = left * task.inverse_class_weight + tree.values[0]
    return _rule_set(found, classes, tree.values[0], int(default), default_rates / default_rates.sum())


def _losses(costs: Floats | None, priors: Floats) -> Floats:
    """Scale the costs so that a typical error counts about 1."""
    if costs is None:
        return 1 - np.eye(len(priors))
    typical = (priors @ costs * priors / np.maximum(1 - priors, ROUNDING)).sum()
    return np.asarray(costs / ((1 + typical) / 2))


def _vote(rule: Candidate) -> int:
    return max(1, math.floor(1000 * rule.confidence + 0.5))


def _length(rule: Candidate, bits_of: ConditionBits) -> float:
    count = len(rule.conditions)
    return sum(map(bits_of, rule.conditions)) + math.log2(count) - math.log2(math.factorial(count))


def _error_rate(tree: Tree, trial: Trial) -> float:
    """The chance of an error that the description length assumes. With costs, C5.0 takes the root's."""
    costs = trial.costs
    n_classes = len(trial.task.inverse_class_weight)
    errors = node_errors(tree, costs)
    total = errors[tree.nodes["n_children"] == 0].sum() if costs is None else errors[0]
    rate = (total + n_classes - 1) / (trial.total + n_classes)
    return float(rate) if rate <= 0.5 else 0.45


def _cover_each_class(found: list[Candidate], task: GrowthTask) -> NDArray[np.uint8]:
    """The selection starts from each class's most confident rules, while they add more right than wrong."""
    chosen = np.zeros(len(found), np.uint8)
    min_cases = task.params.min_cases
    by_vote = sorted(range(len(found)), key=lambda k: -_vote(found[k]))
    for label in range(len(task.inverse_class_weight)):
        uncovered_gains = np.where(task.targets == label, task.weights, -task.weights)
        uncovered = uncovered_gains[uncovered_gains > 0].sum()
        wrong = 0.0
        for k in by_vote:
            if (
                found[k].label != label
                or found[k].correct < min_cases * (1 - WEIGHT_SLACK)
                or uncovered <= wrong + ERROR_SLACK
            ):
                continue
            gains = uncovered_gains.take(found[k].rows)
            if gains.sum() > min_cases + CLEAR_GAIN:
                chosen[k] = True
                uncovered_gains[found[k].rows] = 0
                uncovered -= gains[gains > 0].sum()
                wrong -= gains[gains < 0].sum()
    return chosen


def _rule_set(
    found: list[Candidate], classes: NDArray[np.intc], priors: Floats, default: int, default_rates: Floats
) -> RuleSet:
    rules = np.zeros(len(found), RULE)
    tests = np.zeros(sum(len(rule.conditions) for rule in found), TEST)
    levels: list[tuple[int, int]] = []
    n_tests = 0
    for k, rule in enumerate(found):
        count = len(rule.conditions)
        n_right = np.count_nonzero(classes[rule.rows] == rule.label)
        lift = rule.confidence / max(priors[rule.label], ROUNDING)
        rules[k] = (
            n_tests,
            count,
            rule.label,
            _vote(rule),
            rule.cover,
            rule.correct,
            lift,
            len(rule.rows),
            n_right,
        )
        for condition, test in zip(rule.conditions, tests[n_tests:], strict=False):
            test["feature"] = condition.feature
            test["low_branch"] = condition.high
            test["unlisted"] = STOP
            test["first_level"] = len(levels) if condition.levels else 0
            test["n_levels"] = len(condition.levels)
            test["threshold"] = test["below"] = test["soft_low"] = test["soft_high"] = condition.threshold
            test["above"] = condition.above
            test["gain"] = rule.correct / count
            test["agreement"] = 1
            levels += [(level, 0) for level in condition.levels]
        n_tests += count
    weights = np.array([rule.weights for rule in found]).reshape(-1, len(priors))
    return RuleSet(rules, tests, np.array(levels, LEVEL), default, default_rates, weights)
