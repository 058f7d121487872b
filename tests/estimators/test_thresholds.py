"""Thresholds part close values, print as they act, and break ties in one way."""

import math
from datetime import date

import pandas as pd
import pytest
from small_fits import branches, two_blocks

from gainwood import GainwoodWarning


def test_large_neighbouring_integers_are_parted(estimator):
    X, y = two_blocks(1700000000, 1700000001)
    assert estimator.fit(X, y).score(X, y) == 1
    assert branches(estimator)[0] == "x <= 1700000000 -> p"


def test_integers_that_float64_cannot_part_give_a_warning(estimator):
    with pytest.warns(GainwoodWarning, match="x"):
        estimator.fit(*two_blocks(2**53, 2**53 + 1))


def test_a_printed_threshold_parts_close_values(estimator):
    shown = branches(estimator.fit(*two_blocks(0.12341, 0.12344)))[0].split()[2]
    assert 0.12341 <= float(shown) < 0.12344


def test_whole_numbers_and_dates_print_as_such(estimator):
    assert branches(estimator.fit(*two_blocks(5, 6))) == ["x <= 5 -> p", "x > 5 -> q"]
    first, second = date(2024, 1, 1), date(2024, 6, 1)
    shown = branches(estimator.fit(*two_blocks(first, second)))[0].removeprefix("x <= ").removesuffix(" -> p")
    assert first <= date.fromisoformat(shown) < second


def test_the_threshold_goes_low_and_the_next_float_high(estimator):
    threshold = estimator.fit(*two_blocks(0.1, 0.3)).model_.predictor.tests["threshold"][0]
    X = pd.DataFrame({"x": [threshold, math.nextafter(threshold, 1)]})
    assert estimator.predict(X).tolist() == ["p", "q"]


@pytest.mark.parametrize("n_jobs", [1, 2, 4])
@pytest.mark.parametrize("values", [(1, 2), ("a", "b")])
def test_the_first_of_two_identical_columns_wins(estimator, n_jobs, values):
    X, y = two_blocks(*values)
    estimator.set_params(n_jobs=n_jobs).fit(X.assign(copy=X["x"]), y)
    assert estimator.feature_importances_.tolist() == [1, 0]
