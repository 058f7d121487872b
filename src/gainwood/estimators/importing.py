"""Takes in a tree or a forest that scikit-learn has fitted."""

from typing import Any

import numpy as np
from sklearn import ensemble, tree

from gainwood.arrays import Floats, Records
from gainwood.data.cells import as_level
from gainwood.data.limits import check_classes
from gainwood.data.schema import Column, numeric_schema
from gainwood.engine.growth.reopening import recompute_gains
from gainwood.errors import GainwoodError
from gainwood.learners import CART, Forest
from gainwood.learners.base import as_setting
from gainwood.learners.params.param import params_of
from gainwood.model.ensemble import Ensemble
from gainwood.model.model import Model
from gainwood.model.tree import AS_MISSING, LEVEL, NODE, STOP, TEST, Tree, nodes_by_depth
from gainwood.model.unwrapping import unwrapped

TREES = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)  # the extra trees are kinds of these
FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)


def from_sklearn(estimator: Any) -> Model:
    """Convert a fitted scikit-learn tree, random forest or extra-trees model to a `Model`.

    The answers stay the same. scikit-learn rounds a value to float32 before comparing it, so each threshold
    is adjusted to match. Nodes are renumbered breadth first. scikit-learn keeps no unweighted class counts,
    so with weights or bootstraps the counts are estimates.

    Parameters
    ----------
    estimator : scikit-learn estimator
        It must be fitted, on one target. For a fitted search, the best estimator is used.

    Returns
    -------
    model : Model
        The same tree or forest.
    """
    fitted = unwrapped(estimator)
    if not isinstance(fitted, TREES + FORESTS):
        raise GainwoodError(
            f"from_sklearn takes a decision tree, a random forest or extra trees, not {type(fitted).__name__}"
        )
    if not hasattr(fitted, "n_outputs_"):
        raise GainwoodError(f"this {type(fitted).__name__} is not fitted yet")
    if fitted.n_outputs_ > 1:
        raise GainwoodError(
            f"this model predicts {fitted.n_outputs_} targets, and a Model has one: fit a tree for each"
        )
    classes = tuple(map(as_level, getattr(fitted, "classes_", np.empty(0)).tolist()))
    check_classes("target", len(classes))
    names = getattr(fitted, "feature_names_in_", None)
    learner = CART if isinstance(fitted, TREES) else Forest
    factors = _class_weights(fitted) if classes else None
    known = np.ones(len(classes)) if factors is None else np.nan_to_num(factors, nan=1)
    trees = tuple(_tree(each.tree_, known) for each in getattr(fitted, "estimators_", [fitted]))
    return Model(
        schema=numeric_schema(fitted.n_features_in_ if names is None else tuple(map(str, names))),
        target=Column("target", "category" if classes else "number", classes),
        predictor=trees[0] if learner is CART else Ensemble(trees, "mean"),
        learner=learner.name,
        settings={
            name: as_setting(value)
            for name, value in fitted.get_params().items()
            if name in params_of(learner)
        },
        class_weights=factors,
    )


def _class_weights(fitted: Any) -> Floats | None:
    """scikit-learn keeps no "balanced" factors, but only they turn each node's weights into its rows."""
    given = fitted.class_weight
    labels = fitted.classes_.tolist()
    if given is None:
        return None
    if isinstance(fitted, TREES):
        if isinstance(given, dict):
            return np.array([given.get(label) or 1 for label in labels], float)
        rows = fitted.tree_.n_node_samples
        weights = fitted.tree_.value[:, 0] * fitted.tree_.weighted_n_node_samples[:, None]
        inverses, _, rank, _ = np.linalg.lstsq(weights, rows, rcond=1e-9)
        if rank == len(labels) and (inverses > 0).all() and np.allclose(weights @ inverses, rows, 1e-9):
            return np.asarray(1 / inverses)
    return np.full(len(labels), np.nan)


def _tree(theirs: Any, class_weights: Floats) -> Tree:
    levels = nodes_by_depth(theirs.children_left, theirs.children_right)
    order = np.concatenate(levels)
    inner = theirs.children_left[order] >= 0
    nodes = np.zeros(len(order), NODE)
    nodes["n_children"] = 2 * inner
    nodes["n_tests"] = inner
    nodes["first_test"][inner] = range(inner.sum())
    nodes["first_child"][inner] = range(1, len(order), 2)
    nodes["missing"] = np.where(inner, 1 - theirs.missing_go_to_left[order].astype(int), STOP)
    tests = _tests(theirs.feature[order[inner]], theirs.threshold[order[inner]])
    nodes["saw_missing"][inner] = np.isinf(tests["threshold"])
    nodes["weight"] = theirs.weighted_n_node_samples[order]
    values = theirs.value[order, 0]
    nodes["impurity"] = theirs.impurity[order].clip(min=0) * nodes["weight"]
    shares = row_shares = np.ones_like(values)
    if len(class_weights):
        shares = values
        row_shares = values / class_weights
        row_shares /= row_shares.sum(axis=1, keepdims=True)
    counts = np.diff(np.rint(row_shares.cumsum(axis=1) * theirs.n_node_samples[order, None]), prepend=0)
    made = Tree(nodes, tests, np.empty(0, LEVEL), shares * nodes["weight"][:, None], counts, values)
    for depth in range(len(levels) - 1, 0, -1):  # so that the estimates add up
        own = np.flatnonzero(made.depths == depth)
        counts[made.parents[own[::2]]] = counts[own[::2]] + counts[own[1::2]]
    recompute_gains(made)
    return made


def _tests(features: Records, thresholds: Floats) -> Records:
    """A value goes low if it rounds to the last float32 that is within their threshold, or to a lower one."""
    tests = np.zeros(len(features), TEST)
    ends = np.array([-np.inf, np.inf], np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        last = thresholds.astype(np.float32)
        last = np.where(last > thresholds, np.nextafter(last, ends[0]), last)
        lowest, highest = ((last.astype(np.float64) + np.nextafter(last, end)) / 2 for end in ends)
        highest = np.where(highest.astype(np.float32) == last, highest, np.nextafter(highest, -np.inf))
    tests["feature"] = features
    tests["unlisted"] = AS_MISSING
    tests["agreement"] = 1
    tests["threshold"] = tests["soft_low"] = tests["soft_high"] = highest
    tests["below"] = np.nextafter(lowest, np.inf)
    tests["above"] = np.nextafter(highest, np.inf)
    return tests
