"""Pearson's chi-square of a cut's two sides against the classes, as conditional inference trees score cuts.

It is the gain by Gini impurity with each class's term divided by that class's share, so a rare class counts
as much as a common one. No impurity falls by that amount, so a node is described by its Gini impurity.
"""

from __future__ import annotations

import cython

from gainwood.engine.criteria import _gini
from gainwood.engine.tolerances import ROUNDING

if not cython.compiled:
    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.criteria._criterion import Criterion, squares_gain
    from gainwood.engine.criteria._gini import gini_impurity


class ChiSquare(Criterion):
    name = "chi_square"
    title = "Gini impurity"
    own_score = "chi-square of the branches / the node's weight"
    divides_by_class_share = True

    @classmethod
    def formula(cls, shares: list[str], result: str) -> str:
        return _gini.Gini.formula(shares, result)

    def class_impurity(self, growing: GrowingTree, node: int) -> float:
        return gini_impurity(growing, node)

    def gain(self) -> float:
        low = self.left_weight()
        share = low / self.weight
        squares = 0.0
        for slot in range(self.n_present):
            k = self.present[slot]
            if self.total[k] > ROUNDING * self.weight:  # a class may have only rows that lack the value
                excess = self.left[k] - share * self.total[k]
                squares += excess * excess / self.total[k]
        return squares_gain(squares * self.weight, self.weight, low * (self.weight - low))
