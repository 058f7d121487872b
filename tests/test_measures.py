import math
from collections import Counter
from datetime import date
from pathlib import Path

import numpy as np
import pytest

import gainwood as gw

Y, X1, X2 = [0, 0, 0, 1], ["no", "no", "no", "yes"], ["yes", "no", "yes", "yes"]


def near(value):
    return pytest.approx(value, abs=5e-7)


def naive_entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def test_the_binary_measures_give_known_values():
    assert gw.binary_entropy([0.01, 0.99, 0.5, 0, 1]) == near([0.08079314, 0.08079314, 1, 0, 0])
    assert gw.binary_cross_entropy(1, 0.9) == near(0.1053605)
    assert gw.binary_cross_entropy(1, 0.2) == near(1.609438)
    assert list(gw.binary_cross_entropy([0, 1, 1], [0, 1, 0])) == [0, 0, math.inf]


def test_gains_of_four_rows():
    assert gw.label_entropy(Y) == gw.entropy([3, 1]) == near(0.8112781)
    assert gw.information_gain(Y, X1) == near(0.8112781)
    assert gw.conditional_entropy(Y, X2) == near(0.6887219)
    assert gw.information_gain(Y, X2) == near(0.1225562)
    assert gw.gain_ratio(Y, X1) == near(1)
    assert gw.gain_ratio(Y, [7] * 4) == 0


def test_counts_run_along_the_last_axis():
    assert gw.entropy([[1, 1], [5, 0], [0, 0]]) == near([1, 0, 0])
    assert gw.gini([[3, 1], [0.5, 0.5], [0, 0]]) == near([0.375, 0.5, 0])
    assert gw.cross_entropy([[1, 0], [0, 2]], [9, 1]) == near([-math.log(0.9), -math.log(0.1)])
    assert repr(gw.entropy([4, 0])) == "0.0"


def test_a_measure_takes_the_base_of_its_logarithm():
    assert gw.entropy([1, 1], base=math.e) == near(math.log(2))
    assert gw.cross_entropy([3, 1], [3, 1], base=2) == near(0.8112781)


@pytest.mark.parametrize(
    ("name", "gain", "ratio"),
    [("outlook", 0.2467, 0.1564), ("temperature", 0.0292, 0.0188), ("windy", 0.0481, 0.0488)],
)
def test_the_weather_table_gives_the_textbook_measures(name, gain, ratio):
    table = gw.read_table(Path(__file__).parents[1] / "examples/weather.csv")
    assert round(gw.information_gain(table["play"], table[name]), 4) == gain
    assert round(gw.gain_ratio(table["play"], table[name]), 4) == ratio


def test_conditional_entropy_matches_the_definition():
    y, x = np.random.default_rng(0).integers(5, size=(2, 200))
    expected = sum(np.mean(x == value) * naive_entropy(y[x == value]) for value in set(x))
    assert gw.conditional_entropy(y, x) == pytest.approx(expected)


def test_the_threshold_goes_low():
    assert gw.information_gain(Y, [1, 2, 3, 4], threshold=3) == near(0.8112781)
    days = [date(2024, 1, day) for day in (1, 2, 3, 4)]
    assert gw.information_gain(Y, days, threshold=days[2]) == near(0.8112781)


def test_missing_x_is_a_branch_and_missing_y_is_no_row():
    assert gw.information_gain([*Y, None], [1, 1, 1, None, 1], threshold=5) == near(0.8112781)


@pytest.mark.parametrize(
    ("measure", "arguments", "message"),
    [
        (gw.entropy, ([1, -1],), "negative"),
        (gw.entropy, ([],), "each class"),
        (gw.entropy, (["a"],), "numbers"),
        (gw.gini, ([np.nan, 1],), "finite"),
        (gw.binary_entropy, (1.5,), "0 to 1"),
        (gw.cross_entropy, ([1], [1, 1]), "classes"),
        (gw.binary_cross_entropy, ([1, 0], [1, 1, 1]), "shapes"),
        (gw.label_entropy, ([],), "no labels"),
        (gw.information_gain, (Y, [1, 2]), "length"),
        (gw.information_gain, (Y, X1, 2), "threshold"),
    ],
)
def test_a_measure_refuses_bad_input_by_name(measure, arguments, message):
    with pytest.raises(gw.GainwoodError, match=message):
        measure(*arguments)


@pytest.mark.parametrize(
    ("p", "q"),
    [([1], [0.9]), (1, 0.9), ([0], [1]), ([[1], [0]], [[0.9], [0.2]]), ([1, 0, 1], [0.9, 0.2, 0.8])],
)
def test_the_chance_of_one_event_is_not_taken_for_a_distribution(p, q):
    with pytest.raises(gw.GainwoodError, match="use binary_cross_entropy"):
        gw.cross_entropy(p, q)


def test_a_lone_count_and_rounded_shares_are_distributions():
    assert gw.entropy([5]) == gw.gini([1]) == gw.cross_entropy([1], [1]) == 0
    assert gw.cross_entropy([1, 0, 0], [0.33, 0.33, 0.33]) == near(np.log(3))
    with pytest.raises(gw.GainwoodError, match="use binary_entropy"):
        gw.entropy([0.9])
    with pytest.raises(gw.GainwoodError, match="1 - p"):
        gw.gini([0.9])
