"""What a learner says that it can do is what it does."""

from dataclasses import dataclass

import numpy as np
import pytest
from tables import random_data

from gainwood import GainwoodError
from gainwood.cli.options.algorithms import Settings, algorithms_for
from gainwood.data import Column, Target
from gainwood.learners import C50, CART, LEARNERS, Forest
from gainwood.model.tree import Tree


@pytest.mark.filterwarnings("ignore::gainwood.GainwoodWarning")
@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_fits_a_number_only_if_it_declares_that_kind_of_target(name):
    learner = LEARNERS[name](max_depth=1)
    table = random_data(0, 12, "n").table
    target = Target(Column("y"), np.arange(12.0))
    if "number" in learner.target_kinds:
        assert learner.fit(table, target).predict(table).shape == (12,)
    else:
        with pytest.raises(GainwoodError, match=f"^{learner.title} predicts classes"):
            learner.fit(table, target)


@pytest.mark.filterwarnings("ignore::gainwood.GainwoodWarning")
@pytest.mark.parametrize(
    "learner", [CART(), C50(), C50(rules=True), C50(trials=3, early_stopping=False), Forest(n_estimators=2)]
)
def test_a_learner_says_whether_it_makes_one_tree(learner):
    model = random_data(1, 80, weights="unit").fit(learner)
    assert learner.makes_one_tree == isinstance(model.predictor, Tree)


def test_the_command_offers_a_new_learner_for_the_targets_that_it_declares(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Regressor(CART):
        name = "regressor"
        target_kinds = ("number",)

    monkeypatch.setitem(LEARNERS, "regressor", Regressor)
    assert algorithms_for(Column("y")) == ["cart", "ctree", "forest", "auto", "regressor"]
    assert "regressor" not in algorithms_for(Column("y", "category", ("a", "b")))
    assert Settings("regressor").learner(Column("y")) == Regressor()
