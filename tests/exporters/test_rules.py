"""The rules export."""

import re

import numpy as np
import pandas as pd
import pytest
from model import trees
from model.trees import AGE, JOB, by_level, cut, leaf, model_of, split
from tables import random_data

import gainwood
from gainwood.learners import C45, C50, CART, Forest
from gainwood.model.tree import STOP

pytestmark = pytest.mark.slow


def rules_of(model):
    text = gainwood.export(model, "rules")
    return [" ".join(body.split()) for body in re.findall(r"^Rule .*\n((?:    .*\n)+)", text, re.M)]


def test_conditions_on_one_column_are_merged():
    older = split(cut(AGE, 45), leaf(0, 4), leaf(2, 0), missing=1, saw_missing=True)
    assert rules_of(model_of(split(cut(AGE, 30), leaf(3, 1), older, missing=1, saw_missing=True))) == [
        "if age <= 30 -> bad (3 of 4 rows, 75%)",
        "if 30 < age <= 45 -> good (4 of 4 rows, 100%)",
        "if age > 45 or missing -> bad (2 of 2 rows, 100%)",
    ]


def test_a_lone_leaf_is_one_rule_for_every_row():
    assert rules_of(model_of(leaf(4, value=2.5), trees.NUMBER)) == ["every row -> 2.5 (4 rows)"]


def test_rows_that_stop_have_a_rule():
    root = split(
        by_level(JOB, {0: 0, 1: 1}), leaf(3, 0), leaf(0, 5), missing=STOP, saw_missing=True, stopped=1
    )
    assert rules_of(model_of(root))[0] == "if job in {none, part-time} or missing -> good (1 of 2 rows, 50%)"


def test_decisions_follow_costs():
    X, y = [[0]] * 10 + [[1]] * 10, list("pppppppppq" + "ppppppqqqq")
    assert rules_of(gainwood.CARTClassifier(costs={"q": 3}).fit(X, y)) == [
        "if x0 = 0 -> p (9 of 10 rows, 90%)",
        "if x0 = 1 -> q (4 of 10 rows, 40%)",
    ]


@pytest.mark.parametrize("estimator", [gainwood.CARTClassifier(), gainwood.C50Classifier(rules=True)])
def test_no_level_is_left_out(estimator):
    levels = [f"level{k:02}" for k in range(30)]
    estimator.fit(pd.DataFrame({"x": levels * 10}), np.arange(300) % 2)
    assert "more" in str(estimator.model_)
    assert sorted(re.findall(r"level\d\d", gainwood.export(estimator, "rules"))) == levels


@pytest.mark.parametrize(
    "learner", [C45(), CART(), C50(rules=True), C50(rules=True, trials=3), Forest(n_estimators=2)]
)
def test_there_is_a_rule_for_each_leaf(learner):
    model = random_data(3, 150, kinds="ntn", gaps=0.1).fit(learner)
    assert len(rules_of(model)) == model.n_rules > 1


def test_notes_say_what_conditions_cannot():
    text = gainwood.export(trees.every_feature(), "rules")
    for words in ("surrogate tests", "shared among the rules", "no branch of a test", "Thresholds are soft"):
        assert words in text
