import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from gainwood.data import Column, as_table, as_target, as_weights
from gainwood.errors import GainwoodError

LABELS = ["b", None, "a"]


@pytest.mark.parametrize(
    "y",
    [
        pd.Series(LABELS, name="y"),
        pd.Series(pd.Categorical(LABELS, ["c", "b", "a"]), name="y"),
        pd.DataFrame({"y": LABELS}),
        pl.Series("y", LABELS),
        as_table({"y": LABELS})["y"],
    ],
)
def test_classes_are_those_that_occur_sorted(y):
    target = as_target(y, "classification")
    assert target.column == Column("y", "category", ("a", "b"))
    assert_array_equal(target.values, [1, np.nan, 0])


@pytest.mark.parametrize("y", [[2, 1], [2.0, 1.0], [True], np.array([2**60 + 1, 2**60]), [2, None, 1]])
def test_classes_keep_their_type(y):
    expected = sorted(label for label in np.array(y, dtype=object) if label is not None)
    assert repr(as_target(y, "classification").column) == repr(Column("target", "category", tuple(expected)))


def test_a_regression_target_is_read_as_numbers():
    assert_array_equal(as_target([1.5, None], "regression").values, [1.5, np.nan])
    with pytest.raises(GainwoodError, match="must hold numbers"):
        as_target(["a"], "regression")


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "y is None"),
        ([0.5], "continuous"),
        ([np.nan], "no values"),
        ([np.inf], "infinity"),
        ([[1, 2]], "1d"),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused(y, message):
    with pytest.raises(GainwoodError, match=message):
        as_target(y, "classification")


def test_weights_become_one_float_for_each_row():
    given = np.array([1.0, 0.0])
    assert not np.shares_memory(as_weights(given, 2), given)
    assert as_weights(None, 2) is None
    assert_array_equal(as_weights(3, 2), [3, 3])
    assert_array_equal(as_weights([True, False], 2), [1, 0])


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1], "1 weights for 2"), ([1, -1], "row 2"), ([None, 1], "row 1"), (0, "zero"), (["a", 1], "numbers")],
)
def test_unusable_weights_are_refused(weights, message):
    with pytest.raises(GainwoodError, match=message):
        as_weights(weights, 2)
