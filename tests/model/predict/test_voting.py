import pickle
from dataclasses import replace

import numpy as np
import pytest
from model.trees import AGE, JOB, SCHEMA, build, cut, leaf, random_model, random_rows, rows, split
from model.voters import (
    THREE_CLASSES,
    among,
    model_with,
    naive_answer,
    naive_applies,
    naive_rule_votes,
    random_rule_set,
    random_voters,
    rule,
    rule_set,
    some_boosted_trees,
    some_rules,
)

from gainwood import GainwoodError
from gainwood.model.ensemble import Ensemble
from gainwood.model.model import require_single_tree
from gainwood.model.predict import routing, voting
from gainwood.model.rule_set import count_votes
from gainwood.model.storage.checks import check_model
from gainwood.model.storage.file import from_json, to_json
from gainwood.model.text.conditions import rule_conditions


def boosted(*roots, **options):
    return model_with(Ensemble(tuple(build(root, smoothed=True) for root in roots)), **options)


@pytest.mark.parametrize("seed", range(12))
def test_votes_are_counted_as_by_the_naive_twin(seed):
    rules, values = random_rule_set(np.random.default_rng(seed)), random_rows(seed).values
    expected = zip(*(naive_rule_votes(rules, row) for row in values), strict=True)
    for ours, theirs in zip(count_votes(rules, values), expected, strict=True):
        np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize("seed", range(36))
def test_predictions_are_those_of_the_naive_twin(seed):
    model, table = random_voters(seed), random_rows(seed)
    labels, probabilities = zip(*(naive_answer(model, row) for row in table.values), strict=True)
    np.testing.assert_allclose(model.predict_proba(table), probabilities)
    np.testing.assert_array_equal(model.predict(table), model.classes[list(labels)])


@pytest.mark.parametrize("seed", range(6))
def test_threads_batches_files_and_pickles_change_nothing(seed, monkeypatch):
    model, table = random_voters(seed), random_rows(seed)
    expected = model.predict_proba(table)
    monkeypatch.setattr(routing, "ROWS_A_CALL", 7)
    for copy in (from_json(to_json(model)), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(table, n_threads=3), expected)
        assert (str(copy), to_json(copy)) == (str(model), to_json(model))
    assert model.predict_proba(table[:0]).shape == (0, 3)


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize("kind", range(4))
def test_a_forest_adds_up_its_trees_in_order_to_the_last_bit(kind, n_threads, monkeypatch):
    models, values = [random_model(kind + 4 * seed) for seed in range(5)], random_rows(kind).values
    expected = sum(model.answers.estimate(values, 1) for model in models) / len(models)
    forest = replace(models[0], predictor=Ensemble(tuple(model.predictor for model in models), "mean"))
    monkeypatch.setattr(routing, "ROWS_A_CALL", 25)
    monkeypatch.setattr(voting, "TREES_A_CALL", 2)
    assert forest.answers.estimate(values, n_threads).tobytes() == expected.tobytes()


@pytest.mark.parametrize("seed", range(6))
def test_merged_conditions_hold_of_the_rows_that_a_rule_applies_to(seed):
    def holds(condition, value):
        if condition.column.has_levels:
            return value in condition.levels
        low, high = condition.low, condition.high
        return (not low or value > low.threshold) and (not high or value <= high.threshold)

    rules = random_rule_set(np.random.default_rng(seed))
    for index in range(len(rules.rules)):
        conditions = rule_conditions(rules, SCHEMA, index)
        for row in random_rows(seed).values:
            assert all(holds(each, row[each.feature]) for each in conditions) == naive_applies(
                rules, index, row
            )


def test_a_row_that_no_rule_applies_to_takes_the_default():
    model = model_with(rule_set(rule(0, 3, 3, cut(AGE, 5)), default=1, default_rates=(0.2, 0.8)))
    table = rows(age=[1, 9, np.nan])
    assert model.predict(table).tolist() == ["bad", "good", "good"]
    assert model.predict_proba(table).tolist() == [[1, 0], [0.2, 0.8], [0.2, 0.8]]


def test_a_member_picks_by_its_rates_and_not_by_its_smoothed_probabilities():
    model = boosted(split(cut(AGE, 5), leaf(0.6, 0.4), leaf(0, 99)))
    assert model.predict(rows(age=[1])).tolist() == ["bad"]
    assert "age <= 5 -> bad" in str(model)


def test_costs_cannot_make_a_member_pick_a_class_of_rate_0():
    costs = [[0, 9, 1], [9, 0, 1], [1, 1, 0]]
    model = boosted(split(cut(AGE, 5), leaf(2, 3, 0), leaf(2, 3, 1)), target=THREE_CLASSES, costs=costs)
    assert model.predict(rows(age=[1, 9])).tolist() == ["b", "c"]


def test_a_tied_total_goes_to_the_first_members_root():
    assert boosted(leaf(1, 3), leaf(3, 1)).predict(rows(age=[1])).tolist() == ["good"]
    assert boosted(leaf(3, 1), leaf(1, 3)).predict(rows(age=[1])).tolist() == ["bad"]


def test_rules_and_boosted_trees_give_their_size_and_importances():
    rules, trees = some_rules(), some_boosted_trees()
    assert (rules.n_leaves, rules.n_rules, rules.depth) == (3, 3, 5)
    np.testing.assert_allclose(rules.importances, np.array([3.5, 3.5, 11, 1]) / 19)
    assert (trees.n_leaves, trees.n_rules, trees.depth) == (4, 4, 1)
    assert trees.importances.tolist() == [0.5, 0.5, 0, 0]
    empty = model_with(rule_set())
    assert (empty.n_rules, empty.depth, empty.importances.sum()) == (0, 0, 0)


def test_what_needs_a_single_tree_says_so():
    with pytest.raises(GainwoodError, match="apply needs a single tree, but this model has 3 rules"):
        require_single_tree(some_rules(), "apply")


@pytest.mark.parametrize(
    ("array", "field", "value"),
    [("rules", "label", 2), ("rules", "n_tests", 9), ("tests", "feature", 4), ("tests", "n_levels", 9)],
)
def test_a_damaged_rule_set_is_refused(array, field, value):
    rules = rule_set(rule(0, 3, 3, among(JOB, 1)))
    getattr(rules, array)[field][0] = value
    model = model_with(Ensemble((rule_set(), rules)))
    with pytest.raises(GainwoodError, match="member 1: rule 0: "):
        check_model(model.schema, model.target, model.predictor, None, None)


def test_members_must_be_of_one_kind():
    mixed = replace(some_rules(), predictor=Ensemble((rule_set(), build(leaf(1, 1)))))
    with pytest.raises(GainwoodError, match="all of one kind"):
        from_json(to_json(mixed))
