"""The tree with each test's support, and the chart of thresholds."""

import pandas as pd
import pytest
from resampled import noisy

import gainwood as gw
from gainwood.model.text.numbers import percent


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


@pytest.fixture(scope="module")
def result():
    return gw.stability(gw.CARTClassifier(max_depth=2), *noisy(0), n_resamples=5)


@pytest.mark.slow
def test_each_test_shows_its_support(result):
    shown = texts(gw.plot(result))

    assert len(result.splits) == 3
    for split in result.splits.values():
        assert f"{split.verdict}: wins {percent(split.support)}" in shown


def test_the_chart_has_a_strip_for_each_column_and_a_mark_for_each_of_the_trees_thresholds(result):
    axes = gw.plot_curve("thresholds", model=result).axes[0]

    labels = {label.get_text() for label in axes.get_yticklabels()}
    assert labels == {
        f"{name}\nin {percent(share)} of refits" for name, share in result.columns.items() if share
    }
    marks = [each for each in axes.collections if each.get_label() == "the tree itself"]
    assert sum(len(each.get_segments()) for each in marks) == 3


def test_the_chart_writes_dates_as_dates():
    X, y = noisy(0)
    days = pd.DataFrame({"day": pd.Timestamp("2020-06-01") + pd.to_timedelta((30 * X.a).round(), "D")})

    result = gw.stability(gw.CARTClassifier(max_depth=2), days, y, n_resamples=4)

    assert {(text[:5], len(text)) for text in texts(gw.plot_curve("thresholds", model=result))} == {
        ("2020-", 10)
    }


def test_the_chart_needs_refits_with_thresholds(result):
    X, y = noisy(0)
    levels = gw.stability(gw.CARTClassifier(), (X > 0).astype(str), y, n_resamples=3)

    with pytest.raises(gw.GainwoodError, match="give the result of stability"):
        gw.plot_curve("thresholds", model=result.model)
    with pytest.raises(gw.GainwoodError, match="no refit has a threshold"):
        gw.plot_curve("thresholds", model=levels)
