"""What a model predicts over the plane of two columns."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_rgb

from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.text.conditions import quote
from gainwood.model.text.labels import tint
from gainwood.pictures.canvas import short
from gainwood.pictures.inputs import Labelled, thinned
from gainwood.pictures.slices import note_held, typical_row, varied

STEPS = 300
FEW_DOTS = 600
MAX_DOTS = 3000
MARKERS = "o^sDvP"


def draw_regions(
    axes: Axes, model: Model, data: Labelled, columns: Sequence[str] | None, colours: Sequence[str]
) -> None:
    pair = varied(model, columns, 2, ("number",), "regions need two different columns of numbers")
    placed = np.flatnonzero(np.isfinite(data.values[:, pair]).all(axis=1))
    if not len(placed):
        raise GainwoodError("no row of the data has a number in both columns")
    points = data.values[:, pair][placed]
    margin = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0) / 25, 0.5)
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    typical = typical_row(model, data.values)
    surface = _surface(model, typical, pair, low, high)
    shown = thinned(len(placed), MAX_DOTS)
    x, y = points[shown].T
    targets = data.targets[placed[shown]]
    bounds = (low[0], high[0], low[1], high[1])
    target = short(quote(model.target.name))
    size = 28 if len(shown) <= FEW_DOTS else 12
    if colours:
        tints = np.array([to_rgb(tint(colour, 0.25)) for colour in colours])
        axes.imshow(tints[surface.astype(int)], extent=bounds, origin="lower", aspect="auto")
        dots = []
        for index, colour in enumerate(colours):
            own = targets == index
            marker = MARKERS[index % len(MARKERS)]
            dots.append(axes.scatter(x[own], y[own], size, colour, marker=marker, ec="white", lw=0.5))
        names = [short(quote(level)) for level in model.target.levels]
        axes.legend(
            dots, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=11 if len(dots) < 15 else 8
        )
    else:
        scale = Normalize(targets.min(), targets.max())
        image = axes.imshow(surface, "viridis", scale, extent=bounds, origin="lower", aspect="auto")
        axes.scatter(x, y, size, targets, cmap="viridis", norm=scale, ec="white", lw=0.5)
        axes.figure.colorbar(image, label=target)
    across, up = (short(quote(model.schema.names[index])) for index in pair)
    axes.set(title=f"Predicted {target}", xlabel=across, ylabel=up)
    note_held(axes, model, typical, pair)


def _surface(model: Model, row: Floats, pair: list[int], low: Floats, high: Floats) -> Floats:
    """The class's position, or the number, at the centre of each cell of a grid."""
    across, up = (low + np.outer((np.arange(STEPS) + 0.5) / STEPS, high - low)).T
    strip = np.tile(row, (STEPS, 1))
    surface = np.empty((STEPS, STEPS))
    strip[:, pair[0]] = across
    for index, height in enumerate(up):
        strip[:, pair[1]] = height
        predicted = model.predict(Table(model.schema.inputs, strip)).tolist()
        surface[index] = [model.target.positions.get(label, label) for label in predicted]
    return surface
