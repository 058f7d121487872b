"""Draws each node's class rates toward those of its ancestors."""

import numpy as np

from gainwood.model.tree import Floats, Tree

SHRINKAGES = 2.0 ** np.arange(-2, 9)  # in rows; none is 0, under which one surprise costs without limit


def shrunk(tree: Tree, shrinkages: Floats) -> Floats:
    """Return rates [node, shrinkage, class], as if each node had that many more rows at its parent's rates.

    A node's rates depend only on the nodes above it, so pruning does not change them.
    """
    weights, totals = tree.weights[:, None, :], tree.weights.sum(axis=1)[:, None, None]
    added = shrinkages[:, None]
    rates = np.empty((len(weights), len(shrinkages), weights.shape[2]))
    rates[0] = weights[0] / totals[0]
    by_depth = np.argsort(tree.depths, kind="stable")
    for level in np.split(by_depth, np.cumsum(np.bincount(tree.depths))[:-1])[1:]:
        rates[level] = (weights[level] + added * rates[tree.parents[level]]) / (totals[level] + added)
    return rates
