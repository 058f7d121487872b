"""Cuts a grown tree to a number of leaves, weakest links first."""

from dataclasses import replace

import numpy as np

from gainwood.engine.growth.finishing import compacted, cut_off
from gainwood.engine.growth.reopening import impurity_removed
from gainwood.engine.prune._complexity import cap_at_parents, exact_rates
from gainwood.learners.small.smoothing import by_depth
from gainwood.model._walk import records
from gainwood.model.tree import Floats, Tree


class Cutter:
    """`losses` are the nodes' as leaves. No tree has more than `most` leaves."""

    def __init__(self, tree: Tree, losses: Floats, keep_root: bool, most: int) -> None:
        nodes, (rates, savings) = records(tree.nodes), np.empty((2, len(losses)))
        exact_rates(nodes, losses / (losses[0] or 1) - _chance_below(tree), rates, savings)
        if keep_root:
            rates[0] = np.inf
        cap_at_parents(nodes, rates)
        inner, ranks = np.flatnonzero(tree.nodes["n_children"]), np.full(len(rates), most)
        # On equal rates a parent comes before its children, as it does in the tree.
        ranks[inner[np.argsort(-rates[inner].round(12), kind="stable")]] = np.arange(len(inner))
        nodes = tree.nodes.copy()
        nodes["n_children"] *= ranks < most - 1
        self._largest, places = compacted(replace(tree, nodes=nodes))
        self._ranks = ranks[places]

    def tree(self, max_leaves: int) -> Tree:
        return cut_off(self._largest, self._ranks >= max_leaves - 1)


def _chance_below(tree: Tree) -> Floats:
    """The share of the root's impurity that each subtree's groups of levels remove beyond their evidence."""
    chance = np.zeros(len(tree.nodes))
    if len(tree.levels):
        chance[tree.nodes["n_children"] > 0] = np.maximum(impurity_removed(tree) - tree.tests["gain"], 0)
        for level in by_depth(tree)[::-1]:
            chance[tree.parents[level][::2]] += chance[level][::2] + chance[level][1::2]
    return np.asarray(chance / (tree.nodes["impurity"][0] or 1))
