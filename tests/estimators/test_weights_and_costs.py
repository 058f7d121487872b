"""What row weights, class weights and costs change, and what they leave."""

import numpy as np
import pytest
from small_fits import branches, two_blocks

from gainwood import C45Classifier


def test_weights_give_the_tree_of_repeated_rows(estimator):
    X, y, weights = np.array([[1.0], [2.0], [3.0]]), np.array(["p", "q", "q"]), [2, 1, 3]
    repeated = branches(estimator.fit(X.repeat(weights, axis=0), y.repeat(weights)))
    probabilities = estimator.predict_proba(X)
    assert branches(estimator.fit(X, y, sample_weight=weights)) == repeated
    assert len(repeated) == 2
    np.testing.assert_array_equal(estimator.predict_proba(X), probabilities)


def test_small_weights_give_the_unweighted_tree():
    tree = C45Classifier().fit(*two_blocks(1, 2), sample_weight=[0.05] * 20)
    assert branches(tree) == ["x <= 1 -> p", "x > 1 -> q"]


@pytest.mark.parametrize("costs", [{"bad": 5}, {"bad": {"good": 5}}])
def test_costs_move_the_decision_and_not_the_probability(estimator, costs):
    estimator.set_params(costs=costs).fit([[0]] * 10, ["bad"] * 3 + ["good"] * 7)
    probabilities = estimator.predict_proba([[0]])[0]
    assert estimator.predict([[0]]).tolist() == ["bad"]
    np.testing.assert_allclose(probabilities, [0.3, 0.7])
    np.testing.assert_allclose(probabilities @ estimator.model_.costs, [0.7, 1.5])


def test_class_weights_leave_the_printed_counts_plain(estimator):
    estimator.set_params(class_weight={"p": 5}).fit([[0]] * 10, ["p"] * 2 + ["q"] * 8)
    assert "-> p (2 of 10 rows, 20%)" in str(estimator.model_)
