"""A kind of target is one class, which every text, table and picture asks."""

import numpy as np
import pytest

import gainwood as gw
from gainwood.model import targets
from gainwood.model.roles import Roles
from gainwood.model.targets.number import NumberTarget
from gainwood.model.targets.scores import Outcomes
from gainwood.model.targets.tally import cell_texts

X = {"size": np.arange(40.0)}
PRICES = np.repeat([2.0, 6.0], 20)


class PriceTarget(NumberTarget):
    """A kind that the library lacks."""

    def answer_text(self, figures, answer):
        return f"EUR {super().answer_text(figures, answer)}"

    def baseline_text(self, baseline):
        return f"which cost EUR {baseline[0]:g} each"

    def score_warnings(self, outcomes, counts):
        yield "Prices are without tax."

    def leaf_columns(self, sums):
        return {**super().leaf_columns(sums), "relativity": sums.shown.means / sums.baseline[0]}

    def leaf_cells(self, columns, is_of_new_rows):
        return {"relativity": cell_texts(columns["relativity"], "{:.2f}x".format)}


@pytest.fixture
def priced(monkeypatch):
    monkeypatch.setattr(targets, "NumberTarget", PriceTarget)
    return gw.CARTRegressor(max_depth=1).fit(X, PRICES).model_


def test_a_new_kind_of_target_words_a_leaf_in_every_text_and_picture(priced):
    drawn = " ".join(text.get_text() for text in gw.plot(priced).axes[0].texts)
    exported = [gw.export(priced, form) for form in ("rules", "dot")]
    for text in (str(priced), str(gw.explain(priced, X)[-1]), drawn, gw.report(priced, X, PRICES), *exported):
        assert "EUR 6" in text


def test_a_new_kind_of_target_gives_the_leaf_tables_columns(priced):
    table = gw.leaf_table(priced)
    assert [leaf["relativity"] for leaf in table.to_dict()["leaves"]] == pytest.approx([1.5, 0.5])
    assert "1.50x" in str(table)


def test_a_new_kind_of_target_speaks_in_a_validation_and_the_report(priced):
    assert "Prices are without tax." in gw.validate(priced, X, PRICES).warnings
    assert "which cost EUR 4 each" in gw.report(priced, X, PRICES)


def test_a_forests_trees_know_the_roles_that_decide_its_kind_of_target():
    forest = gw.ForestRegressor(n_estimators=2).fit(X, PRICES, sample_weight=np.ones(40)).model_
    assert forest.roles != Roles()
    assert [tree.target_kind.roles for tree in forest.answers.trees] == [forest.roles, forest.roles]


def test_pooled_outcomes_keep_a_field_that_follows_an_absent_one():
    part = Outcomes(np.ones(1), np.ones(1), np.ones(1), positive_probabilities=np.array([0.3]))
    pooled = Outcomes.pooled([part, part])
    assert pooled.true_probabilities is None
    assert pooled.positive_probabilities.tolist() == [0.3, 0.3]
