"""Survival curves, and the gains and calibration of rates and amounts."""

import numpy as np
import pytest
from event_rows import drawn, fitted

import gainwood as gw

X, ROWS = drawn(2, 200)


def test_the_shared_chart_has_each_leafs_curve_and_rows_at_risk():
    tree = fitted(gw.CARTSurvival(max_depth=1), X, ROWS)
    (axes,) = gw.plot_curve("survival", model=tree).axes
    lines = {line.get_label().partition(":")[0]: line for line in axes.lines}
    for node, rows in X.groupby(tree.apply(X)):
        times, survival = lines[f"#{node}"].get_data()
        np.testing.assert_allclose(survival[2::2], tree.predict_survival(rows[:1], times[2::2])[0])
        assert str(len(rows)) in [text.get_text() for text in axes.texts]


def test_each_leaf_of_the_picture_has_its_curve_and_the_overall_one():
    (axes,) = gw.plot(fitted(gw.CARTSurvival(max_depth=2), X, ROWS)).axes
    assert sum(len(line.get_xdata()) > 2 for line in axes.lines) == 2 * 4


def test_a_forest_has_no_leaf_curves():
    forest = fitted(gw.ForestSurvival(n_estimators=2, max_depth=1), X, ROWS)
    with pytest.raises(gw.GainwoodError, match="single tree"):
        gw.plot_curve("survival", model=forest)


@pytest.mark.parametrize("has_exposure", [True, False])
def test_gains_and_calibration_weigh_rows_by_their_exposure(has_exposure):
    exposure = ROWS["years"] if has_exposure else None
    tree = gw.CARTRegressor(max_depth=2).fit(X, ROWS["claims"], exposure=exposure)
    sums = ROWS.assign(size=exposure if has_exposure else 1).groupby(tree.predict(X)).sum()[::-1]
    validation = gw.validate(tree, X, ROWS["claims"], exposure=exposure)
    for source in ({"model": tree, "data": (X, ROWS["claims"], exposure)}, {"model": validation}):
        across, up = gw.plot_curve("gains", **source).axes[0].lines[0].get_data()
        np.testing.assert_allclose(across[1:], sums["size"].cumsum() / sums["size"].sum())
        np.testing.assert_allclose(up[1:], sums["claims"].cumsum() / sums["claims"].sum())
        predicted, actual = gw.plot_curve("calibration", **source).axes[0].lines[0].get_data()
        np.testing.assert_allclose(predicted, sums.index)
        np.testing.assert_allclose(actual, sums["claims"] / sums["size"])


def test_a_number_that_can_be_negative_has_no_gains():
    tree = gw.CARTRegressor(max_depth=1).fit(X, ROWS["claims"] - 1)
    with pytest.raises(gw.GainwoodError, match="never negative"):
        gw.plot_curve("gains", model=tree, data=(X, ROWS["claims"] - 1))
