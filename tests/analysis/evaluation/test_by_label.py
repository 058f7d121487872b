"""A validation for each label of a column."""

import json

import numpy as np
import pandas as pd
import pytest

import gainwood as gw
from gainwood import GainwoodError

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=240), "c": RNG.choice(list("uv"), 240)})
NUMBER = (X.a + (X.c == "u") + RNG.normal(size=240)).to_numpy()
LABELS = np.where(NUMBER > 1, "bad", "good")
REGION = RNG.choice(["north", "south", "isle"], 240, p=[0.5, 0.45, 0.05])
WEIGHTS = RNG.uniform(0.5, 2, 240)


@pytest.fixture(scope="module")
def tree():
    return gw.CARTClassifier(max_depth=2).fit(X, LABELS)


def test_each_label_has_the_validation_of_its_rows_alone(tree):
    groups = np.arange(240) // 2
    for model, y in ((tree, LABELS), (gw.CARTRegressor(max_depth=2).fit(X, NUMBER), NUMBER)):
        result = gw.validate(
            model, X.assign(region=REGION), y, by="region", sample_weight=WEIGHTS, groups=groups
        )
        assert list(result.by) == ["isle", "north", "south"]
        for label, own in result.by.items():
            rows = label == REGION
            alone = gw.validate(model, X[rows], y[rows], sample_weight=WEIGHTS[rows], groups=groups[rows])
            assert own.to_dict() == alone.to_dict() == result.to_dict()["by"][label]


def test_rates_equal_their_definitions(tree):
    result = gw.validate(tree, X, LABELS, by=REGION, sample_weight=WEIGHTS)
    weights = WEIGHTS * (REGION == "north")
    flagged = tree.predict(X) == "bad"
    bad = LABELS == "bad"
    assert result.by["north"].rates == pytest.approx(
        {
            "actual": weights[bad].sum() / weights.sum(),
            "flagged": weights[flagged].sum() / weights.sum(),
            "false_positive_rate": weights[flagged & ~bad].sum() / weights[~bad].sum(),
            "false_negative_rate": weights[~flagged & bad].sum() / weights[bad].sum(),
            "precision": weights[flagged & bad].sum() / weights[flagged].sum(),
        }
    )
    assert [own.is_small for own in result.by.values()] == [True, False, False]
    assert "isle (small)" in str(result)
    assert "isle (small)" in result._repr_html_()


def test_a_group_with_one_class_says_what_it_lacks(tree):
    result = gw.validate(tree, X, LABELS, by=LABELS)
    assert result.by["good"].auc is None
    assert result.by["good"].rates["false_negative_rate"] is None
    assert "is bad or good, the rows are all of one class, so there is no AUC." in str(result)
    assert "is good, no row is bad, so there is no false negative rate." in str(result)


def test_rows_without_a_label_are_a_group_and_rows_without_weight_are_none(tree):
    by = [None] * 40 + ["(missing)"] * 100 + ["None"] * 90 + ["unused"] * 10
    result = gw.validate(tree, X, LABELS, by=by, sample_weight=np.arange(240) < 230)
    assert {label: own.n_rows for label, own in result.by.items()} == {"(missing)": 100, "None": 90, None: 40}
    assert len(json.loads(json.dumps(result.to_dict(), allow_nan=False))["by"]) == 3


def test_a_level_that_the_model_never_saw_is_a_label(tree):
    rows = X.assign(c=["w"] * 5 + list(X.c[5:]))
    for given in (rows, tree.model_.reader.read(rows)):
        assert list(gw.validate(tree, given, LABELS, by="c").by) == ["u", "v", "w"]


def test_several_classes_have_rates_once_one_is_named():
    labels = np.digitize(NUMBER, [0, 1])
    tree = gw.CARTClassifier(max_depth=2).fit(X, labels)
    assert "Name a positive class" in str(gw.validate(tree, X, labels, by="c"))
    assert "false positive rate" in str(gw.validate(tree, X, labels, by="c", positive=2))


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("a", "'a' has 240 different values, and at most 100"),
        ("region", "there is no column 'region'"),
        (["a", "c"], "by has 2 labels for 240 rows"),
        (3, "the name of one column, or a label for each row"),
        (X, "the name of one column, or a label for each row"),
    ],
)
def test_labels_that_cannot_be_compared_are_refused(tree, by, message):
    with pytest.raises(GainwoodError, match=message):
        gw.validate(tree, X, LABELS, by=by)
