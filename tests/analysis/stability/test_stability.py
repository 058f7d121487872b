"""`stability` against its slow twin, on sources whose truth is known, and on bad input."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from naive import stability as naive
from resampled import noisy, one_strong_column, subject_of
from sklearn.base import clone

import gainwood as gw
from gainwood.analysis.stability.comparing import alternatives_of
from gainwood.analysis.stability.halves import for_a_half, halves
from gainwood.analysis.stability.resampling import stability_of
from gainwood.engine.pool import WorkerPool
from gainwood.learners import C45, CART


def weighing(kind, n_rows):
    rng = np.random.default_rng(5)
    return {
        "plain": {},
        "weights": {"sample_weight": rng.uniform(0.2, 3, n_rows) * (rng.random(n_rows) > 0.1)},
        "groups": {"groups": rng.integers(30, size=n_rows)},
        "counts": {"sample_weight": rng.integers(1, 6, n_rows), "weights_are": "counts"},
    }[kind]


@pytest.mark.parametrize("kind", ["plain", "weights", "groups", "counts"])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_flips_spread_and_columns_equal_those_of_separate_fits(n_classes, kind):
    X, y = noisy(n_classes, n_classes=n_classes)
    given = weighing(kind, len(y))
    weights = given.get("sample_weight", np.ones(len(y)))
    tree = gw.CARTClassifier(max_depth=2) if n_classes else gw.CARTRegressor(max_depth=2)

    result = gw.stability(tree, X, y, n_resamples=5, **given)

    folds = halves(subject_of(tree, X, y, **given), 5, 0)
    refits = naive.refits(tree, X, y, folds)
    answers = [each.predict(X) for each in refits]
    if n_classes:
        assert result.flip_rate == pytest.approx(naive.mean_over_pairs(answers, folds, weights, np.not_equal))
        answers = [each.predict_proba(X) / np.sqrt(2) for each in refits]
    else:
        assert result.flip_rate is None
    variance = naive.mean_over_pairs(answers, folds, weights, lambda a, b: np.sum((a - b) ** 2) / 2)
    assert result.spread == pytest.approx(np.sqrt(variance))
    tested = [{node.feature for node in each.model_.nodes} for each in refits]
    assert result.columns == {name: np.mean([name in own for own in tested]) for name in X}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["plain", "weights", "groups"])
@pytest.mark.parametrize("n_classes", [0, 2])
def test_support_rivals_and_thresholds_equal_those_of_a_search_by_hand(n_classes, kind):
    X, y = noisy(7, 200, n_classes)
    given = weighing(kind, len(y))
    tree = gw.CARTClassifier(max_depth=2) if n_classes else gw.CARTRegressor(max_depth=2)

    result = gw.stability(tree, X, y, **given)

    folds = halves(subject_of(tree, X, y, **given), 20, 0)
    reaches = naive.rows_by_node(result.model, X)
    inner = [node for node in result.model.nodes if node.children]
    assert list(result.support) == [node.number for node in inner] == [0, 1, 2]
    for node in inner:
        wins = pd.Series(0.0, list(X))
        cuts = []
        for fold in folds:
            rows = reaches[node.number] & (fold.train > 0)
            if np.ptp(y[rows]) == 0:
                continue
            best = {name: naive.best_cut(X[name].to_numpy()[rows], y[rows], fold.train[rows]) for name in X}
            winners = [name for name in X if best[name][0] > max(best.values())[0] - 1e-10]
            wins[winners] += 1 / len(winners) / 20
            cuts.append(best[node.feature][1])
        split = result.splits[node.number]
        assert split.support == pytest.approx(wins[node.feature])
        assert split.rival_support == pytest.approx(wins.drop(node.feature).max())
        assert split.rival_support == pytest.approx(wins[split.rival])
        middle = sorted(cuts)[1:-1] if len(cuts) == 20 else sorted(cuts)
        assert result.thresholds[node.number] == pytest.approx((middle[0], middle[-1]))


@pytest.mark.slow
def test_the_flip_rate_is_within_a_quarter_of_that_between_fresh_samples():
    tree = gw.CARTClassifier(max_leaf_nodes=8)
    new_rows, _ = noisy(100, 3000)
    samples = [noisy(seed, 1000) for seed in range(20)]

    decisions = [tree.fit(X, y).predict(new_rows) for X, y in samples]
    fresh = np.mean([np.mean(one != other) for one, other in combinations(decisions, 2)])

    assert np.mean([gw.stability(tree, *each).flip_rate for each in samples]) == pytest.approx(
        fresh, rel=0.25
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "tree", [gw.AutoTreeClassifier(), gw.CARTClassifier(max_depth=1), gw.C50Classifier()]
)
def test_one_strong_column_is_firm_and_two_near_copies_share_the_root(tree):
    alone = gw.stability(tree, *one_strong_column(0))
    shared = [gw.stability(tree, *one_strong_column(seed, copies="ab")) for seed in range(8)]

    assert alone.support[0] == 1
    assert "Firm" in str(alone)
    assert "matters little to the" in str(alone)
    roots = [each.splits[0] for each in shared]
    assert all({root.column, root.rival} == {"a", "b"} for root in roots)
    assert all(root.support + root.rival_support == pytest.approx(1) for root in roots)
    assert np.mean([root.support if root.column == "a" else root.rival_support for root in roots]) == (
        pytest.approx(0.5, abs=0.2)
    )
    assert max(each.flip_rate for each in shared) < 0.05


@pytest.mark.slow
def test_the_stronger_of_two_columns_wins_though_both_p_values_are_0():
    X, y = noisy(0, 30_000, n_classes=0)

    assert gw.stability(gw.CTreeRegressor(max_depth=1), X, y, n_resamples=4).support == {0: 1}


@pytest.mark.parametrize("kind", [gw.CARTClassifier, gw.C45Classifier, gw.CTreeClassifier])
def test_exact_copies_of_a_column_tie(kind):
    X, y = one_strong_column(0, 100)

    root = gw.stability(kind(max_depth=1), X.assign(b=X.a), y, n_resamples=4).splits[0]

    assert {root.column, root.rival} == {"a", "b"}
    assert (root.support, root.rival_support, root.verdict) == (0.5, 0.5, "toss-up")


def test_rivals_that_the_rows_lack_are_named():
    X, y = one_strong_column(0, 100)
    tree = gw.CARTClassifier(max_depth=1).fit(X, y)

    with pytest.warns(gw.GainwoodWarning, match="these rows lack 'v'"):
        result = gw.stability(tree, X[["u", "a"]], y, n_resamples=3)

    assert result.splits[0].rival == "u"


def test_a_half_takes_whole_groups():
    X, y = noisy(0)
    groups = np.arange(len(y)) % 12

    for fold in halves(subject_of(gw.CARTClassifier(max_depth=1), X, y, groups=groups), 5, 0):
        assert len(set(groups[fold.train > 0])) == len(set(groups[fold.test > 0])) == 6


def test_limits_in_rows_are_halved_but_not_below_their_defaults():
    halved = for_a_half(CART(min_samples_leaf=15, min_samples_split=0.1))

    assert (halved.min_samples_leaf, halved.min_samples_split) == (8, 0.1)
    assert [for_a_half(C45(min_cases=cases)).min_cases for cases in (1, 2, 20)] == [1, 2, 10]


def mixed(n_rows=150):
    X, y = noisy(3, n_rows)
    rng = np.random.default_rng(0)
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta((20 * X.pop("b")).round(), "D")
    X["kind"] = np.where(rng.random(n_rows) < 0.3 + 0.4 * y, "<p>", "q")
    X["unused"] = rng.choice(list("xyz"), n_rows)
    X.loc[::9, "a"] = np.nan
    return X, y


@pytest.mark.slow
@pytest.mark.parametrize(
    "tree",
    [
        gw.AutoTreeClassifier(costs={1: 3}),
        gw.AutoTreeRegressor(max_leaves=4),
        gw.ID3Classifier(max_depth=2),
        gw.C45Classifier(class_weight="balanced"),
        gw.C50Classifier(soft_thresholds=True),
        gw.CARTClassifier.rpart(),
        gw.CARTClassifier(cp_rule="1se", first_split="kind"),
        gw.CARTClassifier(max_depth=2, projection="lda"),
        gw.CARTClassifier(max_depth=3, max_features=2, random_state=1),
        gw.CARTRegressor(leaf="linear", max_depth=1),
        gw.CARTRegressor(criterion="absolute_error", max_depth=2, monotonic_cst={"a": 1}),
        gw.OptimalTreeClassifier(max_depth=2),
        gw.CTreeClassifier(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("analysis", [gw.stability, gw.alternatives])
def test_an_estimator_its_saved_model_and_any_thread_count_give_one_result(analysis, tree, tmp_path):
    X, y = mixed()
    tree = clone(tree)

    unfitted = analysis(tree.set_params(n_jobs=3), X, y)
    assert not hasattr(tree, "model_")
    tree.set_params(n_jobs=1).fit(X, y).model_.save(tmp_path / "model.json")

    expected = json.dumps(unfitted.to_dict(), allow_nan=False)
    assert json.dumps(analysis(tree, X, y).to_dict()) == expected
    assert json.dumps(analysis(gw.load(tmp_path / "model.json"), X.assign(more=1), y).to_dict()) == expected


def test_a_date_has_a_range_of_dates_and_levels_have_none():
    X, y = mixed()

    by_day = gw.stability(gw.CARTClassifier(max_depth=1, first_split="day"), X, y, n_resamples=4)
    by_kind = gw.stability(gw.CARTClassifier(max_depth=1, first_split="kind"), X, y, n_resamples=4)

    low, high = by_day.thresholds[0]
    assert X.day.min() < low <= high < X.day.max()
    assert by_day.to_dict()["thresholds"]["0"][0].startswith(str(low)[:10])
    assert by_kind.thresholds == {}


def test_a_column_name_stays_text_in_a_notebook():
    X, y = noisy(0)

    result = gw.stability(gw.CARTClassifier(max_depth=1), X.add_prefix("<b>"), y, n_resamples=3)

    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


@pytest.mark.filterwarnings("ignore::gainwood.GainwoodWarning")
def test_a_single_leaf_has_no_tests_and_no_flips():
    X, _ = noisy(0)

    result = gw.stability(gw.CARTClassifier(), X, np.zeros(len(X), int), n_resamples=3)

    assert (result.support, result.flip_rate, result.spread) == ({}, 0, 0)
    assert "The tree has no test." in str(result)


@pytest.mark.parametrize("analysis", [gw.stability, gw.alternatives])
def test_what_cannot_be_resampled_is_refused(analysis):
    X, y = noisy(0, 60)
    tree = gw.CARTClassifier(max_depth=1)

    for ensemble in gw.ForestClassifier(n_estimators=2), gw.C50Classifier(rules=True):
        with pytest.raises(gw.GainwoodError, match="need a single tree"):
            analysis(ensemble, X, y)
        with pytest.raises(gw.GainwoodError, match="need a single tree"):
            analysis(ensemble.fit(X, y), X, y)
    with pytest.raises(gw.GainwoodError, match="too few rows to resample: 12"):
        analysis(tree, X[:12], y[:12])
    with pytest.raises(gw.GainwoodError, match="too few groups to resample: 3"):
        analysis(tree, X, y, groups=np.arange(60) % 3)
    with pytest.raises(gw.GainwoodError, match="weights_are='counts'"):
        analysis(tree, X, y, sample_weight=np.arange(60) + 10)
    with pytest.raises(gw.GainwoodError, match="expected a gainwood Model"):
        analysis("tree", X, y)


@pytest.mark.slow
def test_a_model_that_was_fitted_with_groups_or_times_needs_them_again():
    X, y = noisy(0, 60)

    with pytest.raises(gw.GainwoodError, match="give groups"):
        gw.stability(gw.AutoTreeClassifier().fit(X, y, groups=np.arange(60) % 10), X, y)
    with pytest.raises(gw.GainwoodError, match="give time"):
        gw.alternatives(gw.AutoTreeClassifier().fit(X, y, time=np.arange(60)), X, y)


@pytest.mark.parametrize("given", [{"n_resamples": 1}, {"n_resamples": 2.5}, {"random_state": -1}])
def test_a_bad_count_is_refused(given):
    with pytest.raises(gw.GainwoodError, match="must be a whole number"):
        gw.stability(gw.CARTClassifier(), *noisy(0), **given)


@pytest.mark.parametrize("n_threads", [1, 2])
@pytest.mark.parametrize(
    "work",
    [
        lambda *given: stability_of(given[0], 8, 0, given[1]),
        lambda *given: alternatives_of(given[0], 2, given[1]),
    ],
)
def test_progress_is_shown_and_ctrl_c_stops_the_refits(work, n_threads):
    subject = subject_of(gw.CARTClassifier(max_depth=2), *noisy(0))
    shown = []

    def interrupt(done):
        raise KeyboardInterrupt

    with WorkerPool(n_threads, shown.append) as pool:
        work(subject, pool)
    with WorkerPool(n_threads, interrupt) as pool, pytest.raises(KeyboardInterrupt):
        work(subject, pool)

    assert 0 <= min(shown) < max(shown) <= 1
