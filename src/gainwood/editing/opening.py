"""From a model or an estimator to the editor's rows, and from a revision back to an ordinary model."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gainwood.analysis.inputs import Training, training_of
from gainwood.analysis.new_rows import held_out_for
from gainwood.data import Schema, Table, as_table
from gainwood.data.convert import locate
from gainwood.data.derived import with_derived
from gainwood.data.pairing import refuse_target_among_inputs
from gainwood.data.schema import Column
from gainwood.data.sources import open_source
from gainwood.data.table import quoted
from gainwood.editing.context import EditContext, Revision
from gainwood.engine.growth.reopening import skeleton
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError, warn
from gainwood.learners import CART, LEARNERS, Learner
from gainwood.learners.base import Learned
from gainwood.learners.cart.linear import with_formulas
from gainwood.learners.params.param import params_of
from gainwood.learners.training.folds import FoldKeys
from gainwood.learners.training.recounting import end_statistics
from gainwood.model.model import Model, alone_in
from gainwood.model.roles import Roles, column_named, weight_name, weights_for
from gainwood.model.text.conditions import Cut
from gainwood.model.tree import AS_MISSING, LEVEL, Tree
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
            training = _training(self.model, X, y, sample_weight)
        self.roles = replace(roles, weight=weight_name(sample_weight, X, training.target.column))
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
                rows = _keys_in(X, roles).added_to(rows)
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
        tree = _sending_new_levels_as_missing(tree, self.model.schema, self.table.schema)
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
        tree = self.learner.with_answers(tree, context.rows, context.task)
        if isinstance(self.learner, CART) and self.learner.leaf == "linear":
            tree = with_formulas(tree, context.rows)
        tree = replace(tree, smoothed=self.learner.name == "c50")
        made = self.learner.as_model(context.given, Learned(tree))
        made.findings["training"] = context.given.record(made.used_features)
        made.findings["training"] |= end_statistics(made, self.table, context.given)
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


def _keys_in(X: Any, roles: Roles) -> FoldKeys:
    """The groups or times that the fit held rows out by, if these rows have them."""
    return FoldKeys(
        groups=None if roles.group is None else column_named(X, roles.group),
        times=None if roles.time is None else column_named(X, roles.time),
    )


def _has_same_counts(model: Model, tree: Tree) -> bool:
    """Whether the recounted tree has the model's own counts, as it does on the training rows."""
    fitted = alone_in(model, "the editor").tree
    pairs = [(fitted.weights, tree.weights), (fitted.counts, tree.counts)]
    if not model.has_classes:
        pairs += [(fitted.nodes["impurity"], tree.nodes["impurity"])]
    return all(np.allclose(old, new, 1e-9, 1e-9) for old, new in pairs)


def _training(model: Model, X: Any, y: Any, sample_weight: Any) -> Training:
    alone_in(model, "the editor")
    read, target, weights, _ = held_out_for(model, X, y, 1 if sample_weight is None else sample_weight)
    if others := target.column.levels[len(model.target.levels) :]:
        raise GainwoodError(f"{model.target.name!r} has classes that the model lacks: {quoted(others)}")
    table = _with_every_column(model, _with_new_levels(read), X)
    refuse_target_among_inputs(table, target)
    return Training(_learner_of(model), table, target, None if sample_weight is None else weights)


def _with_every_column(model: Model, read: Table, X: Any) -> Table:
    """Add what the model's reader leaves out of X: the levels of unused columns, and further columns."""
    inputs = read.schema.inputs
    names = open_source(X.inputs() if isinstance(X, Table) else X).names
    present = model.reader.columns_to_read(names).names
    is_as_wide = getattr(X, "shape", ())[1:] == (len(inputs.columns),)
    if (
        is_as_wide
        and not any(column.withheld for column in inputs.columns)
        and len(present) == len(inputs.columns)
    ):
        return replace(read, spelling=None, reader=None)
    typed = as_table(X, None)
    places = locate(names, typed.shape[1], model.reader.columns_to_read(names)) or list(range(len(present)))
    place_of = dict(zip(present, places, strict=True))
    cells = []
    columns = []
    for feature, column in enumerate(inputs.columns):
        if column.withheld and column.name in place_of:
            cells.append(typed.cells(place_of[column.name]).as_category())
            columns.append(_with_levels(column, cells[-1].column))
        else:
            cells.append(read.cells(feature))
            columns.append(column)
    taken = {*model.schema.names, model.target.name, *model.roles.columns}
    others = [
        place for place, name in enumerate(typed.schema.names) if place not in places and name not in taken
    ]
    cells += map(typed.cells, others)
    schema = Schema((*columns, *(typed.schema.columns[place] for place in others)), inputs.named)
    narrow = dict(read.narrow)
    narrow |= {
        k: typed.narrow[place] for k, place in enumerate(others, len(columns)) if place in typed.narrow
    }
    table = Table(schema, np.array([each.floats() for each in cells]).T, narrow=narrow)
    return with_derived(table, replace(schema, columns=schema.columns + model.schema.columns[len(columns) :]))


def _with_levels(old: Column, new: Column) -> Column:
    """Restore withheld levels from new rows. An order of text levels was lost with them."""
    kind = new.kind if old.withheld == "text" else old.kind
    return replace(old, kind=kind, levels=new.levels, withheld="")


def _learner_of(model: Model) -> Learner:
    """A model file holds settings as JSON can, so one that is no longer a valid value takes its default."""
    kind = LEARNERS.get(model.learner, CART)
    settings = {}
    for name, param in params_of(kind).items():
        if name in model.settings and name not in ("costs", "projection", "rules", "trials"):
            with suppress(GainwoodError):
                param.check(model.settings[name])
                settings[name] = model.settings[name]
    if isinstance(settings.get("class_weight"), dict):
        factors = np.ones(len(model.classes)) if model.class_weights is None else model.class_weights
        factors = np.nan_to_num(factors, nan=1)
        given = settings["class_weight"]
        settings["class_weight"] = {
            label: 0.0 if given.get(str(label)) == 0 else factor
            for label, factor in zip(model.target.levels, factors.tolist(), strict=True)
        }
    if isinstance(directions := settings.get("monotonic_cst"), dict):
        names = model.schema.names
        settings["monotonic_cst"] = {
            int(key) if key.isdigit() and key not in names else key: way for key, way in directions.items()
        }
    learner: Learner = kind(**settings)
    return learner


def _with_new_levels(table: Table) -> Table:
    """Give each category its unseen levels, after its own, and name them. An order has no place for them."""
    if not table.unseen:
        return table
    columns = list(table.schema.columns)
    values = table.values.copy(order="K")
    for feature, cells in table.unseen.items():
        column = columns[feature]
        levels = [level for level, _ in Counter(cells.values()).most_common()]
        if column.kind == "category":
            column = columns[feature] = replace(column, levels=(*column.levels, *levels))
            values[list(cells), feature] = [column.positions[level] for level in cells.values()]
            way_out = "until a split with groups sends them elsewhere"
        else:
            way_out = "since the column's order has no place for them; to give them one, fit again"
        warn(
            f"column {column.name!r} has {quoted(levels)} in {len(cells):,} of {len(table):,} rows, which the"
            f" tree was not fitted on; those rows go as missing values do, {way_out}"
        )
    return replace(table, schema=replace(table.schema, columns=tuple(columns)), values=values, unseen={})


def _sending_new_levels_as_missing(tree: Tree, fitted: Schema, now: Schema) -> Tree:
    """List the new levels in each test that would otherwise send them elsewhere than the model does."""
    tests = tree.tests.copy()
    maps = [tree.levels[:0]]
    for place, test in enumerate(tests):
        maps.append(tree.level_map(place))
        if test["n_levels"] and test["unlisted"] != AS_MISSING:
            first, end = (len(schema.columns[test["feature"]].levels) for schema in (fitted, now))
            maps.append(np.array([(level, AS_MISSING) for level in range(first, end)], LEVEL))
            test["n_levels"] += end - first
    tests["first_level"] = np.cumsum(tests["n_levels"]) - tests["n_levels"]
    return replace(tree, tests=tests, levels=np.concatenate(maps))
