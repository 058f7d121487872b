"""The report's charts, as points in a square of 200 whose y runs down."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from gainwood.analysis.evaluation.results import Evaluation, ranking_of
from gainwood.analysis.leaves.table import Leaves
from gainwood.arrays import Floats
from gainwood.model.targets.survival import SurvivalTarget
from gainwood.model.text.conditions import class_text, quote
from gainwood.model.text.labels import PALETTE
from gainwood.model.text.numbers import percent
from gainwood.pictures.performance import OF_AMOUNTS, Chart, chart_of

SIDE = 200
OF_CLASSES = ("gains", "calibration", "roc", "precision_recall", "lift")
MAX_CURVES = 7  # as many as there are colours that can be told apart
N_TIMES = 50  # a survival curve is read at even steps, so that the page holds no row's own time


class Series(NamedTuple):
    points: str
    colour: str = PALETTE[0]
    name: str = ""


class Drawn(NamedTuple):
    title: str
    across: str
    up: str
    across_ticks: list[str]  # at the start, the middle and the end
    up_ticks: list[str]
    series: list[Series]
    reference: str = ""  # the points of a dashed line
    dots: tuple[tuple[float, float, float], ...] = ()  # each with its radius


def performance_charts(evaluation: Evaluation) -> list[Drawn]:
    ranking = ranking_of(evaluation)
    if ranking is None:
        return []
    if evaluation.positive is None:
        return [_drawn(chart_of(name, ranking, quote(evaluation.target))) for name in OF_AMOUNTS]
    return [_drawn(chart_of(name, ranking, class_text(evaluation.positive))) for name in OF_CLASSES]


def survival_chart(table: Leaves) -> Drawn | None:
    """The Kaplan-Meier curves of the training rows in the largest leaves."""
    kind = table.kind
    if not isinstance(kind, SurvivalTarget) or not kind.has_leaf_curves:
        return None
    end = _round_up(float(kind.life_table.overall.times[-1]))
    largest = np.sort(np.argsort(-table.columns["train_rows"], kind="stable")[:MAX_CURVES])
    series = []
    for node, colour in zip(table.columns["node"][largest].tolist(), cycle(PALETTE)):
        curve = kind.life_table.ending_at(node)
        times = np.linspace(0, end, N_TIMES + 1)
        times = times[times < curve.times.max(initial=0) + end / N_TIMES]
        steps = _points(times.repeat(2)[1:] / end, curve.at(times).repeat(2)[:-1])
        series.append(Series(steps, colour, f"#{node}"))
    which = "each group" if len(table) <= MAX_CURVES else f"the {MAX_CURVES} largest groups"
    return Drawn(
        f"Survival of the training rows in {which}",
        quote(kind.column.name),
        "share with no event",
        _ticks(end, is_share=False),
        _ticks(1.0, is_share=True),
        series,
    )


def _drawn(chart: Chart) -> Drawn:
    right = 1.0
    top = 1.0 if chart.up_is_share else _round_up(chart.y.max())
    if not chart.across_is_share:
        right = top = _round_up(max(chart.x.max(), chart.y.max()))
    dots = []
    if chart.sizes is not None:
        for x, y, size in zip(chart.x / right, chart.y / top, chart.sizes, strict=True):
            dots.append((round(SIDE * x, 1), round(SIDE * (1 - y), 1), round(2 + 12 * size**0.5, 1)))
    return Drawn(
        chart.title,
        chart.across,
        chart.up,
        _ticks(right, chart.across_is_share),
        _ticks(top, chart.up_is_share),
        [Series(_points(chart.x / right, chart.y / top))],
        _points(np.array([0.0, 1.0]), np.array(chart.reference) * right / top),
        tuple(dots),
    )


def _round_up(number: float) -> float:
    """The end of an axis, whose half is round too."""
    power = 10 ** np.floor(np.log10(number or 1))
    return float(min(digit * power for digit in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if digit * power >= number))


def _ticks(end: float, is_share: bool) -> list[str]:
    return [percent(share) if is_share else f"{share * end:,g}" for share in (0, 0.5, 1)]


def _points(across: Floats, up: Floats) -> str:
    points = np.column_stack([SIDE * across, SIDE * (1 - up)]).round(1).tolist()
    return " ".join(f"{x},{y}" for x, y in points)
