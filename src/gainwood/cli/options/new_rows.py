"""Reads a file of new rows, with their target and weights, in the columns of a model or a training table."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from gainwood.analysis.new_rows import HeldOut, widened
from gainwood.arrays import Floats
from gainwood.cli.options.files import FileOptions
from gainwood.data import Column, Schema, Table, Target, as_weights
from gainwood.errors import GainwoodError
from gainwood.io.files import naming, read_whole
from gainwood.model.model import Model
from gainwood.model.predict.rows import padded
from gainwood.model.roles import warn_of_no_weights

NewRows = tuple[Table, Target | None, Floats | None]


def read_new_rows(path: Path, options: FileOptions, model: Model, weight: str | None) -> NewRows:
    """The file may lack the target, and any column that the model does not use."""
    optional = {*model.unused_names, model.target.name}
    return _read(path, options, model.schema, model.target, weight, model.roles.weight, optional)


def read_for_model(path: Path, options: FileOptions, model: Model, weight: str | None) -> HeldOut:
    """The same, for a file that must have the target."""
    return read_held_out(
        path, options, model.schema, model.target, weight, model.roles.weight, model.unused_names
    )


def read_held_out(
    path: Path,
    options: FileOptions,
    schema: Schema,
    target: Column,
    weight: str | None,
    fitted_weight: str | None = None,
    optional: Collection[str] = (),
) -> HeldOut:
    table, labels, weights = _read(path, options, schema, target, weight, fitted_weight, optional)
    assert labels is not None
    return HeldOut(table, labels, weights)


def read_test(
    path: Path | None, options: FileOptions, schema: Schema, target: Column, weight: str | None
) -> HeldOut | None:
    return None if path is None else read_held_out(path, options, schema, target, weight)


def check_weight(weight: str | None, schema: Schema, target: Column) -> None:
    if weight in (target.name, *schema.names):
        raise GainwoodError(f"column {weight!r} cannot be the weight, since the model reads it")


def _read(
    path: Path,
    options: FileOptions,
    schema: Schema,
    target: Column,
    weight: str | None,
    fitted_weight: str | None,
    optional: Collection[str],
) -> NewRows:
    """The file must have the `weight` that the user names. It may lack the one that the fit had."""
    check_weight(weight, schema, target)
    columns = (*schema.inputs.columns, target)
    if weight is None and fitted_weight is not None:
        weight = fitted_weight
        if weight not in schema.names:
            optional = {*optional, weight}
    if weight is not None and weight not in schema.names:
        columns += (Column(weight),)
    table = read_whole(path, options.reading(), Schema(columns), optional=optional)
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
            return rows, None, weights
        position = names.index(target.name)
        labels = widened(target, table.values[:, position], dict(table.unseen.get(position, {})))
        return HeldOut(rows, labels, weights).checked()
