"""Linear formulas in the nodes of a regression tree.

A formula is a sum that starts at 0 and adds its terms in their stored order, so that an export which does
the same gets the same number. A node without terms predicts its value, which is always its mean.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

CONSTANT = -1  # in place of a feature
NUMBER = -1  # in place of a level

# A term is its coefficient times 1 (the constant), times (value - origin), or times whether the value is
# its level. A missing value, like an unseen level, is none of the levels.
TERM = np.dtype(
    [
        ("node", np.int32),
        ("feature", np.int32),
        ("level", np.int32),
        ("coefficient", np.float64),  # for a date, per second
        ("origin", np.float64),  # 0, except for dates and for numbers that stay far from 0
        ("gain", np.float64),  # the weighted sum of squares of what the term adds, about its mean
    ]
)


@dataclass(frozen=True, eq=False)
class Formulas:
    """The terms are sorted by node. Each formula has one constant, which comes first."""

    terms: NDArray[Any]
    stand_ins: NDArray[np.float64]  # for a missing value in each column; 0 where no term needs one

    def of(self, node: int) -> NDArray[Any]:
        first, end = np.searchsorted(self.terms["node"], [node, node + 1])
        return self.terms[first:end]

    def of_nodes(self, nodes: NDArray[np.integer]) -> Formulas | None:
        """The formulas of a tree made from these nodes, in this order; -1 stands for a new node."""
        starts, ends = (np.searchsorted(self.terms["node"], nodes, side) for side in ("left", "right"))
        sizes = ends - starts
        terms = self.terms[np.arange(sizes.sum()) + np.repeat(ends - np.cumsum(sizes), sizes)]
        terms["node"] = np.repeat(np.arange(len(nodes)), sizes)
        needed = np.isin(np.arange(len(self.stand_ins)), number_features(terms))
        return Formulas(terms, np.where(needed, self.stand_ins, 0.0)) if len(terms) else None

    def evaluate(
        self, values: NDArray[np.float64], ends: NDArray[np.int32], means: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Each row's number at the node where it ends. `means` has each node's value."""
        bounds = np.searchsorted(self.terms["node"], np.arange(len(means) + 1))
        first = bounds[ends]
        n_terms = np.diff(bounds)[ends]
        totals = means[ends]
        rows = np.flatnonzero(n_terms)
        totals[rows] = self.terms["coefficient"][first[rows]]
        for position in range(1, n_terms.max(initial=0)):
            rows = rows[n_terms[rows] > position]
            terms = self.terms[first[rows] + position]
            cells = values[rows, terms["feature"]]
            with np.errstate(over="ignore", invalid="ignore"):  # the answer is then infinite or NaN
                numbers = np.where(np.isnan(cells), self.stand_ins[terms["feature"]], cells) - terms["origin"]
                factors = np.where(terms["level"] == NUMBER, numbers, cells == terms["level"])
                totals[rows] += terms["coefficient"] * factors
        return totals

    def gains_by_feature(self, n_features: int) -> NDArray[np.float64]:
        terms = self.terms[self.terms["feature"] != CONSTANT]
        return np.bincount(terms["feature"], terms["gain"], n_features).astype(np.float64)


def number_features(terms: NDArray[Any]) -> list[int]:
    """The columns whose values these terms multiply, and which therefore need a stand-in."""
    features = terms["feature"][(terms["feature"] != CONSTANT) & (terms["level"] == NUMBER)]
    return sorted(set(features.tolist()))
