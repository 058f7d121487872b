from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest
from naive.c45 import NaiveC45, pessimistic_errors
from naive.trees import assert_same
from tables import data_of, random_data

from gainwood import GainwoodError
from gainwood.engine.prune._pessimistic import Pessimism
from gainwood.learners import C45

SETTINGS = [
    {},
    {"prune": False},
    {"subtree_raising": False},
    {"confidence": 0.1, "min_cases": 5},
    {"confidence": 0.5, "min_cases": 0.5},
]


def check(data, **settings):
    model = data.fit(C45(**settings))
    assert_same(model, NaiveC45(data, **settings).fit(), data.shuffled_cells(0))
    return model


@pytest.mark.parametrize("seed", range(60))
def test_small_trees_are_the_naive_ones(seed):
    check(random_data(seed, 10 + 2 * seed), **SETTINGS[seed % 5])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 125))
def test_large_trees_are_the_naive_ones(seed):
    check(random_data(seed, 500 if seed % 4 else 3000), **SETTINGS[seed % 5])


@pytest.mark.slow
def test_min_cases_above_25_holds_at_large_nodes():
    x = np.arange(2000)
    tree = check(data_of([x], [0], (x < 27).astype(int)), min_cases=40).predictor
    assert tree.nodes["weight"].tolist() == [2000, 40, 1960]


@pytest.mark.parametrize(
    ("confidence", "weight", "errors", "expected"),
    [
        (0.25, 6, 0, 1.237797),
        (0.25, 0.5, 0, 0.46875),
        (0.25, 10, 0.4, 1.741721),
        (0.25, 1.2, 0.5, 1.011012),
        (0.25, 1.5, 1, 1.5),
        (0.25, 16, 1, 2.475715),
        (0.25, 14, 5, 6.761120),
        (0.1, 14, 5, 7.878603),
        (0.25, 0, 0, 0),
        # Errors within half a row of the weight: the charge is the weight, or the errors if they are more.
        (0.25, 1.6, 1.2, 1.6),
        (0.25, 0.5, 0.25, 0.75 * 0.46875 + 0.25 * 1),
    ],
)
def test_pessimistic_errors_match_known_values(confidence, weight, errors, expected):
    pessimism = Pessimism(confidence, NormalDist().inv_cdf(1 - confidence), False)
    assert pessimism.charge(weight, errors) == pytest.approx(expected, abs=1e-6)
    assert pessimistic_errors(weight, errors, confidence) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_leaves_lighter_than_a_row_are_pruned_as_the_naive_ones(seed):
    data = random_data(seed, 80, n_classes=6, weights="fractional")
    check(replace(data, weights=data.weights / 5), min_cases=0.3)


class TestManyValuedColumns:
    levels = np.repeat([0, 1, 2], [4, 3, 3])
    labels = np.minimum(levels, 1)

    def test_alone_they_split(self):
        assert check(data_of([self.levels], [3], self.labels)).n_leaves == 3

    def test_beside_only_unusable_columns_they_do_not(self):
        assert check(data_of([self.levels, np.zeros(10)], [3, 2], self.labels)).n_leaves == 1

    def test_beside_a_usable_column_they_can_win(self):
        assert check(data_of([self.levels, np.arange(10) % 2], [3, 2], self.labels)).n_leaves == 3

    def test_the_total_weight_says_what_is_many(self):
        data = data_of([self.levels, np.zeros(10)], [3, 2], self.labels, np.full(10, 2))
        assert check(data).n_leaves == 3


class WithGrowthsShares(NaiveC45):
    """Wrong on purpose: a raising trial shares out gaps as the subtree's own rows did."""

    def shares(self, node, sizes):
        return super().shares(node, np.array([child.weight for child in node.children] or sizes))


def test_a_raising_trial_works_out_its_shares_afresh():
    n_telling = 0
    for seed in range(12):
        data = random_data(seed, 90, "cctc", gaps=0.25)
        model = check(data)
        try:
            assert_same(model, WithGrowthsShares(data).fit(), data.shuffled_cells(0))
        except AssertionError:
            n_telling += 1
    assert n_telling >= 2


def test_a_threshold_is_a_training_value_from_any_row():
    group, x = np.repeat([0, 1], [6, 8]), [70, 70, 70, 85, 90, 95, 60, 65, 75, 80, 85, 90, 95, 99]
    data = data_of([group, x], [2, 0], [0] * 3 + [1] * 3 + [2] * 8)
    assert check(data).predictor.tests["threshold"][1] == 75


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_units_do_not_matter(scale):
    data = random_data(3, 120, "ntt")
    plain, scaled = data.fit(C45()), replace(data, values=data.values * scale).fit(C45())
    assert plain.n_leaves > 3
    np.testing.assert_array_equal(scaled.predictor.weights, plain.predictor.weights)
    np.testing.assert_array_equal(
        scaled.predictor.tests["threshold"], plain.predictor.tests["threshold"] * scale
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_weight_is_a_count_of_rows(seed):
    data = random_data(seed, 60, weights="whole")
    repeated = data.take(np.repeat(np.arange(60), data.weights.astype(int)))
    repeated = replace(repeated, weights=np.ones(len(repeated.labels)))
    assert_same(data.fit(C45()), NaiveC45(repeated).fit(), data.shuffled_cells(0))


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_c45_tree_stops_at_max_depth(depth):
    assert 1 <= check(random_data(4, 200, "ntcc"), max_depth=depth).depth <= depth


@pytest.mark.parametrize("name", ["x0", "x1", "x2"])
def test_a_first_split_outlasts_pruning_even_if_useless(name):
    rows = np.arange(48)
    model = data_of([rows % 2, rows % 3, rows], [2, 0, 0], rows // 24).fit(C45(first_split=name))
    assert model.schema.names[model.predictor.tests["feature"][0]] == name
    assert np.count_nonzero(model.predictor.tests["feature"] == 2) >= 1


def test_a_constant_column_is_no_first_split():
    rows = np.arange(20)
    with pytest.raises(GainwoodError, match="first_split: that column is the same in all these rows"):
        data_of([0 * rows, rows], [0, 0], rows // 10).fit(C45(first_split=0))


@pytest.mark.parametrize("class_weight", [{"c1": 3, "c2": 0.5}, {"c0": 0}, "balanced"])
def test_class_weights_multiply_the_rows_weights(class_weight):
    data = random_data(7, 150, n_classes=3, weights="fractional")
    if class_weight == "balanced":
        factors = data.weights.sum() / 3 / np.bincount(data.labels, data.weights)
    else:
        factors = np.array([class_weight.get(f"c{k}", 1) for k in range(3)])
    expected = NaiveC45(replace(data, weights=data.weights * factors[data.labels])).fit()
    assert_same(data.fit(C45(class_weight=class_weight)), expected, data.shuffled_cells(0))


@pytest.mark.parametrize("costs", [{"c1": 5}, {"c1": {"c0": 5}}])
def test_costs_move_the_label_and_leave_the_rates_true(costs):
    group = np.repeat([0, 1], 40)
    data = data_of([group], [2], np.repeat([0, 1, 0, 1], [28, 12, 39, 1]))
    model, rows = data.fit(C45(costs=costs)), data.table.take([0, 40])
    assert data.fit(C45()).predict(rows).tolist() == ["c0", "c0"]
    assert model.predict(rows).tolist() == ["c1", "c0"]
    np.testing.assert_allclose(model.predict_proba(rows)[:, 1], [12 / 40, 1 / 40])


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        *(("confidence", value) for value in (0, 0.6, np.nan, "0.25", None)),
        *(("min_cases", value) for value in (0, -1, np.inf, True)),
        *(("max_depth", value) for value in (0, -1, 2.5, True)),
        *(("first_split", value) for value in ("nothing", -1, 2, True)),
        *(("class_weight", value) for value in ("even", {"c0": -1}, {"c0": 0, "c1": 0})),
        *(("costs", value) for value in ([[0, 1], [5, 0]], {"c0": np.nan}, {"c0": {"c0": 1}})),
        ("prune", "no"),
        ("subtree_raising", None),
    ],
)
def test_a_bad_setting_is_named_in_one_line(setting, value):
    with pytest.raises(GainwoodError, match=setting) as caught:
        random_data(0, 20, "nc", n_classes=2).fit(C45(**{setting: value}))
    assert "\n" not in str(caught.value)
