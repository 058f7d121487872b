"""The columns that a linear leaf may use, on a common scale, and the way back to the user's units."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.engine.columns.presort import Presort
from gainwood.engine.pool import WorkerPool
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.formulas import CONSTANT, NUMBER, TERM
from gainwood.model.text.numbers import DAY

MAX_LEVELS = 32  # a column with more is left to the tests
MAX_INPUTS = 100  # every node costs the cube of this
MAX_SPREAD = 1e150  # beyond it, or under its inverse, a coefficient could overflow
ROUNDING = 1e-6  # of the target's standard deviation; a constant under it is left over from an exact fit
LAST_DIGITS = 1e-14  # of a number's size; a smaller difference is rounding, as between 0.3 and 0.1 + 0.2
FAR = 100  # standard deviations from 0, beyond which a printed constant and slope would cancel


@dataclass(frozen=True)
class Input:
    """A number column, or one level of a category. A missing number counts as its centre."""

    feature: int
    level: int = NUMBER
    centre: float = 0.0
    spread: float = 1.0
    origin: float = 0.0

    def scaled(self, cells: Floats) -> Floats:
        if self.level != NUMBER:
            return np.asarray(cells == self.level, np.float64)
        return np.where(np.isnan(cells), 0.0, (cells - self.centre) / self.spread)


class Design:
    """`matrix` has a row for each training row: 1, then the inputs, then the target.

    Weights are scaled to average 1, since the evidence for a formula is counted in rows.
    """

    def __init__(self, training_set: TrainingSet) -> None:
        self.rows = np.flatnonzero(training_set.row_weights)
        self.values = training_set.presort.values[self.rows]
        self.unit = float(training_set.row_weights[self.rows].mean())
        self.weights = training_set.row_weights[self.rows] / self.unit
        targets = training_set.targets[self.rows]
        self.centre, spread = _centre_and_spread(targets, self.weights)
        self.spread = spread or 1.0
        scaled_targets = (targets - self.centre) / self.spread
        self.inputs = self._most_telling(self._inputs(training_set), scaled_targets)
        self.matrix = np.ones((len(self.rows), len(self.inputs) + 2))
        for position, item in enumerate(self.inputs, 1):
            self.matrix[:, position] = item.scaled(self.values[:, item.feature])
        self.matrix[:, -1] = scaled_targets

    def _inputs(self, training_set: TrainingSet) -> list[Input]:
        inputs = []
        for feature, column in enumerate(training_set.schema.inputs.columns):  # a component would add nothing
            known = ~np.isnan(self.values[:, feature])
            cells = self.values[known, feature]
            if column.has_levels:
                levels = np.flatnonzero(np.bincount(cells.astype(np.intp))).tolist()
                if 1 < len(levels) <= MAX_LEVELS:
                    inputs += [Input(feature, level) for level in levels]
            elif cells.size:
                centre, spread = _centre_and_spread(cells, self.weights[known])
                if 1 / MAX_SPREAD < spread < MAX_SPREAD:
                    is_date = column.kind == "date"
                    centre = _rounded(centre, spread, is_date)
                    origin = centre if is_date or abs(centre) > FAR * spread else 0.0
                    inputs.append(Input(feature, NUMBER, centre, spread, origin))
        return inputs

    def _most_telling(self, inputs: list[Input], targets: Floats) -> list[Input]:
        """Of too many inputs, those that are most correlated with the target."""
        if len(inputs) <= MAX_INPUTS:
            return inputs

        def strength(item: Input) -> float:
            column = item.scaled(self.values[:, item.feature])
            spread = _centre_and_spread(column, self.weights)[1]
            return abs(float(np.sum(self.weights * column * targets))) / (spread or 1.0)

        order = np.argsort([-strength(item) for item in inputs], kind="stable")
        return [inputs[index] for index in sorted(order[:MAX_INPUTS])]

    def terms(self, node: int, coefficients: Floats, squares: Floats) -> Records:
        """A formula in the user's units. `squares` has each input's sum of squares about the node's mean."""
        constant = self.centre + self.spread * coefficients[0]
        terms = []
        for position in np.flatnonzero(coefficients[1:]):
            item = self.inputs[position]
            scaled = self.spread * coefficients[position + 1]
            slope = scaled / item.spread
            gain = scaled**2 * max(squares[position], 0) * self.unit
            constant += slope * (item.origin - item.centre)
            terms.append((node, item.feature, item.level, slope, item.origin, gain))
        if abs(constant) < ROUNDING * self.spread:
            constant = 0.0
        return np.array([(node, CONSTANT, NUMBER, constant, 0, 0), *terms], TERM)

    def stand_ins(self, features: list[int]) -> Floats:
        centres = {item.feature: item.centre for item in self.inputs}
        stand_ins = np.zeros(self.values.shape[1])
        stand_ins[features] = [centres[feature] for feature in features]
        return stand_ins


def without_rounding(training_set: TrainingSet, pool: WorkerPool) -> TrainingSet:
    """Make one value of those that differ only by rounding, so that no slope or test can part them."""
    values = training_set.presort.values
    for feature, column in enumerate(training_set.schema.inputs.columns):
        cells = values[:, feature]
        if column.kind != "number" or len(distinct := np.unique(cells[np.isfinite(cells)])) < 2:
            continue
        upper_bounds = distinct + np.where(
            np.abs(distinct) < 1 / LAST_DIGITS, LAST_DIGITS * np.abs(distinct), 0
        )
        starts = np.flatnonzero(np.append(True, distinct[1:] > upper_bounds[:-1]))
        ends = np.append(starts[1:], len(distinct)) - 1
        close = (starts < ends) & (distinct[ends] <= upper_bounds[starts])  # a long run of fine steps is real
        if close.any():
            values = values.copy() if values is training_set.presort.values else values
            lows = distinct[starts[close]]
            highs = distinct[ends[close]]
            run = np.minimum(np.searchsorted(highs, cells), len(highs) - 1)
            values[:, feature] = np.where((lows[run] <= cells) & (cells <= highs[run]), highs[run], cells)
    if values is training_set.presort.values:
        return training_set
    return replace(training_set, presort=Presort(values, training_set.presort.coded, pool))


def _centre_and_spread(cells: Floats, weights: Floats) -> tuple[float, float]:
    if cells.min() == cells.max():
        return float(cells[0]), 0.0
    size = float(np.abs(cells).max())  # dividing by it keeps the squares finite
    centre = float(np.average(cells / size, weights=weights))
    return centre * size, math.sqrt(np.average((cells / size - centre) ** 2, weights=weights)) * size


def _rounded(centre: float, spread: float, is_date: bool) -> float:
    """A value near the centre that prints briefly and exactly."""
    if is_date and spread >= 1:
        step = next((step for step in (DAY, 60) if spread >= 10 * step), 1)
        return float(round(centre / step) * step)
    return round(centre, 1 - math.floor(math.log10(spread)))
