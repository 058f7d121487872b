"""Tells a model's own training table from new rows."""

from dataclasses import replace

import numpy as np

from gainwood.analysis.new_rows import HeldOut, training_answer
from gainwood.arrays import Floats
from gainwood.data import Target
from gainwood.data.target import weights_of
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.predict.routing import Router
from gainwood.model.text.conditions import meets_all, rule_conditions
from gainwood.model.tree import SHARE

# Of the squared distance that new rows would have from the training counts. It is allowed where a row with a
# missing value may not take quite the way that it took in training.
SLACK = 0.02


def taking_part(
    values: Floats, target: Target | None, weights: Floats | None, has_values: bool = False
) -> tuple[Floats, Target | None, Floats | None]:
    """The rows with a weight above 0 and a target, if any has one; with `has_values`, not a blank row."""
    kept = np.ones(len(values), bool) if weights is None else weights > 0
    if target is not None:
        kept &= ~np.isnan(target.values)
    if has_values:
        kept &= ~np.isnan(values).all(axis=1)
    if kept.all():
        return values, target, weights
    return (
        values[kept],
        None if target is None else target.take(kept),
        None if weights is None else weights[kept],
    )


def was_trained_on(model: Model, rows: HeldOut) -> bool:
    """By the leaves' counts; without those, by the number of rows and their classes or their mean."""
    if model.n_leaves and len(model.answers.members) == 1:
        values = model.reader.read(rows.table, warns=False).values
        return is_training_table(model, values, rows.target, rows.weights)
    weights = weights_of(rows.target, rows.weights)
    if np.count_nonzero(weights) != model.training_record.get("rows"):
        return False
    # The fit may have had other weights, or none.
    baselines = (model.target_kind.baseline_of(rows.target, each) for each in (weights, np.sign(weights)))
    return any(np.allclose(baseline, training_answer(model), 1e-7, 1e-9) for baseline in baselines)


def is_training_table(model: Model, values: Floats, target: Target | None, weights: Floats | None) -> bool:
    """Whether these rows, in any order, give a single tree or rule set the counts that it has."""
    drops_blank_rows = model.settings.get("missing") == "surrogate"
    values, target, weights = taking_part(values, target, weights, has_values=drops_blank_rows)
    member = model.answers.members[0]
    alone = member.only_tree
    n_rows = model.training_record.get("rows") or (alone and round(alone.figures.rows(0)))
    if n_rows and n_rows != len(values):
        return False
    classes = target.values if target is not None and model.has_classes else None
    if alone is None:
        return _covers_match(model, values, classes)
    if target is not None and classes is None and not _mean_may_match(model, alone, target, weights):
        return False
    return _counts_match(alone, values, classes)


def _mean_may_match(model: Model, alone: TreePredictor, target: Target, weights: Floats | None) -> bool:
    """Rows that are weighted otherwise than in the fit have another mean, which then says nothing."""
    kind = model.target_kind
    weights = np.ones(len(target)) if weights is None else weights
    total = kind.node_weights(target, weights).sum()
    if not np.isclose(total, alone.tree.nodes["weight"][0], 1e-9, 0):
        return True
    difference = kind.baseline_of(target, weights)[0] - training_answer(model)[0]
    return bool(abs(difference) <= 1e-9 * max(np.abs(target.values).max(), abs(training_answer(model)[0])))


def _counts_match(alone: TreePredictor, values: Floats, classes: Floats | None) -> bool:
    tree = alone.tree
    expected = alone.figures.stopped.counts
    tests = tree.tests.copy()
    tests["soft_low"] = tests["soft_high"] = tests["threshold"]  # as they were in training
    router = Router(replace(tree, tests=tests))
    if classes is None:
        expected = expected.sum(axis=1, keepdims=True)
        groups = [values]
    else:
        groups = [values[classes == label] for label in range(expected.shape[1])]
    found = np.column_stack([router.totals(rows, np.ones(len(rows))) for rows in groups])
    if not np.allclose(found.sum(axis=0), expected.sum(axis=0), 0, 0.5):
        return False
    is_used = found + expected > 0
    distance = np.mean((found - expected)[is_used] ** 2 / (found + expected)[is_used])
    is_inexact = (tree.nodes["missing"] == SHARE) | (tree.nodes["n_tests"] > 1)
    return bool(distance <= (SLACK if (is_inexact & (tree.nodes["saw_missing"] > 0)).any() else 1e-9))


def _covers_match(model: Model, values: Floats, classes: Floats | None) -> bool:
    (rule_set,) = model.answers.rule_sets
    values = np.asfortranarray(values)
    for position, rule in enumerate(rule_set.rules):
        applies = meets_all(rule_conditions(rule_set, model.schema, position), values)
        if applies.sum() != rule["rows"]:
            return False
        if classes is not None and (classes[applies] == rule["label"]).sum() != rule["correct_rows"]:
            return False
    return True
