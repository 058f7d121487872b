"""Reads a file of new rows, with their target and weights, in the columns of a model or a training table."""

from dataclasses import replace
from pathlib import Path

from gainwood.analysis.new_rows import HeldOut, widened
from gainwood.cli.file_options import FileOptions
from gainwood.data import Column, Schema, Table, Target, as_weights
from gainwood.data.cells import Floats
from gainwood.errors import GainwoodError
from gainwood.io.files import naming, read_whole


def read_new_rows(
    path: Path,
    options: FileOptions,
    schema: Schema,
    target: Column,
    weight: str | None,
    needs_target: bool = True,
) -> tuple[Table, Target | None, Floats | None]:
    inputs = schema.inputs.columns
    if weight in (target.name, *schema.names):
        raise GainwoodError(f"column {weight!r} cannot be the weight, since the model reads it")
    wanted = Schema((*inputs, target, *([] if weight is None else [Column(weight)])))
    table = read_whole(path, options.reading(), wanted, optional=() if needs_target else [target.name])
    with naming(path):
        if len(table) == 0:
            raise GainwoodError("the file has a header but no rows")
        weights = None if weight is None else as_weights(table[weight], len(table))
        rows = replace(table.drop(table.schema.names[len(inputs) :]), schema=schema.inputs, spelling=None)
        if target.name not in table.schema.names:
            return rows, None, weights
        labels = widened(target, table.values[:, len(inputs)], dict(table.unseen.get(len(inputs), {})))
        return HeldOut(rows, labels, weights).checked()


def read_held_out(
    path: Path, options: FileOptions, schema: Schema, target: Column, weight: str | None
) -> HeldOut:
    table, labels, weights = read_new_rows(path, options, schema, target, weight)
    assert labels is not None
    return HeldOut(table, labels, weights)


def read_test(
    path: Path | None, options: FileOptions, schema: Schema, target: Column, weight: str | None
) -> HeldOut | None:
    return None if path is None else read_held_out(path, options, schema, target, weight)
