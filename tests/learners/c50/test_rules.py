"""The fast paths of C5.0's rule sets and column usage give what plain counting gives."""

import numpy as np
import pytest
from naive import c50_rules as naive
from tables import random_data

from gainwood.learners import C50
from gainwood.learners.c50._conditions import PathRows
from gainwood.learners.c50._row_sets import RowSets
from gainwood.learners.c50._selection import Selection
from gainwood.learners.c50.classifying import classify_by_rules
from gainwood.learners.c50.rule_sets import SCORED_RULE
from gainwood.learners.c50.sorted_rows import SortedRows
from gainwood.model.predict.routing import Router
from gainwood.model.rule_set import count_votes


def random_condition(data, rng):
    """Return a column, its condition, and the rows that meet it."""
    feature = int(rng.integers(len(data.n_levels)))
    column = data.values[:, feature]
    levels = (rng.random(data.n_levels[feature]) < 0.7).view(np.uint8)
    condition = float(rng.choice(column[~np.isnan(column)])), bool(rng.integers(2)), levels
    return feature, condition, naive.meeting(column, *condition)


@pytest.mark.parametrize("n_rows", [7, 61, 62, 63, 64, 124, 128, 1000])
def test_a_row_set_holds_the_rows_that_fail_a_condition(n_rows):
    data, rng = random_data(n_rows, n_rows, "ntcc"), np.random.default_rng(n_rows)
    row_sets = RowSets(SortedRows(data.values), rng.permutation(n_rows))
    bits = np.empty(row_sets.n_words, np.int64)
    for _ in range(30):
        feature, condition, meets = random_condition(data, rng)
        row_sets.find_failing(feature, *condition, bits)
        assert sorted(row_sets.rows_outside(bits)) == np.flatnonzero(meets).tolist()


@pytest.mark.parametrize("seed", range(9))
def test_a_path_is_simplified_as_by_counting_afresh(seed):
    data, rng = (
        random_data(seed, 400, weights=["unit", "whole", "fractional"][seed % 3]),
        np.random.default_rng(seed),
    )
    order, losses = np.argsort(data.labels), 1 - np.eye(data.n_classes)
    row_sets = RowSets(SortedRows(data.values), order)
    path_rows = PathRows(
        row_sets, data.weights[order], data.weights.sum(), data.labels[order].astype(np.intc), losses, 17
    )
    masks = []
    for depth in (17, 16, 9, 12, 4, 3, 1):  # down a path, and back up a part of it
        while len(masks) < depth:
            feature, condition, meets = random_condition(data, rng)
            path_rows.set_condition(len(masks), feature, *condition)
            masks.append(meets)
        kept, costs, label = np.ones(depth, np.uint8), rng.uniform(1, 9, depth), rng.choice(data.labels)
        wrong = data.labels != label
        pays = path_rows.simplify(kept, costs, label, data.weights[~wrong].sum())
        expected = naive.simplified(np.array(masks[:depth]), costs, data.weights, wrong)
        assert (np.flatnonzero(kept).tolist(), pays) == expected[:2]
        np.testing.assert_array_equal(path_rows.covered(), expected[2])
        del masks[depth - 1 :]


@pytest.mark.parametrize(
    ("seed", "n_rows"), [*((seed, 100) for seed in range(8)), pytest.param(8, 4500, marks=pytest.mark.slow)]
)
def test_rules_are_selected_as_by_counting_afresh(seed, n_rows):
    data, rng = random_data(seed, n_rows), np.random.default_rng(seed)
    rules, classes = np.zeros(20, SCORED_RULE), data.labels.astype(np.intc)
    rules["label"], rules["length"] = rng.choice(classes, 20), rng.uniform(3, 30, 20)
    rules["vote"] = rng.choice([250, 500, 750, 1000], 20)  # so that classes tie, and leads equal a vote
    masks = rng.random((20, n_rows)) < np.where(rules["label"][:, None] == classes, 0.4, 0.1)
    losses = (1 - np.eye(data.n_classes)) * (rng.uniform(0.5, 2, (data.n_classes,) * 2) if seed % 2 else 1)
    first = rng.random(20) < 0.5
    chosen, covers = first.astype(np.uint8), [np.flatnonzero(mask).astype(np.intc) for mask in masks]
    selection = Selection(rules, covers, chosen, classes, data.weights, losses, 0.2)
    while selection.step():
        pass
    assert (chosen != first).any()
    np.testing.assert_array_equal(
        chosen, naive.selected(rules, masks, first, classes, data.weights, losses, 0.2)
    )


@pytest.mark.parametrize("seed", range(6))
def test_training_rows_meet_the_rules_that_they_meet_in_prediction(seed):
    data = random_data(seed, 150)
    model = data.fit(C50(rules=True))
    rule_set, used = model.predictor, np.zeros(data.values.shape, bool)
    votes, (labels, confidences) = (
        count_votes(rule_set, data.values),
        classify_by_rules(rule_set, SortedRows(data.values)),
    )
    np.testing.assert_array_equal(labels, votes.labels)
    np.testing.assert_array_equal(confidences, votes.confidences)
    for rule in range(len(rule_set.rules)):
        tests, applies = rule_set.tests_of(rule), np.ones(len(used), bool)
        for test in tests:
            feature, threshold, high = rule_set.tests[["feature", "threshold", "low_branch"]][test]
            applies &= naive.meeting(
                data.values[:, feature], threshold, high, np.bincount(rule_set.level_map(test)["level"])
            )
        used[np.ix_(applies, rule_set.tests["feature"][tests])] = True
    assert list(model.findings["usage"].values()) == pytest.approx(data.weights @ used / data.weights.sum())


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "settings",
    [{}, {"costs": {"c0": 3}}, {"class_weight": {"c0": 0.001}}],
    ids=str,
)
def test_a_trees_usage_is_that_of_its_rows(seed, settings):
    data = random_data(seed, 150, n_classes=3, gaps=0, weights="unit")
    model = data.fit(C50(group_levels=seed % 2 == 0, **settings))
    tree, used = model.predictor, np.zeros(data.values.shape, bool)
    starts, nodes, _ = Router(tree).visits(data.values)
    for row, node in zip(np.repeat(np.arange(len(used)), np.diff(starts)), tree.nodes[nodes], strict=True):
        if node["n_children"]:
            used[row, tree.tests["feature"][node["first_test"]]] = True
    assert list(model.findings["usage"].values()) == pytest.approx(used.mean(axis=0))
