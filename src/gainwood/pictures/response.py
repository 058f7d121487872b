"""What a model predicts along one column, over the rows and beyond their range."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from gainwood.analysis.new_rows import positive_of
from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.text.conditions import class_text, quote
from gainwood.model.text.labels import PALETTE
from gainwood.pictures.canvas import FAINT, MUTED, short
from gainwood.pictures.inputs import Labelled, thinned
from gainwood.pictures.slices import note_held, typical_row, varied

STEPS = 1500
MAX_DOTS = 1500
BEYOND = 0.3  # of the rows' range, on each side


def draw_response(
    axes: Axes, model: Model, data: Labelled, columns: Sequence[str] | None, positive: Any
) -> None:
    (feature,) = varied(
        model, columns, 1, ("number", "date"), "the response needs one column of numbers or dates"
    )
    column = model.schema.columns[feature]
    position = positive_of(model, positive)
    known = np.flatnonzero(np.isfinite(data.values[:, feature]))
    if not len(known):
        raise GainwoodError(f"no row of the data has a value of {column.name!r}")
    low, high = data.values[known, feature].min(), data.values[known, feature].max()
    margin = BEYOND * (high - low) or 1.0
    typical = typical_row(model, data.values)
    rows = np.tile(typical, (STEPS, 1))
    grid = rows[:, feature] = np.linspace(low - margin, high + margin, STEPS)
    answers = model.answers.estimate(model.reader.read(Table(model.schema.inputs, rows)).values, 1)

    def placed(values: Floats) -> Any:
        return (1e3 * values).astype("datetime64[ms]") if column.kind == "date" else values

    shown = known[thinned(len(known), MAX_DOTS)]
    truth = data.targets[shown] if position is None else data.targets[shown] == position
    for side, label in (([grid[0], low], "beyond the rows"), ([high, grid[-1]], None)):
        axes.axvspan(*placed(np.array(side)), color=FAINT, alpha=0.25, lw=0, label=label)
    axes.scatter(placed(data.values[shown, feature]), truth, 10, MUTED, alpha=0.35, lw=0, label="rows")
    axes.plot(placed(grid), answers[:, position or 0], color=PALETTE[0], lw=2, label="prediction")
    name = short(quote(column.name))
    target = short(quote(model.target.name))
    up = target if position is None else f"probability of {short(class_text(model.target.levels[position]))}"
    axes.set(title=f"Predicted {target} against {name}", xlabel=name, ylabel=up, xlim=placed(grid[[0, -1]]))
    if column.kind == "date":
        axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))  # type: ignore[no-untyped-call]
    axes.legend(loc="best", fontsize=9)
    note_held(axes, model, typical, [feature])
