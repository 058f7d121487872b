"""Text and missing cells need no preparing."""

import math

import pandas as pd
import pytest
from small_fits import branches, two_blocks

from gainwood import C45Classifier, CARTClassifier, load


def test_text_needs_no_encoding(estimator):
    assert branches(estimator.fit(*two_blocks("red", "blue"))) == ["x = blue -> q", "x = red -> p"]


def test_blank_text_is_missing(estimator):
    blank = str(estimator.fit(*two_blocks("", "z")).model_)
    assert blank == str(estimator.fit(*two_blocks(None, "z")).model_)


def test_odd_levels_survive_saving_and_loading(estimator, tmp_path):
    levels = ["a,b", "a:b", "a|b", "o'k", "two words", "é"]
    X, y = pd.DataFrame({"x": levels * 10}), levels * 10
    estimator.fit(X, y).model_.save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.predict(X).tolist() == y
    assert all(level in str(model) for level in levels)


def test_an_unseen_level_goes_on_as_a_missing_value(estimator):
    estimator.fit(*two_blocks("a", "b"))
    X = pd.DataFrame({"x": ["c", None]})
    whole = isinstance(estimator, CARTClassifier)  # it sends a row down one branch
    assert estimator.predict_proba(X).tolist() == [[1, 0] if whole else [0.5, 0.5]] * 2
    assert estimator.predict(X).tolist() == ["p", "p"]


def test_a_gap_blends_the_branches_of_c45():
    tree = C45Classifier(prune=False).fit([[1]] * 12 + [[2]] * 8, ["p"] * 7 + ["q"] * 13)
    assert tree.predict([[1], [math.nan]]).tolist() == ["p", "q"]
    assert tree.predict_proba([[math.nan]])[0, 0] == pytest.approx(0.35)
