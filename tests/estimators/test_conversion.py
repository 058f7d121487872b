"""From scikit-learn's trees and back, with the same answers."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from everyone import CLASSIFIERS, LABELS, blocks
from sklearn import ensemble, tree
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from tables import random_data

import gainwood as gw
from gainwood.exporters.verify import differing_rows
from gainwood.model.usage import members_of

THEIRS = [
    tree.DecisionTreeClassifier(class_weight="balanced"),
    tree.DecisionTreeRegressor(max_leaf_nodes=20),
    tree.ExtraTreeClassifier(random_state=0),
    ensemble.RandomForestClassifier(4, random_state=0),
    ensemble.RandomForestRegressor(3, max_depth=4, criterion="absolute_error", random_state=0),
    ensemble.ExtraTreesClassifier(3, max_depth=5, random_state=0),
    ensemble.ExtraTreesRegressor(3, max_depth=5, random_state=0),
]
OURS = {
    "id3": gw.ID3Classifier(max_depth=4),
    "cart": gw.CARTClassifier(max_depth=5),
    "right": gw.CARTClassifier(max_depth=4, at_threshold="right", class_weight="balanced"),
    "optimal": gw.OptimalTreeClassifier(max_depth=2),
    "auto": pytest.param(gw.AutoTreeClassifier(max_leaves=8, cv=2), marks=pytest.mark.slow),
    "forest": gw.ForestClassifier(n_estimators=3, max_depth=4, random_state=0),
    "number": gw.CARTRegressor(max_depth=5),
    "number forest": gw.ForestRegressor(n_estimators=3, max_depth=3, random_state=0),
}


def assert_same_answers(ours, theirs, X):
    if not is_classifier(theirs):
        np.testing.assert_allclose(ours.predict(X), theirs.predict(X), 1e-12, 1e-12)
        return
    rates = theirs.predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(X), rates, 0, 1e-12)
    assert ours.predict(X).tolist() == theirs.predict(X).tolist()


def beside(values, cuts, rng, dtype):
    """Rows with a cell on or next to a threshold, in both widths of float, and some with gaps."""
    rows = []
    for feature, threshold in cuts:
        narrow = [np.nextafter(np.float32(threshold), np.float32(to)) for to in (-np.inf, threshold, np.inf)]
        centres = [
            threshold,
            *map(float, narrow),
            *((float(narrow[1]) + float(end)) / 2 for end in narrow[::2]),
        ]
        for value in (np.nextafter(centre, to) for centre in centres for to in (-np.inf, centre, np.inf)):
            rows.append(
                np.where(rng.random(values.shape[1]) < 0.05, np.nan, values[rng.integers(len(values))])
            )
            rows[-1][feature] = value
    return np.vstack([values, *rows]).astype(dtype)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("theirs", THEIRS, ids=lambda each: type(each).__name__)
def test_from_sklearn_changes_no_answer(theirs, seed, tmp_path):
    data = random_data(seed, 80, "ntn", 3, gaps=[0, 0.1][seed % 2] * (theirs.criterion != "absolute_error"))
    values = data.values * [1, 1, [1, 1e7, 1e-3][seed]]
    fitted = clone(theirs).fit(values, data.labels, data.weights)
    gw.from_sklearn(fitted).save(tmp_path / "model.json")
    model, trees = (
        gw.load(tmp_path / "model.json"),
        [each.tree_ for each in getattr(fitted, "estimators_", [fitted])],
    )
    cuts = [
        cut
        for each in trees
        for cut in zip(each.feature, each.threshold, strict=True)
        if cut[0] >= 0 and np.isfinite(cut[1])
    ]

    for dtype in (np.float64, np.float32):
        X = beside(values, cuts[:40], np.random.default_rng(seed), dtype)
        assert_same_answers(model, fitted, np.nan_to_num(X) if theirs.criterion == "absolute_error" else X)


def test_an_imported_tree_has_a_leaf_table_a_picture_an_editor_and_sql(tmp_path):
    X = pd.DataFrame({"age": np.arange(40) * 1.1, "debt": np.arange(40) % 7})
    y = np.where((X["age"] > 20) & (X["debt"] > 2), "bad", "good")
    model = gw.from_sklearn(tree.DecisionTreeClassifier(random_state=0).fit(X, y))

    assert gw.leaf_table(model).to_arrow()["rule"][0].as_py() == "age > 20.349999 and debt > 2.5"
    assert differing_rows(model, "sql", X)[0] == []
    gw.plot(model, tmp_path / "tree.svg")
    assert (tmp_path / "tree.svg").stat().st_size
    editor = gw.edit(model, X, y)
    editor.prune(2)
    assert editor.model.n_leaves == 2


@pytest.mark.parametrize("class_weight", ["balanced", {1: 5}, {0: 0.5, 2: 3}])
def test_an_imported_tree_with_class_weights_has_its_true_counts_and_opens_unchanged(class_weight):
    data = random_data(0, 120, "nnn", 3, gaps=0)
    X, y = data.values, data.labels
    theirs = tree.DecisionTreeClassifier(max_depth=3, class_weight=class_weight, random_state=0).fit(X, y)
    model = gw.from_sklearn(theirs)

    np.testing.assert_array_equal(model.predictor.counts[0], np.bincount(y))
    assert_same_answers(gw.edit(model, X, y).model, theirs, X)


def frame_of(values, data):
    columns = {}
    for place, count in enumerate(data.n_levels):
        cells = pd.Series(values[:, place])
        columns[f"x{place}"] = (
            cells.map("v{:.0f}".format, na_action="ignore").astype(object) if count else cells
        )
    return pd.DataFrame(columns)


@pytest.mark.parametrize("kinds", ["ntn", "ntcc"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("estimator", OURS.values(), ids=OURS)
def test_to_sklearn_changes_no_answer_on_float32_values(estimator, seed, kinds):
    data = random_data(seed, 90, kinds, 3, gaps=[0, 0.1][seed % 2])
    model = clone(estimator).fit(frame_of(data.values, data), data.labels, data.weights).model_
    theirs = pickle.loads(pickle.dumps(gw.to_sklearn(model)))
    tests = np.concatenate([each.tests for each in members_of(model.predictor)])
    cuts = [
        cut
        for cut in tests[["feature", "threshold"]].tolist()
        if not data.n_levels[cut[0]] and np.isfinite(cut[1])
    ]
    values = beside(data.values, cuts[:25], np.random.default_rng(seed), np.float32)
    values[::17, -1] = 99  # an unseen level

    assert isinstance(theirs, Pipeline) == ("c" in kinds)
    assert type(theirs[-1] if "c" in kinds else theirs).__module__.startswith("sklearn.")
    assert_same_answers(model, theirs, frame_of(values, data))


@pytest.mark.parametrize("kind", [gw.C45Classifier, gw.C50Classifier])
def test_a_tree_that_shares_rows_converts_once_its_gaps_are_settled(kind):
    data = random_data(3, 120, "ntcc", 3, gaps=0.1)
    X = frame_of(data.values.astype(np.float32), data)
    fitted = kind().fit(X, data.labels)
    with pytest.raises(gw.GainwoodError, match=r"shared among branches: .*settle_gaps"):
        gw.to_sklearn(fitted)

    editor = gw.edit(fitted, X, data.labels)
    editor.settle_gaps()
    assert_same_answers(editor.model, gw.to_sklearn(editor.model), X)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (gw.C50Classifier(rules=True), "vote: export"),
        (gw.CARTRegressor(leaf="linear"), "linear leaves"),
        (gw.CARTClassifier(projection="lda"), "projected"),
        (gw.CARTClassifier(costs={1: 50}, max_depth=1), "class_weight in place of costs"),
    ],
)
def test_what_scikit_learn_cannot_represent_is_refused_with_the_way_out(estimator, message):
    X = np.random.default_rng(0).normal(size=(80, 2))
    with pytest.raises(gw.GainwoodError, match=message):
        gw.to_sklearn(estimator.fit(X, 1 * (X.sum(axis=1) > 0.5)))


def test_the_encoder_takes_nullable_columns_and_drops_an_untested_duration():
    data = random_data(1, 90, "ttc", 2, gaps=0.1)
    X = frame_of(data.values, data).convert_dtypes().assign(wait=pd.Timedelta(days=1))
    X["x1"] = X["x1"] > X["x1"].median()
    model = gw.CARTClassifier().fit(X, data.labels).model_

    assert model.importances[:3].all()
    assert_same_answers(model, gw.to_sklearn(model), X)


def test_a_tested_duration_and_an_overruled_leaf_are_refused_with_the_way_out():
    X, y = pd.DataFrame({"wait": range(6)}), [0, 0, 0, 1, 1, 1]
    with pytest.raises(gw.GainwoodError, match="durations: refit"):
        gw.to_sklearn(gw.CARTClassifier().fit(X.astype("timedelta64[s]"), y))
    editor = gw.edit(gw.CARTClassifier().fit(X, y), X, y)
    editor.decide(1, 1)
    with pytest.raises(gw.GainwoodError, match="undo the edit"):
        gw.to_sklearn(editor.model)


CONVERTIBLE = {
    name: make for name, make in CLASSIFIERS.items() if name in ("id3", "cart", "forest", "optimal", "auto")
}
every_convertible = pytest.mark.parametrize("make", CONVERTIBLE.values(), ids=CONVERTIBLE)


@every_convertible
@pytest.mark.parametrize(
    ("levels", "cells"),
    [
        (("temp", "part time"), ["Temp", " part  time", "TEMP"]),
        (("false", "true"), [False, True, False]),
        (("01000", "02000"), [1000, 2000, 1000]),
    ],
)
def test_the_encoder_matches_levels_as_the_model_does(make, levels, cells):
    fitted = make().set_params(categorical_features=["x"]).fit(blocks(*levels), LABELS)
    assert gw.to_sklearn(fitted).predict(pd.DataFrame({"x": cells})).tolist() == list("pqp")


@every_convertible
def test_the_encoder_knows_the_codes_for_missing(make, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "1,p\n2,q\n-999,q\n" * 10)
    table = gw.read_table(tmp_path / "t.csv", na=["-999"])
    theirs = gw.to_sklearn(make().fit(table.drop("y"), table["y"]))
    assert theirs.predict(pd.DataFrame({"x": [1, -999, -998]})).tolist() == list("pqp")


@pytest.mark.slow
def test_to_sklearn_needs_no_pandas():
    program = """if True:
        import sys
        class NoPandas:
            def find_spec(self, name, *rest):
                if name == "pandas":
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, NoPandas())
        import gainwood
        rows = [{"job": "temp"}, {"job": "fixed"}]
        print(*gainwood.to_sklearn(gainwood.CARTClassifier().fit(rows, ["p", "q"])).predict(rows))
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "p q\n"


@every_convertible
@pytest.mark.parametrize(
    "values", [(1_700_000_000, 1_700_000_030), (1.000000001, 1.000000002), (1e300, 2e300)]
)
def test_values_that_float32_cannot_part_are_refused(make, values):
    with pytest.raises(gw.GainwoodError, match=r"float32, which cannot part the values of 'x'.*refit"):
        gw.to_sklearn(make().fit(blocks(*values), LABELS))


def test_epoch_seconds_convert_once_an_offset_is_taken_off():
    X, y = 1.7e9 + np.arange(200.0)[:, None], np.arange(200) // 5 % 2
    with pytest.raises(gw.GainwoodError, match="subtract an offset"):
        gw.to_sklearn(gw.CARTClassifier().fit(X, y))
    assert gw.to_sklearn(gw.CARTClassifier().fit(X - 1.7e9, y)).score(X - 1.7e9, y) == 1


@pytest.fixture(scope="module")
def mixed():
    data = random_data(3, 200, "ntc", 2, gaps=0)
    return frame_of(data.values.astype(np.float32), data), data.labels


@pytest.mark.slow
def test_scikit_learns_own_pictures_take_it(mixed):
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    fitted = gw.CARTClassifier(max_depth=3).fit(*mixed)
    encoder, theirs = gw.to_sklearn(fitted)
    names, root = list(encoder.get_feature_names_out()), fitted.model_.nodes[0].feature

    assert tree.export_text(theirs, feature_names=names).startswith(f"|--- {root}")
    assert (
        tree.plot_tree(theirs, feature_names=names, ax=FigureCanvasAgg(Figure()).figure.subplots())[0]
        .get_text()
        .startswith(root)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "estimator", [gw.CARTRegressor(max_depth=4), gw.ForestClassifier(n_estimators=4, max_depth=4)]
)
def test_shap_takes_a_converted_tree(estimator, mixed):
    shap = pytest.importorskip("shap", reason="shap is not installed")
    X, y = mixed[0][["x0", "x1"]], mixed[1]
    found = shap.TreeExplainer(gw.to_sklearn(estimator.fit(X, y))).shap_values(X)

    np.testing.assert_allclose(found, gw.contributions(estimator, X).values, 0, 1e-8)


def test_a_fitted_search_or_an_idle_pipeline_stands_for_its_tree(mixed):
    X, y = mixed
    search = GridSearchCV(gw.CARTClassifier(), {"max_depth": [1, 2]}, cv=2)
    with pytest.raises(gw.GainwoodError, match="no best estimator"):
        gw.export(search, "text")
    best = search.fit(X, y).best_estimator_

    for wrapped in (search, make_pipeline(FunctionTransformer(), "passthrough", best)):
        assert gw.export(wrapped, "sql") == gw.export(best, "sql")
        assert str(gw.explain(wrapped, X)[0]) == str(gw.explain(best, X)[0])
        assert gw.validate(wrapped, X, y).accuracy == best.score(X, y)
        assert gw.evaluate(wrapped, X, y, cv=2).accuracy == gw.evaluate(best, X, y, cv=2).accuracy
        assert str(gw.working(wrapped, X, y)) == str(gw.working(best, X, y))
        assert gw.edit(wrapped, X, y).model.n_leaves == len(gw.leaf_table(wrapped)) == best.get_n_leaves()
        np.testing.assert_array_equal(gw.contributions(wrapped, X).values, gw.contributions(best, X).values)


def test_a_pipeline_that_changes_the_columns_and_a_tree_of_theirs_are_refused_with_the_way_out():
    X, y = np.arange(8.0)[:, None], [0, 1] * 4
    with pytest.raises(gw.GainwoodError, match=r"'standardscaler' changes the columns.*pipeline\[-1\]"):
        gw.export(make_pipeline(StandardScaler(), gw.CARTClassifier()).fit(X, y), "sql")
    with pytest.raises(gw.GainwoodError, match="from_sklearn"):
        gw.leaf_table(tree.DecisionTreeClassifier().fit(X, y))
    with pytest.raises(gw.GainwoodError, match="fit it first"):
        gw.to_sklearn(gw.CARTClassifier())
    with pytest.raises(gw.GainwoodError, match="not fitted"):
        gw.from_sklearn(tree.DecisionTreeClassifier())
    with pytest.raises(gw.GainwoodError, match="2 targets"):
        gw.from_sklearn(tree.DecisionTreeRegressor().fit(X, np.column_stack([y, y])))
