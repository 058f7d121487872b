"""Kaplan-Meier curves: a small one in each leaf of a tree, and all the leaves' on one chart."""

from __future__ import annotations

from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from gainwood.analysis.leaves.tabulating import tabulate
from gainwood.arrays import Floats
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.survival import Curve, LifeTable
from gainwood.model.targets.survival import SurvivalTarget
from gainwood.model.text.conditions import quote
from gainwood.model.text.labels import PALETTE, tint
from gainwood.model.text.numbers import count_text
from gainwood.pictures.canvas import FAINT, INK, MUTED, Canvas, Line, Point, short, wrapped
from gainwood.pictures.cards import PAD_X, Card, Cards

PLOT = (96.0, 46.0)  # the least room of a leaf's curve
AXIS_ROOM = 12.0
MAX_CURVES = 14
MAX_CENSORING_MARKS = 400  # on one curve; more would only thicken it
DASHES = ("-", "--")  # a new one each time that the colours run out
RULE_ROOM = 165.0


def _steps(curve: Curve) -> tuple[Floats, Floats]:
    """The corners of a curve, from time 0 to its last row."""
    is_corner = curve.events > 0
    is_corner[-1] = True
    times = np.append(0.0, curve.times[is_corner]).repeat(2)[1:]
    return times, np.append(1.0, curve.survival[is_corner]).repeat(2)[:-1]


class SurvivalCards(Cards):
    """A leaf shows its curve over that of all the rows, on axes that every leaf shares."""

    bar_height = PLOT[1] + AXIS_ROOM + 4

    def __init__(self, table: LifeTable, *others: Any) -> None:
        super().__init__(*others)
        self.overall = table.overall
        self.end = float(self.overall.times[-1]) or 1.0
        self.marks = table.round_times()

    def card(self, node: int, is_test: bool) -> Card:
        card = super().card(node, is_test)
        return card if is_test else replace(card, size=(max(card.size[0], PLOT[0] + 2 * PAD_X), card.size[1]))

    def legend(self) -> list[tuple[str, str]]:
        return [("the leaf's survival, from 100% down to 0", INK), ("all rows", FAINT)]

    def _bar(self, canvas: Canvas, card: Card, corner: Point, width: float) -> None:
        left = corner[0] + (width - PLOT[0]) / 2
        top = corner[1] - PLOT[1] - 4
        canvas.block((left, top), PLOT, "white")
        for mark in (0.0, float(self.marks[1])):
            x = left + PLOT[0] * mark / self.end
            canvas.axes.plot([x, x], [top, top + PLOT[1]], color=tint(FAINT, 0.5), lw=0.5, zorder=3.1)
            canvas.write([Line(f"{mark:,g}", 7.5, colour=MUTED)], x, top + PLOT[1] + 1)
        for curve, colour in ((self.overall, FAINT), (self.figures.curve(card.node), INK)):
            if curve is not None and len(curve.times):
                times, survival = _steps(curve)
                across = left + PLOT[0] * times / self.end
                down = top + PLOT[1] * (1 - survival)
                canvas.axes.plot(across, down, color=colour, lw=1.2 * canvas.scale, zorder=3.2)


def draw_survival(axes: Axes, model: Model) -> None:
    """Each leaf's curve, with a tick at each censored time, and the rows at risk under the axis."""
    kind = model.target_kind
    if not isinstance(kind, SurvivalTarget) or not kind.has_leaf_curves:
        raise GainwoodError("the curve 'survival' needs a single tree that was fitted on survival times")
    segments = tabulate(model).segments
    curves = [kind.life_table.ending_at(node) for node in segments.numbers]
    leaves = [
        each for each in zip(segments.numbers, segments.rules(), curves, strict=True) if len(each[2].times)
    ]
    if len(leaves) > MAX_CURVES:
        raise GainwoodError(
            f"a chart holds at most {MAX_CURVES} curves, and this tree has {len(leaves):,} leaves;"
            " draw the tree, or fit a smaller one"
        )
    end = float(kind.life_table.overall.times[-1]) or 1.0
    ticks = np.arange(0, end, kind.life_table.round_times()[0])
    ticks = ticks[:: 1 + len(ticks) // 10]
    styles = cycle((colour, dashes) for dashes in DASHES for colour in PALETTE[: MAX_CURVES // 2])
    _write_under(axes, ticks, 0, "at risk", [], INK)
    for line, (node, rule, curve) in enumerate(reversed(leaves), 1):
        colour, dashes = next(styles)
        label = "\n".join(each.text for each in wrapped(f"#{node}: {rule}", RULE_ROOM, 9))
        axes.plot(*_steps(curve), color=colour, ls=dashes, lw=1.6, label=label)
        is_censored = curve.at_risk - np.append(curve.at_risk[1:], 0) > curve.events * (1 + 1e-9)
        if is_censored.sum() <= MAX_CENSORING_MARKS:
            axes.plot(curve.times[is_censored], curve.survival[is_censored], "|", color=colour, ms=4, mew=0.7)
        _write_under(axes, ticks, line, f"#{node}", list(map(count_text, curve.at_risk_at(ticks))), colour)
    axes.set(
        title="Survival in each leaf", xlabel=short(quote(model.target.name)), ylabel="share with no event"
    )
    axes.set(xlim=(0, 1.01 * end), ylim=(0, 1.02), xticks=ticks)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)


def _write_under(axes: Axes, times: Floats, line: int, title: str, cells: list[str], colour: str) -> None:
    """A line of the table under the axis."""
    below = -46 - 12 * line
    style: dict[str, Any] = {
        "textcoords": "offset points",
        "color": colour,
        "size": 9,
        "annotation_clip": False,
    }
    axes.annotate(title, (0, 0), (-20, below), xycoords="axes fraction", ha="right", **style)
    for time, cell in zip(times.tolist(), cells, strict=False):
        axes.annotate(cell, (time, 0), (0, below), xycoords=("data", "axes fraction"), ha="center", **style)
