"""C4.5 release 8: grow, collapse, then prune with subtree raising."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from naive.trees import EPSILON, Node, all_cuts, class_sums, first_best, information, level_sums, phi


def reaches(a, b):
    return b - a < EPSILON


def pessimistic_errors(weight, errors, confidence):
    def upper_limit(errors):
        if errors + 0.5 >= weight:
            return max(weight, errors)
        z, rate = NormalDist().inv_cdf(1 - confidence), (errors + 0.5) / weight
        spread = z * math.sqrt(rate * (1 - rate) / weight + z**2 / (4 * weight**2))
        return weight * (rate + z**2 / (2 * weight) + spread) / (1 + z**2 / weight)

    if weight < EPSILON:
        return 0.0
    if errors < 1:
        return (1 - errors) * weight * (1 - confidence ** (1 / weight)) + errors * upper_limit(1)
    return upper_limit(errors)


@dataclass
class CandidateSplit:
    """A usable column's best test."""

    feature: int
    gain: float
    branches: np.ndarray
    cut: tuple[float, float] | None = None


@dataclass
class NaiveC45:
    data: object
    confidence: float = 0.25
    min_cases: float = 2
    prune: bool = True
    subtree_raising: bool = True
    max_depth: float = math.inf

    def fit(self):
        rows = np.flatnonzero(self.data.weights)
        weights = self.data.weights[rows]
        root = self.collapse(self.grow(rows, weights, 0))
        return self.pruned(root, rows, weights) if self.prune else root

    def grow(self, rows, weights, depth):
        node = Node(class_sums(self.data, rows, weights))
        if 2 * self.min_cases - node.weight > EPSILON or node.errors < EPSILON or depth >= self.max_depth:
            return node
        offers = [
            (self.level_offer if count else self.cut_offer)(rows, weights, feature)
            for feature, count in enumerate(self.data.n_levels)
        ]
        winner = self.choose([offer for offer in offers if offer], node.weight)
        if winner:
            node.feature = winner.feature
            node.threshold = self.threshold(winner.feature, *winner.cut) if winner.cut else None
            node.children = [self.grow(*part, depth + 1) for part in self.divide(node, rows, weights)]
        return node

    def level_offer(self, rows, weights, feature):
        branches = level_sums(self.data, rows, weights, feature)
        if reaches(branches.sum(axis=1), self.min_cases).sum() < 2:
            return None
        gain = (information(branches.sum(axis=0)) - information(branches).sum()) / weights.sum()
        return CandidateSplit(feature, gain, branches)

    def cut_offer(self, rows, weights, feature):
        below, above, sides = all_cuts(self.data, rows, weights, feature)
        if not len(sides):
            return None
        known = sides[0].sum(axis=0)
        least = max(self.min_cases, min(0.1 * known.sum() / self.data.n_classes, 25))
        admissible = np.flatnonzero(reaches(sides.sum(axis=2), least).all(axis=1))
        gains = (information(known) - information(sides[admissible]).sum(axis=1)) / weights.sum()
        best = first_best(gains.tolist())
        if best is None:
            return None
        gain, cut = gains[best] - math.log2(len(admissible)) / weights.sum(), admissible[best]
        return (
            CandidateSplit(feature, gain, sides[cut], (below[cut], above[cut])) if gain >= EPSILON else None
        )

    def choose(self, offers, total):
        many = [count > 0 and reaches(count, 0.3 * self.data.weights.sum()) for count in self.data.n_levels]
        gains = [offer.gain for offer in offers if all(many) or not many[offer.feature]]
        if not gains:
            return None
        contenders = [offer for offer in offers if offer.gain >= np.mean(gains) - 0.001]
        best = first_best([self.ratio(offer, total) for offer in contenders])
        return None if best is None else contenders[best]

    @staticmethod
    def ratio(offer, total):
        sizes = offer.branches.sum(axis=1)
        split_info = phi(total) - phi(sizes).sum() - phi(total - sizes.sum())
        return offer.gain * total / split_info if split_info >= EPSILON else 0.0

    def threshold(self, feature, below, above):
        column = self.data.values[self.data.weights > 0, feature]
        value = column[column <= (below + above) / 2 + 1e-12 * max(abs(below), abs(above))].max()
        return value if value < above else below

    def shares(self, node, sizes):
        return sizes / sizes.sum() if sizes.sum() > 0 else np.full(len(sizes), 1 / len(sizes))

    def divide(self, node, rows, weights):
        """Return each branch's rows and weights."""
        branches = node.branch_of(self.data.values[rows, node.feature])
        masks = [branches == branch for branch in range(self.data.n_levels[node.feature] or 2)]
        shares = self.shares(node, np.array([weights[mask].sum() for mask in masks]))
        gaps, parts = np.isnan(branches), []
        for mask, share in zip(masks, shares, strict=True):
            taken = mask | (gaps & (share > EPSILON))
            parts.append((rows[taken], np.where(gaps, weights * share, weights)[taken]))
        return parts

    def collapse(self, node):
        if sum(leaf.errors for leaf in node.leaves()) >= node.errors - 0.001:
            return Node(node.sums)
        return replace(node, children=[self.collapse(child) for child in node.children])

    def charge(self, node):
        return sum(pessimistic_errors(leaf.weight, leaf.errors, self.confidence) for leaf in node.leaves())

    def refilled(self, node, rows, weights):
        """Return a copy of a subtree with these rows sent through it."""
        parts = self.divide(node, rows, weights) if node.children else []
        children = [self.refilled(child, *part) for child, part in zip(node.children, parts, strict=True)]
        return replace(node, sums=class_sums(self.data, rows, weights), children=children)

    def pruned(self, node, rows, weights):
        if not node.children:
            return node
        parts = zip(node.children, self.divide(node, rows, weights), strict=True)
        node = replace(node, children=[self.pruned(child, *part) for child, part in parts])
        most = max(child.weight for child in node.children)
        heaviest = [child for child in node.children if reaches(child.weight, most)][-1]
        leaf, raised = Node(node.sums), self.refilled(heaviest, rows, weights)
        as_leaf, as_tree = self.charge(leaf), self.charge(node)
        as_branch = self.charge(raised) if self.subtree_raising else math.inf
        if reaches(as_tree + 0.1, as_leaf) and reaches(as_branch + 0.1, as_leaf):
            return leaf
        if reaches(as_tree + 0.1, as_branch):
            return self.pruned(raised, rows, weights)
        return node
