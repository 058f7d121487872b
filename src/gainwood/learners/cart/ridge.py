"""One node's linear model, from the weighted sums of products of its rows' design columns.

A node's slopes are drawn toward its parent's, by as much as generalised cross-validation favours
(Golub, Heath and Wahba, 1979). That smooths neighbouring leaves, and each is still a single formula.
"""

from dataclasses import dataclass

import numpy as np

from gainwood.arrays import Floats

PENALTIES = 10.0 ** np.arange(4, -10.1, -0.25)  # for each unit of weight; a tie goes to the strongest
CAUTION = 1.4  # on degrees of freedom, as the plain score often smooths too little (Kim and Gu, 2004)
EXACT = 1e-12  # a smaller part of the target's variance is rounding
TERM_PRICE = 2.0  # error variances that a term must explain, as in Akaike's criterion
BREVITY = 0.01  # the part of a leaf's error that may be given up for a shorter formula
MAX_BREVITY = 10.0  # and the most, in error variances
MIN_SPARE = 1e-6  # of the rows, beyond the degrees of freedom: keeps the score of an exact fit finite
TIE = 1e-6  # costs of terms that are this close, relatively, differ by rounding
MIN_PENALTY = 1e-9  # of the largest sum of squares; keeps twin columns invertible


def estimated_error(squares: Floats | float, freedom: Floats | float, n_rows: float) -> Floats:
    """The sum of squared errors to expect on as many new rows: the generalised cross-validation score."""
    return np.asarray(squares / np.maximum(1 - freedom / n_rows, MIN_SPARE) ** 2)


@dataclass(frozen=True)
class Moments:
    """A node's rows. The target is the last of the means, and of the scatter's rows and columns."""

    n_rows: int
    weight: float
    means: Floats
    scatter: Floats  # sums of products about the means

    @staticmethod
    def of(gram: Floats, n_rows: int) -> "Moments":
        weight = float(gram[0, 0])
        means = gram[0, 1:] / (weight or 1.0)
        return Moments(n_rows, weight, means, gram[1:, 1:] - weight * np.outer(means, means))

    def coefficients(self, slopes: Floats) -> Floats:
        """The constant that takes these slopes through the means, and then the slopes."""
        return np.append(self.means[-1] - self.means[:-1] @ slopes, slopes)


@dataclass(frozen=True)
class Ridge:
    moments: Moments
    slopes: Floats
    penalty: float
    squares: float  # of the residuals
    freedom: float  # degrees of it, with the node's share of those that its ancestors spent on the slopes

    @staticmethod
    def fit(moments: Moments, parent: "Ridge | None") -> "Ridge":
        scatter = moments.scatter
        n_rows = max(moments.n_rows, 1)
        weight = moments.weight or 1.0
        prior = parent.slopes if parent else np.zeros(len(scatter) - 1)
        inherited = (parent.freedom - 1) * n_rows / max(parent.moments.n_rows, 1) if parent else 0.0
        residual = np.append(-prior, 1.0)
        products = scatter @ residual
        sizes, axes = np.linalg.eigh(scatter[:-1, :-1])
        varied = sizes > EXACT * max(weight, sizes.max(initial=0))
        sizes = sizes[varied]
        axes = axes[:, varied]
        pulls = products[:-1] @ axes
        shares = sizes / (
            sizes + weight * PENALTIES[:, None]
        )  # of the min_penalty-squares step along each axis
        squares = residual @ products - (shares * (2 - shares)) @ (pulls**2 / sizes)
        squares = np.maximum(squares, 0) + EXACT * weight
        own = shares.sum(axis=1)
        freedom = 1 + own + inherited * (1 - own / max(len(sizes), 1))
        best = int(np.argmin(estimated_error(squares, freedom + (CAUTION - 1) * own, n_rows)))
        slopes = prior + axes @ (shares[best] * pulls / sizes)
        return Ridge(moments, slopes, weight * PENALTIES[best], squares[best], freedom[best])

    def short_slopes(self) -> Floats:
        """The slopes without those that could be chance, or that hardly move this node's predictions."""
        moments = self.moments
        variance = self.squares / max(moments.n_rows - self.freedom, 1)
        scatter = moments.scatter[:-1, :-1]
        identity = np.eye(len(self.slopes))
        min_penalty = MIN_PENALTY * max(moments.weight or 1.0, scatter.max(initial=0))
        certainty = scatter + max(self.penalty, min_penalty) * identity
        slopes = _without_cheap_terms(self.slopes, certainty, TERM_PRICE * variance, np.inf)
        budget = min(BREVITY * moments.n_rows, MAX_BREVITY) * variance + min_penalty * float(slopes @ slopes)
        return _without_cheap_terms(slopes, scatter + min_penalty * identity, np.inf, budget)


def _without_cheap_terms(slopes: Floats, curvature: Floats, price: float, budget: float) -> Floats:
    """Drop the cheapest term and let the others make up for it, while it is within both limits."""
    kept = np.flatnonzero(slopes)
    inverse = np.linalg.inv(curvature[np.ix_(kept, kept)])
    remaining = slopes[kept]
    while kept.size:
        costs = remaining**2 / inverse.diagonal()
        # A column's two levels tie, and the first goes.
        cheapest = int(np.argmax(costs <= costs.min() + TIE * abs(costs.min())))
        budget -= costs[cheapest]
        if costs[cheapest] > price or budget < 0:
            break
        others = np.arange(len(kept)) != cheapest
        step = inverse[others, cheapest] / inverse[cheapest, cheapest]
        remaining = remaining[others] - remaining[cheapest] * step
        inverse = inverse[np.ix_(others, others)] - np.outer(step, inverse[cheapest, others])
        kept = kept[others]
    short = np.zeros(len(slopes))
    short[kept] = remaining
    return short
