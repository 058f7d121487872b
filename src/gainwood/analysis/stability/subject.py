"""The tree in question, with its learner and its rows, ready to be fitted again."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from gainwood.analysis.evaluation.holding_out import check_weights, with_weights_stated
from gainwood.analysis.inputs import Training, training_of
from gainwood.analysis.relearning import keys_in, sending_new_levels_as_missing, training_for
from gainwood.caching import cached_property
from gainwood.data import Table
from gainwood.data.derived import with_derived
from gainwood.data.sources import open_source
from gainwood.data.table import quoted
from gainwood.engine.growth.from_rows import NoFirstSplitError
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError, warn
from gainwood.learners import Learner
from gainwood.learners.training.folds import Fold, FoldKeys, HoldOut
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.model import Model, require_single_tree
from gainwood.model.roles import Roles, weight_name, weights_for
from gainwood.model.tree import Tree
from gainwood.model.unwrapping import model_of, threads_of, unwrapped

MIN_ROWS = 20
MIN_GROUPS = 6


@dataclass(frozen=True, eq=False)
class Subject:
    """`table` and `rows` have the model's columns, with any that it derives."""

    model: Model
    learner: Learner  # for the refits
    table: Table
    rows: TrainingSet
    hold_out: HoldOut

    @staticmethod
    def of(training: Training, model: Model, pool: WorkerPool) -> "Subject":
        learner = _seeded(training.learner.sized_as(model))
        table = training.table
        if model.schema.formulas:
            own = table.schema.inputs.columns
            schema = replace(model.schema, columns=own + model.schema.columns[len(own) :])
            table = with_derived(table.inputs(), schema)
        rows = learner.training_set(table, training.target, training.weights, pool)
        rows = training.keys.added_to(replace(rows, costs=model.costs))
        check_weights(rows.row_weights, training.weights_are)
        subject = Subject(model, learner, table, rows, HoldOut(rows, training.weights_are))
        subject._check_size()
        return subject

    @cached_property
    def tree(self) -> Tree:
        tree = require_single_tree(self.model, "this").tree
        return sending_new_levels_as_missing(tree, self.model.schema, self.rows.schema)

    @cached_property
    def spreads_counts(self) -> bool:
        """Whether a row stands for several cases, which may be held out apart."""
        return self.hold_out.spreads_counts(2)

    @property
    def n_cases(self) -> int:
        return round(self.rows.row_weights.sum()) if self.hold_out.has_counts else self.rows.n_rows

    def table_for(self, refit: Model) -> Table:
        """All the rows, with the columns that this refit derives."""
        if not refit.schema.formulas:
            return self.table
        return with_derived(self.table.inputs(), refit.schema)

    def _check_size(self) -> None:
        if self.n_cases < MIN_ROWS:
            raise GainwoodError(
                f"there are too few rows to resample: {self.n_cases}, where at least {MIN_ROWS} are needed"
            )
        if self.spreads_counts:
            return
        n_units = np.count_nonzero(np.bincount(self.hold_out.units[self.rows.row_weights > 0]))
        if n_units < MIN_GROUPS:
            raise GainwoodError(
                f"there are too few groups to resample: {n_units}, where at least {MIN_GROUPS} are needed"
            )


def refit(learner: Learner, rows: TrainingSet, fold: Fold, pool: WorkerPool) -> Model:
    """A first split that all the rows allow is dropped in a part of them that does not."""
    try:
        return learner.refit(rows, fold, pool)
    except NoFirstSplitError:
        return replace(learner, first_split=None).refit(rows, fold, pool)


def training_and_model(
    source: Any, X: Any, y: Any, sample_weight: Any, keys: FoldKeys, weights_are: str
) -> tuple[Training, Model | None]:
    """From what a user passes. An estimator that is not fitted has no model yet."""
    source = unwrapped(source)
    is_estimator = hasattr(source, "_new_learner") and not isinstance(source, type)
    if is_estimator and not hasattr(source, "model_"):
        training = training_of(source, X, y, sample_weight)
        roles = Roles(weight=weight_name(sample_weight, X, training.target.column))
        return replace(training, keys=keys, weights_are=weights_are, roles=roles), None

    model = model_of(source)
    if model.answers.only_tree is None:
        raise _needs_one_tree(f"this model has {model.answers.size()}")
    training = training_for(model, X, y, weights_for(model.roles, X, sample_weight), adds_columns=False)
    _warn_of_absent_rivals(model, X)
    if is_estimator:
        learner = source._new_learner()
    else:
        learner = replace(training.learner, projection=model.settings.get("projection"))
    if keys.groups is None and keys.times is None:
        keys = _keys_of_the_fit(model, X)
    if weights_are == "auto":
        weights_are = model.roles.weights_are
    training = replace(training, learner=learner, n_threads=threads_of(source), roles=model.roles)
    return replace(training, keys=keys, weights_are=weights_are), model


def prepared(training: Training, model: Model | None, pool: WorkerPool) -> Subject:
    """Fit the tree itself, if there is none yet."""
    if not training.learner.makes_one_tree:
        raise _needs_one_tree("these settings make rules or an ensemble")
    training = with_weights_stated(training)
    if model is None:
        model = training.fit(progress=pool.report)
    return Subject.of(training, model, pool)


def _needs_one_tree(instead: str) -> GainwoodError:
    return GainwoodError(f"stability and alternatives need a single tree, but {instead}")


def _warn_of_absent_rivals(model: Model, X: Any) -> None:
    """A table for `predict` needs only the columns that the tree uses."""
    names = open_source(X.inputs() if isinstance(X, Table) else X).names
    present = model.reader.columns_to_read(names).names
    if absent := [name for name in model.schema.inputs.names if name not in present]:
        warn(
            f"these rows lack {quoted(absent)}, so the tree is compared only with tests on the other columns"
        )


def _keys_of_the_fit(model: Model, X: Any) -> FoldKeys:
    """Rows of one customer on both sides would flatter the tree, so the groups must not go missing."""
    keys = keys_in(X, model.roles)
    if model.roles.group is not None and keys.groups is None:
        raise GainwoodError(
            f"the model was fitted with the groups in {model.roles.group!r}, which these rows lack:"
            " give groups"
        )
    return keys


def _seeded(learner: Learner) -> Learner:
    """Refits on several threads would draw from a shared generator in no fixed order."""
    if isinstance(getattr(learner, "random_state", 0), Integral):
        return learner
    return replace(learner, random_state=0)  # type: ignore[call-arg]
