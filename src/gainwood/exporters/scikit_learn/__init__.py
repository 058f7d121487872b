"""A tree or a forest as scikit-learn's own classes, for the tools that are made for those."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gainwood.errors import GainwoodError
from gainwood.exporters.scikit_learn.encoding import Encoding, is_time
from gainwood.exporters.scikit_learn.trees import to_sklearn_tree
from gainwood.model.model import Model
from gainwood.model.predict.predictor import cheapest_class
from gainwood.model.tree import SHARE
from gainwood.model.unwrapping import model_of

SETTLE = "take editor = gainwood.edit(model, X, y), call editor.settle_gaps(), and convert editor.model"
EXPORT = "export it as SQL or Python"


def to_sklearn(model: Any) -> Any:
    """Convert a tree or forest to a fitted scikit-learn one, with the same answers.

    If the model has categories or codes for missing values, the result is a `Pipeline`. Its first step reads
    rows as the model does, and encodes them as numbers. A group of levels becomes a threshold on an ordering
    of the levels, so one column may be encoded in several orders. Nodes keep their numbers, unless a split
    has more than two ways.

    What scikit-learn cannot represent is refused, and the message says what to do instead: rules, boosting,
    shared rows, surrogates, linear leaves, projections, splits on dates, decisions changed by costs or by
    editing, and thresholds between values that are the same in float32, to which scikit-learn rounds.

    Parameters
    ----------
    model : Model or fitted estimator
        A tree or a forest.

    Returns
    -------
    estimator : scikit-learn estimator or Pipeline
        A decision tree or a random forest.
    """
    model = model_of(model)
    _refuse_inexact(model)
    encoding = Encoding(model)
    has_classes = model.has_classes
    usual = "entropy" if model.learner in ("id3", "c45", "c50") else "gini"
    criterion = model.settings.get("criterion") or (usual if has_classes else "squared_error")
    if model.roles.exposure or model.roles.event:
        criterion = "poisson"
    fitted = {"n_features_in_": encoding.width, "n_outputs_": 1}
    classes = {"classes_": model.classes, "n_classes_": len(model.classes)} if has_classes else {}
    kind = DecisionTreeClassifier if has_classes else DecisionTreeRegressor
    members = []
    for member in model.answers.trees:
        arrays = to_sklearn_tree(model, member, encoding)
        members.append(kind(criterion=criterion))
        vars(members[-1]).update(fitted | classes, max_features_=encoding.width, tree_=arrays)
    estimator = members[0]
    if not model.answers.only_tree:
        forest = RandomForestClassifier if has_classes else RandomForestRegressor
        estimator = forest(len(members), criterion=criterion)
        vars(estimator).update(fitted | classes, estimator_=kind(criterion=criterion), estimators_=members)
    if encoding.is_needed:
        return Pipeline([("encoder", encoding.encoder()), ("model", estimator)])
    if model.schema.named:
        estimator.feature_names_in_ = np.array(model.schema.inputs.names, object)
    return estimator


def _refuse_inexact(model: Model) -> None:
    answers = model.answers
    trees = [each.tree for each in model.answers.trees]
    inner = [tree.nodes[tree.nodes["n_children"] > 0] for tree in trees]
    tested = [model.schema.columns[feature] for feature in model.used_features]
    alone = answers.only_tree
    is_shared = any((nodes["missing"] == SHARE).any() for nodes in inner)
    presentft = any((tree.tests["soft_low"] < tree.tests["soft_high"]).any() for tree in trees)
    changes_decisions = model.costs is not None
    if alone is not None:
        changes_decisions = bool((alone.node_decisions != cheapest_class(alone.node_estimates, None)).any())
    undo = "undo the edit" if model.costs is None else "refit with class_weight in place of costs"
    for present, what, way_out in (
        (answers.decides_by_vote, "rules or boosted trees that vote", EXPORT),
        (any(tree.formulas for tree in trees), "linear leaves", EXPORT),
        (any(column.formula for column in tested), "tests on projected columns", EXPORT),
        (any(map(is_time, tested)), "tests on dates, times or durations", "refit with them as numbers"),
        (is_shared, "a row that is shared among branches", SETTLE),
        (any((nodes["n_tests"] > 1).any() for nodes in inner), "surrogates", SETTLE),
        (presentft, "soft thresholds", SETTLE),
        (changes_decisions, "a decision that is not the likeliest class", f"{undo}, or {EXPORT}"),
    ):
        if present:
            raise GainwoodError(f"scikit-learn's trees cannot represent {what}: {way_out}")
