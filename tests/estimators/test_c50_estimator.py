from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gainwood import C50Classifier, GainwoodError
from gainwood.learners import C50

X = pd.DataFrame({"noise": np.arange(40) % 3, "x": np.arange(40)})
Y = np.arange(40) // 20


@pytest.mark.slow
@parametrize_with_checks(
    [C50Classifier(rules=True), C50Classifier(trials=5), C50Classifier(trials=3, early_stopping=False)]
)
def test_scikit_learns_checks_with_rules_and_with_boosting(estimator, check):
    check(estimator)


def test_the_defaults_are_the_learners():
    assert {item.name: item.default for item in fields(C50)}.items() <= C50Classifier().get_params().items()


def test_usage_and_winnowed_features():
    estimator = C50Classifier(winnow=True)
    assert not hasattr(estimator, "column_usage_") and not hasattr(estimator, "winnowed_features_")
    assert estimator.fit(X, Y).column_usage_.tolist() == [0, 1]
    assert estimator.winnowed_features_.tolist() == ["noise"]
    assert estimator.fit(X.to_numpy(), Y).winnowed_features_.tolist() == ["x0"]
    assert estimator.set_params(winnow=False).fit(X, Y).winnowed_features_.size == 0


@pytest.mark.parametrize("method", ["apply", "decision_path"])
@pytest.mark.parametrize(
    ("settings", "has"), [({"rules": True}, "2 rules"), ({"trials": 3}, "3 boosted trees")]
)
def test_paths_need_a_single_tree(method, settings, has):
    estimator = C50Classifier(early_stopping=False, **settings).fit(X, Y)
    with pytest.raises(GainwoodError, match=f"{method} needs a single tree, but this model has {has}"):
        getattr(estimator, method)(X)
