"""Hierarchical shrinkage (Agarwal, Tan, Ronen, Singh and Yu, 2022) of a tree's rates or means."""

import numpy as np

from gainwood.model.tree import Floats, Records, Tree

# In rows. None is 0, under which one surprise costs without limit.
SHRINKAGES: Floats = np.exp2(np.arange(-1.0, 10))


def smoothed(tree: Tree, shrinkages: Floats, directions: Records) -> Floats:
    """Return values [node, shrinkage, class]. A split of n rows moves them by n / (n + shrinkage) of its due.

    Below a test on a monotonic column, neither side passes the point halfway between the two.
    """
    totals, own = tree.nodes["weight"][:, None, None], tree.values[:, None]
    values = np.repeat(own, len(shrinkages), axis=1)
    trust = totals / np.where(totals > 0, totals + shrinkages[:, None], 1)
    steps = (own - own[tree.parents]) * trust[tree.parents]
    widest = [0.0, 1.0] if own.shape[2] > 1 else [-np.inf, np.inf]
    bounds = np.full((len(values), len(shrinkages), 2), widest) if directions.any() else None
    for level in by_depth(tree):
        parents = tree.parents[level]
        values[level] = values[parents] + steps[level]
        if bounds is not None:
            bounds[level] = bounds[parents]
            columns = tree.tests["feature"][tree.nodes["first_test"][parents[::2]]]
            _keep_in_order(values[level], bounds[level], directions[columns])
    return values.clip(min=widest[0])  # rounding can leave a rate just under 0


def unsmoothed(tree: Tree, shrinkage: float) -> Floats:
    """Return the nodes' own values again, for a tree that has no monotonic column."""
    own, totals = tree.values.copy(), tree.nodes["weight"][:, None]
    for level in by_depth(tree):
        parents = tree.parents[level]
        own[level] = own[parents] + (tree.values[level] - tree.values[parents]) * (
            1 + shrinkage / totals[parents]
        )
    return own


def by_depth(tree: Tree) -> list[slice]:
    """The nodes at each depth below the root, of a tree that is numbered breadth first."""
    starts = np.searchsorted(tree.depths, np.arange(1, tree.depths[-1] + 2)).tolist()
    return list(map(slice, starts, starts[1:]))


def _keep_in_order(values: Floats, bounds: Floats, directions: Records) -> None:
    """Work on pairs of siblings, in place. With two classes, the bounds are on the second's rate."""
    last, lower, upper = values[..., -1], bounds[..., 0], bounds[..., 1]
    np.clip(last, lower, upper, out=last)
    middles = np.repeat(0.5 * (last[::2] + last[1::2]), 2, axis=0)
    sides = np.outer(directions, [-1, 1]).ravel()
    lower[sides > 0], upper[sides < 0] = middles[sides > 0], middles[sides < 0]
    np.clip(last, lower, upper, out=last)
    if values.shape[2] == 2:
        values[..., 0] = 1 - last
