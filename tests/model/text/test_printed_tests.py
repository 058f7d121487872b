"""Whoever applies the printed tests gets `predict`'s answer."""

import re

import numpy as np
import pandas as pd
import pytest

import gainwood
from gainwood import (
    AutoTreeClassifier,
    C45Classifier,
    C50Classifier,
    CARTClassifier,
    CARTRegressor,
    ForestClassifier,
    ID3Classifier,
    OptimalTreeClassifier,
    explain,
    export,
)
from gainwood.model.text.conditions import rule_conditions, walk

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::gainwood.GainwoodWarning")]
BLOCKS = ["p"] * 10 + ["q"] * 10
TREES = [
    ID3Classifier(),
    C45Classifier(),
    C50Classifier(),
    CARTClassifier(),
    CARTClassifier(at_threshold="right"),
    OptimalTreeClassifier(max_depth=2),
    AutoTreeClassifier(),
]
each_tree = pytest.mark.parametrize("estimator", TREES, ids=repr)


def blocks(first, second, dtype=None):
    return pd.DataFrame({"x": np.repeat([first, second], 10)}, dtype=dtype)


def random_rows(rng, n_rows):
    return pd.DataFrame(
        {
            "whole": rng.integers(-50, 200, n_rows),
            "tenths": rng.integers(0, 300, n_rows) / 10,
            "cents": rng.integers(-300, 300, n_rows) / 100,
            "flag": rng.integers(0, 2, n_rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 400, n_rows), "D"),
            "kind": rng.choice(list("abcd"), n_rows),
        }
    )


def meets(condition, rows):
    """Read a printed condition as a person would."""
    if match := re.fullmatch(r"kind (?:= (\w)|in \{(.*)\})", condition):
        return rows["kind"].isin((match[1] or match[2]).split(", ")).to_numpy()
    low, name, sign, value = re.fullmatch(r"(?:(\S+) < )?(\w+) (<=|>|=) (\S+)", condition).groups()
    read, cells = pd.Timestamp if name == "day" else float, rows[name]
    holds = {"<=": cells.le, ">": cells.gt, "=": cells.eq}[sign](read(value))
    return (holds & (cells > read(low)) if low else holds).to_numpy()


def rules_met(model, rows):
    """For each exported rule, which rows meet it."""
    paragraphs = re.split(r"Rule \d+(?: \(node \d+\))?:", export(model, "rules"))[1:]
    conditions = (re.findall(r"^    (?:if|and) (.*)$", paragraph, re.M) for paragraph in paragraphs)
    return [
        np.all([np.ones(len(rows)), *(meets(each, rows) for each in rule)], axis=0) for rule in conditions
    ]


def fitted_with_new_rows(estimator, seed):
    rng = np.random.default_rng(seed)
    X = random_rows(rng, 90)
    ranks = X.rank(pct=True).to_numpy()
    scores = np.sin(ranks * rng.uniform(2, 6, 6)) @ rng.uniform(0.5, 1, 6) + rng.normal(0, 0.2, len(X))
    y = scores if isinstance(estimator, CARTRegressor) else np.where(scores > np.median(scores), "p", "q")
    if seed % 2:
        X = X.astype({"tenths": np.float32, "cents": np.float32})
    return estimator.fit(X, y).model_, random_rows(rng, 4000)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "estimator",
    [*TREES, CARTRegressor(), ForestClassifier(n_estimators=3), C50Classifier(trials=3)],
    ids=repr,
)
def test_printed_rules_lead_to_predicts_leaf(estimator, seed):
    model, rows = fitted_with_new_rows(estimator, seed)
    values, met = model.reader.read(rows).values, iter(rules_met(model, rows))
    for member in model.answers.members:
        ends, figures = member.router.end_nodes(values), member.figures
        for node in [0, *(node for node, _, _ in walk(member.tree, model.schema))]:
            if not member.tree.children(node) or (ends == node).any() or figures.stopped.has_rows(node):
                assert (next(met) == (ends == node)).all()
    assert next(met, None) is None


@pytest.mark.parametrize("seed", range(4))
def test_printed_rules_of_a_rule_set_apply_where_its_own_do(seed):
    model, rows = fitted_with_new_rows(C50Classifier(rules=True), seed)
    values, met = model.reader.read(rows).values, rules_met(model, rows)
    assert len(met) == model.n_rules > 0
    for rule, printed in enumerate(met):
        conditions = rule_conditions(model.predictor, model.schema, rule)
        assert (printed == np.all([each.holds_each(values[:, each.feature]) for each in conditions], 0)).all()


@each_tree
def test_the_printed_test_between_two_blocks_gives_predicts_answer(estimator):
    model, rows = estimator.fit(blocks(20, 23.5), BLOCKS).model_, pd.DataFrame({"x": [21.7, 21.8, 22]})
    condition = str(model).splitlines()[2].partition(" ->")[0]
    assert (meets(condition, rows) == (model.predict(rows) == "p")).all()


@pytest.mark.parametrize("estimator", [*TREES, C50Classifier(rules=True)], ids=repr)
def test_a_column_of_0_and_1_reads_as_such(estimator):
    model = estimator.fit(blocks(0, 1), BLOCKS).model_
    picture = " ".join(text.get_text() for text in gainwood.plot(model).axes[0].texts)
    for words in (str(model), export(model, "rules"), picture):
        assert "= 0" in words
        assert "= 1" in words
        assert "<=" not in words
    rows = pd.DataFrame({"x": [0, 1, 0.5, 2, -1, 0.2]})
    conditions = [reason.conditions[0] for reason in explain(model, rows)]
    assert conditions[:2] == ["x = 0", "x = 1"]
    assert all(meets(condition, rows)[row] for row, condition in enumerate(conditions))


@each_tree
def test_float32_noise_is_not_printed(estimator):
    X = blocks(0.1, 0.3, np.float32)
    model = estimator.fit(X, BLOCKS).model_
    picture = " ".join(text.get_text() for text in gainwood.plot(model, row=X[:1]).axes[0].texts)
    assert "this row: 0.1 " in picture
    assert not re.search(r"\.\d\d", f"{model} {explain(model, X)} {picture}")


@pytest.mark.parametrize(
    "estimator", [CARTClassifier(), C50Classifier(), C50Classifier(rules=True)], ids=repr
)
def test_a_reason_names_the_rows_own_level_in_a_long_set(estimator):
    X = pd.DataFrame({"zip": [f"z{index:02}" for index in range(50)] * 10})
    reasons = explain(estimator.fit(X, (["p"] * 30 + ["q"] * 20) * 10), X)
    assert reasons[25].conditions == ["zip in {z25, ... 29 more}"]
    assert all(level in str(reason) for level, reason in zip(X["zip"], reasons, strict=True))
