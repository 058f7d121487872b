"""Bins and histograms, beside the same worked out in NumPy."""

import numpy as np
import pytest

from gainwood.engine.columns._histograms import RowTargets, count_level, partition_level
from gainwood.engine.columns.binning import LevelBins, RangeBins, bin_columns


@pytest.mark.parametrize("n_edges", [0, 1, 5, 127, 254, 255, 300])
def test_range_codes_are_those_of_a_binary_search(n_edges):
    rng = np.random.default_rng(n_edges)
    values = rng.normal(size=150).round(1)
    values[::9] = np.nan
    edges = np.sort(rng.normal(size=n_edges).round(1))
    codes, held = bin_columns([values], [RangeBins(edges)], len(values))
    codes = codes[:, 0]
    np.testing.assert_array_equal(codes, np.where(np.isnan(values), n_edges + 1, edges.searchsorted(values)))
    for code in set(codes):
        own = values[codes == code]
        np.testing.assert_array_equal([held.lows[code], held.highs[code]], [own.min(), own.max()])


def test_levels_beyond_the_commonest_share_the_bin_of_missing_values():
    values = np.array([4, 4, 1, 1, 0, 7, np.nan])
    codes, _ = bin_columns([values], [LevelBins.of_commonest(values, 2)], len(values))
    assert codes[:, 0].tolist() == [1, 1, 0, 0, 2, 2, 2]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(("n_sums", "n_parts"), [(1, 1), (3, 1), (300, 4)])
def test_the_histograms_of_two_children_sum_their_own_rows(n_sums, n_parts, dtype):
    rng = np.random.default_rng(n_sums)
    n_rows = 60
    codes = rng.integers(4, size=(n_rows, 2)).astype(dtype)
    weights = rng.uniform(0.5, 2, n_rows)
    labels = rng.integers(n_sums, size=(n_rows, n_parts)).astype(np.int16)
    targets = rng.random((n_rows, n_parts))
    sides = np.array([0, 1, 1, 0], np.uint8)
    root = (np.arange(n_rows, dtype=np.intc), np.array([0, n_rows], np.int64))
    order, starts = partition_level(codes, *root, np.ones(1, np.intc), np.zeros(1, np.int64), sides)

    found = np.zeros((2, 8, 2 + n_sums))
    rows = RowTargets(weights, labels, targets, n_sums)
    slots = np.arange(2, dtype=np.intc)
    count_level(rows, codes, order, starts, slots, np.zeros(2), np.array([0, 4, 8], np.int64), found.ravel())

    expected = np.zeros_like(found)
    for row, column in np.ndindex(codes.shape):
        cell = expected[sides[codes[row, 1]], 4 * column + codes[row, column]]
        cell[:2] += 1, weights[row]
        np.add.at(cell, 2 + labels[row], weights[row] * targets[row])
    np.testing.assert_allclose(found, expected)
