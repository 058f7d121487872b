"""Every printed share, probability and number, on every surface."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from everyone import CLASSIFIERS
from reports import nodes_in
from tables import random_data

import gainwood
from gainwood import (
    AutoTreeClassifier,
    C45Classifier,
    C50Classifier,
    CARTClassifier,
    CARTRegressor,
    ForestClassifier,
    ForestRegressor,
    ID3Classifier,
    OptimalTreeClassifier,
    explain,
    export,
)
from gainwood.model.storage.file import from_json, to_json
from gainwood.model.text.conditions import rule_conditions
from gainwood.model.text.numbers import percent

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::gainwood.GainwoodWarning")]
TREES = [
    ID3Classifier,
    C45Classifier,
    C50Classifier,
    CARTClassifier,
    OptimalTreeClassifier,
    AutoTreeClassifier,
]


def frame(cells):
    return pd.DataFrame({"x": cells})


def surfaces(estimator, X, y, weights=None):
    """The words of each surface, after a save and a load."""
    model = from_json(to_json(estimator.fit(X, y, sample_weight=weights).model_))
    page = gainwood.report(estimator, X, y, sample_weight=weights, cv=None)
    return words_of(model, X, page)


def words_of(model, X, page):
    return {
        "text": str(model),
        "rules": export(model, "rules"),
        "dot": export(model, "dot"),
        "reasons": "\n".join(set(map(str, explain(model, X)))),
        "picture": " ".join(text.get_text() for text in gainwood.plot(model).axes[0].texts),
        "report": " ".join(node["answer"] for node in nodes_in(page)),
    }


@pytest.mark.parametrize(
    "kind", [*TREES, lambda **given: ForestClassifier(n_estimators=1, bootstrap=False, **given)]
)
@pytest.mark.parametrize("class_weight", [None, {"p": 5}])
def test_a_share_has_the_sample_weights_and_not_the_class_weights(kind, class_weight):
    X, y, weights = frame([0] * 10), ["p"] * 2 + ["q"] * 8, [16] * 2 + [1] * 8
    estimator = kind(class_weight=class_weight, **({"cv": 2} if kind is AutoTreeClassifier else {}))
    for surface, words in surfaces(estimator, X, y, weights).items():
        assert "10 rows, 80% by weight" in words, surface
        assert "20%" not in words, surface


def test_a_bar_has_the_shares_that_its_leaf_states():
    model = CARTClassifier().fit(frame([0] * 10), ["p"] * 2 + ["q"] * 8, sample_weight=[16] * 2 + [1] * 8)
    *_, whole, p, q = (patch.get_width() for patch in gainwood.plot(model).axes[0].patches)
    assert (p / whole, q / whole) == pytest.approx((0.8, 0.2))


@pytest.mark.parametrize(("wrong", "shares"), [((1, 4), ("99.9%", "99.6%")), ((46, 54), ("95.4%", "94.6%"))])
def test_close_shares_read_differently(wrong, shares):
    y = [label for count in wrong for label in ["p"] * (1000 - count) + ["q"] * count]
    for surface, words in surfaces(CARTClassifier(), frame([0] * 1000 + [1] * 1000), y).items():
        assert all(share in words for share in shares), surface


@pytest.mark.parametrize(
    ("rate", "text"),
    [(0, "0%"), (1, "100%"), (0.99, "99%"), (0.004, "0.4%"), (0.99996, "99.996%"), (1 - 1e-15, "100%")],
)
def test_only_certainty_reads_as_certainty(rate, text):
    assert percent(rate) == text


@pytest.mark.parametrize("estimator", [CARTRegressor(), ForestRegressor(n_estimators=1, bootstrap=False)])
@pytest.mark.parametrize("numbers", [("52.5201", "52.5204"), ("20000.1", "20000.4")])
def test_close_numbers_read_differently(estimator, numbers):
    X, y = frame([0] * 10 + [1] * 10), np.repeat(list(map(float, numbers)), 10)
    for surface, words in surfaces(estimator, X, y).items():
        assert all(number in words.replace(",", "") for number in numbers), surface


@pytest.mark.parametrize(
    "estimator",
    [C50Classifier(), AutoTreeClassifier(), CARTClassifier(monotonic_cst=[1, 0])],
)
def test_an_adjusted_probability_is_told_from_the_rows_own_rate(estimator):
    cells = {(0, 0): (10, 0), (0, 1): (3, 7), (1, 0): (0, 10), (1, 1): (5, 5)}
    rows = [(*key, label) for key, counts in cells.items() for label in np.repeat(["p", "q"], counts)]
    X = pd.DataFrame(rows, columns=["a", "b", "y"])
    y = X.pop("y")
    for surface, words in surfaces(estimator, X, y).items():
        stated = set(re.findall(r"probability ([\d.]+%)", words))
        assert stated, surface
        assert stated <= set(map(percent, estimator.predict_proba(X).max(axis=1))), surface


def test_a_count_cannot_be_taken_for_a_class():
    X, y = frame([1, 2, 3, 4]), [0, 0, 0, 1]
    steps = gainwood.working(CARTClassifier(costs={1: 2}), X, y)
    assert "4 rows: 3 of class 0, 1 of class 1" in str(steps)
    assert "class 0: 75% of 4 rows" in export(steps.model, "dot")
    assert "expected cost 0 for class 0, 1 for class 1" in str(explain(steps.model, X)[0])


def reads_as(text, rate):
    """Whether a printed percentage is the rate, to its last digit."""
    return abs(float(text) - 100 * rate) <= 0.5 * 10.0 ** -len(text.partition(".")[2]) + 1e-9


def weighted_table(seed):
    data = random_data(seed, 120, "ttc", 3, 0, ["unit", "whole", "fractional"][seed % 3])
    return data, np.array(data.target.column.levels)[data.labels], [None, {"c0": 3}][seed % 2]


def assert_true_support(text, data, rows, label):
    rows = rows & (data.weights > 0)
    right, n_rows, share, by_weight = re.match(
        r"(?:(\d+) of )?(\d+) rows?(?:, ([\d.]+)%)?(?: right)?( by weight)?", text
    ).groups()
    is_right = data.labels[rows] == label
    assert int(n_rows) == rows.sum()
    assert by_weight or int(right) == is_right.sum()
    rate = np.average(is_right, weights=data.weights[rows])
    assert reads_as(share or f"{100 * is_right.mean():.0f}", rate)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", TREES)
def test_every_leafs_figures_are_those_of_its_rows(kind, seed):
    data, y, class_weight = weighted_table(seed)
    estimator = kind(class_weight=class_weight, max_depth=2 if kind is OptimalTreeClassifier else 4)
    model = estimator.fit(data.table, y, sample_weight=data.weights).model_
    ends, reasons = model.answers.router.end_nodes(data.values), explain(model, data.table)
    texts = str(model), export(model, "rules")
    for row in np.flatnonzero(data.weights):
        reason = reasons[row]
        label = model.target.positions[reason.prediction]
        assert_true_support(reason.support, data, ends == ends[row], label)
        assert all(f"-> {reason.prediction} ({reason.support})" in text for text in texts)
        stated = reason.support.partition("probability ")[2].rstrip("%")
        probability = model.predict_proba(data.table.take([row]))[0, label]
        if stated:
            assert reads_as(stated, probability)
        if class_weight is None:
            in_leaf = ends == ends[row]
            rate = np.average(data.labels[in_leaf] == label, weights=data.weights[in_leaf])
            assert bool(stated) == (abs(probability - rate) >= 0.03)


@pytest.mark.parametrize("seed", range(6))
def test_every_rules_figures_are_those_of_its_rows(seed):
    data, y, class_weight = weighted_table(seed)
    fitted = C50Classifier(rules=True, class_weight=class_weight).fit(
        data.table, y, sample_weight=data.weights
    )
    model = from_json(to_json(fitted.model_))
    covers = re.findall(r"Rule \d+: (.*), confidence", str(model))
    assert covers
    for rule, cover in enumerate(covers):
        conditions = rule_conditions(model.predictor, model.schema, rule)
        rows = np.all([each.holds_each(data.values[:, each.feature]) for each in conditions], axis=0)
        assert_true_support(cover, data, rows, model.predictor.rules["label"][rule])
    for reason in explain(model, data.table):
        assert f"probability {percent(reason.probabilities[reason.prediction])}" in str(reason)


@pytest.mark.parametrize(
    ("class_weight", "support"),
    [
        (None, "10 rows, 80% by weight"),
        ({"p": 5}, "10 rows, 80% by weight"),
        ("balanced", "2 of 10 rows, 20%"),
    ],
)
def test_a_model_of_format_version_1_prints_true_figures(class_weight, support):
    estimator = CARTClassifier(class_weight=class_weight)
    model = estimator.fit(frame([0] * 10), ["p"] * 2 + ["q"] * 8, sample_weight=[16] * 2 + [1] * 8).model_
    record = json.loads(to_json(model)) | {"version": 1}
    record.pop("class_weights", None)
    loaded = from_json(json.dumps(record))
    unpickled = object.__new__(type(model))
    unpickled.__setstate__(vars(model) | {"class_weights": None})  # format 1 pickled the attributes
    for older in (loaded, unpickled, from_json(to_json(loaded))):
        assert f"-> p ({support})" in str(older)


@pytest.mark.parametrize(
    "settings", [{"monotonic_cst": {"x": 1}}, {"criterion": "absolute_error"}], ids=["bounded", "medians"]
)
def test_a_leaf_whose_answer_is_not_its_mean_shows_both(settings, tmp_path):
    X = pd.DataFrame(
        {"x": np.repeat([0, 0, 1, 1], [27, 3, 15, 15]), "z": np.repeat([0, 1, 0, 1], [27, 3, 15, 15])}
    )
    y = np.repeat([10.0, 70, 60, 61], [27, 3, 15, 15]) + np.tile([0, 0, 3], 20)
    gainwood.CARTRegressor(**settings).fit(X, y).model_.save(tmp_path / "model.json")
    model = gainwood.load(tmp_path / "model.json")
    means = pd.Series(y).groupby(model.apply(X)).mean()
    moved = {node: mean for node, mean in means.items() if model.nodes[node].value != pytest.approx(mean)}
    assert moved
    assert str(model).count("their mean") == len(moved)
    for name, text in words_of(model, X, gainwood.report(model, X, y)).items():
        assert all(f"their mean {mean:g}" in text for mean in moved.values()), name
    leaves = gainwood.leaf_table(model).to_dict()["leaves"]
    assert {leaf["node"]: leaf["mean"] for leaf in leaves} == pytest.approx(means.to_dict())


def test_an_older_tree_of_shrunk_means_shows_the_rows_own():
    X, y = pd.DataFrame({"x": [0] * 10 + [1] * 10}), [0] * 10 + [100] * 10
    plain = gainwood.CARTRegressor().fit(X, y).model_
    assert "mean" not in str(plain)
    shrunk = replace(plain.predictor, values=np.array([[50.0], [10], [90]]))
    text = to_json(replace(plain, predictor=shrunk, findings={"shrinkage": 5.0}))
    older = from_json(text.replace(b'"version": 3', b'"version": 2'))
    for model in (older, from_json(to_json(older))):
        assert "-> 10 (10 rows; their mean 0)" in str(model)
        assert "-> 90 (10 rows; their mean 100)" in str(model)


@pytest.mark.parametrize("name", ["id3", "c45", "c50", "rules", "cart", "optimal", "auto"])
def test_each_leaf_gives_its_rate_of_the_positive_class(name):
    X = pd.DataFrame({"x": np.repeat([0, 1], 40)})
    y = np.repeat(["yes", "no", "yes", "no"], [2, 38, 30, 10])
    model = CLASSIFIERS[name]().fit(X, y).model_
    assert "% yes" not in str(model)
    model = replace(model, roles=replace(model.roles, positive="yes"))
    texts = {"text": str(model), "reasons": "\n".join(map(str, explain(model, X)))}
    if name != "rules":
        texts = words_of(model, X, gainwood.report(model, X, y))
    for surface, text in texts.items():
        assert re.search("(?<!7)5% yes", text), surface
        assert "75% yes" in text, surface
