"""Columns as a few bins each, for the small-tree search and for a cluster. Missing values get the last."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.engine.columns._binning import write_codes

Codes = NDArray[Any]  # the numbers of bins: uint8, or uint16 if some column has more than 256


@dataclass(frozen=True)
class RangeBins:
    """Bin k holds the values up to `edges[k]`, and one more bin those above the last edge."""

    edges: Floats

    @staticmethod
    def of_equal_counts(values: Floats, n_bins: int, thresholds: Floats) -> "RangeBins":
        """The bins are also cut at the `thresholds`. Each edge lies midway between two values."""
        known = np.sort(values[~np.isnan(values)])
        is_first = np.ones(len(known), bool)
        is_first[1:] = known[1:] > known[:-1]
        distinct = known[is_first]
        lasts = np.arange(len(distinct) - 1)
        if len(distinct) > n_bins + len(thresholds):
            marks = np.append(known[np.arange(1, n_bins) * len(known) // n_bins], thresholds)
            is_last = np.zeros(len(distinct), bool)
            is_last[distinct.searchsorted(marks, "right") - 1] = True
            lasts = np.flatnonzero(is_last[:-1])
        with np.errstate(invalid="ignore"):
            middles = 0.5 * distinct[lasts] + 0.5 * distinct[lasts + 1]
        return RangeBins(np.where(middles < distinct[lasts + 1], middles, distinct[lasts]))

    def __len__(self) -> int:
        return len(self.edges) + 2

    def write(self, values: Floats, codes: Codes, lows: Floats, highs: Floats) -> None:
        padded = np.full((1 << len(self.edges).bit_length()) - 1, np.inf)
        padded[: len(self.edges)] = self.edges
        write_codes(values, padded, len(self) - 1, codes, lows, highs)


@dataclass(frozen=True)
class LevelBins:
    """A bin for each of some levels. Any other level counts as missing."""

    levels: NDArray[np.intp]

    @staticmethod
    def of_commonest(values: Floats, max_levels: int) -> "LevelBins":
        counts = np.bincount(values[~np.isnan(values)].astype(np.intp))
        commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), max_levels)]
        return LevelBins(np.sort(commonest))

    def __len__(self) -> int:
        return len(self.levels) + 1

    def write(self, values: Floats, codes: Codes, lows: Floats, highs: Floats) -> None:
        past_last = self.levels.max(initial=-1) + 1
        code_of_level = np.full(past_last + 1, len(self.levels), codes.dtype)
        code_of_level[self.levels] = np.arange(len(self.levels))
        codes[:] = code_of_level[np.fmin(values, past_last).astype(np.intp)]
        lows[:-1] = self.levels
        highs[:-1] = self.levels


ColumnBins = RangeBins | LevelBins


@dataclass(frozen=True)
class BinValues:
    """Every column's bins, end to end, with the least and the greatest value in each; NaN for missing."""

    offsets: NDArray[np.int64]  # where each column's bins start, and then where they all end
    lows: Floats
    highs: Floats

    def joined(self, *others: "BinValues") -> "BinValues":
        """Return those of all the rows, from those of some parts."""
        parts = (self, *others)
        lows = np.min([part.lows for part in parts], axis=0)
        highs = np.max([part.highs for part in parts], axis=0)
        return BinValues(self.offsets, lows, highs)


def bin_offsets(bins: Sequence[ColumnBins]) -> NDArray[np.int64]:
    return np.cumsum([0, *map(len, bins)], dtype=np.int64)


def bin_columns(
    columns: Iterable[Floats], bins: Sequence[ColumnBins], n_rows: int
) -> tuple[Codes, BinValues]:
    """Return the code of each [row, column], and the values that each bin holds."""
    offsets = bin_offsets(bins)
    codes = np.empty((n_rows, len(bins)), np.min_scalar_type(max(map(len, bins)) - 1))
    lows = np.full(offsets[-1], np.inf)
    highs = np.full(offsets[-1], -np.inf)
    for column, (values, own_bins) in enumerate(zip(columns, bins, strict=True)):
        span = slice(offsets[column], offsets[column + 1])
        own_bins.write(values, codes[:, column], lows[span], highs[span])
    lows[offsets[1:] - 1] = np.nan
    highs[offsets[1:] - 1] = np.nan
    return codes, BinValues(offsets, lows, highs)
