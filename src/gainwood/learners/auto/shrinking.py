"""Hierarchical shrinkage (Agarwal, Tan, Ronen, Singh and Yu, 2022) of a tree's class rates."""

import numpy as np

from gainwood.model.tree import Floats, Tree

SHRINKAGES = 2.0 ** np.arange(-1, 10)  # in rows; none is 0, under which one surprise costs without limit


def shrunk(tree: Tree, shrinkages: Floats) -> Floats:
    """Return rates [node, shrinkage, class]. A split of n rows moves them by n / (n + shrinkage) of its due.

    That makes a node's rates an average of its own and its ancestors', so pruning does not change them.
    """
    totals = tree.weights.sum(axis=1, keepdims=True)
    own = tree.weights / np.where(totals > 0, totals, 1)
    rates = np.empty((len(own), len(shrinkages), own.shape[1]))
    rates[0] = own[0]
    by_depth = np.argsort(tree.depths, kind="stable")
    for level in np.split(by_depth, np.cumsum(np.bincount(tree.depths))[:-1])[1:]:
        parents = tree.parents[level]
        steps = (own[level] - own[parents]) * (totals[level] > 0)  # an empty leaf speaks for its parent
        trust = totals[parents] / (totals[parents] + shrinkages)
        rates[level] = rates[parents] + trust[:, :, None] * steps[:, None, :]
    return np.maximum(rates, 0, out=rates)  # rounding can leave a rate just under 0
