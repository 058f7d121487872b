"""A number beyond float64 is refused by its column's name, wherever it stands."""

import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from gainwood import CARTClassifier, CARTRegressor, GainwoodError, entropy

HUGE = pytest.mark.parametrize(
    "huge", [10**400, -(10**5000), Fraction(10**400, 3)], ids=["integer", "unprintable", "fraction"]
)
FORMS = {
    "rows": lambda cells: [[cell] for cell in cells],
    "dict": lambda cells: {"x0": cells},
    "objects": lambda cells: np.array(cells, object)[:, None],
    "frame": lambda cells: pd.DataFrame({"x0": pd.Series(cells, dtype=object)}),
}


@HUGE
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    "others", [[], [1] * 9, [0.5] * 9, [None] * 9], ids=["alone", "whole", "real", "missing"]
)
def test_fit_and_predict_refuse_a_cell_beyond_float64(huge, form, others):
    X = form([*others, huge])
    with pytest.raises(GainwoodError, match="column 'x0' holds a number too large"):
        CARTClassifier().fit(X, [0] * (len(others) + 1))
    fitted = CARTClassifier().fit(form([1, 2]), [0, 1])
    with pytest.raises(GainwoodError, match="column 'x0' holds a number too large"):
        fitted.predict(X)


@HUGE
@pytest.mark.parametrize("kind", [CARTClassifier, CARTRegressor])
def test_a_target_or_weight_beyond_float64_is_refused(kind, huge):
    with pytest.raises(GainwoodError, match="'target' holds a number too large"):
        kind().fit([[1], [2]], [0, huge])
    with pytest.raises(GainwoodError, match="'sample_weight' holds a number too large"):
        kind().fit([[1], [2]], [0, 1], [1, huge])


@HUGE
def test_a_count_beyond_float64_is_refused_by_a_measure(huge):
    with pytest.raises(GainwoodError, match="p holds a number too large"):
        entropy([1, huge])


def test_the_largest_integer_that_float64_holds_is_taken():
    X = [[1], [int(sys.float_info.max)]] * 3
    assert CARTClassifier().fit(X, [0, 1] * 3).predict(X).tolist() == [0, 1] * 3
