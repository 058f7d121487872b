"""One estimator of each kind, and the smallest table that each can learn."""

import numpy as np
import pandas as pd
import pytest

import gainwood

CLASSIFIERS = {
    "id3": gainwood.ID3Classifier,
    "c45": gainwood.C45Classifier,
    "c50": gainwood.C50Classifier,
    "rules": lambda: gainwood.C50Classifier(rules=True),
    "boosted": lambda: gainwood.C50Classifier(trials=3, early_stopping=False),
    "cart": gainwood.CARTClassifier,
    "rpart": lambda: gainwood.CARTClassifier.rpart(min_samples_split=4, min_samples_leaf=2),
    "ctree": lambda: gainwood.CTreeClassifier(min_samples_split=4, min_samples_leaf=2),
    "forest": lambda: gainwood.ForestClassifier(n_estimators=3, max_features=None, random_state=0),
    "optimal": lambda: gainwood.OptimalTreeClassifier(max_depth=2),
    "auto": lambda: gainwood.AutoTreeClassifier(cv=2, max_leaves=3),
}
every_classifier = pytest.mark.parametrize("make", CLASSIFIERS.values(), ids=CLASSIFIERS)
LABELS = ["p"] * 10 + ["q"] * 10


def blocks(first, second, dtype=None):
    """Ten rows of each value, for LABELS."""
    return pd.DataFrame({"x": pd.Series([first] * 10 + [second] * 10, dtype=dtype)})


def sorted_rows(n_rows=100):
    """A useless number, and classes that follow the order of the rows."""
    return pd.DataFrame({"size": np.arange(n_rows) % 7}), np.repeat(["p", "q"], n_rows // 2)
