"""A fitted model's learner, and rows in its columns, for learning from them again."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gainwood.analysis.inputs import Training
from gainwood.analysis.new_rows import held_out_for
from gainwood.data import Schema, Table, as_table
from gainwood.data.convert import locate
from gainwood.data.derived import with_derived
from gainwood.data.pairing import refuse_target_among_inputs
from gainwood.data.schema import Column
from gainwood.data.sources import open_source
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError, warn
from gainwood.learners import CART, LEARNERS, Learner
from gainwood.learners.params.param import params_of
from gainwood.learners.training.folds import FoldKeys
from gainwood.model.model import Model
from gainwood.model.roles import Roles, column_named
from gainwood.model.tree import AS_MISSING, LEVEL, Tree


def training_for(model: Model, X: Any, y: Any, sample_weight: Any, adds_columns: bool) -> Training:
    """The table has the model's columns and, if it `adds_columns`, then any others of `X`.

    The learner lacks the model's costs and projection, which the model itself holds.
    """
    read, target, weights, _ = held_out_for(model, X, y, 1 if sample_weight is None else sample_weight)
    if others := target.column.levels[len(model.target.levels) :]:
        raise GainwoodError(f"{model.target.name!r} has classes that the model lacks: {quoted(others)}")
    table = _with_every_column(model, _with_new_levels(read), X, adds_columns)
    refuse_target_among_inputs(table, target)
    return Training(_learner_of(model), table, target, None if sample_weight is None else weights)


def _with_every_column(model: Model, read: Table, X: Any, adds_columns: bool) -> Table:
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
    if not adds_columns:
        others = []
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


def sending_new_levels_as_missing(tree: Tree, fitted: Schema, now: Schema) -> Tree:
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


def keys_in(X: Any, roles: Roles) -> FoldKeys:
    """The groups or times that the fit held rows out by, if these rows have them."""
    return FoldKeys(
        groups=None if roles.group is None else column_named(X, roles.group),
        times=None if roles.time is None else column_named(X, roles.time),
    )
