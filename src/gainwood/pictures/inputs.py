"""Reads what a user may add to a picture: data, one row, and colours."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import is_color_like, to_hex, to_rgb

from gainwood.arrays import Floats
from gainwood.data import Schema, Table, as_target, as_weights, conform
from gainwood.data.cells import Cells
from gainwood.data.matching import match_cells
from gainwood.data.pairing import warn_if_misaligned
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.roles import UNNAMED_WEIGHT, column_named, warn_of_no_weights
from gainwood.model.text.labels import class_colours

ALIKE = 0.3  # colours nearer than this in red, green and blue are easily confused


class Labelled(NamedTuple):
    """Rows in the model's columns, each with its class's position or its number."""

    values: Floats
    targets: Floats
    weights: Floats | None = None  # None unless the model names a column for them


def labelled(model: Model, data: Any) -> Labelled:
    """The rows of `(X, y)`, or of a table that has the target too, whose target the model knows."""
    if model.roles.exposure or model.roles.event:
        raise GainwoodError("histograms, regions and responses cannot show a rate or survival times")
    if isinstance(data, tuple) and len(data) == 2:
        warn_if_misaligned(data[0], y=data[1])
        target = as_target(data[1], model.target_kind.task)
        targets = match_cells(Cells(target.column, target.values), model.target)[0]
    elif isinstance(data, Table) or hasattr(data, "columns"):
        targets = conform(data, Schema((model.target,))).values[:, 0]
    else:
        raise GainwoodError("data must be a pair (X, y), or a table that has the target among its columns")
    values = _features(model, data).values
    if len(values) != len(targets):
        raise GainwoodError(f"X has {len(values):,} rows but y has {len(targets):,}")
    weights = _weights(model, data[0] if isinstance(data, tuple) else data, len(targets))
    is_counted = np.isfinite(targets)
    if weights is not None:
        is_counted &= weights > 0
    rows = np.flatnonzero(is_counted)
    if not len(rows):
        raise GainwoodError(f"no row of the data has a value of {model.target.name!r} that the model knows")
    return Labelled(values[rows], targets[rows], None if weights is None else weights[rows])


def _weights(model: Model, X: Any, n_rows: int) -> Floats | None:
    name = model.roles.weight
    if name is None:
        return None
    if (column := column_named(X, name)) is not None:
        return as_weights(column, n_rows)
    if name == UNNAMED_WEIGHT:
        return None
    warn_of_no_weights(name, takes_weights=False)
    return np.ones(n_rows)


def thinned(n_rows: int, max_rows: int) -> Any:
    """The positions of a sample of the rows, which is the same every time."""
    return np.random.default_rng(0).choice(n_rows, min(max_rows, n_rows), replace=False)


def one_row(model: Model, row: Any, data: Any) -> Table:
    """The row at a position in `data`, or given as a mapping, a list or a table of one row."""
    if isinstance(row, int | np.integer):
        if data is None:
            raise GainwoodError("row is a position, so it needs data; or give the row itself")
        table = _features(model, data)
        if not 0 <= row < len(table):
            raise GainwoodError(f"row must be from 0 to {len(table) - 1:,}, not {row}")
        return table.take([row])
    if hasattr(row, "keys") and not hasattr(row, "columns"):
        needed = [name for name in model.schema.inputs.names if name not in model.unused_names]
        if absent := [name for name in needed if name not in row]:
            raise GainwoodError(f"the row lacks {quoted(absent)}; give None for a missing value")
        row = [row.get(name) for name in model.schema.inputs.names]
    flat = isinstance(row, list | tuple | np.ndarray) and np.array(row, dtype=object).ndim == 1
    table = model.reader.read([list(row)] if flat else row)
    if len(table) != 1:
        raise GainwoodError(f"a picture highlights one row, not {len(table):,}")
    return table


def _features(model: Model, data: Any) -> Table:
    return model.reader.read(data[0] if isinstance(data, tuple) else data)


def chosen_colours(model: Model, colours: Mapping[Any, Any] | None) -> list[str]:
    """Each class's colour: the user's, or else the palette's."""
    if colours is None:
        return class_colours(model.target)
    if not isinstance(colours, Mapping) or not model.has_classes:
        raise GainwoodError("colours must map classes to colours, and needs a model of classes")
    names = [str(level) for level in model.target.levels]
    given = {}
    for level, colour in colours.items():
        if level not in model.target.positions and str(level) not in names:
            raise GainwoodError(f"there is no class {level!r}; the classes are {quoted(model.target.levels)}")
        if not is_color_like(colour):
            raise GainwoodError(f"{colour!r} is not a colour; try a name such as 'red', or '#d55e00'")
        position = model.target.positions.get(level)
        given[names.index(str(level)) if position is None else position] = to_hex(colour)
    # The other classes take the palette in order, and last whatever looks like a colour that was given.
    taken = [to_rgb(colour) for colour in given.values()]
    palette = class_colours(model.target)
    palette.sort(key=lambda colour: any(math.dist(to_rgb(colour), other) < ALIKE for other in taken))
    return [given.get(position) or palette.pop(0) for position in range(len(names))]
