"""The curves of one class, against counts of the rows; and drawing in the caller's axes."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import gainwood as gw
from gainwood.model.targets.ranking import Ranking
from gainwood.pictures.performance import CHARTS, chart_of

# Three leaves, with 8 of 10, 6 of 20 and 1 of 20 rows as events.
X = np.repeat([0, 1, 2], [10, 20, 20])[:, None]
Y = np.repeat(["bad", "good"] * 3, [8, 2, 6, 14, 1, 19])
POINTS = {
    "roc": ([0, 2 / 35, 16 / 35, 1], [0, 8 / 15, 14 / 15, 1]),
    "gains": ([0, 0.2, 0.6, 1], [0, 8 / 15, 14 / 15, 1]),
    "lift": ([0.1, 0.2, 0.4, 0.6, 1], [8 / 3, 8 / 3, 11 / 6, 14 / 9, 1]),
    "precision_recall": ([8 / 15, 11 / 15, 14 / 15, 1], [0.8, 11 / 20, 14 / 30, 0.3]),
    "calibration": ([0.05, 0.3, 0.8], [0.05, 0.3, 0.8]),
}


@pytest.fixture(scope="module")
def tree():
    return gw.CARTClassifier().fit(X, Y)


@pytest.mark.parametrize("name", CHARTS)
def test_a_curve_passes_through_the_counts(name, tree):
    for source in ({"model": tree, "data": (X, Y)}, {"model": gw.validate(tree, X, Y)}):
        (axes,) = gw.plot_curve(name, **source).axes
        assert "bad" in axes.get_title() + axes.get_title("left")
        for point in zip(*POINTS[name], strict=True):
            assert np.isclose(axes.lines[0].get_xydata(), point).all(axis=1).any(), point


def test_a_curve_of_many_scores_keeps_its_corners():
    """One large block of ties, as of a large leaf, among many distinct scores."""
    chances = np.concatenate([np.linspace(0.9, 0.6, 1001), np.full(6000, 0.5), np.linspace(0.4, 0.1, 2999)])
    events = chances == 0.5
    chart = chart_of("gains", Ranking(events, chances, np.ones(len(events))), "bad")
    assert np.interp([0.1001, 0.7001], chart.x, chart.y) == pytest.approx([0, 1], abs=1e-6)


def test_calibration_bins_keep_the_totals():
    rng = np.random.default_rng(0)
    chances, weights = rng.random(500).round(2), rng.uniform(0.1, 3, 500)
    events = rng.random(500) < chances
    predicted, seen, sizes = Ranking(events, chances, weights).calibration()
    assert sizes == pytest.approx([0.1] * 10, abs=0.025)
    assert [predicted @ sizes, seen @ sizes] == pytest.approx(np.average([chances, events], 1, weights))


def test_a_curve_needs_events_and_classes(tree):
    with pytest.raises(gw.GainwoodError, match="needs rows of the class 'bad'"):
        gw.plot_curve("roc", model=tree, data=(X[-5:], Y[-5:]))
    with pytest.raises(gw.GainwoodError, match="is a number"):
        gw.plot_curve("roc", model=gw.CARTRegressor().fit(X, X[:, 0]), data=(X, X[:, 0]))


def test_pictures_take_a_title_and_the_callers_axes(tree):
    figure = Figure((12, 5))
    left, right = figure.subplots(1, 2)
    assert gw.plot(tree, positive="bad", title="From $1 to $2", ax=left) is figure
    assert gw.plot_curve("gains", model=tree, data=(X, Y), title="Whom to call", ax=right) is figure
    texts = [
        " ".join(each.get_text() for each in axes.findobj(lambda a: hasattr(a, "get_text")))
        for axes in (left, right)
    ]
    assert all(text in texts[0] for text in ("From $1 to $2", "80", "30"))
    assert "Whom to call" in texts[1]
    assert figure.get_size_inches().tolist() == [12, 5]
