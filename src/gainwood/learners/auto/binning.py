"""A column's values as a few bins, for the search. Gaps have the last."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.engine.growth.reopening import Split

Codes = NDArray[np.uint8]

MAX_LEVELS = 255


@dataclass(frozen=True)
class Ranges:
    """Bin k holds the values up to `edges[k]`."""

    edges: Floats

    @staticmethod
    def of(cells: Floats, n_bins: int, wanted: Floats) -> "Ranges":
        """Bins of equal counts, which are also cut at the `wanted` thresholds."""
        known = np.sort(cells[~np.isnan(cells)])
        distinct = known[np.append(True, known[1:] > known[:-1])[: len(known)]]
        lasts = np.arange(len(distinct) - 1)
        if len(distinct) > n_bins + len(wanted):
            marks = np.append(known[np.arange(1, n_bins) * len(known) // n_bins], wanted)
            is_last = np.zeros(len(distinct), bool)
            is_last[distinct.searchsorted(marks, "right") - 1] = True
            lasts = np.flatnonzero(is_last[:-1])
        with np.errstate(invalid="ignore"):
            middles = 0.5 * distinct[lasts] + 0.5 * distinct[lasts + 1]
        return Ranges(np.where(middles < distinct[lasts + 1], middles, distinct[lasts]))

    def __len__(self) -> int:
        return len(self.edges) + 2

    def codes(self, cells: Floats) -> Codes:
        return np.where(np.isnan(cells), len(self) - 1, self.edges.searchsorted(cells)).astype(np.uint8)

    def split(self, feature: int, sides: Codes) -> Split:
        n_low = np.count_nonzero(sides[:-1] == 0)
        edge = self.edges[n_low - 1] if n_low <= len(self.edges) else np.inf
        return Split.between(feature, edge, edge, int(sides[-1]))


@dataclass(frozen=True)
class Levels:
    """A bin for each of the commonest levels. Any others go as gaps do."""

    levels: NDArray[np.intp]

    @staticmethod
    def of(cells: Floats) -> "Levels":
        counts = np.bincount(cells[~np.isnan(cells)].astype(np.intp))
        commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MAX_LEVELS)]
        return Levels(np.sort(commonest))

    def __len__(self) -> int:
        return len(self.levels) + 1

    def codes(self, cells: Floats) -> Codes:
        past = self.levels.max(initial=-1) + 1
        table = np.full(past + 1, len(self.levels), np.uint8)
        table[self.levels] = np.arange(len(self.levels))
        return np.asarray(table[np.fmin(cells, past).astype(np.intp)])

    def split(self, feature: int, sides: Codes) -> Split:
        listed = sides[:-1] < 2
        return Split.on_levels(feature, self.levels[listed], sides[:-1][listed], int(sides[-1] & 1))
