"""Sums over the rows of each segment of a leaf table: a leaf, or a rule."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data.cells import Array
from gainwood.data.effective_rows import effective_rows
from gainwood.data.target import Target

Positions = NDArray[np.intp]
LeafColumns = dict[str, Array]  # by name, with an item for each segment; NaN is null

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Tally:
    """An item for each segment, and NaN for what is not known. A sum is of events, or of a number."""

    rows: Floats
    weights: Floats
    effective_rows: Floats  # the number of equally weighted rows that would say as much
    events: Floats  # unweighted
    sums: Floats  # weighted
    squares: Floats  # weighted, about the segment's mean

    @staticmethod
    def of_sizes(rows: Floats, weights: Floats, effective_rows: Floats) -> "Tally":
        """A tally that says nothing yet about the target."""
        unknown = np.full(len(rows), np.nan)
        return Tally(rows, weights, effective_rows, unknown, unknown, unknown)

    @property
    def means(self) -> Floats:
        return self.sums / np.where(self.weights > 0, self.weights, np.nan)

    @property
    def variances(self) -> Floats:
        freedom = np.where(self.effective_rows > 1 + 1e-9, self.effective_rows - 1, np.nan)
        return self.squares / self.weights * self.effective_rows / freedom

    def take(self, positions: Positions) -> "Tally":
        return type(self)(*(figures[positions] for figures in vars(self).values()))


@dataclass(frozen=True)
class GivenRows:
    """The rows that a table is asked for. Each has a target, if any has, and a weight above 0."""

    values: Floats
    targets: Target | None
    weights: Floats | None
    weights_are_counts: bool


class GroupedRows(NamedTuple):
    """Given rows, each in one segment."""

    given: GivenRows
    segments: Positions
    decisions: Positions  # by segment, the class that it predicts; 0 for a number

    @property
    def n_segments(self) -> int:
        return len(self.decisions)

    def total(self, amounts: Floats | None) -> Floats:
        return np.bincount(self.segments, amounts, self.n_segments).astype(np.float64)

    def weighted_total(self, amounts: Floats) -> Floats:
        return self.total(amounts if self.given.weights is None else self.given.weights * amounts)

    def sizes(self) -> Tally:
        rows = self.total(None)
        weights = self.given.weights
        if weights is None:
            return Tally.of_sizes(rows, rows, rows)
        effective = effective_rows(self.segments, self.n_segments, weights, self.given.weights_are_counts)
        return Tally.of_sizes(rows, self.total(weights), effective)


class LeafSums(NamedTuple):
    """All that the columns of a leaf table are made from."""

    numbers: Positions  # of the segments' nodes or rules
    decisions: Positions  # as in `GroupedRows`
    trained: Tally
    shown: Tally  # of the given rows or, without any, of the training rows
    # With each row in its first segment only, and perhaps a last item for rows in none. None if not known.
    disjoint: Tally | None
    grouped: GroupedRows | None
    low: Floats  # the 95% interval of each of `shown.means`
    high: Floats
    baseline: Floats


def whole_if_possible(amounts: Floats) -> Array:
    """Counts as integers, unless rows were shared among branches."""
    if np.allclose(amounts, amounts.round(), 0, 1e-6):
        return amounts.round().astype(np.int64)
    return amounts


def cell_texts(figures: Array, text: Callable[[float], str]) -> list[str]:
    return ["" if np.isnan(figure) else text(figure) for figure in figures.tolist()]


def interval_texts(columns: LeafColumns, name: str, text: Callable[[float], str]) -> list[str]:
    lows = cell_texts(columns[f"{name}_low"], text)
    highs = cell_texts(columns[f"{name}_high"], text)
    return [f"{low} to {high}" if low else "" for low, high in zip(lows, highs, strict=True)]
