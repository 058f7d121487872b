"""Random edits to trees of every learner, each checked against a slow recount and the model's other forms."""

import json

import numpy as np
import pytest
from naive.recount import parts_by_node
from sklearn.base import clone, is_classifier
from tables import random_data

import gainwood as gw
from gainwood.exporters.verify import differing_rows

pytestmark = pytest.mark.slow

COSTS = {"c0": {"c1": 4}, "c2": {"c0": 2.5}}
LEARNERS = {
    "id3": gw.ID3Classifier(max_depth=3),
    "c45": gw.C45Classifier(costs=COSTS, weights_are="counts", max_depth=4),
    "c50": gw.C50Classifier(weights_are="counts", max_depth=4),
    "soft": gw.C50Classifier(soft_thresholds=True, costs=COSTS, weights_are="counts", max_depth=4),
    "cart": gw.CARTClassifier(costs=COSTS, max_depth=3),
    "balanced": gw.CARTClassifier(class_weight="balanced", max_depth=3),
    "surrogates": gw.CARTClassifier(missing="surrogate", at_threshold="right", max_depth=3),
    "projected": gw.CARTClassifier(projection="pca", max_depth=3),
    "optimal": gw.OptimalTreeClassifier(max_depth=2),
    "auto": gw.AutoTreeClassifier(max_leaves=5, cv=2, costs=COSTS, weights_are="counts"),
    "ctree": gw.CTreeClassifier(alpha=0.5, class_weight="balanced", weights_are="counts", max_depth=3),
    "ctree number": gw.CTreeRegressor(alpha=0.5, weights_are="counts", max_depth=3),
    "number": gw.CARTRegressor(max_depth=3),
    "median": gw.CARTRegressor(max_depth=3, criterion="absolute_error"),
    "linear": gw.CARTRegressor(leaf="linear", max_depth=2, min_samples_leaf=20),
    "auto number": gw.AutoTreeRegressor(max_leaves=5, cv=2, weights_are="counts"),
}
N_STEPS = 10


def rows_for(estimator, seed):
    data = random_data(seed, 160, "ntccn", 3, gaps=[0.1, 0.1, 0][seed % 3])
    y = np.array([f"c{label}" for label in data.labels])
    if not is_classifier(estimator):
        y = data.labels + np.nan_to_num(data.values).sum(axis=1)
    return data, y


def take_random_step(editor, data, rng):
    """Return its name. It may well be refused."""
    nodes = editor.nodes
    node, feature = int(rng.choice(list(nodes))), int(rng.integers(5))
    name = rng.choice(
        ["best", "named", "named", "move", "grow", "prune", "merge", "decide", "round", "settle"]
    )
    if name == "move" and nodes[node].feature in data.table.schema.names:
        feature = data.table.schema.names.index(nodes[node].feature)
    missing = None if rng.random() < 0.6 else int(rng.integers(2))
    if name == "best":
        editor.split(node, f"x{feature}", missing=missing)
    elif name in ("named", "move") and (count := data.n_levels[feature]):
        groups = np.array_split([f"v{level}" for level in rng.permutation(count)], rng.integers(2, 4))
        editor.split(node, f"x{feature}", groups=groups[: rng.integers(1, 4)], missing=missing)
    elif name in ("named", "move"):
        editor.split(node, feature, np.sort(rng.normal(0, 0.7, rng.integers(1, 4))), missing=missing)
    elif name == "grow":
        editor.grow(node, *[(None, 2), (3, None)][rng.integers(2)])
    elif name == "prune":
        editor.prune(node)
    elif name == "merge":
        children = nodes[node].children or (node, node + 1)
        last = nodes[children[-1]].children[:1] if children[-1] in nodes and rng.random() < 0.5 else ()
        editor.merge([children[0], *(last or children[1:2])])
    elif name == "decide":
        editor.decide(rng.choice([each for each in nodes if not nodes[each].children]), f"c{rng.integers(3)}")
    elif name == "round":
        editor.round_thresholds(int(rng.integers(1, 3)))
    else:
        editor.settle_gaps()
    return name


def file_of(model, folder):
    model.save(folder / "model.json")
    return (folder / "model.json").read_bytes()


def assert_recounted(editor, data, y):
    """A gap is shared by the weights that the tree grows on, which costs may have scaled."""
    model, tree = editor.model, editor.model.predictor
    parts = parts_by_node(tree, model.reader.read(data.table).values, editor._context.task.weights)
    members = np.equal.outer(y, model.classes) if len(model.classes) else np.ones((len(y), 1))
    weights = data.weights * (1 if model.class_weights is None else model.class_weights[data.labels])
    if model.learner == "id3" and (weights % 1).any():
        weights /= weights.mean()
    np.testing.assert_allclose(tree.counts, parts @ members, atol=1e-9)
    np.testing.assert_allclose(tree.weights, (parts * weights) @ members, atol=1e-9)


def assert_one_answer(model, X, folder):
    predictions = model.predict(X).tolist()
    assert gw.load(folder / "model.json").predict(X).tolist() == predictions
    assert [reason.prediction for reason in gw.explain(model, X)] == pytest.approx(predictions)
    assert [differing_rows(model, format, X)[0] for format in ("sql", "python")] == [[], []]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", LEARNERS)
def test_every_step_leaves_a_true_model_and_can_be_undone_and_replayed(name, seed, tmp_path):
    estimator, rng = clone(LEARNERS[name]), np.random.default_rng([seed, *name.encode()])
    data, y = rows_for(estimator, seed)
    start = estimator.fit(data.table, y, data.weights).model_
    first = last = file_of(start, tmp_path)
    editor = gw.edit(
        gw.load(tmp_path / "model.json") if seed % 2 else estimator, data.table, y, sample_weight=data.weights
    )

    while len(editor.recipe) < N_STEPS:
        try:
            step = take_random_step(editor, data, rng)
        except gw.GainwoodError:
            assert file_of(editor.model, tmp_path) == last
            continue
        last = file_of(editor.model, tmp_path)
        assert_recounted(editor, data, y)
        assert_one_answer(editor.model, data.shuffled_cells(seed, 25), tmp_path)
        assert (
            step != "settle"
            or not (editor.model.predictor.nodes["missing"] < 0)[
                editor.model.predictor.nodes["n_children"] > 0
            ].any()
        )

    recipe = json.loads(json.dumps(editor.recipe))
    for _ in recipe:
        editor.undo()
    assert file_of(editor.model, tmp_path) == first == file_of(start, tmp_path)
    editor.replay(recipe)
    assert file_of(editor.model, tmp_path) == last


def shape_of(nodes, node=0):
    own = nodes[node]
    return own.condition, round(own.rows, 6), [shape_of(nodes, child) for child in own.children]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", ["cart", "balanced", "surrogates", "number"])
def test_the_best_candidate_at_each_node_rebuilds_cart(name, seed):
    data, y = rows_for(LEARNERS[name], seed)
    fitted = clone(LEARNERS[name]).fit(data.table, y, data.weights).model_
    editor, level = gw.edit(LEARNERS[name], data.table, y, sample_weight=data.weights), [0]
    for _ in range(3):
        best = {node: editor.candidates(node)[:1] for node in level}
        level = [child for node in best for each in best[node] for child in editor.split(node, each.feature)]

    assert shape_of(editor.nodes) == shape_of(fitted.nodes)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", LEARNERS)
def test_growing_at_the_root_gives_the_learners_tree(name, seed):
    data, y = rows_for(LEARNERS[name], seed)
    fitted, new = clone(LEARNERS[name]).fit(data.table, y, data.weights).model_, data.shuffled_cells(seed)
    editor = gw.edit(LEARNERS[name], data.table, y, sample_weight=data.weights)
    editor.grow(0)

    assert shape_of(editor.nodes) == shape_of(fitted.nodes)
    answer = gw.Model.predict_proba if is_classifier(LEARNERS[name]) else gw.Model.predict
    np.testing.assert_allclose(answer(editor.model, new), answer(fitted, new), atol=1e-9)
