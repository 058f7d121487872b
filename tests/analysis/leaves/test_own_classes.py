"""With three classes or more and none named, each leaf gives the rate of the class that it predicts."""

import numpy as np
import pytest

import gainwood as gw

SHARED_COLUMNS = ["rows", "train_rate", "events", "rate", "rate_low", "rate_high", "lift", "note"]


def rows(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(120, 2))
    return X, np.array(list("abc"))[np.digitize(X[:, 0] + random.normal(size=120) / 2, [-0.5, 0.5])]


@pytest.mark.parametrize("given", [(), rows(0), rows(1)], ids=["alone", "training", "new"])
@pytest.mark.parametrize("estimator", [gw.CARTClassifier(max_depth=3), gw.C50Classifier(rules=True)])
def test_each_row_is_that_of_the_table_about_its_own_class(estimator, given):
    model = estimator.fit(*rows(0)).model_
    table = gw.leaf_table(model, *given).to_dict()
    assert table["positive"] is None
    assert not any("cumulative" in note for note in table["notes"])
    predictions = [leaf["prediction"] for leaf in table["leaves"]]
    assert predictions == sorted(predictions)
    assert set(predictions) == set("abc")
    for leaf in table["leaves"]:
        about_own = gw.leaf_table(model, *given, positive=leaf["prediction"]).to_dict()["leaves"]
        (twin,) = [other for other in about_own if other["node"] == leaf["node"]]
        assert [leaf[name] for name in SHARED_COLUMNS] == pytest.approx(
            [twin[name] for name in SHARED_COLUMNS]
        )
        assert leaf["cumulative_share"] is None
