"""CART's searches and rpart's pruning, done slowly and by their definitions."""

from dataclasses import dataclass, field
from itertools import combinations, pairwise

import numpy as np

TIE = 1e-9


def impurity(criterion, y, w):
    """A set of rows' impurity times its weight."""
    if criterion in ("gini", "entropy"):
        shares = np.bincount(y.astype(int), w) / w.sum()
        shares = shares[shares > 0]
        return w.sum() * (1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares))
    if criterion == "absolute_error":
        return min(w @ np.abs(y - centre) for centre in y)
    mean = np.average(y, weights=w)
    if criterion == "poisson":
        return (w * y)[y > 0] @ np.log(y[y > 0] / mean)
    return w @ (y - mean) ** 2


def gain(criterion, y, w, low):
    return impurity(criterion, y, w) - sum(impurity(criterion, y[side], w[side]) for side in (low, ~low))


def best_subset_gain(criterion, x, y, w):
    """The gain of the best division of a column's levels, a gap being one more level."""
    x = np.nan_to_num(x, nan=-1)
    others = np.unique(x)[1:]
    subsets = (subset for size in range(len(others)) for subset in combinations(others, size + 1))
    return max(gain(criterion, y, w, np.isin(x, subset)) for subset in subsets)


def surrogates(values, n_levels, w, primary, low):
    """Each useful surrogate's (column, agreement, adjusted agreement), best first."""
    sent = ~np.isnan(values[:, primary])
    values, w, low = values[sent], w[sent], low[sent]
    majority, found = max(w[low].sum(), w[~low].sum()), []
    for column, x in enumerate(values.T):
        known = ~np.isnan(x)
        ways = _ways(x[known], n_levels[column], w[known], low[known])
        sums = [w[known] @ (way == low[known]) for way in ways if min(way.sum(), (~way).sum()) >= 2]
        if column != primary and (best := max(sums, default=0)) > majority + TIE:
            found.append((column, best / w.sum(), (best - majority) / (w.sum() - majority)))
    return sorted(found, key=lambda item: -round(item[1], 9))


def _ways(x, n_levels, w, low):
    if not n_levels:
        return [way for value in np.unique(x) for way in (x <= value, x > value)]
    pulls = np.where(low, w, -w)
    return [np.array([(pulls[x == level].sum() or pulls.sum()) > 0 for level in x], bool)]


@dataclass
class Branch:
    """A node with the subtree that rpart retains for it: its risk and its number of splits."""

    position: int
    risk: float
    complexity: float
    kept_risk: float
    kept_splits: int = 0
    children: list = field(default_factory=list)

    def leaves(self, price):
        if self.complexity <= price + TIE:
            return [self]
        return [leaf for child in self.children for leaf in child.leaves(price)]

    def complexities(self, cap=np.inf):
        own = min(cap, self.complexity)
        return [own, *(value for child in self.children for value in child.complexities(own))]


def rate(tree, risks, alpha, node=0):
    """Give a grown tree's nodes rpart's complexities."""
    risk = risks[node]
    children = [rate(tree, risks, alpha, child) for child in tree.children(node)]
    leaf = Branch(node, risk, alpha, risk)
    if not children:
        return leaf

    def weakest_first(child):
        values = tree.values[child.position]
        return round(child.complexity, 9), -(
            values @ np.arange(len(values)) if len(values) > 1 else values[0]
        )

    kept, splits = (
        sum(child.kept_risk for child in children),
        1 + sum(child.kept_splits for child in children),
    )
    for child in sorted(children, key=weakest_first):
        if child.complexity < (risk - kept) / splits - TIE:
            kept, splits = kept - child.kept_risk + child.risk, splits - child.kept_splits
    complexity = (risk - kept) / splits
    return Branch(node, risk, complexity, kept, splits, children) if complexity > alpha + TIE else leaf


def steps(root):
    """The distinct complexities, falling."""
    values = sorted(root.complexities(), reverse=True)
    return np.array([values[0], *(low for high, low in pairwise(values) if high - low > TIE)])


def answer(tree, branch, price, row):
    """The values of the leaf that a row of numbers, with no gap, reaches when splits have this price."""
    while branch.complexity > price + TIE:
        test = tree.tests[tree.nodes["first_test"][branch.position]]
        branch = branch.children[int(row[test["feature"]] > test["threshold"])]
    return tree.values[branch.position]
