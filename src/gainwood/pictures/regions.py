"""What a model predicts over the plane of two columns."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_rgb

from gainwood.data import Column, Table
from gainwood.data.table import find_column
from gainwood.errors import GainwoodError
from gainwood.model.conditions import quote, value_text
from gainwood.model.labels import tint
from gainwood.model.model import Model
from gainwood.model.text import estimate_text
from gainwood.model.tree import Floats
from gainwood.pictures.canvas import MUTED, short
from gainwood.pictures.inputs import Labelled, thinned

STEPS = 300
MAX_DOTS = 3000
MARKERS = "o^sDvP"


def draw_regions(
    axes: Axes, model: Model, data: Labelled, columns: Sequence[str] | None, colours: Sequence[str]
) -> None:
    pair = _pair(model, columns)
    placed = np.flatnonzero(np.isfinite(data.values[:, pair]).all(axis=1))
    if not len(placed):
        raise GainwoodError("no row of the data has a number in both columns")
    points = data.values[:, pair][placed]
    margin = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0) / 25, 0.5)
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    typical = _typical_row(model, data.values)
    surface = _surface(model, typical, pair, low, high)
    shown = thinned(len(placed), MAX_DOTS)
    (x, y), targets = points[shown].T, data.targets[placed[shown]]
    bounds, target = (low[0], high[0], low[1], high[1]), short(quote(model.target.name))
    if colours:
        tints = np.array([to_rgb(tint(colour, 0.25)) for colour in colours])
        axes.imshow(tints[surface.astype(int)], extent=bounds, origin="lower", aspect="auto")
        dots = []
        for index, colour in enumerate(colours):
            own, marker = targets == index, MARKERS[index % len(MARKERS)]
            dots.append(axes.scatter(x[own], y[own], 28, colour, marker=marker, ec="white", lw=0.5))
        names = [short(quote(level)) for level in model.target.levels]
        axes.legend(
            dots, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=11 if len(dots) < 15 else 8
        )
    else:
        scale = Normalize(targets.min(), targets.max())
        image = axes.imshow(surface, "viridis", scale, extent=bounds, origin="lower", aspect="auto")
        axes.scatter(x, y, 28, targets, cmap="viridis", norm=scale, ec="white", lw=0.5)
        axes.figure.colorbar(image, label=target)
    across, up = (short(quote(model.schema.names[index])) for index in pair)
    axes.set(title=f"Predicted {target}", xlabel=across, ylabel=up)
    if len(typical) > 2:
        axes.figure.supxlabel(_held_text(model, typical, pair), fontsize=9, color=MUTED)


def _held_text(model: Model, typical: Floats, pair: list[int]) -> str:
    """The picture is one slice of the model, so say where the columns that matter most are held."""
    shares, words = model.importances, []
    for index in np.argsort(-shares, kind="stable"):
        column, value = model.schema.columns[index], float(typical[index])
        if index not in pair and shares[index] > 0 and np.isfinite(value):
            cell = quote(column.levels[int(value)]) if column.has_levels else _number_text(value, column)
            words.append(short(f"{quote(column.name)} = {cell}"))
    held = f":\n{', '.join(words[:3])}{', …' if words[3:] else ''}" if words else "."
    return f"Other columns are held at their median or commonest value{held}"


def _number_text(value: float, column: Column) -> str:
    return value_text(value, column) if column.kind == "date" else estimate_text(value, column, 2)


def _pair(model: Model, columns: Sequence[str] | None) -> list[int]:
    """The two columns asked for, or else the two most important columns of numbers."""
    numbers = [index for index, column in enumerate(model.schema.inputs.columns) if column.kind == "number"]
    if columns is None:
        pair = sorted(numbers, key=(-model.importances).item)[:2]
    else:
        pair = [find_column(name, model.schema.inputs.names) for name in columns]
    if len(pair) != 2 or len(set(pair).intersection(numbers)) != 2:
        raise GainwoodError("regions need two different columns of numbers")
    return pair


def _typical_row(model: Model, values: Floats) -> Floats:
    row = np.full(len(model.schema.inputs.columns), np.nan)
    for index, column in enumerate(model.schema.inputs.columns):
        known = values[np.isfinite(values[:, index]), index]
        if len(known):
            row[index] = np.bincount(known.astype(int)).argmax() if column.has_levels else np.median(known)
    return row


def _surface(model: Model, row: Floats, pair: list[int], low: Floats, high: Floats) -> Floats:
    """The class's position, or the number, at the centre of each cell of a grid."""
    across, up = (low + np.outer((np.arange(STEPS) + 0.5) / STEPS, high - low)).T
    strip, surface = np.tile(row, (STEPS, 1)), np.empty((STEPS, STEPS))
    strip[:, pair[0]] = across
    for index, height in enumerate(up):
        strip[:, pair[1]] = height
        predicted = model.predict(Table(model.schema.inputs, strip)).tolist()
        surface[index] = [model.target.positions.get(label, label) for label in predicted]
    return surface
