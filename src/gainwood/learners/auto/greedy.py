"""The greedy tree, cut back to each number of leaves, weakest links first."""

from dataclasses import replace

import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Floats
from gainwood.engine.growth.finishing import compacted, cut_off
from gainwood.engine.growth.reopening import impurity_removed
from gainwood.engine.pool import WorkerPool
from gainwood.engine.prune._complexity import cap_at_parents, exact_rates
from gainwood.learners.auto.objective import Objective
from gainwood.learners.cart import CART
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.tree import Tree


class GreedyTrees:
    """`task` is what the tree was grown on. No tree has more than `max_leaves`."""

    def __init__(
        self, training_set: TrainingSet, cart: CART, objective: Objective, max_leaves: int, pool: WorkerPool
    ) -> None:
        self.training_set = training_set
        growth_set = training_set if objective.minds_decisions else replace(training_set, costs=None)
        cart = with_entropy_and_level_noise(cart, growth_set, objective)
        if max_leaves == 1:
            cart = replace(cart, max_depth=1)
        self.task = cart.task(growth_set)
        grown = cart.learn_task(growth_set, self.task, pool).predictor
        ranks = _split_ranks(grown, objective.node_losses(grown, training_set), cart.first_split is not None)
        nodes = grown.nodes.copy()
        nodes["n_children"][ranks >= max_leaves - 1] = 0
        self.largest, places = compacted(replace(grown, nodes=nodes))
        self._ranks = ranks[places]

    def of_size(self, max_leaves: int) -> Tree:
        if max_leaves >= self.largest.n_leaves:
            return self.largest
        return cut_off(self.largest, self._ranks >= max_leaves - 1)


def with_entropy_and_level_noise(cart: CART, training_set: TrainingSet, objective: Objective) -> CART:
    """Return it set to weigh levels by their evidence, of which a class's factor adds none."""
    counts = training_set.row_weights
    weights = training_set.weighted_by(training_set.class_weights * objective.factors)
    used = counts > 0
    noise = float((weights[used] ** 2 / counts[used]).sum() / weights.sum())
    return replace(cart, criterion="entropy" if training_set.n_classes else None, level_noise=noise)


def _split_ranks(tree: Tree, losses: Floats, keeps_root: bool) -> np.ndarray:
    """Number the splits from the last that pruning would cut. `losses` are the nodes' as leaves."""
    nodes = records(tree.nodes)
    rates = np.empty(len(losses))
    exact_rates(nodes, losses / (losses[0] or 1) - _chance_below(tree), rates, np.empty(len(losses)))
    if keeps_root:
        rates[0] = np.inf
    cap_at_parents(nodes, rates)
    inner = np.flatnonzero(tree.nodes["n_children"])
    ranks = np.full(len(rates), len(rates))
    # On equal rates a parent comes before its children, as it does in the tree.
    ranks[inner[np.argsort(-rates[inner].round(12), kind="stable")]] = np.arange(len(inner))
    return ranks


def _chance_below(tree: Tree) -> Floats:
    """The share of the root's impurity that each subtree's groups of levels remove beyond their evidence."""
    chance = np.zeros(len(tree.nodes))
    if len(tree.levels):
        chance[tree.nodes["n_children"] > 0] = np.maximum(impurity_removed(tree) - tree.tests["gain"], 0)
        for level in by_depth(tree)[::-1]:
            chance[tree.parents[level][::2]] += chance[level][::2] + chance[level][1::2]
    return np.asarray(chance / (tree.nodes["impurity"][0] or 1))


def by_depth(tree: Tree) -> list[slice]:
    """The nodes at each depth below the root, of a tree that is numbered breadth first."""
    starts = np.searchsorted(tree.depths, np.arange(1, tree.depths[-1] + 2)).tolist()
    return list(map(slice, starts, starts[1:]))
