"""Sums over the rows of each segment."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data.effective_rows import effective_rows

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Tally:
    """An item for each segment, and NaN for what is not known. A sum is of events, or of a number."""

    rows: Floats
    weights: Floats
    worth: Floats  # in rows of equal weight
    events: Floats  # plain rows
    sums: Floats  # by weight
    squares: Floats  # by weight, about the segment's mean

    @property
    def means(self) -> Floats:
        return self.sums / np.where(self.weights > 0, self.weights, np.nan)

    @property
    def variances(self) -> Floats:
        return (
            self.squares / self.weights * self.worth / np.where(self.worth > 1 + 1e-9, self.worth - 1, np.nan)
        )

    def take(self, places: Positions) -> "Tally":
        return Tally(*(figures[places] for figures in vars(self).values()))


@dataclass(frozen=True)
class GivenRows:
    """The rows that a table is asked for. Each has a target, if any has, and a weight above 0."""

    values: Floats
    targets: Floats | None  # for classes, 1 for an event and otherwise 0
    weights: Floats | None
    are_events: bool
    are_counts: bool  # the weights


def tally(places: Positions, size: int, given: GivenRows) -> Tally:
    """Sum up rows by their place."""

    def total(amounts: Floats | None) -> Floats:
        return np.bincount(places, amounts, size).astype(np.float64)

    def weighted_total(amounts: Floats) -> Floats:
        return total(amounts if given.weights is None else given.weights * amounts)

    rows = total(None)
    unknown = np.full(size, np.nan)
    counted = Tally(rows, rows, rows, unknown, unknown, unknown)
    if given.weights is not None:
        worth = effective_rows(places, size, given.weights, given.are_counts)
        counted = replace(counted, weights=total(given.weights), worth=worth)
    if given.targets is None:
        return counted
    counted = replace(counted, sums=weighted_total(given.targets))
    if given.are_events:
        return replace(counted, events=counted.sums if given.weights is None else total(given.targets))
    return replace(counted, squares=weighted_total((given.targets - counted.means[places]) ** 2))
