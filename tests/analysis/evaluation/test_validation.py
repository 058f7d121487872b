"""The measures of a fitted model, each against a slow twin; and folds that keep groups together."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from everyone import LABELS, blocks, every_classifier
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    StratifiedGroupKFold,
)

import gainwood as gw
from gainwood import GainwoodError


def sample(seed, n_rows=120, classes="ny"):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.integers(6, size=n_rows) * 1.0, "c": rng.choice(list("uvw"), n_rows)})
    number = X.a + 2 * (X.c == "u") + 1.5 * rng.normal(size=n_rows)
    labels = np.array(list(classes))[np.digitize(number, [4.5, 2][: len(classes) - 1][::-1])]
    return X, labels, number.to_numpy(), rng.uniform(0.2, 3, n_rows)


def flagging(cut_off, chances, events, weights):
    flagged = chances >= cut_off
    return {
        "flagged": np.average(flagged, weights=weights),
        "precision": np.average(events, weights=weights * flagged) if flagged.any() else None,
        "recall": np.average(flagged, weights=weights * events),
        "false_alarms": np.average(flagged, weights=weights * ~events),
    }


def pairs_in_order(chances, events, weights):
    pairs = list(product(np.flatnonzero(events), np.flatnonzero(~events)))
    wins = [(chances[i] > chances[j]) + (chances[i] == chances[j]) / 2 for i, j in pairs]
    return np.average(wins, weights=[weights[i] * weights[j] for i, j in pairs])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("classes", ["ny", "nmy"])
def test_class_measures_equal_their_twins(seed, classes):
    tree = gw.CARTClassifier(max_depth=3, min_samples_leaf=6).fit(*sample(seed, classes=classes)[:2])
    X, y, _, w = sample(seed + 10, classes=classes)
    got, said, events = gw.validate(tree, X, y, positive="y", sample_weight=w), tree.predict(X), y == "y"
    proba = dict(zip(tree.classes_, tree.predict_proba(X).T, strict=True))
    for label in classes:
        hits, flagged, true = (
            w[rows].sum() for rows in ((said == label) & (y == label), said == label, y == label)
        )
        expected = hits / flagged if flagged else 0, hits / true, 2 * hits / (flagged + true)
        assert (got.precision[label], got.recall[label], got.f1[label]) == pytest.approx(expected)
    steps = [flagging(cut_off, proba["y"], events, w) for cut_off in np.unique(proba["y"])[::-1]]
    assert len(steps) <= 8  # so most scores are tied
    with np.errstate(divide="ignore"):
        surprises = [-np.log(proba[label][row]) for row, label in enumerate(y)]
    expected = {
        "accuracy": np.average(said == y, weights=w),
        "balanced_accuracy": np.mean([np.average(said == k, weights=w * (y == k)) for k in classes]),
        "cross_entropy": np.average(surprises, weights=w),
        "auc": np.mean([pairs_in_order(proba[k], y == k, w) for k in classes]),
        "brier": np.average((proba["y"] - events) ** 2, weights=w),
        "ks": max(abs(step["recall"] - step["false_alarms"]) for step in steps),
        "average_precision": np.diff([0, *(s["recall"] for s in steps)]) @ [s["precision"] for s in steps],
    }
    assert {name: getattr(got, name) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("miss", [1, 5])
@pytest.mark.parametrize("n_trees", [1, 8])
def test_cut_offs_equal_their_twins_and_the_cheapest_is_marked(miss, n_trees):
    forest = gw.ForestClassifier(n_estimators=n_trees, max_depth=3, costs={"y": miss}, random_state=0)
    X, y, _, w = sample(1)
    chances, events = forest.fit(*sample(0)[:2]).predict_proba(X)[:, 1], y == "y"

    def cost(cut_off):
        return np.average(np.where(events, miss * (chances < cut_off), chances >= cut_off), weights=w)

    rows = gw.validate(forest, X, y, sample_weight=w).cut_offs
    for row in rows:
        cut_off = 2 if row["cut_off"] is None else row["cut_off"]
        expected = flagging(cut_off, chances, events, w) | {"cost": cost(cut_off)}
        assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert [row["cost"] for row in rows if row["cheapest"]] == pytest.approx([min(map(cost, [2, *chances]))])


def test_number_measures_equal_their_twins():
    (old_X, _, old_y, old_w), (X, _, y, w) = sample(0), sample(1)
    tree = gw.CARTRegressor(max_depth=2).fit(old_X, old_y, sample_weight=old_w)
    got, errors = gw.validate(tree, X, y, sample_weight=w), tree.predict(X) - y
    squared = np.average(errors**2, weights=w)
    expected = squared**0.5, np.average(abs(errors), weights=w), 1 - squared / np.cov(y, aweights=w, ddof=0)
    assert (got.rmse, got.mae, got.r2) == pytest.approx(expected)
    assert got.baseline["mae"] == pytest.approx(
        np.average(abs(y - np.average(old_y, weights=old_w)), weights=w)
    )


@pytest.mark.slow
@every_classifier
def test_validating_gives_what_a_test_table_gives(make):
    old, new = sample(0)[:2], sample(1)[:2]
    expected, got = (
        gw.evaluate(make(), *old, test=new).to_dict(),
        gw.validate(make().fit(*old), *new).to_dict(),
    )
    assert {name: got[name] for name in expected} == expected
    assert json.loads(json.dumps(got, allow_nan=False)) == got


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_psi_equals_its_twin(class_weight):
    (old_X, old_y, _, old_w), (X, y, _, w) = sample(0), sample(1)
    model = gw.CARTClassifier(max_depth=2, class_weight=class_weight).fit(old_X, old_y, old_w).model_
    w *= 1 + X.a**3
    before, after = (
        pd.Series(weights / weights.sum()).groupby(model.apply(rows)).sum()
        for rows, weights in [(old_X, old_w), (X, w)]
    )
    got = gw.validate(model, X, y, sample_weight=w)
    assert got.psi == pytest.approx(sum((after - before) * np.log(after / before)))
    assert "have shifted a lot" in str(got)


@pytest.mark.parametrize("make", [gw.CARTClassifier, gw.C45Classifier, gw.ID3Classifier])
def test_training_rows_with_gaps_have_not_shifted(make):
    X, y, *_ = sample(0)
    X.loc[::7, "a"] = np.nan
    got = gw.validate(make().fit(X, y), X, y)
    assert (got.psi, got.drift) == (pytest.approx(0, abs=1e-9), [])


def test_an_empty_leaf_gets_half_a_row_in_the_psi():
    got = gw.validate(gw.CARTClassifier().fit(blocks(0, 1), LABELS), blocks(0, 0), LABELS)
    assert got.psi == pytest.approx(0.5 * np.log(2) + (0.025 - 0.5) * np.log(0.025 / 0.5))


def test_grown_gaps_and_unseen_levels_are_listed():
    tree, (X, y, *_) = gw.CARTClassifier().fit(*sample(0)[:2]), sample(1)
    X.loc[:29, "a"], X.loc[:11, "c"] = np.nan, "new"
    assert gw.validate(tree, X, y).drift == [
        {"column": "a", "train_gaps": 0, "gaps": pytest.approx(0.25), "unseen": 0},
        {"column": "c", "train_gaps": 0, "gaps": 0, "unseen": pytest.approx(0.1)},
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_noise_column_cannot_win(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"noise": rng.normal(size=2000), "signal": rng.integers(2, size=2000)})
    y = rng.random(2000) < 0.25 + 0.5 * X.signal
    tree = gw.CARTClassifier().fit(X[:1000], y[:1000])
    assert tree.feature_importances_.argmax() == 0
    rises = gw.validate(tree, X[1000:], y[1000:]).importances
    assert list(rises) == ["signal", "noise"]
    assert abs(rises["noise"]) < rises["signal"] / 2


def test_an_importance_is_near_the_mean_over_every_swap():
    tree, (X, y, _, w) = gw.CARTClassifier(max_depth=3).fit(*sample(0)[:2]), sample(1, 1000)

    def brier(rows):
        return np.average((tree.predict_proba(rows)[:, 1] - (y == "y")) ** 2, weights=w)

    for name, rise in gw.validate(tree, X, y, sample_weight=w).importances.items():
        shares = X[name].value_counts(normalize=True)
        swapped = sum(share * brier(X.assign(**{name: value})) for value, share in shares.items())
        assert rise == pytest.approx(swapped - brier(X), abs=0.012)


@pytest.mark.parametrize("kind", ["", "-rules", "-boosted"])
def test_a_file_of_the_first_format_is_validated(kind):
    model = gw.load(Path(__file__).parents[2] / f"model/version-1{kind}.json")
    X = pd.DataFrame({"age": [2, 35, 50, None], "job": ["fixed", "freelance"] * 2, "size": ["S", "L"] * 2})
    X["day"], y = pd.Timestamp("2024-01-01"), np.array(["bad", "good", "good", "bad"])
    got = gw.validate(model, X, y)
    assert got.accuracy == np.mean(model.predict(X) == y)
    assert "nan" not in str(got) + json.dumps(got.to_dict(), allow_nan=False)


def test_bad_input_gets_an_error_or_a_stated_gap():
    X = blocks(0, 1)
    tree = gw.CARTClassifier().fit(X, LABELS)
    for given, message in [
        ((X[:0], []), "no rows"),
        ((X, ["r"] * 20), "classes are"),
        ((X, [None] * 20), "no "),
    ]:
        with pytest.raises(GainwoodError, match=message):
            gw.validate(tree, *given)
    got = gw.validate(tree, X, ["p"] * 20)
    assert (got.auc, got.ks, got.average_precision, got.cut_offs) == (None,) * 4
    assert any("AUC" in warning for warning in got.warnings)
    assert gw.validate(tree, X, ["r", *LABELS[1:]]).accuracy == pytest.approx(0.95)


def customers():
    """Four rows each. A customer's class is chance, so only that customer's other rows can tell it."""
    rng, who = np.random.default_rng(0), np.arange(160) // 4
    return (who + rng.random(160) / 10)[:, None], rng.integers(2, size=40)[who], [f"c{k:02}" for k in who]


def test_groups_stop_a_customer_from_leaking():
    X, y, groups = customers()
    assert gw.evaluate(gw.CARTClassifier(), X, y, cv=4).accuracy > 0.9
    grouped = gw.evaluate(gw.CARTClassifier(), X, y, cv=4, groups=groups)
    assert (grouped.n_rows, grouped.n_folds) == (160, 4)
    assert grouped.accuracy < 0.7


@pytest.mark.parametrize(
    "cv",
    [GroupKFold(3), StratifiedGroupKFold(3), LeaveOneGroupOut(), GroupShuffleSplit(2, random_state=0)],
    ids=repr,
)
def test_group_splitters_give_their_own_folds(cv):
    X, y, _ = customers()
    groups = np.random.default_rng(0).choice(list("fedcba"), 160)
    tree = gw.CARTClassifier(max_depth=2)
    expected = [tree.fit(X[old], y[old]).score(X[new], y[new]) for old, new in cv.split(X, y, groups)]
    got = gw.evaluate(tree, X, y, cv=cv, groups=groups)
    assert [scores["accuracy"] for scores in got.fold_scores] == pytest.approx(expected)


def test_groups_that_cannot_be_kept_are_refused():
    X, y, groups = customers()
    for options, message in [
        ({"groups": groups[:5]}, "5 values for 160 rows"),
        ({"groups": ["one"] * 160}, "one group"),
        ({"groups": groups, "cv": KFold(3)}, "separate the rows of a group"),
        ({"cv": GroupKFold(3)}, "groups"),
    ]:
        with pytest.raises(GainwoodError, match=message):
            gw.evaluate(gw.CARTClassifier(), X, y, **options)
