"""Weakest-link pruning of a finished tree, whose children come after their parents.

Terms
    risk         a node's loss as a leaf: its errors, their cost, or its impurity.
    rate         the risk that a subtree saves over a leaf, for each split (or extra leaf) that it takes.
    complexity   the penalty for a split at which a node is pruned: its rate, or an ancestor's if lower.

Steps of cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984)
    1. From the leaves up, give each split its rate: `exact_rates`, or `rpart_rates` for rpart's estimate.
    2. From the root down, `cap_at_parents` makes them complexities. Any penalty now gives its pruned tree.
    3. To choose a penalty, `add_errors` charges held-out rows to every node that they pass.

`prune_within_budget` has no penalty. It cuts the lowest rates again and again, and tied ones together.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.tolerances import EMPTY_LEAF, ERROR_SLACK

if not cython.compiled:
    from math import inf as INFINITY

    from gainwood.engine.criteria._criterion import Criterion


def cap_at_parents(nodes: Array, complexities: Array) -> None:
    """A split cannot outlast its parent."""
    for node in range(nodes.shape[0]):
        for child in range(nodes[node].first_child, nodes[node].first_child + nodes[node].n_children):
            complexities[child] = min(complexities[child], complexities[node])


def _meld(heap: Array, rates: Array, one: int, other: int) -> int:
    """Join two skew heaps of nodes, the highest rate on top; -1 is the empty heap."""
    top = last = -1
    while one >= 0 or other >= 0:
        if one < 0 or (other >= 0 and rates[other] > rates[one]):
            one, other = other, one
        if last < 0:
            top = one
        else:
            heap[last, 0] = one
        if other < 0:
            break
        last = one
        one = heap[one, 1]
        heap[last, 1] = heap[last, 0]
    return top


def exact_rates(nodes: Array, risks: Array, rates: Array, savings: Array) -> None:
    """Give each split the highest rate of any subtree that it heads, in n·log n time.

    A split takes in the strongest groups of splits below it while they raise its rate. `savings` is the
    risk that the group saves if the split still heads one at the end, and -1 if not.
    """
    heap = np.full((nodes.shape[0], 2), -1, np.intc)
    tops = np.full(nodes.shape[0], -1, np.intc)
    splits = np.ones(nodes.shape[0])
    for node in range(nodes.shape[0] - 1, -1, -1):
        rates[node] = savings[node] = -1.0
        if nodes[node].n_children == 0:
            continue
        saving = risks[node]
        top = -1
        for child in range(nodes[node].first_child, nodes[node].first_child + nodes[node].n_children):
            saving -= risks[child]
            top = _meld(heap, rates, top, tops[child])
        savings[node] = max(0.0, saving)
        splits[node] = nodes[node].n_children - 1
        rates[node] = savings[node] / splits[node]
        while top >= 0 and rates[top] >= rates[node]:
            savings[node] += savings[top]
            splits[node] += splits[top]
            rates[node] = savings[node] / splits[node]
            savings[top] = -1.0
            top = _meld(heap, rates, heap[top, 0], heap[top, 1])
        tops[node] = _meld(heap, rates, node, top)


def rpart_rates(
    nodes: Array, risks: Array, seconds: Array, alpha: float, tolerance: float, rates: Array
) -> None:
    """rpart's approximation: a split only weighs keeping or dropping each child's retained subtree whole."""
    kept = np.array(risks)
    splits = np.zeros(nodes.shape[0])
    for node in range(nodes.shape[0] - 1, -1, -1):
        rates[node] = alpha
        if nodes[node].n_children == 0:
            continue
        second = nodes[node].first_child + seconds[node]
        first = nodes[node].first_child + 1 - seconds[node]
        risk = kept[first] + kept[second]
        count = 1 + splits[first] + splits[second]
        swap = rates[first] < rates[second] - tolerance
        for turn in range(2):
            child = first if swap == (turn == 0) else second
            if rates[child] < (risks[node] - risk) / count - tolerance:
                risk += risks[child] - kept[child]
                count -= splits[child]
        if (risks[node] - risk) / count > alpha + tolerance:
            rates[node] = (risks[node] - risk) / count
            kept[node] = risk
            splits[node] = count


def add_errors(
    parents: Array,
    ends: Array,
    targets: Array,
    weights: Array,
    answers: Array,
    losses: Array,
    criterion: Criterion,
    sums: Array,
) -> None:
    """Add to each node's sums the weighted error, and squared error, of the rows that pass it as a leaf."""
    with cython.nogil:
        for row in range(ends.shape[0]):
            node = ends[row]
            target = targets[row]
            while node >= 0:
                if criterion.regression:
                    error = criterion.loss(target, answers[node], 1.0)
                else:
                    error = losses[cython.cast(cython.int, target), cython.cast(cython.int, answers[node])]
                sums[node, 0] += weights[row] * error
                sums[node, 1] += weights[row] * error * error
                node = parents[node]


def prune_within_budget(nodes: Array, errors: Array, budget: float, first: int) -> None:
    """C5.0's global pruning: cut the subtrees of lowest rate, while the errors that this adds fit the budget.

    Nodes before `first` are spared. `below` holds each subtree's errors, leaves, and rate.
    """
    below = np.empty((nodes.shape[0], 3))
    doomed = np.zeros(nodes.shape[0], np.uint8)  # cut off by now, or about to be
    while budget > 0:
        lowest = INFINITY
        for node in range(nodes.shape[0] - 1, -1, -1):
            below[node, 0] = errors[node]
            below[node, 1] = nodes[node].weight > EMPTY_LEAF
            below[node, 2] = INFINITY
            if doomed[node] or nodes[node].n_children == 0:
                continue
            below[node, 0] = below[node, 1] = 0.0
            for child in range(nodes[node].first_child, nodes[node].first_child + nodes[node].n_children):
                below[node, 0] += below[child, 0]
                below[node, 1] += below[child, 1]
            if errors[node] - below[node, 0] <= budget + ERROR_SLACK and below[node, 1] > 1 and node >= first:
                below[node, 2] = (errors[node] - below[node, 0]) / (below[node, 1] - 1)
                lowest = min(lowest, below[node, 2])
        if lowest == INFINITY:
            return
        for node in range(nodes.shape[0]):
            if not doomed[node] and below[node, 2] <= lowest + ERROR_SLACK:
                budget -= errors[node] - below[node, 0]
                doomed[node] = True
            for child in range(nodes[node].first_child, nodes[node].first_child + nodes[node].n_children):
                doomed[child] |= doomed[node]
        if budget < -ERROR_SLACK:
            return
        for node in range(nodes.shape[0]):
            if doomed[node]:
                nodes[node].n_children = 0
