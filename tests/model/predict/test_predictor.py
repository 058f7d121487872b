"""Every kind of model answers the same questions."""

import pytest
from model.pickles import ESTIMATORS, fitted


@pytest.mark.parametrize(
    ("name", "noun", "n_trees", "n_rule_sets", "alone", "is_boosted", "by_vote"),
    [
        ("c45", "tree", 1, 0, True, False, False),
        ("rules", "rule set", 0, 1, False, False, True),
        ("boosted", "tree", 3, 0, False, True, True),
        ("boosted rules", "rule set", 0, 3, False, True, True),
        ("forest", "tree", 3, 0, False, False, False),
    ],
)
def test_a_model_says_what_it_is_made_of(name, noun, n_trees, n_rule_sets, alone, is_boosted, by_vote):
    answers = fitted(*ESTIMATORS[name]).model_.answers
    assert (len(answers.trees), len(answers.rule_sets)) == (n_trees, n_rule_sets)
    assert [member.noun for member in answers.members] == [noun] * (n_trees + n_rule_sets)
    assert answers.only_tree is (answers if alone else None)
    assert (answers.noun, answers.is_boosted, answers.decides_by_vote) == (noun, is_boosted, by_vote)
    assert answers.n_leaves == sum(member.n_leaves for member in answers.members)
    assert answers.listed(lambda member: ["here"]).count("here") == n_trees + n_rule_sets
