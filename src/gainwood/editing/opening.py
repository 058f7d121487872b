"""From a model or an estimator to the editor's rows, and from a revision back to an ordinary model."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gainwood.analysis.inputs import training_of
from gainwood.analysis.relearning import keys_in, sending_new_levels_as_missing, training_for
from gainwood.editing.context import EditContext, Revision
from gainwood.engine.growth.reopening import skeleton
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.learners import CART
from gainwood.learners.base import Learned
from gainwood.learners.cart.linear import with_formulas
from gainwood.learners.training.recounting import end_statistics
from gainwood.model.model import Model, require_single_tree
from gainwood.model.roles import Roles, weight_name, weights_for
from gainwood.model.text.conditions import Cut
from gainwood.model.tree import Tree
from gainwood.model.unwrapping import model_of, threads_of, unwrapped
from gainwood.model.usage import used_features


class Origin:
    """What an editor starts from. Its `table` has the model's columns, and then any others of `X`."""

    def __init__(self, source: Any, X: Any, y: Any, sample_weight: Any, n_threads: int | None) -> None:
        source = unwrapped(source)
        is_estimator = hasattr(source, "_new_learner") and not isinstance(source, type)
        is_unfitted = is_estimator and not hasattr(source, "model_")
        self.model = None if is_unfitted else model_of(source)
        if self.model is None:
            training = training_of(source, X, y, sample_weight)
            stated: Any = getattr(training.learner, "weights_are", "auto")
            roles = Roles(weights_are=stated)
        else:
            roles = self.model.roles
            sample_weight = weights_for(roles, X, sample_weight)
            require_single_tree(self.model, "the editor")
            training = training_for(self.model, X, y, sample_weight, adds_columns=True)
        roles = replace(roles, weight=weight_name(sample_weight, X, training.target.column))
        self.roles = roles.with_target(training.target)
        learner = training.learner
        n_threads = n_threads or threads_of(source)
        if not learner.makes_one_tree:
            raise GainwoodError(
                "the editor needs a single tree, and this estimator makes rules or an ensemble"
            )
        self.table = learner.projected(training.table, training.target, training.weights)
        self.target = training.target
        self.weights = training.weights
        with WorkerPool(n_threads) as pool:
            rows = learner.training_set(self.table, self.target, self.weights, pool)
        if self.model is not None:
            rows = replace(rows, costs=self.model.costs)
            # A new period often has one time, or one group, and recounting it needs no folds.
            with suppress(GainwoodError):
                rows = keys_in(X, roles).added_to(rows)
        self.context = EditContext(replace(learner, projection=None), rows, n_threads)
        self.learner = learner
        self.n_own = len((self.model or self.table).schema.inputs.columns)
        self.first = self.context.opened(self._tree())

    def _tree(self) -> Tree:
        if self.model is None:
            return skeleton([None], len(self.context.factors))
        tree = self.model.predictor
        n_more = len(self.table.schema.inputs.columns) - self.n_own
        assert isinstance(tree, Tree)
        tree = sending_new_levels_as_missing(tree, self.model.schema, self.table.schema)
        tests = tree.tests.copy()
        # These rows may have a coarser step, to which a threshold would otherwise be rounded down in print.
        for test in tests:
            column = self.model.schema.columns[test["feature"]]
            if column.step and test["below"] == -np.inf:
                cut = Cut(float(test["threshold"]), -np.inf, float(test["above"]))
                test["below"] = cut.shown(column)
        tests["feature"][tests["feature"] >= self.n_own] += n_more  # derived columns stay last
        return replace(tree, tests=tests)

    def model_of(self, revision: Revision, is_edited: bool) -> Model:
        tree = revision.editable.tree()
        context = self.context
        if self.model and revision is self.first and _has_same_counts(self.model, tree):
            return self.model
        tree = self.learner.with_node_values(tree, context.rows, context.task)
        if isinstance(self.learner, CART) and self.learner.leaf == "linear":
            tree = with_formulas(tree, context.rows)
        tree = replace(tree, smoothed=self.learner.name == "c50")
        made = self.learner.as_model(context.given, Learned(tree))
        record = context.given.record(made.used_features) | end_statistics(made, self.table, context.given)
        made.findings["training"] = record
        if is_edited or (self.model and self.model.findings.get("edited")):
            made.findings["edited"] = True
        if self.model:
            made = replace(made, learner=self.model.learner, settings=self.model.settings)
        return self._without_unused_others(replace(made, roles=self.roles))

    def _without_unused_others(self, model: Model) -> Model:
        """A model needs every column that it lists, so it lists a further one only if it reads it."""
        tree = model.predictor
        n_inputs = len(model.schema.inputs.columns)
        columns = model.schema.columns
        assert isinstance(tree, Tree)
        kept = sorted(
            {*range(self.n_own), *used_features(tree, model.schema), *range(n_inputs, len(columns))}
        )
        if len(kept) == len(columns):
            return model
        tree.tests["feature"] = np.searchsorted(kept, tree.tests["feature"])
        if formulas := tree.formulas:
            features = formulas.terms["feature"]
            features[features >= 0] = np.searchsorted(kept, features[features >= 0])
            tree = replace(tree, formulas=replace(formulas, stand_ins=formulas.stand_ins[kept]))
        schema = replace(model.schema, columns=tuple(columns[k] for k in kept))
        return replace(model, predictor=tree, schema=schema)


def _has_same_counts(model: Model, tree: Tree) -> bool:
    """Whether the recounted tree has the model's own counts, as it does on the training rows."""
    fitted = require_single_tree(model, "the editor").tree
    pairs = [(fitted.weights, tree.weights), (fitted.counts, tree.counts)]
    if not model.has_classes:
        pairs += [(fitted.nodes["impurity"], tree.nodes["impurity"])]
    return all(np.allclose(old, new, 1e-9, 1e-9) for old, new in pairs)
