"""The curves of how well a model ranks one class, and how true its probabilities are."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gainwood.arrays import Floats
from gainwood.model.targets.ranking import AmountRanking, Ranking
from gainwood.model.targets.scores import figure_text

MAX_POINTS = 400  # beyond which a curve is thinned
OF_AMOUNTS = ("gains", "lift", "calibration")  # the charts that need no classes


class Chart(NamedTuple):
    """A curve and its reference line, for any way of drawing. Both axes are shares, but for the lift."""

    title: str
    across: str
    up: str
    x: Floats
    y: Floats
    reference: tuple[float, float]  # its heights at 0 and at 1
    reference_name: str = "at random"
    up_is_share: bool = True
    across_is_share: bool = True
    sizes: Floats | None = None  # the points' shares of the rows, if the points matter more than the line


def chart_of(name: str, ranking: Ranking, label: str) -> Chart:
    chart = CHARTS[name](ranking, label)
    if isinstance(ranking, AmountRanking):
        chart = _of_amounts(chart, ranking.unit)
    # Thin the points by how far apart they are, so that a long step, as of a large leaf, keeps both ends.
    distance = np.cumsum(np.hypot(np.diff(chart.x), np.diff(chart.y)))
    passed = np.append(0, np.floor(distance * MAX_POINTS / (distance.max(initial=0) or 1)))
    moves = np.flatnonzero(np.diff(passed))
    kept = np.unique([0, *moves, *(moves + 1), len(passed) - 1]) if len(passed) > MAX_POINTS else slice(None)
    return chart._replace(x=chart.x[kept], y=chart.y[kept])


def _of_amounts(chart: Chart, unit: str) -> Chart:
    if chart.sizes is not None:
        return chart._replace(across="predicted", up="actual", up_is_share=False, across_is_share=False)
    return chart._replace(across=f"share of the {unit}, highest prediction first")


def _roc(ranking: Ranking, label: str) -> Chart:
    return Chart(
        f"ROC curve of {label}: AUC {figure_text('auc', ranking.area)}",
        "share of the others flagged",
        f"share of {label} flagged",
        *ranking.roc,
        (0, 1),
    )


def _gains(ranking: Ranking, label: str) -> Chart:
    curve = ranking.curve
    return Chart(
        f"Gains: capture of {label}",
        "share of the rows, likeliest first",
        f"share of {label} captured",
        curve.shares,
        curve.recalls,
        (0, 1),
    )


def _filled_in(ranking: Ranking) -> tuple[Floats, Floats]:
    """Shares of the rows, and their recall. Among rows of one probability, recall grows evenly."""
    shares = np.union1d(ranking.curve.shares[1:], np.linspace(0, 1, 201)[1:])
    return shares, np.interp(shares, ranking.curve.shares, ranking.curve.recalls)


def _precision_recall(ranking: Ranking, label: str) -> Chart:
    shares, recalls = _filled_in(ranking)
    rate = ranking.rate
    return Chart(
        f"Precision and recall of {label}",
        "recall",
        "precision",
        recalls,
        rate * recalls / shares,
        (rate, rate),
    )


def _lift(ranking: Ranking, label: str) -> Chart:
    shares, recalls = _filled_in(ranking)
    across = "share of the rows, likeliest first"
    up = "rate over the overall rate"
    return Chart(f"Lift of {label}", across, up, shares, recalls / shares, (1, 1), up_is_share=False)


def _calibration(ranking: Ranking, label: str) -> Chart:
    predicted, seen, sizes = ranking.calibration()
    return Chart(
        f"Calibration of {label}",
        "predicted probability",
        "actual rate",
        predicted,
        seen,
        (0, 1),
        "perfect",
        sizes=sizes,
    )


CHARTS: dict[str, Callable[[Ranking, str], Chart]] = {
    "roc": _roc,
    "precision_recall": _precision_recall,
    "gains": _gains,
    "lift": _lift,
    "calibration": _calibration,
}
