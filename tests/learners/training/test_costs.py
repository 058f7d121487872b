from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

import gainwood as gw

X = np.arange(60.0)[:, None] % 7
Y = np.array(["up", "flat"] * 22 + ["down", "up"] * 8)

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.mark.parametrize("kind", [gw.CARTClassifier, gw.C45Classifier, gw.C50Classifier, gw.ID3Classifier])
@pytest.mark.parametrize(
    "settings",
    [{"costs": {"down": 5}}, {"costs": {"up": {"down": 2}}}, {"class_weight": {"down": 5}}],
    ids=str,
)
def test_a_fold_may_lack_a_class_that_has_a_cost(kind, settings):
    with pytest.warns(gw.GainwoodWarning, match="no class 'down'"):
        scores = cross_val_score(kind(**settings), X, Y, cv=TimeSeriesSplit(4))
    assert np.isfinite(scores).all()


def test_the_other_costs_hold_beside_a_misspelt_class():
    with pytest.warns(gw.GainwoodWarning, match="no class 'Down'.*'down', 'flat', 'up'"):
        tree = gw.CARTClassifier(costs={"Down": 5, "flat": 3}).fit(X, Y)
    assert tree.model_.costs.tolist() == [[0, 1, 1], [3, 0, 3], [1, 1, 0]]


@pytest.mark.slow
@pytest.mark.parametrize("rules", [False, True])
def test_boosting_applies_the_costs_to_the_whole_vote(rules, tmp_path):
    old, new = (gw.read_table(EXAMPLES / name) for name in ("loans.csv", "loans-new.csv"))
    fitted = gw.C50Classifier(trials=10, rules=rules, costs={"bad": 5})
    fitted.fit(old.drop(["applicant", "status"]), old["status"]).model_.save(tmp_path / "model.json")
    model = gw.load(tmp_path / "model.json")
    cheapest = model.classes[(model.predict_proba(new) @ model.costs).argmin(axis=1)]
    assert model.predict(new).tolist() == cheapest.tolist()
    assert gw.validate(model, new, new["status"]).cost <= 0.56
    reason = gw.explain(model, new)[0]
    assert min(reason.expected_costs, key=reason.expected_costs.get) == reason.prediction

    older = replace(model, predictor=replace(model.predictor, voting="boosted"))
    assert older.predict(new).tolist() == model.classes[model.predict_proba(new).argmax(axis=1)].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("rules", [False, True])
def test_many_trials_with_a_high_cost_beat_a_constant_answer(rules):
    old, new = (gw.read_table(EXAMPLES / name) for name in ("loans.csv", "loans-new.csv"))
    fitted = gw.C50Classifier(trials=40, rules=rules, costs={"bad": 15})
    result = gw.validate(fitted.fit(old.drop(["applicant", "status"]), old["status"]), new, new["status"])
    assert result.cost < result.baseline["cost"]
