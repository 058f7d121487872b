"""A slice of a model: one or two columns vary, and the others are held at a typical value."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from gainwood.arrays import Floats
from gainwood.data import Column
from gainwood.data.table import find_column
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.text.conditions import quote, value_text
from gainwood.model.text.numbers import estimate_text
from gainwood.pictures.canvas import MUTED, short


def varied(
    model: Model, columns: Sequence[str] | None, count: int, kinds: tuple[str, ...], need: str
) -> list[int]:
    """The columns that were asked for, or else the most important of these kinds."""
    inputs = model.schema.inputs
    usable = [index for index, column in enumerate(inputs.columns) if column.kind in kinds]
    if columns is None:
        chosen = sorted(usable, key=(-model.importances).item)[:count]
    else:
        chosen = [
            find_column(name, inputs.names) for name in ([columns] if isinstance(columns, str) else columns)
        ]
    if len(chosen) != count or len(set(chosen).intersection(usable)) != count:
        raise GainwoodError(need)
    return chosen


def typical_row(model: Model, values: Floats) -> Floats:
    row = np.full(len(model.schema.inputs.columns), np.nan)
    for index, column in enumerate(model.schema.inputs.columns):
        known = values[np.isfinite(values[:, index]), index]
        if len(known):
            row[index] = np.bincount(known.astype(int)).argmax() if column.has_levels else np.median(known)
    return row


def note_held(axes: Axes, model: Model, typical: Floats, varying: list[int]) -> None:
    """Say under the axes where the columns that matter most are held."""
    if len(typical) == len(varying):
        return
    shares = model.importances
    words = []
    for index in np.argsort(-shares, kind="stable"):
        column = model.schema.columns[index]
        value = float(typical[index])
        if index not in varying and shares[index] > 0 and np.isfinite(value):
            cell = quote(column.levels[int(value)]) if column.has_levels else _number_text(value, column)
            words.append(short(f"{quote(column.name)} = {cell}"))
    held = f":\n{', '.join(words[:3])}{', …' if words[3:] else ''}" if words else "."
    axes.figure.supxlabel(
        f"Other columns are held at their median or commonest value{held}", fontsize=9, color=MUTED
    )


def _number_text(value: float, column: Column) -> str:
    return value_text(value, column) if column.kind == "date" else estimate_text(value, column, 2)
