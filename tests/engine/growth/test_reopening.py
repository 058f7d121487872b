"""A fitted tree goes back into the engine, is changed there, and comes out again."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from naive.recount import assert_counted, parts_by_node
from naive.trees import assert_equal_trees
from tables import Data, random_data, searches_slowly

import gainwood
from gainwood.data import Column, Target
from gainwood.engine.growth.finishing import cut_off
from gainwood.engine.growth.reopening import OpenTree, Split, recounted
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.learners import C45, C50, CART, ID3, Auto, Forest, Optimal
from gainwood.model.tree import SHARE

# The learner, and its criterion.
CLASSIFIERS = {
    "id3": (ID3(max_depth=4), "entropy"),
    "c45": (C45(), "entropy"),
    "c50": (C50(), "entropy"),
    "soft": (C50(soft_thresholds=True, group_levels=False), "entropy"),
    "cart": (CART(max_depth=4), "gini"),
    "surrogates": (CART(max_depth=4, missing="surrogate"), "gini"),
    "optimal": (Optimal(max_depth=2), "gini"),
}
REGRESSORS = {
    "means": (CART(max_depth=4), "squared_error"),
    "medians": (CART(max_depth=3, criterion="absolute_error"), "absolute_error"),
    "linear": (CART(max_depth=2, leaf="linear"), "squared_error"),
}
# A recount on the training rows would not give these trees' figures: they are shrunk, bounded or reweighted.
ADJUSTED = {
    "auto": (Auto(cv=2, max_leaves=5, first_split="x0"), "gini"),
    "balanced": (C45(class_weight="balanced", costs={"c0": {"c1": 3}}), "entropy"),
    "boosted": (C50(trials=3, early_stopping=False), "entropy"),
    "forest": (Forest(n_estimators=2, random_state=0, max_depth=4), "gini"),
    "monotonic": (CART(max_depth=4, monotonic_cst={"x0": 1}), "gini"),
}
LEARNERS = CLASSIFIERS | REGRESSORS | ADJUSTED


@dataclass(frozen=True)
class Numbers(Data):
    @property
    def target(self):
        return Target(Column("y", "number"), self.labels)


def data_for(name, seed, n_rows=160, **options):
    options = {"gaps": 0.1, "weights": ("whole", "fractional")[seed % 2]} | options
    data = random_data(seed, n_rows, "ntcc", 2 if name == "monotonic" else 3, **options)
    if name not in REGRESSORS:
        return data
    x, other = np.nan_to_num(data.values[:, :2]).T
    targets = np.where(x > 0, 9 + 4 * other, -3 * other) + 0.1 * data.labels
    return Numbers(data.values, data.n_levels, targets, 0, data.weights)


def rows_of(data, criterion, **settings):
    """Return a task on these rows, and its factors."""
    learner = CART(criterion=criterion, **settings)
    training_set = CART().training_set(data.table, data.target, data.weights, WorkerPool())
    task = learner.task(training_set)
    return task, task.inverse_class_weight * training_set.class_weights


def reloaded(model, path, tree=None):
    (model if tree is None else replace(model, predictor=tree, findings={})).save(path)
    return gainwood.load(path)


def assert_counts(tree, data, criterion):
    assert_counted(tree, data.values, data.weights, data.labels, data.n_classes, criterion)


def inner_children(tree):
    return [child for child in tree.children(0) if tree.children(child)]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", searches_slowly(LEARNERS))
def test_a_round_trip_gives_the_same_model_file(name, seed, tmp_path):
    (learner, criterion), data = LEARNERS[name], data_for(name, seed)
    model = reloaded(data.fit(learner), tmp_path / "before.json")
    trees = getattr(model.predictor, "members", [model.predictor])
    assert trees[0].n_leaves > 1
    back = tuple(OpenTree(tree, *rows_of(data, criterion)).close()[0] for tree in trees)
    predictor = back[0] if trees[0] is model.predictor else replace(model.predictor, members=back)
    replace(model, predictor=predictor).save(tmp_path / "after.json")
    assert (tmp_path / "after.json").read_bytes() == (tmp_path / "before.json").read_bytes()


def test_the_round_trips_meet_every_kind_of_test():
    def tree(name):
        return data_for(name, 0).fit(LEARNERS[name][0]).predictor

    assert (tree("soft").tests["soft_low"] < tree("soft").tests["soft_high"]).any()
    assert tree("surrogates").nodes["n_tests"].max() > 1
    assert (tree("c45").nodes["missing"] == SHARE).any()
    assert tree("id3").nodes["n_children"].max() > 2
    assert len(set(tree("linear").formulas.terms["node"])) > 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", CLASSIFIERS | REGRESSORS)
def test_a_recount_on_the_training_rows_gives_the_fitted_figures(name, seed):
    (learner, criterion), data = LEARNERS[name], data_for(name, seed)
    if name == "surrogates":  # or a row that no surrogate sends follows the weight in training only
        data = data_for(name, seed, weights="unit")
    elif name == "id3":  # which would rescale others
        data = data_for(name, seed, weights="whole")
    model = data.fit(learner)
    tree = recounted(model.predictor, *rows_of(data, criterion))
    assert_equal_trees(replace(model, predictor=tree), model)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", CLASSIFIERS | REGRESSORS)
def test_a_recount_on_a_few_other_rows_is_the_slow_one(name, seed, tmp_path):
    (learner, criterion), data = LEARNERS[name], data_for(name, seed, 200)
    model, other = data.take(slice(170)).fit(learner), data.take(slice(170, None))
    tree = recounted(model.predictor, *rows_of(other, criterion))
    assert_counts(tree, other, criterion)
    assert reloaded(model, tmp_path / "model.json", tree).n_leaves == model.n_leaves


@pytest.mark.parametrize("name", ["id3", "c45", "soft", "cart", "surrogates", "means", "medians"])
def test_one_node_of_a_loaded_model_is_pruned_and_another_regrown_on_other_rows(name, tmp_path):
    (learner, criterion), data = LEARNERS[name], data_for(name, 0, 400)
    model, other = (
        reloaded(data.take(slice(250)).fit(learner), tmp_path / "a.json"),
        data.take(slice(250, None)),
    )
    pruned, regrown = inner_children(model.predictor)[:2]
    opened = OpenTree(model.predictor, *rows_of(other, criterion, max_depth=3))
    opened.cut(pruned)
    opened.grow(regrown, WorkerPool())
    tree, numbers = opened.close(recount=True)

    assert numbers[[pruned, regrown]].tolist() == [pruned, regrown]
    assert not tree.children(pruned)
    assert_counts(tree, other, criterion)
    parts = parts_by_node(model.predictor, other.values, other.weights)[regrown]
    fresh = (
        replace(other, weights=other.weights * parts).fit(CART(criterion=criterion, max_depth=2)).predictor
    )
    new_tests = tree.tests[
        tree.nodes["first_test"][(numbers >= len(model.predictor.nodes)) | (numbers == regrown)]
    ]
    inner = fresh.nodes["n_children"] > 0
    assert inner.sum() > 1
    for field in ("feature", "threshold"):
        assert new_tests[field][inner].tolist() == fresh.tests[field].tolist()
    model = replace(model, schema=data.table.schema)  # with the levels of the columns that it did not use
    assert reloaded(model, tmp_path / "b.json", tree).n_leaves == tree.n_leaves


@pytest.mark.parametrize("name", ["c45", "cart", "medians"])
def test_the_rows_at_each_node_are_the_slow_ones(name):
    (learner, criterion), data = LEARNERS[name], data_for(name, 1)
    tree = data.fit(learner).predictor
    found = OpenTree(tree, *rows_of(data, criterion)).rows_at(range(len(tree.nodes)))
    for node, parts in enumerate(parts_by_node(tree, data.values, data.weights)):
        rows, weights = found[node]
        np.testing.assert_allclose(np.bincount(rows, weights, len(parts)), parts * data.weights)


def test_cutting_a_node_and_growing_it_again_gives_the_tree_back():
    data = data_for("cart", 1)
    model = data.fit(CART(max_depth=4))
    opened = OpenTree(model.predictor, *rows_of(data, "gini", max_depth=4))
    for node in inner_children(model.predictor):
        opened.cut(node)
        opened.grow(node, WorkerPool())
    tree, numbers = opened.close()
    assert numbers.max() >= len(tree.nodes)
    for side in ("below", "above"):  # a model drops the training values beside its thresholds
        tree.tests[side] = model.predictor.tests[side]
    assert_equal_trees(replace(model, predictor=tree), model)


def test_a_graft_and_a_split_are_counted_on_the_rows_that_reach_them():
    data = data_for("c45", 0)
    opened = OpenTree(data.fit(CART(max_depth=1)).predictor, *rows_of(data, "gini"))
    scion = data.fit(C45(max_depth=2)).predictor
    opened.graft(1, scion)
    low, _ = opened.split(2, Split.between(1, -0.5, 0.5, SHARE))
    opened.split(low, Split.at_level(2, 1))
    tree = opened.close()[0]
    assert tree.n_leaves == scion.n_leaves + 3
    assert_counts(tree, data, "gini")
    test, impurities = tree.tests[tree.nodes["first_test"][2]], tree.nodes["impurity"]
    assert (test["feature"], test["threshold"]) == (1, 0)
    assert test["gain"] == pytest.approx(impurities[2] - impurities[tree.children(2)].sum())


@pytest.mark.parametrize("reopening", [False, True])
def test_the_leaves_that_a_cut_spares_keep_their_formulas(reopening, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.uniform(-1, 1, (400, 3))
    quarters = 2 * (values[:, 0] > 0) + (values[:, 1] > 0)
    data = Numbers(values, (0, 0, 0), 20 * quarters**2 + (1 + quarters) ** 2 * values[:, 2], 0, np.ones(400))
    model = data.fit(CART(leaf="linear", max_depth=3))
    node = inner_children(model.predictor)[0]
    opened = OpenTree(model.predictor, *rows_of(data, "squared_error"))
    opened.cut(node)
    marked = np.arange(len(model.predictor.nodes)) == node
    smaller = reloaded(
        model, tmp_path / "m.json", opened.close()[0] if reopening else cut_off(model.predictor, marked)
    )
    reached = parts_by_node(model.predictor, values, data.weights)[node] > 0
    expected = np.where(reached, model.predictor.values[node], model.predict(data.table))
    assert len(set(expected)) > 50
    np.testing.assert_array_equal(smaller.predict(data.table), expected)


def test_what_the_kernels_would_trust_is_checked():
    data = data_for("cart", 0)
    tree = data.fit(CART(max_depth=4)).predictor
    with pytest.raises(GainwoodError, match="numbers of classes"):
        OpenTree(tree, *rows_of(data_for("means", 0), "squared_error"))
    with pytest.raises(GainwoodError, match="column that the rows lack"):
        OpenTree(tree, *rows_of(replace(data, values=data.values[:, :1], n_levels=(0,)), "gini"))
    opened = OpenTree(tree, *rows_of(data, "gini"))
    for node in (-1, len(tree.nodes)):
        with pytest.raises(GainwoodError, match=f"no node {node}"):
            opened.cut(node)
    opened.cut(0)
    with pytest.raises(GainwoodError, match="node 1 has been cut off"):
        opened.grow(1, WorkerPool())
