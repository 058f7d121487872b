"""Conditional inference trees: their tests, their cuts, and wherever their p-values go."""

import json
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from naive import ctree as naive
from naive.ctree import depth_first
from scipy.stats import chi2
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import data_of, random_data

import gainwood
from gainwood import CTreeClassifier, CTreeRegressor, GainwoodError
from gainwood.cli import main
from gainwood.data import Column, Target
from gainwood.engine.growth import ways
from gainwood.engine.selectors._least_p_value import chi_square_tail
from gainwood.learners import CTree
from gainwood.model.text.numbers import p_value_text

pytestmark = pytest.mark.filterwarnings("ignore:the model is a single leaf")


def patients(seed=0, n_rows=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(20, 80, n_rows),
            "dose": rng.normal(size=n_rows).round(2),
            "ward": rng.choice(list("abcd"), n_rows),
        }
    )
    risk = 2.5 * (X["age"] > 50) + X["dose"] + rng.normal(size=n_rows)
    return X, np.where(risk > 1.2, "ill", "well")


def assert_close(found, expected):
    np.testing.assert_allclose(np.array(found, float), np.array(expected, float), rtol=1e-7)


def p_values(model):
    return [node.p_value for node in model.nodes]


@pytest.mark.parametrize("df", [1, 2, 3, 4, 19, 40, 501, 20_000])
def test_the_chi_square_tail_is_scipys(df):
    for tail in (1 - 1e-9, 0.9, 0.5, 0.05, 1e-3, 1e-12, 1e-100, 1e-290):
        statistic = chi2.isf(tail, df)
        assert chi_square_tail(statistic, df) == pytest.approx(chi2.sf(statistic, df), rel=1e-8, abs=0)
    assert (chi_square_tail(0.0, df), chi_square_tail(1e7, df)) == (1, 0)


@pytest.mark.parametrize("counts_numbers", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_the_tree_is_that_of_the_general_formulas(seed, counts_numbers, monkeypatch):
    monkeypatch.setattr(ways, "COUNTERS_A_ROW", 100 if counts_numbers else 0)
    data = random_data(seed, 120)
    has_classes = seed % 3 > 0
    target = data.target
    if not has_classes:
        target = Target(Column("y"), data.labels + np.random.default_rng(seed).normal(size=120))
    learner = CTree(
        alpha=0.6,
        min_samples_split=12,
        min_samples_leaf=3,
        min_weight_fraction_node=0.1,
        weights_are="counts",
    )
    nodes = list(depth_first(learner.fit(data.table, target, data.weights).nodes))
    expected = list(
        naive.splits(data.values, data.n_levels, target.values, data.weights, has_classes, 0.6, 12, 3, 0.1)
    )
    assert [(node.rows, node.feature and int(node.feature[1:])) for node in nodes] == [
        each[:2] for each in expected
    ]
    assert_close([node.p_value for node in nodes], [each[2] for each in expected])


@pytest.mark.slow
def test_noise_is_split_one_time_in_twenty_and_no_column_is_favoured():
    rng = np.random.default_rng(0)
    n_tables = 2000
    chosen = Counter()
    n_split = 0
    for _ in range(n_tables):
        data = data_of(
            [rng.integers(0, 2, 400), rng.integers(0, 20, 400), rng.normal(size=400)],
            [2, 20, 0],
            rng.integers(0, 2, 400),
        )
        root = data.fit(CTree(alpha=1, max_depth=1)).nodes[0]
        chosen[root.feature] += 1
        n_split += root.p_value < CTree.alpha
    # Each bound is over three standard errors.
    assert n_split / n_tables == pytest.approx(0.05, abs=0.015)
    assert [chosen[name] / n_tables for name in ("x0", "x1", "x2")] == pytest.approx([1 / 3] * 3, abs=0.033)


@parametrize_with_checks([CTreeClassifier(), CTreeRegressor()])
@pytest.mark.slow
def test_ctree_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e200, 0), (1, 1e12)])
def test_units_and_offsets_change_no_p_value(scale, offset):
    X, y = patients()
    expected = p_values(CTreeClassifier().fit(X, y).model_)
    moved = CTreeClassifier().fit(X.assign(age=X["age"] * scale + offset), y)
    assert_close(p_values(moved.model_), expected)


def test_empty_and_constant_columns_do_not_count_in_the_adjustment():
    X, y = patients()
    wider = X.assign(empty=np.nan, same=1.0, where_ill=np.where(y == "ill", X["dose"], np.nan))
    assert str(CTreeClassifier().fit(wider, y).model_) == str(CTreeClassifier().fit(X, y).model_)


def test_a_second_column_is_tried_but_never_a_third():
    y = np.arange(60) < 6
    X = pd.DataFrame({"first": y, "cuttable": np.arange(60) < 12})
    assert CTreeClassifier().fit(X, y).model_.nodes[0].feature == "cuttable"
    steps = gainwood.working(CTreeClassifier(), X.assign(second=y), y)
    assert "of which two are tried" in steps.nodes[0].outcome


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_forty_levels_are_parted_by_their_answers(n_classes):
    levels = np.arange(800) % 40
    y = levels % (n_classes or 2)
    X = pd.DataFrame({"code": pd.Categorical(levels)})
    tree = (CTreeClassifier if n_classes else CTreeRegressor)().fit(X, y)
    assert (tree.score(X, y), tree.get_n_leaves()) == (1, n_classes or 2)
    assert 0 in tree.model_.nodes[0].groups[0]


@pytest.mark.slow
def test_threads_change_no_p_value():
    X, y = patients(n_rows=40_000)
    X["dose"] += np.arange(len(X)) * 1e-7
    one, three = (CTreeClassifier(n_jobs=n_jobs).fit(X, y).model_ for n_jobs in (1, 3))
    assert list(one.nodes) == list(three.nodes)


@pytest.mark.parametrize("setting", ["costs", "class_weight"])
def test_costs_and_class_weights_change_answers_and_no_p_value(setting):
    X, y = patients()
    costly = CTreeClassifier(**{setting: {"ill": 20}}).fit(X, y)
    plain = CTreeClassifier().fit(X, y)
    assert p_values(costly.model_) == p_values(plain.model_)
    assert (costly.predict(X) == "ill").sum() > (plain.predict(X) == "ill").sum()


def test_a_projection_that_is_fitted_to_the_target_is_refused():
    with pytest.raises(GainwoodError, match="p-values would be false"):
        CTreeClassifier(projection="lda").fit(*patients())


def test_only_the_splits_of_such_a_tree_have_p_values(tmp_path):
    X, y = patients()
    for node in CTreeClassifier().fit(X, y).model_.nodes:
        assert node.p_value < 0.05 if node.children else node.p_value is None
    other = gainwood.CARTClassifier(max_depth=2).fit(X, y).model_
    other.save(tmp_path / "model.json")
    assert set(p_values(other)) == {None}
    assert "p_value" not in (tmp_path / "model.json").read_text()


def test_p_values_survive_a_file_and_a_pickle(tmp_path):
    model = CTreeClassifier().fit(*patients()).model_
    model.save(tmp_path / "model.json")
    assert p_values(gainwood.load(tmp_path / "model.json")) == p_values(model)
    assert p_values(pickle.loads(pickle.dumps(model))) == p_values(model)


def test_a_file_with_an_impossible_p_value_is_refused(tmp_path):
    path = tmp_path / "model.json"
    model = CTreeClassifier().fit(*patients()).model_
    model.save(path)
    path.write_text(path.read_text().replace(json.dumps(model.nodes[0].p_value), "1.5"))
    with pytest.raises(GainwoodError, match="p-value"):
        gainwood.load(path)


@pytest.mark.parametrize(
    ("p_value", "text"),
    [(0.0, "p < 0.001"), (0.00099, "p < 0.001"), (0.0123, "p = 0.012"), (0.04996, "p = 0.04996")],
)
def test_a_p_value_is_worded_as_in_a_paper(p_value, text):
    assert p_value_text(p_value) == text


@pytest.mark.slow
def test_every_text_and_picture_shows_the_p_values(tmp_path):
    X, y = patients()
    tree = CTreeClassifier().fit(X, y)
    n_splits = tree.get_n_leaves() - 1
    assert "[p < 0.001]" in str(tree.model_).splitlines()[2]
    for text in (str(tree.model_), gainwood.export(tree, "dot")):
        assert text.count("p < 0.001") + text.count("p = 0.0") == n_splits
    gainwood.plot(tree).savefig(tmp_path / "tree.svg")
    assert "p &lt; 0.001" in (tmp_path / "tree.svg").read_text("utf-8")
    page = gainwood.report(tree, X, y)
    assert "takes no account of the splits above" in page
    assert "p \\u003c 0.001" in page


def test_the_working_shows_each_test_and_why_a_leaf_stopped():
    X, y = patients()
    steps = gainwood.working(CTreeClassifier(), X, y)
    assert str(steps.model) == str(CTreeClassifier().fit(X, y).model_)
    age, _, ward = steps.nodes[0].candidates
    assert age.figures["statistic"] == pytest.approx(299 * np.corrcoef(X["age"], y == "ill")[0, 1] ** 2)
    assert (ward.figures["df"], ward.verdict) == (3, "not_significant")
    assert "| statistic | df | unadjusted p | p value |" in steps.nodes[0].markdown()
    assert "A leaf: no column is significant at 0.05; the best has p = " in str(steps)
    small = gainwood.working(CTreeClassifier(), X[:19], y[:19])
    assert small.nodes[0].outcome == "A leaf: min_samples_split asks for 20 rows in a node."


def test_the_editors_candidates_rank_by_p_value():
    X, y = patients()
    X["ticket"] = pd.Categorical(np.arange(len(X)) % 100)
    X["band"] = pd.Categorical(X["age"] // 10 * 7 % 6, ordered=True)
    tree = CTreeClassifier().fit(X, y)
    editor = gainwood.edit(tree, X, y)
    steps = gainwood.working(tree, X, y)
    for node in (0, 1):
        candidates = editor.candidates(node)
        expected = {each.feature: each.figures["p_value"] for each in steps.nodes[node].candidates}
        assert [each.feature for each in candidates] == sorted(expected, key=expected.get)
        assert {each.feature: each.p_value for each in candidates} == pytest.approx(expected, abs=0)
    assert "p-value" in repr(candidates)


def test_an_edit_leaves_each_split_the_p_value_of_its_present_rows():
    X, y = patients()
    tree = CTreeClassifier().fit(X, y)
    editor = gainwood.edit(tree, X, y)
    editor.prune(1)
    assert p_values(editor.model)[:3] == pytest.approx(
        [tree.model_.nodes[0].p_value, None, tree.model_.nodes[2].p_value], abs=0
    )
    editor.split(0, "age", 35)
    editor.split(editor.model.nodes[0].children[1], "ward")
    older = X["age"] > 35
    alone = CTreeClassifier(first_split="ward").fit(X[older], y[older]).model_
    assert editor.model.nodes[2].p_value == pytest.approx(alone.nodes[0].p_value)
    assert editor.model.nodes[2].p_value > 0.05


def test_the_command_fits_one(tmp_path, capsys):
    X, y = patients()
    X.assign(state=y).to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(tmp_path / "rows.csv"), "-t", "state", "-a", "ctree", "--alpha", "0.01"])
    assert "[p < 0.001]" in capsys.readouterr().out
