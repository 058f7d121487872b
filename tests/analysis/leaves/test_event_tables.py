"""The leaf tables of rates and of survival times."""

import numpy as np
import pytest
from event_rows import drawn, fitted

import gainwood as gw

X, ROWS = drawn(2, 300)
NEW_X, NEW = drawn(4, 300)


def frame(table):
    return table.to_arrow().to_pandas().set_index("node").sort_index()


def test_a_tariff_sums_the_rows_and_sets_new_ones_against_its_rates():
    tree = fitted(gw.CARTRegressor(max_depth=2), X, ROWS)
    own = frame(gw.leaf_table(tree))
    np.testing.assert_allclose(
        own[["exposure", "events"]], ROWS.groupby(tree.apply(X))[["years", "claims"]].sum()
    )
    np.testing.assert_allclose(
        own["relativity"], own["prediction"] * ROWS["years"].sum() / ROWS["claims"].sum()
    )
    assert ((own["rate_low"] < own["rate"]) & (own["rate"] < own["rate_high"])).all()

    new = frame(gw.leaf_table(tree, NEW_X, NEW["claims"], exposure=NEW["years"]))
    sums = NEW.assign(expected=tree.predict(NEW_X) * NEW["years"]).groupby(tree.apply(NEW_X)).sum()
    np.testing.assert_allclose(new["actual_to_expected"], sums["claims"] / sums["expected"])
    for end in ("rate_low", "rate_high"):
        expected = new[end] * new["exposure"]
        np.testing.assert_allclose(abs(new["events"] - expected) / expected**0.5, 1.959964, 1e-6)


@pytest.mark.parametrize("kind", [gw.CARTRegressor, gw.CARTSurvival])
def test_the_training_rows_give_the_models_own_table(kind):
    weights = 1.3 + np.arange(len(X)) % 3
    tree = fitted(kind(max_depth=2), X, ROWS, weights)
    y = ROWS[["months", "died"]] if kind is gw.CARTSurvival else ROWS["claims"]
    given = gw.leaf_table(tree, X.assign(exposure=ROWS["years"]), y, sample_weight=weights)
    own = frame(gw.leaf_table(tree)).select_dtypes("number")
    assert "training rows" in given.heading
    np.testing.assert_allclose(frame(given)[own.columns], own)


def test_a_survival_table_has_each_leafs_events_and_curve():
    tree = fitted(gw.CARTSurvival(max_depth=1), X, ROWS)
    table = frame(gw.leaf_table(tree))
    assert table["events"].tolist() == ROWS.groupby(tree.apply(X))["died"].sum().tolist()
    assert table["hazard_ratio_low"].notna().all()
    names = [name for name in table if name.startswith("survival_at_")]
    times = [float(name.rpartition("_")[2]) for name in names]
    assert len(times) == 3
    np.testing.assert_allclose(table.loc[tree.apply(X), names], tree.predict_survival(X, times))


@pytest.mark.parametrize("kind", [gw.CARTRegressor, gw.CARTSurvival])
def test_rows_without_their_targets_give_only_sizes(kind):
    table = frame(gw.leaf_table(fitted(kind(max_depth=1), X, ROWS), NEW_X))
    np.testing.assert_allclose(table["share"], table["rows"] / len(NEW_X))
    assert table["events"].isna().all()
