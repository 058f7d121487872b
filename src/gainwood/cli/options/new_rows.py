"""Reads a file of new rows, with their target and weights, in the columns of a model or a training table."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gainwood.analysis.new_rows import HeldOut, target_for, widened
from gainwood.arrays import Floats
from gainwood.cli.options.files import FileOptions
from gainwood.data import Column, Schema, Table, Target, as_weights
from gainwood.data.cells import Cells
from gainwood.data.events import survival_times
from gainwood.errors import GainwoodError
from gainwood.io.files import naming, read_with_labels
from gainwood.learners.training.folds import group_codes
from gainwood.model.model import Model
from gainwood.model.predict.rows import padded
from gainwood.model.roles import Roles, warn_of_no_weights
from gainwood.model.targets import TargetKind, kind_of


class NewRows(NamedTuple):
    table: Table
    target: Target | None
    weights: Floats | None
    groups: Cells | None
    labels: Cells | None  # of the column that --by names

    def held_out(self) -> HeldOut:
        assert self.target is not None
        groups = None if self.groups is None else group_codes(self.groups)
        return HeldOut(self.table, self.target, self.weights, groups)


def read_new_rows(
    path: Path, options: FileOptions, model: Model, weight: str | None
) -> tuple[Table, Target | None, Floats | None]:
    """The file may lack the target, and any column that the model does not use."""
    optional = {*model.unused_names, model.target.name}
    rows = _read(path, options, model.schema, model.target_kind, weight, model.roles.weight, optional)
    return rows.table, rows.target, rows.weights


def read_for_model(path: Path, options: FileOptions, model: Model, weight: str | None) -> HeldOut:
    """The same, for a file that must have the target."""
    return read_labelled(path, options, model, weight, None).held_out()


def read_labelled(
    path: Path, options: FileOptions, model: Model, weight: str | None, by: str | None
) -> NewRows:
    """The same, with the labels in the column `by`."""
    roles = model.roles
    return _read(
        path,
        options,
        model.schema,
        model.target_kind,
        weight,
        roles.weight,
        model.unused_names,
        roles.group,
        by,
    )


def read_held_out(
    path: Path,
    options: FileOptions,
    schema: Schema,
    trained: Target,
    weight: str | None,
    fitted_weight: str | None = None,
    optional: Collection[str] = (),
) -> HeldOut:
    return _read(path, options, schema, _kind(trained), weight, fitted_weight, optional).held_out()


def read_test(
    path: Path | None,
    options: FileOptions,
    schema: Schema,
    trained: Target,
    weight: str | None,
    group: str | None = None,
) -> HeldOut | None:
    if path is None:
        return None
    return _read(path, options, schema, _kind(trained), weight, None, (), group).held_out()


def _kind(trained: Target) -> TargetKind:
    return kind_of(trained.column, Roles().with_target(trained))


def check_weight(weight: str | None, schema: Schema, target: Column) -> None:
    if weight in (target.name, *schema.names):
        raise GainwoodError(f"column {weight!r} cannot be the weight, since the model reads it")


def _read(
    path: Path,
    options: FileOptions,
    schema: Schema,
    kind: TargetKind,
    weight: str | None,
    fitted_weight: str | None,
    optional: Collection[str],
    group: str | None = None,
    by: str | None = None,
) -> NewRows:
    """The file must have the `weight` that the user names. It may lack the one that the fit had."""
    target = kind.column
    check_weight(weight, schema, target)
    columns = (*schema.inputs.columns, target)
    second = kind.roles.exposure or kind.roles.event
    if second is not None and second not in schema.names:
        optional = {*optional, second}
        if kind.roles.exposure is not None:
            columns += (Column(second),)
    if weight is None and fitted_weight is not None:
        weight = fitted_weight
        if weight not in schema.names:
            optional = {*optional, weight}
    if weight is not None and weight not in schema.names:
        columns += (Column(weight),)
    table, groups, labels, events = read_with_labels(
        path, options.reading(), Schema(columns), optional, group, by, kind.roles.event
    )
    names = table.schema.names
    with naming(path):
        if len(table) == 0:
            raise GainwoodError("the file has a header but no rows")
        weights = None
        if weight is not None and weight in names:
            weights = as_weights(table[weight], len(table))
        elif weight is not None:
            warn_of_no_weights(weight, f"the rows of {path}")
        rows = table.drop(name for name in names if name not in schema.names)
        rows = padded(replace(rows, spelling=None), schema.inputs)
        if target.name not in names:
            return NewRows(rows, None, weights, groups, labels)
        position = names.index(target.name)
        truth = widened(target, table.values[:, position], dict(table.unseen.get(position, {})))
        if kind.roles.event is not None:
            if events is None:
                raise GainwoodError(f"the times need their column of events, {kind.roles.event!r}")
            truth = survival_times(truth, events, kind.roles.positive)
        elif kind.roles.exposure is not None:
            truth = target_for(kind, table, truth)
        HeldOut(rows, truth, weights).checked()
        return NewRows(rows, truth, weights, groups, labels)
