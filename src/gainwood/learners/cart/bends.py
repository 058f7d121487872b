"""Finds where a line bends. Growth looks for steps, and so would cut on either side of a bend, not at it."""

import numpy as np

from gainwood.arrays import Floats
from gainwood.learners.cart.design import Design
from gainwood.model.formulas import NUMBER

STEP = 10  # in standard deviations of the residuals: high enough that growth cuts there first
MIN_BEND = 1e-9  # of a column's squares; a hinge with less of its own is the line, but for rounding


def with_bend_as_step(design: Design, residuals: Floats, min_rows: int) -> Floats | None:
    """The residuals with the bend that explains most of them taken out, and a step put in its place."""
    weights = design.weights
    best = 0.0
    stepped = None
    height = STEP * np.sqrt(np.average(residuals**2, weights=weights))
    for position, item in enumerate(design.inputs, 1):
        if item.level != NUMBER:
            continue
        x = design.matrix[:, position] - np.average(design.matrix[:, position], weights=weights)
        left_over = _off_the_line(residuals, x, weights)
        gain, knot, slope = _best_hinge(x, left_over, weights, min_rows)
        if gain > best:
            hinge = _off_the_line(np.maximum(x - knot, 0), x, weights)
            best = gain
            stepped = left_over - slope * hinge + height * (x > knot)
    return stepped


def _off_the_line(y: Floats, x: Floats, weights: Floats) -> Floats:
    """What a straight line in x, whose mean is 0, leaves of y."""
    slope = np.sum(weights * x * y) / np.sum(weights * x * x)
    return np.asarray(y - np.average(y, weights=weights) - slope * x)


def _best_hinge(x: Floats, y: Floats, weights: Floats, min_rows: int) -> tuple[float, float, float]:
    """The squares of y that the best max(x - knot, 0) explains beyond a line, its knot and its slope."""
    order = np.argsort(-x, kind="stable")
    x = x[order]
    y = y[order]
    weights = weights[order]
    weight, sum_x, sum_xx, sum_y, sum_xy = (np.cumsum(weights * part) for part in (1, x, x * x, y, x * y))
    # With each row's x as the knot: the hinge's sums of products with 1, with x, with y and with itself.
    with_one = sum_x - x * weight
    with_x = sum_xx - x * sum_x
    with_y = sum_xy - x * sum_y
    squares = with_x - x * with_one - with_one**2 / weight[-1] - with_x**2 / sum_xx[-1]
    usable = squares > MIN_BEND * sum_xx[-1]
    usable[:min_rows] = usable[max(len(x) - min_rows + 1, 0) :] = False
    slopes = np.divide(with_y, squares, out=np.zeros(len(x)), where=usable)
    best = int(np.argmax(slopes * with_y))
    return float(slopes[best] * with_y[best]), float(x[best]), float(slopes[best])
