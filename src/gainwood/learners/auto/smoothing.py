"""What the automatic tree's nodes answer: tempered rates or plain means, pooled where an order demands it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Records
from gainwood.model.predict.predictor import cheapest_class
from gainwood.model.tree import Tree

MAX_ADDED_ROWS = 5


def with_node_values(tree: Tree, costs: Floats | None, directions: Records) -> Tree:
    """`tree` has its rows' own rates or means."""
    values = tree.values
    if values.shape[1] > 1:
        values = tempered(tree.weights, tree.nodes["n_children"] == 0, costs)
    if directions.any():
        values = _pooled(tree, values, directions)
    return replace(tree, values=values)


def tempered(weights: Floats, is_leaf: NDArray[np.bool_], costs: Floats | None) -> Floats:
    """Draw each node's class rates toward the overall ones, as if it had a few more rows at those rates.

    A perfect tree adds one row, and one that explains nothing adds `MAX_ADDED_ROWS`. A node's own decision
    keeps at least half of its margin over every other class.
    """
    totals = weights.sum(axis=1, keepdims=True)
    rates = weights / np.where(totals > 0, totals, 1)
    prior = weights[is_leaf].sum(axis=0) / totals[is_leaf].sum()
    error_in_leaves = np.average(1 - (rates[is_leaf] ** 2).sum(axis=1), weights=totals[is_leaf, 0])
    unexplained = error_in_leaves / (1 - (prior**2).sum() or 1)
    added = 1 + (MAX_ADDED_ROWS - 1) * unexplained
    pull = np.where(totals > 0, np.minimum(added / (totals + added), 0.5), 1.0)

    decisions = cheapest_class(rates, costs)[:, None]
    losses = -rates if costs is None else rates @ costs
    prior_losses = -prior if costs is None else prior @ costs
    margins = losses - np.take_along_axis(losses, decisions, axis=1)
    prior_margins = prior_losses - prior_losses[decisions]
    is_at_risk = (prior_margins < 0) & (margins > 0)
    ties = np.divide(margins, margins - prior_margins, out=np.full_like(margins, np.inf), where=is_at_risk)
    pull = np.minimum(pull, 0.5 * ties.min(axis=1, keepdims=True))
    return np.asarray(rates + pull * (prior - rates))


def _pooled(tree: Tree, values: Floats, directions: Records) -> Floats:
    """Give leaves that are in the wrong order their common mean; with two classes, of the second's rate.

    This is the generalised pool-adjacent-violators algorithm (Burdakov, Sysoev, Grimvall and Hussian, 2006).
    """
    leaves, is_below = _leaf_order(tree, directions)
    weights = np.maximum(tree.nodes["weight"][leaves], np.finfo(float).tiny)
    answers = values[leaves, -1]
    blocks = np.arange(len(leaves))
    for leaf in range(len(leaves)):
        while True:
            members = blocks == blocks[leaf]
            too_high = np.flatnonzero(is_below[:, members].any(axis=1) & (answers > answers[leaf]))
            if not len(too_high):
                break
            members |= blocks == blocks[too_high[answers[too_high].argmax()]]
            blocks[members] = blocks[leaf]
            answers[members] = np.average(answers[members], weights=weights[members])
    values = values.copy()
    values[leaves, -1] = answers
    if values.shape[1] == 2:
        values[leaves, 0] = 1 - answers
    return values


def _leaf_order(tree: Tree, directions: Records) -> tuple[list[int], NDArray[np.bool_]]:
    """Return the leaves, each after those that must not answer higher, and a matrix of [lower, higher].

    Two leaves are ordered if a test on a monotonic column parts them, and some row can go from one to the
    other by a change in that column alone.
    """
    leaves = _leaves_in_order(tree, directions)
    spans = _leaf_spans(tree, leaves)
    tested = np.unique(tree.tests["feature"]).tolist()
    overlaps = {feature: _overlaps(tree, feature, leaves) for feature in tested}
    n_apart = np.sum([~overlap for overlap in overlaps.values()], axis=0)
    is_below = np.zeros((len(leaves), len(leaves)), bool)
    for node in np.flatnonzero(tree.nodes["n_children"]).tolist():
        feature = int(tree.tests["feature"][tree.nodes["first_test"][node]])
        if directions[feature] and np.isfinite(tree.tests["threshold"][tree.nodes["first_test"][node]]):
            lower, higher = sorted(
                (spans[child] for child in tree.children(node)), key=lambda span: span.start
            )
            apart_in_others = n_apart[lower, higher] - ~overlaps[feature][lower, higher]
            is_below[lower, higher] = apart_in_others == 0
    return leaves, is_below


def _leaves_in_order(tree: Tree, directions: Records) -> list[int]:
    leaves = []
    stack = [0]
    while stack:
        node = stack.pop()
        children = tree.children(node)
        if not children:
            leaves.append(node)
        elif directions[tree.tests["feature"][tree.nodes["first_test"][node]]] < 0:
            stack += children
        else:
            stack += reversed(children)
    return leaves


def _leaf_spans(tree: Tree, leaves: list[int]) -> dict[int, slice]:
    """The positions in `leaves` of those under each node."""
    spans = {leaf: slice(place, place + 1) for place, leaf in enumerate(leaves)}
    for node in np.flatnonzero(tree.nodes["n_children"])[::-1].tolist():
        below = [spans[child] for child in tree.children(node)]
        spans[node] = slice(min(span.start for span in below), max(span.stop for span in below))
    return spans


def _overlaps(tree: Tree, feature: int, leaves: list[int]) -> NDArray[np.bool_]:
    """For each pair of leaves, whether some value of a column passes the tests on it above both."""
    own = np.flatnonzero(tree.tests["feature"] == feature).tolist()
    listed = [tree.level_map(test)["level"] for test in own]
    # Every other value goes as one of these does. The last is a missing one.
    samples = np.unique(np.concatenate([tree.tests["threshold"][own], [np.inf, np.nan], *listed]))
    passes = np.ones((len(tree.nodes), len(samples)), bool)
    for node in np.flatnonzero(tree.nodes["n_children"]).tolist():
        test = int(tree.nodes["first_test"][node])
        passes[tree.children(node)] = passes[node]
        if tree.tests["feature"][test] == feature:
            branches = _branches(tree, node, samples)
            for branch, child in enumerate(tree.children(node)):
                passes[child] &= (branches == branch) | (branches < 0)
    reached = passes[leaves]
    return np.asarray(reached @ reached.T)


def _branches(tree: Tree, node: int, samples: Floats) -> NDArray[np.intp]:
    """The branch that a node's test gives each value; negative if it has no one branch for it."""
    test = int(tree.nodes["first_test"][node])
    missing = tree.nodes["missing"][node]
    if not tree.tests["n_levels"][test]:
        is_high = samples > tree.tests["threshold"][test]
        return np.asarray(np.where(np.isnan(samples), missing, is_high))
    unlisted = tree.tests["unlisted"][test]
    branches = np.full(len(samples), unlisted if unlisted >= 0 else missing)
    level_map = tree.level_map(test)
    branches[samples.searchsorted(level_map["level"])] = level_map["branch"]
    branches[np.isnan(samples)] = missing
    return branches
