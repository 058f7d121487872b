"""Estimators of rates and of survival times."""

import json
import pickle

import numpy as np
import pytest
from event_rows import drawn, fitted

import gainwood as gw

X, ROWS = drawn(2, 200)
TIMES = ROWS[["months", "died"]]
RATES = [gw.CARTRegressor(max_depth=2), gw.ForestRegressor(n_estimators=3, max_depth=2, random_state=0)]
SURVIVALS = [gw.CARTSurvival(max_depth=2), gw.ForestSurvival(n_estimators=3, max_depth=2, random_state=0)]


def test_a_leaf_answers_its_events_over_its_exposure_with_one_more_at_the_overall_rate():
    tree = fitted(gw.CARTRegressor(max_depth=2), X, ROWS)
    sums = ROWS.groupby(tree.apply(X))[["claims", "years"]].transform("sum")
    prior = ROWS["years"].sum() / ROWS["claims"].sum()
    np.testing.assert_allclose(tree.predict(X), (sums["claims"] + 1) / (sums["years"] + prior))
    plain = fitted(gw.CARTRegressor(max_depth=2, shrink=0), X, ROWS)
    np.testing.assert_allclose(plain.predict(X), sums["claims"] / sums["years"])


def test_a_side_may_have_no_events_and_is_not_split_further():
    tree = gw.CARTRegressor().fit([[0], [1], [2], [3], [4]], [0, 0, 0, 4, 2], exposure=[1, 2, 1, 2, 1])
    assert tree.get_n_leaves() == 2
    assert "a unit (0 events in 4)" in str(tree.model_)


@pytest.mark.parametrize("estimator", [gw.CARTRegressor(max_depth=3), gw.CARTSurvival(max_depth=3)])
def test_a_monotonic_rate_never_falls(estimator):
    tree = fitted(estimator.set_params(monotonic_cst={"load": 1}), X[["load"]], ROWS)
    assert (np.diff(tree.predict(X[["load"]].sort_values("load"))) >= 0).all()


@pytest.mark.parametrize("estimator", RATES + SURVIVALS)
def test_a_saved_model_gives_the_same_answers(estimator, tmp_path):
    model = fitted(estimator, X, ROWS).model_
    model.save(tmp_path / "model.json")
    for again in (gw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert str(again) == str(model)
        assert np.array_equal(again.predict(X), model.predict(X))
        if estimator in SURVIVALS:
            assert np.array_equal(again.predict_survival(X, [1, 2]), model.predict_survival(X, [1, 2]))


@pytest.mark.parametrize("part", ["time_scale", "life_table"])
def test_a_file_with_damaged_curves_is_refused(part, tmp_path):
    path = tmp_path / "model.json"
    fitted(SURVIVALS[0], X, ROWS).model_.save(path)
    record = json.loads(path.read_text())
    record["findings"]["training"][part]["times"].pop()
    path.write_text(json.dumps(record))
    with pytest.raises(gw.GainwoodError, match=part.replace("_", " ")):
        gw.load(path)


def test_a_forests_curve_is_the_overall_one_to_the_power_of_the_hazard():
    forest = fitted(SURVIVALS[1], X, ROWS)
    with pytest.warns(gw.GainwoodWarning, match="single leaf"):
        root = fitted(gw.CARTSurvival(cp=1), X, ROWS)
    expected = root.predict_survival(X, [1, 2]) ** forest.predict(X)[:, None]
    np.testing.assert_allclose(forest.predict_survival(X, [1, 2]), expected)


@pytest.mark.parametrize("kind", [gw.ForestRegressor, gw.ForestSurvival])
def test_the_out_of_bag_score_is_of_the_targets_own_kind(kind):
    forest = fitted(kind(n_estimators=20, max_depth=1, oob_score=True, random_state=0), X, ROWS)
    assert np.isfinite(forest.oob_prediction_).all()
    y = TIMES if kind is gw.ForestSurvival else ROWS["claims"]
    forest.predict = lambda X: forest.oob_prediction_
    assert forest.oob_score_ == pytest.approx(forest.score(X.assign(exposure=ROWS["years"]), y))


def test_every_form_of_survival_times_gives_one_tree():
    structured = np.array(list(zip(ROWS["died"], ROWS["months"], strict=True)), [("e", bool), ("t", float)])
    flags = TIMES.astype(float)
    forms = [
        structured,
        TIMES[["died", "months"]],
        flags,
        flags.to_numpy()[:, ::-1],
        TIMES.to_numpy().tolist(),
    ]
    expected = gw.CARTSurvival(max_depth=2).fit(X, TIMES).predict(X)
    for y in forms:
        assert np.array_equal(gw.CARTSurvival(max_depth=2).fit(X, y).predict(X), expected)


def test_an_event_at_time_0_is_taken():
    tree = gw.CARTSurvival(max_depth=1).fit([[0], [0], [1], [1]], [[0, 1], [0, 1], [8, 1], [9, 0]])
    assert tree.predict_survival([[0], [1]], [0]).tolist() == [[0], [1]]


def test_rows_without_exposure_or_a_count_are_left_out():
    with pytest.warns(gw.GainwoodWarning, match="no exposure and no event: 1 of 5"):
        tree = gw.CARTRegressor().fit(
            [[0], [1], [2], [3], [4]], [0, 1, 5, None, 3], exposure=[0, 1, 1, 1, None]
        )
    assert tree.model_.nodes[0].rows == 2


@pytest.mark.parametrize(
    ("counts", "exposure", "message"),
    [
        ([1, -1, 0], [1, 1, 1], "counts .* row 2 has -1"),
        ([1, 1, 0], [1, 1, -2], "exposures .* row 3 has -2"),
        ([1, 1, 0], [1, np.inf, 1], "row 2 has inf"),
        ([1, 2, 0], [1, 0, 1], "row 2 has an event but no exposure"),
        ([0, 0, 0], [1, 1, 1], "no events"),
        ([1, 0, 0], [1, 1], "2 exposures for 3 rows"),
    ],
)
def test_bad_counts_and_exposures_are_refused(counts, exposure, message):
    with pytest.raises(gw.GainwoodError, match=message):
        gw.CARTRegressor().fit([[0], [1], [2]], counts, exposure=exposure)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([[3, 1], [-2, 0], [4, 1]], "row 2 has -2"),
        ([[3, 1], [5, 2], [4, 1]], "say which is the event"),
        ([[3, 1], [5, 0], [4, 2]], "row 3 has a third"),
        ([[3, 0], [5, 0], [4, 0]], "no events"),
        ([3, 5, 4], "time and whether"),
    ],
)
def test_bad_survival_times_are_refused(y, message):
    with pytest.raises(gw.GainwoodError, match=message):
        gw.CARTSurvival().fit([[0], [1], [2]], y)


def test_a_rate_is_never_measured_without_its_exposure():
    tree = fitted(RATES[0], X, ROWS)
    for call in (gw.validate, gw.evaluate, gw.leaf_table, gw.working, gw.edit, type(tree).score):
        with pytest.raises(gw.GainwoodError, match="exposure"):
            call(tree, X, ROWS["claims"])
    with pytest.raises(gw.GainwoodError, match="without an exposure"):
        gw.validate(gw.CARTRegressor(max_depth=1).fit(X, ROWS["claims"]), X, ROWS["claims"], exposure=1)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [gw.AutoTreeRegressor, gw.AutoTreeSurvival])
def test_the_default_search_finds_a_signal_and_gives_noise_one_leaf(kind):
    assert fitted(kind(), *drawn(2, 600)).get_n_leaves() > 1
    with pytest.warns(gw.GainwoodWarning, match="single leaf"):
        assert fitted(kind(), *drawn(2, 600, signal=0)).get_n_leaves() == 1


@pytest.mark.slow
def test_stability_and_alternatives_take_rates_and_survival_times():
    for tree, y, exposure in ((RATES[0], ROWS["claims"], ROWS["years"]), (SURVIVALS[0], TIMES, None)):
        fitted(tree, X, ROWS)
        assert 0 < gw.stability(tree, X, y, n_resamples=4, exposure=exposure).spread < tree.predict(X).max()
        (best,) = gw.alternatives(tree, X, y, n=1, exposure=exposure)
        assert best.model.roles == tree.model_.roles
        assert "events" in str(best.model)
        assert 0 < best.standard_error < 0.2


@pytest.mark.slow
def test_the_size_of_a_survival_tree_is_chosen_by_held_out_concordance():
    X, rows = drawn(2, 600)
    train, test = np.arange(400), np.arange(400, 600)
    results = fitted(
        gw.AutoTreeSurvival(max_leaves=2, min_samples_leaf=1, cv=[(train, test)]), X, rows
    ).cv_results_
    stump = fitted(gw.CARTSurvival(max_depth=1), X[:400], rows[:400])
    assert results["concordance"] == pytest.approx(
        [0.5, stump.score(X[400:], rows[["months", "died"]][400:])]
    )
    assert results["chosen"].tolist() == [False, True]
