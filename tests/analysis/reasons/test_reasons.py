import json
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from tables import random_data

from gainwood import (
    C45Classifier,
    C50Classifier,
    CARTClassifier,
    CARTRegressor,
    ForestClassifier,
    ID3Classifier,
    explain,
)
from gainwood.learners import C45, C50, CART, ID3, Forest
from gainwood.model.rule_set import count_votes
from gainwood.model.text.conditions import rule_conditions

pytestmark = pytest.mark.slow
BLOCKS = ["p"] * 10 + ["q"] * 10


def frame(*cells):
    return pd.DataFrame({"x": list(cells)})


def blocks(first, second):
    return frame(*[first] * 10, *[second] * 10)


def is_true(text, cells):
    """Read a condition on a random table as a person would."""
    name = re.search(r"x\d", text)[0]
    value = cells[int(name[1:])]
    if text.endswith("is missing") or np.isnan(value):
        return np.isnan(value) and text.endswith("is missing")
    if text.endswith(("is not missing", "is anything")):
        return True
    if "v" in text:
        return f"v{int(value)}" in re.findall(r"v\d", text)
    return eval(text, {name: value})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "learner",
    [
        ID3(),
        C45(),
        C50(soft_thresholds=True),
        C50(rules=True),
        C50(trials=3),
        C50(trials=3, rules=True),
        CART(),
        CART(missing="surrogate", at_threshold="right"),
        Forest(n_estimators=5),
    ],
    ids=lambda learner: learner.name,
)
def test_reasons_agree_with_predict_and_are_true_of_their_rows(learner, seed):
    data = random_data(seed, 150, "ntcc", 3, [0, 0.1, 0.2][seed], "unit")
    model, rows = data.fit(learner), data.shuffled_cells(seed)
    rows.values[::2, :2] += np.random.default_rng(seed).normal(0, 0.02, (30, 2))
    reasons = explain(model, rows)
    assert [reason.prediction for reason in reasons] == model.predict(rows).tolist()
    for row, (reason, cells) in enumerate(zip(reasons, rows.values, strict=True)):
        assert all(is_true(text, cells) for each in (reason, *reason.parts) for text in each.conditions), (
            reason
        )
        alone = explain(model, rows.take([row]))[0]  # which has no other row's wording to reuse
        assert json.dumps(reason.to_dict()) == json.dumps(alone.to_dict())


def test_conditions_are_merged_and_a_leaf_is_worded_once():
    X = frame(*range(30))
    reasons = explain(CARTClassifier().fit(X, [*BLOCKS, *["p"] * 10]), X)
    assert reasons[15].conditions == ["9 < x <= 19"]
    assert str(reasons[15]) == "q: 9 < x <= 19 (10 of 10 rows, 100%); node 3"
    assert reasons[11]._account is reasons[15]._account
    assert [reason.prediction for reason in reasons[9:11]] + [reasons[-1].prediction] == ["p", "q", "p"]


def test_a_threshold_gains_digits_until_it_is_true_of_the_row():
    reasons = explain(CARTClassifier().fit(blocks(5, 6), BLOCKS), frame(5, 5.2, 5.5, 5.51))
    assert [reason.conditions for reason in reasons] == [["x <= 5"], ["x <= 5.5"], ["x <= 5.5"], ["x > 5"]]
    days = blocks(pd.Timestamp("2024-01-01"), pd.Timestamp("2024-01-02"))
    reason = explain(CARTClassifier().fit(days, BLOCKS), frame(pd.Timestamp("2024-01-01 03:00")))[0]
    assert reason.conditions == ["x <= 2024-01-01 12:00"]


@pytest.mark.parametrize(
    "estimator",
    [ID3Classifier(), C45Classifier(), C50Classifier(), C50Classifier(rules=True), CARTClassifier()],
)
def test_a_new_level_is_called_unseen(estimator):
    reasons = explain(estimator.fit(blocks("a", "b"), BLOCKS), frame("<c>", "a"))
    assert reasons[0].prediction in ("p", "q")
    assert 'x = "<c>" is unseen' in str(reasons[0])
    assert "unseen" not in str(reasons[1])
    assert "<c>" not in reasons._repr_html_()


def test_a_reason_gives_the_expected_cost_of_each_class():
    model = CARTClassifier(costs={"bad": 5}).fit(frame(*[0] * 10), ["bad"] * 3 + ["good"] * 7)
    reason = explain(model, frame(0))[0]
    assert reason.probabilities == pytest.approx({"bad": 0.3, "good": 0.7})
    assert reason.expected_costs == pytest.approx({"bad": 0.7, "good": 1.5})
    assert (
        str(reason) == "bad: every row (3 of 10 rows, 30%); expected cost 0.7 for bad, 1.5 for good; node 0"
    )


def test_a_shared_row_is_not_decided_by_the_heavier_branch():
    model = C45Classifier(prune=False).fit(frame(*[1] * 12, *[2] * 8), ["p"] * 7 + ["q"] * 13)
    reason = explain(model, frame(np.nan))[0]
    assert (reason.prediction, reason.conditions) == ("q", ["x is missing"])
    assert reason.support == "shared: 60% -> p [7 of 12 rows, 58%], 40% -> q [8 of 8 rows, 100%]"
    assert str(reason).endswith("shared among the branches; probability 65%; node 1")


def test_a_learned_side_and_a_surrogate_are_named():
    model = CARTClassifier().fit(frame(*[1] * 10, *[2] * 10, *[np.nan] * 5), BLOCKS + ["q"] * 5)
    assert "side learned for missing values, x > 1" in explain(model, frame(np.nan))[0].notes[0]
    model = CARTClassifier(missing="surrogate").fit(blocks(1, 2).assign(z=[7] * 10 + [3] * 10), BLOCKS)
    by_z, stopped = explain(model, frame(np.nan, np.nan).assign(z=[3, np.nan]))
    assert (by_z.prediction, by_z.conditions) == ("q", ["x is missing", "z <= 5"])
    assert "surrogate z" in by_z.notes[0]
    assert "stops" in stopped.notes[0]


def test_a_soft_threshold_is_named():
    data = random_data(0, 300, "nn", 2, 0, "unit")
    model = data.fit(C50(soft_thresholds=True))
    soft = model.answers.router.end_nodes(data.values) < 0
    assert soft.any()
    assert ["soft threshold" in str(reason) for reason in explain(model, data.table)] == soft.tolist()


def test_the_rules_named_are_those_that_voted(monkeypatch):
    monkeypatch.setattr("gainwood.analysis.reasons.votes.BLOCK", 7)
    data = random_data(1, 300, "ntc", 3, 0.1, "unit")
    model = data.fit(C50(rules=True))
    scores = count_votes(model.predictor, data.values).scores
    rules = [rule_conditions(model.predictor, model.schema, rule) for rule in range(model.n_rules)]
    for reason, cells, own in zip(explain(model, data.table), data.values, scores, strict=True):
        met = [all(each.holds(cells[each.feature]) for each in rule) for rule in rules]
        assert {part.source for part in reason.parts} == {f"rule {k + 1}" for k in np.flatnonzero(met)}
        assert {part.prediction for part in reason.parts} == set(model.classes[own > 0])


def test_regression_and_linear_leaves():
    assert (
        str(explain(CARTRegressor().fit(blocks(1, 3), [1.5] * 10 + [4] * 10), frame(1))[0])
        == "1.5: x <= 2 (10 rows); node 1"
    )
    X = frame(*range(40))
    model = CARTRegressor(leaf="linear").fit(X, 2 + 3.0 * X["x"])
    known, gap = explain(model, frame(4, np.nan))
    assert known.prediction == model.predict(frame(4))[0]
    assert "* x" in known.support
    assert "counts as" in gap.notes[-1]


def test_a_formula_that_overflows_still_has_a_reason():
    X = frame(*range(40))
    model = CARTRegressor(leaf="linear").fit(X, 2 + 3.0 * X["x"])
    assert [str(reason).split(":")[0] for reason in explain(model, frame(1e308, -1e308))] == ["inf", "-inf"]


def test_displayed_rows_count_from_1():
    reasons = explain(CARTClassifier().fit(blocks("a", "b"), BLOCKS), frame("b", "a"))
    assert [line[:10] for line in repr(reasons).splitlines()] == ["row 1 -> q", "row 2 -> p"]


def test_a_column_of_many_levels_takes_little_memory_to_explain():
    rng = np.random.default_rng(0)
    codes, x = rng.integers(2000, size=6000), rng.normal(size=6000)
    X = pd.DataFrame({"town": [f"t{code}" for code in codes], "x": x})
    model = CARTClassifier().fit(X, rng.normal(size=2000)[codes] + x + rng.normal(size=6000) > 0)
    tracemalloc.start()
    try:
        texts = list(map(str, explain(model, X[:150])))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4e6
    assert all(re.search(rf"\bt{code}\b", text) for code, text in zip(codes, texts, strict=False))


@pytest.mark.parametrize(
    "make", [CARTClassifier, lambda **kw: ForestClassifier(n_estimators=1, bootstrap=False, **kw)]
)
def test_a_row_that_has_its_values_reads_nothing_of_missing_ones(make):
    X = pd.DataFrame({"a": [0, None, 0, None, 1, 1] * 5, "b": [0, None, 5, 5, 0, 5] * 5})
    model = make(first_split="a", max_features=None).fit(X, list("ppqqrr") * 5)
    assert "or missing" in str(model.model_)
    (reason,) = explain(model, X[:1])
    assert reason.conditions == ["a = 0", "b <= 2"]
    assert "missing" not in str(reason)
