"""The least loss of any tree of bounded depth, by trying them all."""

import numpy as np


def low_sides(values, n_levels):
    """Yield a mask of the low side for every threshold, with gaps on either side, and every single level."""
    for column, count in zip(values.T, n_levels, strict=True):
        gaps = np.isnan(column)
        yield gaps
        for value in np.unique(column[~gaps]):
            low = column == value if count else column <= value
            yield low
            if gaps.any() and not count:
                yield low | gaps


def least_loss(data, depth, costs):
    losses = data.weights[:, None] * costs[data.labels]
    masks = np.unique(list(low_sides(data.values, data.n_levels)), axis=0)

    def solve(rows, depth):
        best = losses[rows].sum(axis=0).min()
        for low in masks if depth and best else ():
            if (rows & low).any() and (rows & ~low).any():
                best = min(best, solve(rows & low, depth - 1) + solve(rows & ~low, depth - 1))
        return best

    return solve(np.ones(len(losses), bool), depth)
