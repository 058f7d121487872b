"""The columns that pushed a row furthest."""

import json

import numpy as np
import pandas as pd
import pytest

import gainwood as gw
from gainwood import GainwoodError
from gainwood.analysis.reasons import factors

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(80, 4)), columns=list("abcd"))
NUMBER = (X.a + X.b - X.c + 0.5 * X.d).to_numpy()
TWO = np.where(NUMBER > 0.8, "bad", "good")
THREE = np.digitize(NUMBER, [-0.5, 0.8])


@pytest.mark.parametrize(
    ("estimator", "y", "positive", "toward"),
    [
        (gw.CARTClassifier(max_depth=4), TWO, None, "bad"),
        (gw.CARTClassifier(max_depth=4), TWO, "good", "good"),
        (gw.ForestClassifier(n_estimators=3, max_depth=3, random_state=0), TWO, None, "bad"),
        (gw.C45Classifier(), THREE, 0, 0),
        (gw.C45Classifier(), THREE, None, None),
        (gw.CARTRegressor(max_depth=4), NUMBER, None, None),
    ],
)
def test_factors_are_the_largest_contributions(estimator, y, positive, toward, monkeypatch):
    monkeypatch.setattr(factors, "MAX_CELLS", 200)
    found = gw.contributions(estimator.fit(X, y), X)
    for row, reason in enumerate(gw.explain(estimator, X, top=2, positive=positive)):
        if found.classes:
            assert reason.toward == (reason.prediction if toward is None else toward)
            pushes = found.values[row, :, found.classes.index(reason.toward)].clip(min=0)
        else:
            pushes = found.values[row]
        expected = [
            (name, X[name][row], push) for name, push in zip(X, pushes, strict=True) if abs(push) > 1e-9
        ]
        expected.sort(key=lambda factor: -abs(factor[2]))
        assert [(each.feature, each.value, each.contribution) for each in reason.factors] == expected[:2]


@pytest.mark.parametrize(
    ("low", "high", "value", "text"),
    [
        (1, 129, 129, "x = 129"),
        (np.float32(0), np.float32(0.1), 0.1, "x = 0.1"),
        ("001", "007", "007", "x = 007"),
        (False, True, True, "x = True"),
        (pd.Timestamp("2020-01-01"), pd.Timestamp("2024-03-05"), "2024-03-05", "x = 2024-03-05"),
        (1.0, np.nan, None, "x is missing"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*numbers")
def test_a_factor_has_the_value_as_it_was_given(low, high, value, text):
    rows = pd.DataFrame({"x": [low] * 6 + [high] * 2})
    reasons = gw.explain(gw.CARTClassifier().fit(rows, ["good"] * 6 + ["bad"] * 2), rows, top=3)
    (factor,) = json.loads(json.dumps(reasons[-1].to_dict(), allow_nan=False))["factors"]
    assert factor == {"feature": "x", "value": value, "contribution": 0.75}
    assert type(factor["value"]) is type(value)
    assert str(reasons[-1]).endswith(f"pushed toward bad by {text} (+0.75)")
    assert reasons[0].to_dict()["factors"] == []
    assert str(reasons[0]).endswith("pushed toward bad by no column")


def test_an_unseen_level_is_given_as_typed():
    tree = gw.CARTClassifier().fit({"x": ["a"] * 6 + [None] * 2 + ["b"]}, ["good"] * 6 + ["bad"] * 3)
    assert gw.explain(tree, {"x": ["a", "Boat"]}, top=1)[1].factors[0].value == "Boat"


def test_what_has_no_factors_is_refused():
    tree = gw.CARTClassifier(max_depth=1).fit(X, TWO)
    for top in (0, 1.5, True, "3"):
        with pytest.raises(GainwoodError, match="top must be a whole number above 0"):
            gw.explain(tree, X, top=top)
    with pytest.raises(GainwoodError, match="needs top"):
        gw.explain(tree, X, positive="bad")
    with pytest.raises(GainwoodError, match=r"no exact contributions.*fit a tree or a forest"):
        gw.explain(gw.C50Classifier(rules=True).fit(X, TWO), X, top=3)
