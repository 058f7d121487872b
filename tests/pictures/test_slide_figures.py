"""A picture's numbers are rounded as a person would, and a chart says what it shows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gainwood as gw
from gainwood.model.rounding import ROUNDED, with_round_thresholds
from gainwood.model.text.numbers import rounded_text

EXAMPLES = Path(__file__).parents[2] / "examples"


def words(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def long_numbers(seed, scale, width=np.float64):
    random = np.random.default_rng(seed)
    X = (scale * random.normal(4, 1, (90, 2))).round(10).astype(width)
    return X, X[:, 0] + X[:, 1] / 2 + scale * random.normal(size=90) / 4


@pytest.mark.parametrize("width", [np.float64, np.float32])
@pytest.mark.parametrize("scale", [-1, 0.01, 50_000])
@pytest.mark.parametrize("make", [gw.CARTClassifier, gw.C50Classifier])
def test_rounded_thresholds_send_every_training_row_as_the_true_ones_do(make, scale, width, tmp_path):
    X, y = long_numbers(0, scale, width)
    make().fit(X, y > np.median(y)).model_.save(tmp_path / "model.json")
    model = gw.load(tmp_path / "model.json")
    tree = with_round_thresholds(model.predictor, model.findings["round_thresholds"], model.schema)
    assert tree is not model.predictor
    for row, end in zip(X, model.apply(X), strict=True):
        node = 0
        while tree.children(node):
            test = tree.tests[tree.nodes["first_test"][node]]
            node = tree.children(node)[int(float(str(row[test["feature"]])) > test["threshold"])]
        assert node == end


@pytest.mark.parametrize("scale", [0.01, 1, 50_000])
def test_a_slide_has_short_numbers_and_says_that_it_rounds(scale):
    texts = words(gw.plot(gw.CARTRegressor(max_depth=2).fit(*long_numbers(1, scale))))
    assert ROUNDED in " ".join(texts)
    for number in re.findall(r"\d[\d,.]*", " ".join(texts)):
        assert len(re.sub(r"\D", "", number).strip("0")) <= 4
        assert not re.match(r"\d{5}", number)


def test_a_highlighted_row_is_drawn_against_the_true_thresholds():
    X, y = long_numbers(1, 1)
    assert ROUNDED not in " ".join(words(gw.plot(gw.CARTRegressor(max_depth=1).fit(X, y), row=X[:1])))


@pytest.mark.parametrize(
    ("value", "neighbours", "spread", "text"),
    [
        (0.070006, [0.2], 0.5, "0.07"),
        (171901.3, [90000], 200000, "172,000"),
        (171901.3, [172300], 200000, "171,900"),
        (2013.42, [2015.2], 1.8, "2013.4"),
        (0, [1], 1, "0"),
    ],
)
def test_a_rounded_number_is_still_told_from_its_neighbours(value, neighbours, spread, text):
    assert rounded_text(value, neighbours, spread) == text


def test_a_regressions_tests_show_the_mean_of_their_rows():
    X, y = long_numbers(2, 1)
    assert f"mean {y.mean():.3g}" in words(gw.plot(gw.CARTRegressor(max_depth=1).fit(X, y)))


@pytest.mark.slow
def test_the_roc_picture_has_its_auc_and_says_whose_rows_it_shows():
    (X, y), new = (
        (frame.drop(columns=["status", "applicant"]), frame["status"])
        for frame in (pd.read_csv(EXAMPLES / f"{name}.csv") for name in ("loans", "loans-new"))
    )
    tree = gw.CARTClassifier(max_depth=3).fit(X, y)
    evaluation = gw.evaluate(tree, X, y, cv=3)

    def title(**given):
        return gw.plot_curve("roc", **given).axes[0].get_title("left")

    assert title(model=tree, data=new).endswith(f"AUC {gw.validate(tree, *new).auc:.3f}\non 1,454 new rows")
    assert "on its 3,000 training rows" in title(model=tree, data=(X, y))
    assert title(model=evaluation).endswith(
        f"AUC {evaluation.auc:.3f}\ncross-validated on 3,000 rows in 3 folds"
    )


@pytest.mark.slow
def test_the_size_curve_has_error_bars():
    tree = gw.AutoTreeRegressor(max_leaves=4).fit(*long_numbers(3, 1))
    (bars,) = gw.plot_curve("pruning", model=tree).axes[0].collections
    heights = [top[1] - foot[1] for foot, top in bars.get_segments()]
    assert heights == pytest.approx(2 * tree.cv_results_["skill_error"])
    assert min(heights[1:]) > 0
