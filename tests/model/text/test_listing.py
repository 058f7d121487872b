import pickle
from dataclasses import replace

import numpy as np
import pytest
from model.trees import AGE, JOB, NUMBER, by_level, cut, every_feature, leaf, model_of, rows, split
from model.voters import model_with, rule_set, some_boosted_trees, some_rules

from gainwood import load
from gainwood.data.schema import Column, Schema
from gainwood.model.ensemble import Ensemble
from gainwood.model.text.conditions import path_conditions
from gainwood.model.tree import STOP

EVERY_FEATURE = """\
hand model of status: 9 leaves, depth 3

job = fixed (12 rows)
|   day <= 2024-03-17 -> good (5 of 6 rows, 83%; probability 79%)
|   day > 2024-03-17 -> bad (4 of 4 rows, 100%; probability 89%)
|   day is missing -> bad (2 of 2 rows, 100%; probability 82%)
job = freelance (17 rows)
|   age <= 30.25 [soft from 25 to 40] -> bad (6.5 of 7.5 rows, 87%; probability 82%)
|   age > 30.25 -> good (9 of 9.5 rows, 95%; probability 91%)
job = part-time (14 rows)
|   no branch applies -> bad (1 of 1 row, 100%; probability 43%)
|   size <= M [if missing, by age, job] (10 rows)
|   |   age is not missing -> good (7 of 7 rows, 100%; probability 94%)
|   |   age is missing -> bad (3 of 3 rows, 100%; probability 87%)
|   size > M -> bad (2 of 3 rows, 67%; probability 62%)
job = none -> bad (no rows)

A row that lacks a tested value is shared among the branches, and counts in part."""

RULES = """\
hand model of status: 3 rules

Rule 1: 7 of 8 rows right, confidence 0.800, lift 1.6
    if 30 < age <= 45
    and job in {fixed, freelance}
    -> bad

Rule 2: 1 of 1 row right, confidence 0.667, lift 1.3
    if day <= 2024-03-17
    -> good

Rule 3: 11 of 18 rows right, confidence 0.600, lift 1.2
    if size > M
    -> good

no rule applies -> bad"""

BOOSTED = """\
hand model of status: 2 boosted trees, 4 leaves in all

== Tree 1 of 2: 2 leaves, depth 1 ==

age <= 3 -> bad (6.5 of 7.5 rows, 87%; probability 81%)
age > 3 -> good (9 of 9.5 rows, 95%; probability 91%)

== Tree 2 of 2: 2 leaves, depth 1 ==

job = fixed -> good (4 of 5.5 rows, 73%)
job in {freelance, none, part-time} -> good (6 of 11.5 rows, 52%)

A row that lacks a tested value is shared among the branches, and counts in part."""


def test_every_feature_prints():
    assert str(every_feature()) == EVERY_FEATURE


def test_rules_print_with_merged_conditions():
    assert str(some_rules()) == RULES


def test_boosted_members_print_in_turn():
    assert str(some_boosted_trees()) == BOOSTED
    lines = str(model_with(Ensemble((some_rules().predictor, rule_set(default=1))))).splitlines()
    assert lines[0] == "hand model of status: 2 boosted rule sets, 3 rules in all"
    assert lines[-3:] == ["== Rule set 2 of 2: 0 rules ==", "", "no rule applies -> good"]


def test_a_level_that_stops_is_on_no_branch():
    model = model_of(split(by_level(JOB, {0: 0, 2: STOP}, unlisted=1), leaf(2, 0), leaf(0, 3)))
    assert str(model).splitlines()[2:] == [
        "job = fixed -> bad (2 of 2 rows, 100%)",
        "job in {freelance, part-time} -> good (3 of 3 rows, 100%)",
    ]


def test_a_soft_band_is_rounded_outward():
    model = model_of(split(cut(AGE, 1.5, soft=(1.23456789, 2.3412345)), leaf(2, 0), leaf(0, 3)))
    assert "[soft from 1.23 to 2.35]" in str(model)


def test_a_tree_of_one_leaf_prints_as_one_line():
    assert str(model_of(leaf(0, 1))).splitlines() == [
        "hand model of status: 1 leaf, depth 0",
        "",
        "every row -> good (1 of 1 row, 100%)",
    ]


def test_class_weights_are_left_out_of_a_share():
    model = model_of(leaf(10, 8))
    tree = replace(model.predictor, counts=model.predictor.counts / [5, 1])
    assert "-> bad (2 of 10 rows, 20%)" in str(
        replace(model, predictor=tree, class_weights=np.array([5.0, 1]))
    )


def test_a_rate_is_not_rounded_up_to_certainty():
    assert "(1,999 of 2,000 rows, 99.95%)" in str(model_of(leaf(1, 1999)))


def test_parts_of_rows_agree_with_their_share():
    assert "(4 of 4.04 rows, 99%)" in str(model_of(leaf(4, 0.04)))


def test_regression_leaves_give_their_number():
    model = model_of(split(cut(AGE, 3), leaf(4, value=1 / 3), leaf(2, value=1234567.8)), NUMBER)
    assert str(model).splitlines()[2:] == ["age <= 3 -> 0.33333 (4 rows)", "age > 3 -> 1234568 (2 rows)"]


def test_levels_that_cannot_reach_a_branch_are_left_out():
    inner = split(by_level(JOB, {0: 0}, unlisted=1), leaf(2, 0), leaf(0, 2))
    model = model_of(split(by_level(JOB, {0: 0, 1: 0}, unlisted=1), inner, leaf(1, 0)))
    assert "|   job = freelance -> good" in str(model)


def test_a_long_set_does_not_name_the_levels_that_its_path_ruled_out():
    schema = Schema((Column("zip", "category", tuple("abcdefghijklmn")),))
    inner = split(by_level(0, {2: 0}, unlisted=1), leaf(2, 0), leaf(0, 2))
    model = model_of(split(by_level(0, {0: 0, 1: 0}, unlisted=1), leaf(1, 0), inner), schema=schema)
    assert str(model).splitlines()[-1].startswith("|   zip not in {c} -> good")
    assert [str(merged) for merged in path_conditions(model.predictor, schema, 4)] == ["zip not in {a, b, c}"]


@pytest.mark.slow
def test_a_very_deep_tree_predicts_prints_saves_and_pickles(tmp_path):
    node = leaf(0, 1)
    for age in reversed(range(2399)):
        node = split(cut(AGE, age), leaf(1 - age % 2, age % 2), node)
    model_of(node).save(tmp_path / "deep.json")
    model = pickle.loads(pickle.dumps(load(tmp_path / "deep.json")))
    assert model.depth == 2399
    assert model.predict(rows(age=[0, 1, 2398, 2399])).tolist() == ["bad", "good", "bad", "good"]
    lines = str(model).splitlines()
    assert lines[-1].endswith("[2399] age > 2398 -> good (1 of 1 row, 100%)")
    assert max(map(len, lines)) < 140
