"""Shapley values by their definition: every subset of the columns, and a walk of the tree for each."""

import math
from itertools import combinations

import numpy as np

from gainwood.model.tree import SHARE, STOP
from naive.recount import branch_of


def expected(tree, answers, row, known, node=0):
    """The tree's answer if only the `known` columns are, and each other test goes as training did."""
    children = tree.children(node)
    if not children:
        return answers[node]
    test, weights = tree.tests[tree.nodes["first_test"][node]], tree.nodes["weight"]
    shares, branch = weights[children] / weights[node], branch_of(tree, node, row)
    if test["feature"] in known:
        value, ends = row[test["feature"]], [test["soft_low"], test["threshold"], test["soft_high"]]
        if branch == STOP:
            return answers[node]
        if branch == SHARE:
            shares /= shares.sum()
        elif ends[0] < value < ends[2]:
            shares = [low := np.interp(value, ends, [1, 0.5, 0]), 1 - low]
        else:
            shares = np.arange(len(children)) == branch
    below = [
        share * expected(tree, answers, row, known, child)
        for share, child in zip(shares, children, strict=True)
        if share
    ]
    return sum(below) + (1 - np.sum(shares)) * answers[node]


def shapley_values(tree, answers, row):
    """Return the answer with no column known, and each column's value."""
    count = len(row)
    subsets = [frozenset(each) for size in range(count + 1) for each in combinations(range(count), size)]
    worth = {known: expected(tree, answers, row, known) for known in subsets}
    values = [
        sum(
            (worth[known | {k}] - worth[known]) / (count * math.comb(count - 1, len(known)))
            for known in subsets
            if k not in known
        )
        for k in range(count)
    ]
    return worth[frozenset()], np.array(values)
