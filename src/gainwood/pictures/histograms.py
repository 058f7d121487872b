"""The small chart in a node: how the rows that reach it lie along the tested column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Indices
from gainwood.caching import cached_property
from gainwood.data.schema import Column
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.text.conditions import Condition, value_text
from gainwood.model.text.labels import PALETTE, edge_label
from gainwood.model.text.numbers import counted, estimate_text
from gainwood.pictures.canvas import FAINT, INK, MUTED, Canvas, Line, Point
from gainwood.pictures.inputs import Labelled, thinned

WIDTH = 132.0
HEIGHT = 46.0
TICKS = 14.0
CHART = (WIDTH, HEIGHT + TICKS)
N_BINS = 20
MAX_DOTS = 300
MAX_ROWS = 100_000  # more would not change the look of a histogram
MAX_MARGIN = 2  # of an axis beyond the bulk of the values, in widths of that bulk


@dataclass(frozen=True)
class Spread:
    """Rows on an axis from 0 to 1. On a column with levels, each branch has one bin."""

    positions: Floats
    bins: Floats  # the edges
    ticks: list[tuple[float, str]]  # the most important first
    cut: float | None = None


class Histograms:
    """Stacked classes or, in regression, dots of the target against the column."""

    def __init__(self, predictor: TreePredictor, data: Labelled, colours: Sequence[str]) -> None:
        weights = np.ones(len(data.values)) if data.weights is None else data.weights
        self.counts = _recount(predictor, data, np.ones(len(data.values)))
        self.weights = None if data.weights is None else _recount(predictor, data, weights)
        self.note = f"Counts and histograms are of the {counted(len(data.values))} given as data."
        sample = thinned(len(data.values), MAX_ROWS)
        self.data = Labelled(data.values[sample], data.targets[sample])
        self.colours = colours
        self.rows, self.nodes, shares = _visits(predictor, self.data.values)
        self.shares = shares * weights[sample][self.rows]

    def draw(self, canvas: Canvas, corner: Point, node: int, edges: Sequence[Condition]) -> None:
        left = corner[0]
        floor = corner[1] + HEIGHT
        here = self.nodes == node
        rows = self.rows[here]
        shares = self.shares[here]
        cells = self.data.values[rows, edges[0].feature]
        canvas.stroke([(left, floor), (left + WIDTH, floor)], FAINT, 0.8, zorder=3)
        if not np.isfinite(cells).any():
            return
        by_branch = edges[0].column.has_levels or edges[0].reads_as_flag
        spread = _by_branch(cells, edges) if by_branch else _by_value(cells, edges)
        known = np.isfinite(spread.positions)
        positions = spread.positions[known]
        targets = self.data.targets[rows[known]]
        if self.colours:
            self._bars(canvas, (left, floor), spread.bins, positions, targets, shares[known])
        else:
            self._dots(canvas, (left, floor), positions, targets)
        if spread.cut is not None:
            x = left + WIDTH * spread.cut
            canvas.stroke([(x, corner[1] + 2), (x, floor + 2)], INK, 1.2, ls=(0, (3, 1.5)), zorder=3.5)
        _write_ticks(canvas, (left, floor + 3), spread)

    def _bars(
        self, canvas: Canvas, foot: Point, bins: Floats, positions: Floats, targets: Floats, shares: Floats
    ) -> None:
        counts = np.zeros((len(bins) - 1, len(self.colours)))
        # A value on the edge of a bin goes left, as it does at a threshold.
        np.add.at(counts, (np.searchsorted(bins[1:-1], positions), targets.astype(int)), shares)
        heights = counts * (HEIGHT - 3) / max(counts.sum(axis=1).max(), 1e-9)
        tops = heights.cumsum(axis=1)
        for index, label in zip(*np.nonzero(heights), strict=True):
            room = WIDTH * (bins[index + 1] - bins[index])
            corner = (foot[0] + WIDTH * bins[index] + room * 0.08, foot[1] - tops[index, label])
            canvas.block(corner, (room * 0.84, heights[index, label]), self.colours[label])

    @cached_property
    def _target_ends(self) -> tuple[float, float]:
        return _ends(self.data.targets)

    def _dots(self, canvas: Canvas, foot: Point, positions: Floats, targets: Floats) -> None:
        shown = thinned(len(positions), MAX_DOTS)
        low, high = self._target_ends
        heights = (targets[shown].clip(low, high) - low) / (high - low or 1)
        x, y = foot[0] + WIDTH * positions[shown], foot[1] - 2 - (HEIGHT - 4) * heights
        canvas.axes.scatter(x, y, 5 * canvas.scale**2, PALETTE[0], alpha=0.5, linewidths=0, zorder=3)


def _visits(predictor: TreePredictor, values: Floats) -> tuple[NDArray[np.intp], Indices, Floats]:
    """Each row's position, node and share, for every node that it passes."""
    starts, nodes, shares = predictor.router.visits(values)
    return np.repeat(np.arange(len(values)), np.diff(starts)), nodes, shares


def _recount(predictor: TreePredictor, data: Labelled, weights: Floats) -> Floats:
    """The weight of the rows that reach each node, by class."""
    counts = np.zeros(predictor.tree.counts.shape)
    for first in range(0, len(data.values), MAX_ROWS):
        rows, nodes, shares = _visits(predictor, data.values[first : first + MAX_ROWS])
        classes = data.targets[first + rows] if predictor.has_classes else np.zeros(len(rows))
        np.add.at(counts, (nodes.astype(np.intp), classes.astype(np.intp)), shares * weights[first + rows])
    return counts


def _ends(values: Floats, *marks: float) -> tuple[float, float]:
    """The least and greatest of the values, but for any so far out that they would flatten the rest."""
    distinct = np.unique(values)
    trimmed = min(-(-len(distinct) // 10), (len(distinct) - 1) // 2)
    bulk = [distinct[trimmed], distinct[-1 - trimmed], *marks]
    margin = MAX_MARGIN * (max(bulk) - min(bulk)) or np.inf
    near = distinct[(distinct >= min(bulk) - margin) & (distinct <= max(bulk) + margin)]
    return float(near[0]), float(near[-1])


def _by_value(cells: Floats, edges: Sequence[Condition]) -> Spread:
    column = edges[0].column
    finite = cells[np.isfinite(cells)]
    cut = edges[0].high or edges[0].low
    ends = _ends(finite, cut.threshold) if cut else _ends(finite)
    if cut and ends[1] <= cut.threshold < finite.max():  # no outlier may be drawn on the wrong side
        ends = ends[0], float(finite[finite > cut.threshold].min())
    if cut and finite.min() <= cut.threshold < ends[0]:
        ends = float(finite[finite <= cut.threshold].max()), ends[1]
    if not cut:  # the test asks only whether the value is missing
        low = ends[0]
        span = ends[1] - ends[0] or 1
        bins = np.linspace(0, 1, N_BINS + 1)
        marks = []
    else:
        # The cut is an edge of a bin, so that no bar lies across it.
        offsets = np.array([min(ends[0], cut.threshold), max(ends[1], cut.threshold)]) - cut.threshold
        step = float(np.ptp(offsets)) / int(np.clip(len(np.unique(finite)) - 1, 4, N_BINS)) or 1
        before = int(-offsets[0] // step) + 1
        after = max(int(np.ceil(offsets[1] / step)), 1)
        low = cut.threshold - before * step
        span = (before + after) * step
        bins = np.arange(before + after + 1) / (before + after)
        marks = [(float(bins[before]), cut.text(column))]
    # An outlier is drawn at the end of the axis, whose tick then says so.
    signs = ("≤ " if finite.min() < ends[0] else "", "≥ " if finite.max() > ends[1] else "")
    texts = _end_texts(ends, column)
    ticks = [((end - low) / span, sign + text) for end, sign, text in zip(ends, signs, texts, strict=True)]
    positions = (np.where(np.isfinite(cells), cells, np.nan).clip(*ends) - low) / span - 1e-9
    return Spread(positions, bins, marks + ticks, marks[0][0] if marks else None)


def _end_texts(ends: tuple[float, float], column: Column) -> list[str]:
    """Five significant digits, or as many as tell the ends apart."""
    if column.kind == "date":
        return [value_text(end, column) for end in ends]
    texts = ([estimate_text(end, column, more) for end in ends] for more in range(13))
    return next((pair for pair in texts if pair[0] != pair[1]), [estimate_text(ends[0], column)] * 2)


def _by_branch(cells: Floats, edges: Sequence[Condition]) -> Spread:
    positions = np.full(len(cells), np.nan)
    scatter = np.random.default_rng(0).uniform(0.25, 0.75, len(cells))  # so that dots do not hide each other
    ticks = []
    for branch, edge in enumerate(edges):
        inside = edge.holds_each(cells) if edge.known else np.isnan(cells)
        positions[inside] = (branch + scatter[inside]) / len(edges)
        text = edge_label(edge)
        room = int(WIDTH / len(edges) / 4.6)
        if room > 2:
            ticks.append(((branch + 0.5) / len(edges), text if len(text) <= room else f"{text[: room - 1]}…"))
    return Spread(positions, np.linspace(0, 1, len(edges) + 1), ticks)


def _write_ticks(canvas: Canvas, corner: Point, spread: Spread) -> None:
    """Write each tick for which there is still room."""
    taken: list[tuple[float, float]] = []
    for position, text in spread.ticks:
        line = Line(text, 7.5, bold=True) if position == spread.cut else Line(text, 7.5, colour=MUTED)
        start = min(max(WIDTH * position - line.width / 2, 0), WIDTH - line.width)
        if start >= 0 and all(start > end + 3 or start + line.width < begin - 3 for begin, end in taken):
            taken.append((start, start + line.width))
            canvas.write([line], corner[0] + start + line.width / 2, corner[1])
